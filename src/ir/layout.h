/* Numbers the points of a function, so that a live range is a few intervals however many blocks it spans.

   A point is a place just before or after an instruction, so a block has one more point than it has
   instructions. The points of a block are consecutive, but the blocks are not in the order of the text. */
#pragma once

#include "ir/function.h"

typedef uint32_t Point;

/* Both ends are included. */
typedef struct {
    uint32_t first, last;
} Interval;

typedef VECTOR(Interval) Intervals;

typedef struct {
    const Function *function;
    uint32_t point_count;
    BlockId *block_at; /* by point */
    Point *before;     /* by instruction; the point after it is the next one */
    Interval *blocks;  /* by block: its points */
    /* By loop: its points, if it is compact, and else an interval that ends at 0. A loop is compact if it is
       reducible, its points are consecutive, and the same holds of the loops around it. */
    Interval *loops;
} Layout;

Layout lay_out(Arena *arena, const Function *function);

static inline bool is_compact(const Layout *layout, LoopId loop)
{
    return layout->loops[loop].last;
}

static inline bool interval_has(Interval interval, uint32_t member)
{
    return member - interval.first <= interval.last - interval.first;
}

static inline void interval_widen(Interval *interval, Interval other)
{
    *interval = (Interval){MIN(interval->first, other.first), MAX(interval->last, other.last)};
}

static inline void intervals_append(Arena *arena, Intervals *intervals, Intervals more)
{
    VECTOR_EACH (interval, more)
        VECTOR_PUSH(arena, *intervals, *interval);
}

/* Sorts the intervals, and joins those that overlap or touch. */
void intervals_join(Intervals *intervals);

/* The first point at which the value exists. */
static inline Point point_of_value(const Layout *layout, ValueId id)
{
    const Value *value = &layout->function->values.items[id];
    return value->instruction == NONE ? layout->blocks[value->block].first
                                      : layout->before[value->instruction] + 1;
}

/* At the last point of a block this is the block's `end`. */
static inline InstructionId instruction_after(const Layout *layout, Point point)
{
    BlockId block = layout->block_at[point];
    return layout->function->blocks.items[block].begin + point - layout->blocks[block].first;
}
