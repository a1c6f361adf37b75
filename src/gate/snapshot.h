/* What the gate knows of one build, whether it comes from inputs, a baseline or a database. */
#pragma once

#include "results/results.h"

typedef struct {
    const char *name;
    uint32_t count;
} NamedCount;

typedef VECTOR(NamedCount) NamedCounts;

/* What made the code. Each is NULL if it is not known. */
typedef struct {
    const char *ptxas;
    const char *options; /* without the target, and without paths */
    const char *isa;
} BuildTools;

/* What is known of a function's PTX besides its metrics. Lists are sorted by name. */
typedef struct {
    Profile profile; /* its hash is 0 if there is no profile */
    bool uses_setmaxnreg;
    NamedCounts
        callees; /* by stable name, with the calls' weight; INDIRECT_CALLEE for those through a pointer */
    NamedCounts tensor; /* as FAMILY.SHAPE */
} Body;

/* What lint found in a function, of one rule. */
typedef enum {
    FOUND_ANY,      /* the number of findings, notes included */
    FOUND_WARNINGS, /* the number of warnings and errors */
    FOUND_ERRORS,   /* the number of errors */
    FOUND_COUNT
} FoundFigure;

/* A finding, to show. Baselines do not keep them. */
typedef struct {
    Rule rule;
    Severity severity;
    double weight;
    const char *text;
} Example;

/* Stands for files whose names the baseline never had. */
#define OTHER_FILES "*"

/* The files that hold a record's code. */
typedef struct {
    /* The end of the path that tells it from files with other code of the same identity; NULL if there are
       none. */
    const char *file;
    const char *path; /* NULL in a baseline */
    uint32_t count;
} Copy;

#define INDIRECT_CALLEE "*"

/* One function for one target. Copies that are alike share a record; see gate/snapshot.h. */
typedef struct {
    /* The identity. The name is stable, and the other two may be NULL. */
    const char *name, *target, *variant;
    const char *symbol;  /* the name as the input has it */
    const char *source;  /* NULL in a baseline */
    VECTOR(Copy) copies; /* empty stands for one, of no file */
    uint64_t code;       /* a hash of its machine code; 0 if it is not known */
    bool is_entry;
    bool is_only_called; /* --kernel does not match it, but matches a function that reaches it */
    bool is_skimmed;     /* its PTX was passed over, so only the measured metrics can be compared */
    bool is_folded; /* a device function that is counted only within its kernels, which are all measured */
    /* It is from a baseline of format 1, and so the worst of all the functions of its identity, with only
       FOUND_ANY of its findings. */
    bool is_format_1;
    bool counts_are_unconfirmed, is_outside_usual_section, is_linked_copy; /* as in its module */
    bool rests_on_guessed_shape;                                           /* some of its waste does */
    Linkage linkage;
    BuildTools build;
    const char *bounds; /* as PTX directives; NULL if there are none */
    BlockShape block;   /* that the analyses relied on; zeros if there was none, or it is not known */
    Body body;
    uint32_t found[FOUND_COUNT][RULE_COUNT];
    RuleSet over_budget;      /* baselines do not keep it */
    VECTOR(Example) examples; /* the weightiest of each rule, weightiest first */
    NamedCount
        spill_site; /* the source line with the most spills, if the cubin says; not kept in baselines */
    double metrics[METRIC_COUNT];
} Record;

typedef VECTOR(Record *) Records;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    Records records;       /* once it is finished, sorted by identity and then worst first */
    const char *analyser;  /* our version and build; NULL if it is not known */
    const char *flags;     /* those that shaped the figures, or NULL */
    RuleSet rules;         /* that were run */
    bool is_measured_only; /* no PTX was asked for */
    bool is_of_some_kernels;
    bool is_of_some_sources; /* --source chose among the inputs, as it cannot in a baseline */
} Snapshot;

void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_free)

/* Adds a record with no metric known. The name must last as long as the snapshot. */
Record *snapshot_add(Snapshot *snapshot, const char *name);

/* Adds a copy of all that the gate needs of the module. */
void snapshot_add_module(Snapshot *snapshot, const ModuleResult *module);

/* Sorts the records, and merges the copies that are alike. */
void snapshot_finish(Snapshot *snapshot);
/* Only sorts them. */
void snapshot_sort(Snapshot *snapshot);

/* The records with this identity in a sorted snapshot. The result points into its list. */
Records snapshot_find(const Snapshot *snapshot, const char *name, const char *target, const char *variant);

/* Those of sorted records that start at `first` and have its identity. */
Records group_at(Records records, uint32_t first);

int compare_identities(const Record *a, const Record *b);
/* Negative if `a` costs more. */
int compare_worst_first(const Record *a, const Record *b);
/* Linked code comes before unlinked code, and that before PTX alone. Then the worst comes first. */
int compare_most_final_first(const Record *a, const Record *b);

/* True if all that ptxas counted is equal, or unknown in both. */
bool have_same_counts(const double *a, const double *b);

/* NULL if the list has none of that name. */
const NamedCount *named_counts_find(NamedCounts list, const char *name);
/* Sorts the list, and sums up the items of one name. */
void named_counts_tidy(NamedCounts *list);

/* What ptxas allocated, as opposed to what follows from the PTX or the launch. */
static inline bool is_measured_metric(Metric metric)
{
    return metric >= METRIC_REGISTERS && metric <= METRIC_CODE_BYTES && metric != METRIC_DYNAMIC_SHARED_BYTES;
}

static inline bool is_occupancy_metric(Metric metric)
{
    return metric >= METRIC_OCCUPANCY && metric <= METRIC_NEXT_OCCUPANCY;
}

/* A flag is 0 or 1. */
static inline bool is_numeric_metric(Metric metric)
{
    return metric_table[metric].type != METRIC_TYPE_CHOICE;
}

/* False for a place in the PTX, which a comment moves, for the estimate's interval, and for advice. */
bool is_recorded_metric(Metric metric);

/* By how much `new` is worse than `old`: negative if it is better. Where neither way is worse, any change
   is. */
double worsening(Metric metric, double old, double new);

/* True if the figure follows from an estimated register count, though its metric's name does not say so. */
static inline bool rests_on_estimate(const Record *record, Metric metric)
{
    return is_occupancy_metric(metric) && record->metrics[METRIC_OCCUPANCY_BASIS] == BASIS_ESTIMATED;
}

static inline bool is_same_figure(double a, double b)
{
    return a == b || (!is_known(a) && !is_known(b));
}

/* NULL unless other code has the same identity. */
static inline const char *file_of(const Record *record)
{
    return record->copies.count ? record->copies.items->file : NULL;
}

static inline bool shapes_differ(BlockShape a, BlockShape b)
{
    return a.x && b.x && memcmp(&a, &b, sizeof a) != 0;
}

static inline bool has_profile(const Record *record)
{
    return record && record->body.profile.hash;
}

static inline bool has_lines(const Record *record)
{
    return record && record->body.profile.first_line;
}

static inline bool has_ptx(const Record *record)
{
    return is_known(record->metrics[METRIC_INSTRUCTIONS]);
}

/* Merges those of a sorted group that are alike, and names the files of the rest. Returns the start of the
   group, which then holds the rest. */
Records merge_alike(Arena *arena, Records group);

/* Makes each figure of `worst` the worse of its own and the other's. */
void merge_worst(Record *worst, const Record *other);

/* The start of the path's last part, be that a file or a member of an archive. */
const char *last_path_part(const char *path, const char *end);

bool depends_on_linking(Metric metric);
bool are_comparable(const Record *old, const Record *new, Metric metric);
