/* Where each value is live. A register is live where some path from the entry has written it and some path
   onward reads it before an unguarded write. That is just where one of its values is live.

   Ranges are computed one at a time, on request. A set of values for each block would take a gigabyte for the
   largest kernels. */
#pragma once

#include "ir/function.h"

/* A place just before or after an instruction, so a block has one more point than it has instructions. The
   points of a block are consecutive, but the blocks are not in the order of the text; see layout.c. */
typedef uint32_t Point;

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

/* The inputs that keep each value alive, as linked lists that end in NONE. */
typedef struct {
    InputId *latest;  /* by value */
    InputId *earlier; /* by input */
} Reads;

typedef struct Liveness {
    Arena *arena;
    Layout layout;
    Point *input_points; /* where each is read; for a phi's, at the end of the predecessor */
    Reads reads;

    struct RangeFinder *finder;
    Intervals *stretch_tree; /* see find_live_instructions(); NULL until that is called */
} Liveness;

Liveness *liveness_new(Arena *arena, const Function *function);

/* These are its steps. */
Layout lay_out(Arena *arena, const Function *function);
struct RangeFinder *range_finder_new(Arena *arena, const Layout *layout);

/* For a client with its own idea of what reads a value. The value must dominate each of its reads. */
Reads reads_new(Arena *arena, const Function *function);

static inline void reads_add(Reads reads, ValueId value, InputId input)
{
    reads.earlier[input] = reads.latest[value];
    reads.latest[value] = input;
}

/* The points at which these reads make the value live. The intervals are in order, and last until the next
   call. Where control flow is structured, the time taken does not depend on how many blocks they span. */
Intervals live_range(Liveness *liveness, Reads reads, ValueId id);

/* Leaves out predicates and the carry flag. Nothing is live at NONE. */
IdVector values_live_at(Liveness *liveness, Point point);

/* Sets `stretches` to the instructions just before which any of the values is live, in order. */
void find_live_instructions(Liveness *liveness, IdSpan values, Intervals *stretches);

/* How many of an instruction's first inputs it names but does not read. A wgmma whose scale-d is false
   ignores what its accumulators held. */
uint32_t ignored_inputs(const Function *function, const Instruction *instruction);

/* Like the liveness's own reads, but without the ignored inputs. */
Reads reads_of_contents(const Liveness *liveness);
