/* The search for one regression's reasons, which reasons.c and blame.c share. */
#pragma once

#include "gate/labels.h"
#include "gate/verdict/verdict.h"

typedef struct {
    const ProfileLine *line; /* of the old profile if it only lost something, else of the new */
    double score;
    const char *text; /* "holds 34 registers at the peak (was 10)" */
} Culprit;

typedef VECTOR(Culprit) Culprits;

/* Adds the lines that grew, in no order. Both records must have profiles. */
void find_culprits(Arena *arena, const Record *old, const Record *new, Culprits *culprits);

/* Adds the lines that cost most, for a function with nothing to compare with. */
void find_costliest(Arena *arena, const Record *record, Culprits *culprits);

/* Most to blame first. */
void sort_culprits(Culprits *culprits);

enum {
    MOST_NAMED = 3 /* callees, or kinds of multiply */
};

typedef struct {
    Comparison *comparison;
    Arena *arena;
    SourceReader *sources;     /* or NULL */
    GHashTable *caveats_given; /* by SourceFile */
    Verdict *verdict;
    const Record *old, *new; /* with the PTX that explains it: the verdict's, or another target's */
    Culprits culprits;
} Inquiry;

#define GIVE(inquiry, reason_kind, ...)                        \
    VECTOR_PUSH((inquiry)->arena, (inquiry)->verdict->reasons, \
                (Reason){.kind = (reason_kind), .text = arena_format((inquiry)->arena, __VA_ARGS__)})

static inline bool grew(const Record *old, const Record *new, Metric metric)
{
    return are_comparable(old, new, metric) && new->metrics[metric] > old->metrics[metric];
}

static inline const char *step_of(Arena *arena, const Record *old, const Record *new, Metric metric)
{
    return format_step(arena, metric, old->metrics[metric], new->metrics[metric]);
}

/* Adds to the culprits the lines that grew, if both sides have lines. */
void blame_lines_of(Inquiry *inquiry, const Record *old, const Record *new);

/* Names the callees that grew, and adds their lines to the culprits. False if none grew. */
bool explain_callees(Inquiry *inquiry);
void explain_calls(Inquiry *inquiry);

/* Puts the worst culprits in at `position` of the reasons: after what changed, and before the details. */
void explain_lines(Inquiry *inquiry, uint32_t position);
void explain_missing_lines(Inquiry *inquiry);
