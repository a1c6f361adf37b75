/* Pairs the functions of two snapshots, and gives each a verdict. */
#pragma once

#include "gate/policy.h"
#include "input/sources.h"

/* How a change fails the check. */
typedef enum {
    BREACH_NONE,
    BREACH_TOLERANCE,
    BREACH_LIMIT,
    BREACH_TENSOR,   /* a required kind of multiply is missing */
    BREACH_PATTERN,  /* each access or iteration costs more, though the total is no higher */
    BREACH_NARROWER, /* narrower accesses replaced vector accesses */
    BREACH_FINDINGS, /* a denied rule has more findings */
    BREACH_WARNINGS, /* a rule has more warnings or errors */
    BREACH_VERIFY,   /* a rule of verify has more findings, or more definite ones */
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
    const char *excerpt;           /* the source at that place, or NULL */
    const LineCosts *line;         /* the costs of that line, or NULL */
    const FindingExample *finding; /* of verify, that it tells of; or NULL */
    const FindingPlace *at;        /* the place in such a finding that it is about, or NULL */
    bool is_of_old_line;           /* `line` is gone from the new side, and has its old number */
} Reason;

typedef struct {
    const Record *old; /* NULL if the function is new */
    const Record *new;
    /* The figures that are judged. They are `old` and `new`, with their callees added in if the calls
       changed. For a new function, `before` is the worst of the removed functions, or NULL. */
    const Record *before, *after;
    bool is_called_in_loop; /* `before` and `after` count all of its machine code as in a loop */
    bool has_same_code; /* its machine code is unchanged, or else its PTX and that of all its callees is */
    VECTOR(Change) changes;
    bool is_regression;
    bool has_worsened; /* a breached metric is worse than it was */
    bool is_over_limit;
    bool has_gain;       /* a gated figure is better, and nothing is breached */
    bool is_improvement; /* it has a gain, and no gated figure is worse, even within its tolerance */
    double severity;     /* orders regressions */
    VECTOR(Reason) reasons;
} Verdict;

static inline bool has_breach(const Verdict *verdict, Breach breach)
{
    VECTOR_EACH (change, verdict->changes)
        if (change->breach == breach)
            return true;
    return false;
}

typedef VECTOR(Verdict *) Verdicts;

/* It points into both snapshots. */
typedef struct {
    Arena arena;
    const Snapshot *old;    /* NULL if there are only limits to check */
    const Snapshot *new;    /* see merge_as_format_1() for how it may differ from the one given */
    SPAN(Verdict) verdicts; /* one for each record of `new`, in its order */
    uint32_t paired;
    Verdicts regressions; /* worst first */
    Verdicts improvements, added;
    Records removed;
    NamedCounts lost_targets; /* targets that no longer have any code, with how many functions each had */
    StringVector errors;      /* these say why the result cannot be trusted */
    StringVector notes;
    bool has_gain;           /* some verdict has one */
    bool breaks_requirement; /* a limit or a required multiply is breached, which no baseline can excuse */
    /* For finding callees; see verdict/callees.c. */
    GHashTable *namesakes;
    uint64_t calls_followed;
    bool has_too_many_calls;
} Comparison;

/* `old` must hold only the functions that the run's filters select. */
Comparison comparison_new(const Snapshot *old, const Snapshot *new, const Policy *policy);
/* Compares under an empty policy, and reports no errors about what could not be judged. */
Comparison comparison_of_diff(const Snapshot *old, const Snapshot *new);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_free)

/* Adds an error or a note. */
void comparison_say(Comparison *comparison, Severity severity, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Gives each regression its reasons. They quote source lines unless `sources` is NULL. */
void comparison_explain(Comparison *comparison, SourceReader *sources);

static inline uint32_t count_failures(const Comparison *comparison)
{
    return comparison->regressions.count + comparison->lost_targets.count;
}

static inline bool is_of_verify(const Change *change)
{
    return change->metric == METRIC_COUNT && rule_bit(rule_find(change->what)) & VERIFY_RULES;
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
