/* Where each value is live. A register is live where some path from the entry has written it and some path
   onward reads it before an unguarded write. That is just where one of its values is live.

   Ranges are computed one at a time, on request. A set of values for each block would take a gigabyte for the
   largest kernels. */
#pragma once

#include "ir/layout.h"

typedef struct Liveness {
    Arena *arena;
    Layout layout;
    IdLists uses; /* by value: the points at which it is read; NONE for a read that keeps nothing alive */

    /* The rest is private. */
    LoopId *loop_skips;
    Intervals range;
    BlockId *range_heads;  /* by interval of `range`: the head of its run */
    uint32_t *interval_of; /* by head: an index in `range`, which is stale unless `range_heads` agrees */
    Intervals *stretches;
} Liveness;

Liveness *liveness_new(Arena *arena, const Function *function);

/* The points at which the value would be live if it had these uses, which it must dominate. The intervals are
   in order, and last until the next call. Where control flow is structured, the time taken does not depend on
   how many blocks they span. */
Intervals live_range_to(Liveness *liveness, ValueId id, IdSpan uses);

static inline Intervals live_range(Liveness *liveness, ValueId id)
{
    return live_range_to(liveness, id, lists_at(liveness->uses, id));
}

/* Leaves out predicates and the carry flag. Nothing is live at NONE. */
IdVector values_live_at(Liveness *liveness, Point point);

/* Sets `stretches` to the instructions just before which any of the values is live, in the order of the text.
 */
void find_live_instructions(Liveness *liveness, IdSpan values, Intervals *stretches);

/* How many of an instruction's first inputs it names but does not read. A wgmma whose scale-d is false
   ignores what its accumulators held. */
uint32_t ignored_inputs(const Function *function, const Instruction *instruction);

/* Like `uses`, but ignored inputs keep nothing alive. */
IdLists uses_of_contents(const Liveness *liveness);
