/* What the gate knows of one build, whether it comes from inputs, a baseline or a database. */
#pragma once

#include "results/results.h"
#include "results/widths.h"

/* The file name that stands for files whose names the baseline never had. */
#define OTHER_FILES "*"
/* The callee's name for a call through a pointer. */
#define INDIRECT_CALLEE "*"

#define SEVERITY_COUNT (SEVERITY_ERROR + 1)

typedef struct {
    const char *name;
    uint32_t count;
} NamedCount;

typedef VECTOR(NamedCount) NamedCounts;

/* The tools that made the code. Each field is NULL if it is not known. */
typedef struct {
    const char *ptxas;
    const char *options; /* without the target and without paths */
    const char *isa;
} BuildTools;

typedef struct {
    uint32_t ptx_line;
    const char *path; /* of the user's own source, or NULL */
    uint32_t line;
} FindingPlace;

/* A finding that the reasons for a regression can quote. */
typedef struct {
    Rule rule;
    Severity severity;
    const char *text;
    Certainty certainty;
    uint32_t place_count;   /* 0 if the text starts with the place, as for one of lint with no source */
    FindingPlace places[2]; /* its own, and that of a second instruction that takes part */
} FindingExample;

/* What verify ran of a kernel. Its findings are counted among the record's. */
typedef struct {
    uint64_t hash;      /* the kernel's run_hash; 0 if it was not verified */
    const char *launch; /* see describe_launch() */
    bool is_incomplete; /* findings may be missing */
    const char *reason; /* for that; baselines do not keep it */
} RunSummary;

/* A file that holds a record's code. */
typedef struct {
    /* The shortest end of the path that tells this file from those of the record's namesakes. It is NULL if
       the record has no namesakes. */
    const char *file;
    const char *path; /* NULL in a baseline */
    uint32_t count;   /* how many times the file holds the code */
} Copy;

enum {
    KEPT_OPCODES = 8 /* of a hot loop, in a baseline */
};

/* What the gate knows of machine code, beyond the sass_ metrics. */
typedef struct {
    uint32_t widths[FLOW_COUNT][WIDTH_COUNT]; /* see Widths */
    bool has_hot_loop;                        /* false if it is not known */
    HotLoop hot_loop;

    /* Baselines do not keep these. */
    MnemonicCounts opcodes;   /* only for a diff */
    bool may_call_multiplies; /* it may reach a function with code of its own that has tensor instructions */
} MachineSummary;

/* One function for one target. Its identity is its name, target and variant, and records with one identity
   are namesakes. Identical copies of a function share a record. */
typedef struct {
    const char *name;             /* see name_stable() */
    const char *target, *variant; /* either may be NULL */
    const char *symbol;           /* the name as the input has it */
    const char *source;           /* NULL in a baseline */
    VECTOR(Copy) copies;          /* an empty list means one copy in an unnamed file */
    uint64_t code;                /* a hash of its machine code; 0 if it is not known */
    bool is_entry;
    bool is_only_called; /* --kernel does not match it, but matches a function that reaches it */
    bool is_ptx_skipped; /* its PTX was not analysed, so only the measured metrics can be compared */
    bool is_folded;      /* a device function that ptxas counted only as a part of its kernels */
    /* It is from a baseline of format 1, which holds the worst figures of all its namesakes, and counts
       findings without their severity. */
    bool is_format_1;
    bool counts_are_unconfirmed, is_outside_usual_section, is_linked_copy; /* as in its module */
    Linkage linkage;
    BuildTools build;
    BlockShape block; /* the shape that the analyses relied on, or zeros */
    double metrics[METRIC_COUNT];
    uint32_t findings[SEVERITY_COUNT][RULE_COUNT]; /* how many have at least that severity */

    /* These describe its PTX; see record_take_ptx(). Without PTX, the summary's lines, the callees and the
       multiplies are those of its machine code. */
    BodySummary summary; /* its hash is 0 if there is no summary of PTX */
    const char *bounds;  /* as PTX directives; NULL if there are none */
    bool uses_setmaxnreg;
    NamedCounts callees; /* sorted by stable name, each with the weight of its calls */
    NamedCounts tensor;  /* sorted by name, which is FAMILY.SHAPE */

    MachineSummary machine;
    RunSummary run;
    const char *counted_launch; /* that the executed counts are for; NULL if there are none */

    /* Baselines do not keep these. */
    int64_t id, ptx_id;          /* of the function, and of the copy whose PTX it has; see FunctionResult */
    const char *why_uncounted;   /* though it has a grid; or NULL */
    bool rests_on_guessed_shape; /* some of its waste depends on an assumed block shape */
    RuleSet over_budget;         /* the rules that ran out of steps */
    RuleSet accepted;            /* the rules that have findings here, all of which the config accepts */
    VECTOR(FindingExample) examples; /* the costliest few of each rule, costliest first */
    NamedCount spill_site;           /* the source line with the most spills, if the cubin records it */
} Record;

typedef VECTOR(Record *) Records;

typedef struct KnownRuns KnownRuns;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    Records records;             /* once it is finished, sorted by identity and then worst first */
    Records left_out;            /* the records that snapshot_select() took out */
    const char *analyser;        /* the version and build of ptxstat; NULL if it is not known */
    const char *flags;           /* the options that shaped the figures, or NULL */
    uint32_t accepted;           /* the findings that the config accepts, which no record counts */
    RuleSet rules;               /* the rules that were run */
    bool is_measured_only;       /* it was taken under --measured-only */
    bool is_of_some_kernels;     /* it was taken under --kernel */
    bool is_of_some_sources;     /* it was taken under --source, which cannot be applied to a baseline */
    const KnownRuns *known_runs; /* for the kernels that the pipeline did not run again; or NULL */
} Snapshot;

void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_free)

/* Adds a record with no metric known. The name must last as long as the snapshot. */
Record *snapshot_add(Snapshot *snapshot, const char *name);

/* Adds a record for each function. The snapshot keeps no pointer into the module. */
void snapshot_add_module(Snapshot *snapshot, const ModuleResult *module);

void snapshot_sort(Snapshot *snapshot);

/* Sorts the records, and merges the copies that are identical. */
void snapshot_finish(Snapshot *snapshot);

/* Keeps the records that --kernel and --target select, either of which may be NULL. --kernel also selects the
   callees of the functions that it matches. */
void snapshot_select(Snapshot *snapshot, const char *kernel, const char *target);

/* The records with this identity in a sorted snapshot. The result points into the snapshot's list. */
Records snapshot_find(const Snapshot *snapshot, const char *name, const char *target, const char *variant);

/* Those with this name, for any target and variant. */
Records snapshot_find_name(const Snapshot *snapshot, const char *name);

/* The record at `first` of a sorted list, and its namesakes after it. */
Records namesakes_at(Records records, uint32_t first);

int compare_identities(const Record *a, const Record *b);
/* Negative if `a` costs more. */
int compare_worst_first(const Record *a, const Record *b);
/* Orders linked code before unlinked code, and that before PTX alone. Within each, the worst comes first. */
int compare_most_final_first(const Record *a, const Record *b);

/* Copies the fields that describe the PTX. */
void record_take_ptx(Record *record, const Record *from);

/* Copies the run, and the counts of its findings. */
void record_take_run(Record *record, const Record *from);

/* How many findings of these rules it has, of at least that severity. */
uint32_t count_findings(const Record *record, RuleSet rules, Severity severity);

/* Makes each figure of `merged` the worse of the two records'. Its name, code and source become those of the
   record that `compare` puts first. */
void record_merge_worst(Record *merged, const Record *other, int (*compare)(const Record *, const Record *));

/* Names the copy's file by one more part of its path, leaving out the first `skipped` bytes. Returns false if
   there is no further part. */
bool copy_lengthen_name(Copy *copy, size_t skipped);

/* The path without its first part, which is a folder or an archive. NULL if it has only one part. */
const char *path_tail(const char *path);

/* NULL if the list has no item of that name. */
const NamedCount *named_counts_find(NamedCounts list, const char *name);
/* Sorts the list, and adds up the items that have the same name. */
void named_counts_tidy(NamedCounts *list);

/* What ptxas allocated, as opposed to what follows from the PTX or the launch. */
static inline bool is_measured_metric(Metric metric)
{
    return metric_in_group(metric, GROUP_MEASURED);
}

static inline bool is_sass_metric(Metric metric)
{
    return metric_in_group(metric, GROUP_SASS);
}

static inline bool is_executed_metric(Metric metric)
{
    return metric_in_group(metric, GROUP_EXECUTED);
}

static inline bool is_occupancy_metric(Metric metric)
{
    return metric_in_group(metric, GROUP_OCCUPANCY);
}

/* A flag is 0 or 1. */
static inline bool is_numeric_metric(Metric metric)
{
    return metric_table[metric].type != METRIC_TYPE_CHOICE;
}

/* True if baselines hold the metric. They leave out advice, the estimate's interval, and PTX lines, which a
   comment can move. */
bool is_recorded_metric(Metric metric);

/* True if the linker can still make the metric worse. */
bool depends_on_linking(Metric metric);

/* True if both figures are known and of the same kind: both or neither are estimates, both or neither are
   lower bounds, and what a launch executes was counted alike. */
bool are_comparable(const Record *old, const Record *new, Metric metric);

/* True if both have counts, but for different launches. */
static inline bool has_other_counted_launch(const Record *old, const Record *new)
{
    return old->counted_launch && new->counted_launch &&strcmp(old->counted_launch, new->counted_launch) != 0;
}

/* True if each measured metric is equal in the two arrays, or unknown in both. */
bool have_same_counts(const double *a, const double *b);

/* How much worse `new` is than `old`; negative if it is better. If the metric has no worse direction, any
   change counts as worse. */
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

/* NULL unless the record has namesakes. */
static inline const char *file_of(const Record *record)
{
    return record->copies.count ? record->copies.items->file : NULL;
}

static inline bool has_summary(const Record *record)
{
    return record && record->summary.hash;
}

static inline bool is_verified(const Record *record)
{
    return record && record->run.hash;
}

static inline bool has_lines(const Record *record)
{
    return record && record->summary.first_line;
}

static inline bool has_ptx(const Record *record)
{
    return is_known(record->metrics[METRIC_INSTRUCTIONS]);
}

/* False too if its code was not decoded, as in a baseline from ptxstat 0.1. */
static inline bool has_machine_code(const Record *record)
{
    return is_known(record->metrics[METRIC_SASS_INSTRUCTIONS]);
}
