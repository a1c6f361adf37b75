/* Finds a live range by walking up from each read to the write (Brandner et al., "Computing Liveness Sets for
   SSA-Form Programs", 2011). Three shortcuts make the walk independent of how many blocks it crosses.

   - A value that is live in a loop that does not write it is live all through the loop.
   - A value that is live into a block is live on all the paths to it from its immediate dominator. The same
     walk finds the points of those paths beforehand, once for each block.
   - Those points often just fill the gap between the two blocks. A run is a chain of such blocks, and a value
     that is live in one of them is live at every point back to the first, the head, or to its write. */
#include "ir/liveness.h"

/* Paths that are not found within these limits are walked again for each value. */
enum {
    MOST_PATH_INTERVALS = 8,
    SPARE_STEPS = 64,
    STEPS_FOR_AN_EDGE = 8,
};

typedef struct RangeFinder {
    Arena *arena;
    const Layout *layout;
    BlockId *heads;   /* by block */
    Intervals *paths; /* by head; empty if they are not known */

    /* The walk in hand. The first interval of its range is that of the writer's run. */
    BlockId writer;
    Intervals range;
    BlockId *range_heads;  /* by interval of `range`: the head of its run */
    uint32_t *interval_of; /* by head: an index in `range`, which is stale unless `range_heads` agrees */
} RangeFinder;

/* The outermost loop that holds `block` and does not hold `other`, or NO_LOOP. */
static LoopId outermost_without(const RangeFinder *finder, BlockId block, BlockId other)
{
    const Loops *loops = &finder->layout->function->loops;
    LoopId found = NO_LOOP;
    for (LoopId loop = loops->innermost[block]; !loop_contains(loops, loop, other);) {
        LoopId leap = loops->all.items[loop].leap;
        found = loop;
        loop = loop_contains(loops, leap, other) ? loops->all.items[loop].parent : leap;
    }
    return found;
}

/* `start` is a point of the block that writes the value, from which it is live to the end of that block. */
static void begin_walk(RangeFinder *finder, BlockId writer, Point start)
{
    finder->writer = writer;
    finder->range.count = 1;
    finder->range.items[0] = (Interval){start, finder->layout->blocks[writer].last};
    finder->range_heads[0] = finder->heads[writer];
    finder->interval_of[finder->heads[writer]] = 0;
}

static void add_to_run(RangeFinder *finder, Point point)
{
    const Layout *layout = finder->layout;
    BlockId block = layout->block_at[point];
    Interval points = {point, point};
    LoopId loop = outermost_without(finder, block, finder->writer);
    if (loop != NO_LOOP && is_compact(layout, loop)) {
        block = layout->function->loops.all.items[loop].header;
        points = layout->loops[loop];
    }
    BlockId head = finder->heads[block];
    uint32_t at = finder->interval_of[head];
    if (at >= finder->range.count || finder->range_heads[at] != head) {
        at = finder->interval_of[head] = finder->range.count++;
        finder->range_heads[at] = head;
        finder->range.items[at] = (Interval){layout->blocks[head].first, points.last};
    }
    interval_widen(&finder->range.items[at], points);
}

/* Notes that the value is live at a point. */
static inline void reach(RangeFinder *finder, Point point)
{
    if (!interval_has(finder->range.items[0], point))
        add_to_run(finder, point);
}

static void reach_ends(RangeFinder *finder, IdSpan blocks)
{
    for (uint32_t at = 0; at < blocks.count; at++)
        reach(finder, finder->layout->blocks[blocks.items[at]].last);
}

/* Goes on from the head of each run that was reached. Returns false if that takes too many steps. */
static bool finish_walk(RangeFinder *finder, size_t steps)
{
    const Function *function = finder->layout->function;
    for (uint32_t at = 1; at < finder->range.count; at++) {
        BlockId head = finder->range_heads[at];
        IdSpan above = finder->paths[head].count ? (IdSpan){&function->dominators.parent[head], 1}
                                                 : lists_at(function->graph.predecessors, head);
        if (above.count > steps)
            return false;
        steps -= above.count;
        reach_ends(finder, above);
    }
    uint32_t run_count = finder->range.count;
    for (uint32_t at = 1; at < run_count; at++)
        intervals_append(finder->arena, &finder->range, finder->paths[finder->range_heads[at]]);
    if (run_count > 1)
        intervals_join(&finder->range);
    return true;
}

/* Walks from the block to its immediate dominator. The paths to a loop's header take in the whole loop. */
static void find_paths(RangeFinder *finder, BlockId block)
{
    const Layout *layout = finder->layout;
    const Function *function = layout->function;
    BlockId dominator = function->dominators.parent[block];
    IdSpan predecessors = lists_at(function->graph.predecessors, block);
    begin_walk(finder, dominator, layout->blocks[dominator].last);
    reach_ends(finder, predecessors);
    if (!finish_walk(finder, SPARE_STEPS + (size_t)STEPS_FOR_AN_EDGE * predecessors.count))
        return;
    Interval gap = {layout->blocks[dominator].last, layout->blocks[block].first - 1};
    if (is_loop_header(&function->loops, block))
        gap.last = layout->loops[function->loops.innermost[block]].last;
    Intervals paths = finder->range;
    if (paths.count == 1 && gap.first < layout->blocks[block].first && paths.items[0].first == gap.first &&
        paths.items[0].last == gap.last)
        finder->heads[block] = finder->heads[dominator];
    else if (predecessors.count > 1 && paths.count <= MOST_PATH_INTERVALS)
        intervals_append(finder->arena, &finder->paths[block], paths);
}

RangeFinder *range_finder_new(Arena *arena, const Layout *layout)
{
    const Function *function = layout->function;
    uint32_t count = function->blocks.count;
    RangeFinder *finder = ARENA_ARRAY(arena, RangeFinder, 1);
    *finder = (RangeFinder){arena,
                            layout,
                            .heads = ARENA_ARRAY(arena, BlockId, count),
                            .paths = ARENA_ZEROED(arena, Intervals, count),
                            .range_heads = ARENA_ARRAY(arena, BlockId, count),
                            .interval_of = ARENA_ZEROED(arena, uint32_t, count)};
    VECTOR_RESERVE(arena, finder->range, count);
    for (BlockId block = 0; block < count; block++)
        finder->heads[block] = block;
    for (uint32_t rank = 1; rank < function->search.reached; rank++)
        find_paths(finder, function->search.in_rank_order[rank]);
    return finder;
}

Intervals live_range(Liveness *liveness, Reads reads, ValueId id)
{
    RangeFinder *finder = liveness->finder;
    Point last = point_of_value(&liveness->layout, id);
    begin_walk(finder, liveness->layout.function->values.items[id].block, last);
    Interval own = finder->range.items[0];
    for (InputId input = reads.latest[id]; input != NONE; input = reads.earlier[input]) {
        Point point = liveness->input_points[input];
        last = MAX(last, interval_has(own, point) ? point : NONE);
        reach(finder, point);
    }
    /* Most values are read only in their own block. */
    if (last == NONE) {
        finish_walk(finder, SIZE_MAX);
    } else {
        finder->range.count = reads.latest[id] != NONE;
        finder->range.items[0].last = last;
    }
    return finder->range;
}
