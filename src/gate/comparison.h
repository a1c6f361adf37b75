/* Two snapshots, paired and judged. */
#pragma once

#include "gate/policy.h"
#include "input/sources.h"

typedef enum {
    BREACH_NONE,
    BREACH_TOLERANCE,
    BREACH_LIMIT,
    BREACH_TENSOR,   /* a required kind of multiply is missing */
    BREACH_PATTERN,  /* accesses waste more each, though not more in all */
    BREACH_NARROWER, /* vector accesses gave way to narrower ones */
    BREACH_FINDINGS, /* more of a rule that is denied */
    BREACH_WARNINGS, /* more warnings or errors of a rule */
} Breach;

typedef struct {
    Metric metric; /* METRIC_COUNT for findings */
    double old, new;
    bool is_gated;
    Breach breach;
    double allowed;   /* the tolerance or the limit */
    const char *what; /* the kind of multiply, or the rule */
    bool is_estimate; /* see rests_on_estimate() */
} Change;

typedef struct {
    const char *kind;  /* for scripts: "ptx", "line", "occupancy"... */
    const char *place; /* FILE:LINE or a function, if it is about one */
    const char *text;
    const char *excerpt;     /* the source at that place, or NULL */
    const ProfileLine *line; /* behind the place, or NULL */
} Reason;

typedef VECTOR(Reason) Reasons;

typedef struct {
    const Record *old; /* NULL if the function is new */
    const Record *new;
    /* What is judged. These are `old` and `new` with their callees, if their calls changed; or, for a new
       function, `before` is the worst of those that were removed, or NULL. */
    const Record *before, *after;
    bool has_same_code; /* its machine code is as it was, or else its PTX and that of all its callees */
    VECTOR(Change) changes;
    bool is_regression;
    bool has_gain;       /* something gated is better, and nothing is breached */
    bool is_improvement; /* and nothing gated is worse, even within its tolerance */
    double severity;     /* orders regressions */
    Reasons reasons;
} Verdict;

typedef VECTOR(Verdict *) Verdicts;
typedef VECTOR(const char *) Sentences;

/* Points into both snapshots. */
typedef struct {
    Arena arena;
    const Snapshot *old; /* NULL if there are only limits to check */
    const Snapshot
        *new; /* with the functions merged that the baseline has merged; see gate/pairing/pairing.h */
    SPAN(Verdict) verdicts; /* one for each record of `new`, in its order */
    uint32_t paired;
    Verdicts regressions; /* worst first */
    Verdicts improvements, added;
    Records removed;
    NamedCounts lost_targets;
    Sentences errors; /* why no verdict can be trusted */
    Sentences notes;
} Comparison;

/* `old` holds just the functions that the selection of inputs could have kept. */
Comparison comparison_new(const Snapshot *old, const Snapshot *new, const Policy *policy);
/* The same under no policy, for a reader who wants the changes and no verdict. */
Comparison comparison_of_diff(const Snapshot *old, const Snapshot *new);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_free)

/* Gives each regression its reasons. They quote source lines, unless `sources` is NULL. */
void comparison_explain(Comparison *comparison, SourceReader *sources);

static inline uint32_t count_failures(const Comparison *comparison)
{
    return comparison->regressions.count + comparison->lost_targets.count;
}

static inline bool is_worse(const Change *change)
{
    return change->breach ||
           (change->metric != METRIC_COUNT && metric_table[change->metric].worse != WORSE_IF_NEITHER &&
            worsening(change->metric, change->old, change->new) > 0);
}

static inline bool is_better(const Change *change)
{
    return !change->breach &&
           (change->metric == METRIC_COUNT ? change->new < change->old
                                           : worsening(change->metric, change->old, change->new) < 0);
}
