/* Which figures of two functions can be compared, and which of those the gate holds. */
#pragma once

#include "gate/comparison.h"

/* True if the two figures say the same kind of thing: both known, neither an estimate unless both are, and
   neither a lower bound unless both are. */
bool are_comparable(const Record *old, const Record *new, Metric metric);

/* True if the measured counts of its kernels stand for a device function's own, on both sides. */
static inline bool are_folded(const Record *old, const Record *new)
{
    return old->is_folded && new->is_folded;
}

/* A cubin that only lies beside its PTX proves nothing of that PTX. */
static inline bool has_same_machine_code(const Record *old, const Record *new)
{
    return old->code && old->code == new->code && !new->counts_are_unconfirmed;
}

/* True if the PTX changed, and the counts that are not proven to be its own look like the old ones. */
bool may_be_stale(const Record *old, const Record *new);

static inline bool has_unbounded_stack(const Record *record)
{
    return record->metrics[METRIC_STACK_IS_UNBOUNDED] == 1;
}

/* True if the code, what ptxas made of it, and the launch are all as they were. */
bool is_built_the_same(const Entry *entry);

/* Whether a change for the worse is a regression, if it is large enough. */
bool is_gated(const Terms *terms, const Record *old, const Record *new, Metric metric);

/* True if the baseline has a figure that the terms gate or limit, and it is now unknown or less certain. */
bool is_lost(const Comparison *comparison, const Entry *entry, const Terms *terms, Metric metric);

/* A figure that stands in for another, where that is not known, is held as tightly. */
Bound tolerance_of(const Terms *terms, Metric metric);

/* True if a change in the figure would say nothing of the user's code. It comes from our own analyses, or is
   in PTX that made the same machine code. */
bool is_excused(const Comparison *comparison, const Entry *entry, const Terms *terms, Metric metric);

bool counts_multiplies(Metric metric);
bool depends_on_linking(Metric metric);
