/* Numbers the points of a function, so that a live range is a few intervals however many blocks it spans.

   The blocks are in the postorder of a search backwards from the exit, so each comes just after those that
   lead to it. The search tries first the predecessor that has the most dominators. That puts the main path in
   one piece, with early exits after it, and a loop's body before the test that leaves the loop. */
#include "ir/liveness.h"

/* The graph reversed, with one more node for a root. The root leads to the exit and then to every block,
   since some blocks cannot reach the exit. */
static IdLists reverse_edges(Arena *arena, const Function *function)
{
    uint32_t root = function->blocks.count;
    IdLists by_depth = lists_from_keys(arena, root, (IdSpan){function->dominators.depth, root});
    IdPairs edges = {0};
    IdPairs back_edges = {0};
    VECTOR_RESERVE(arena, edges, 1 + root + function->graph.successors.starts[root]);
    VECTOR_PUSH(arena, edges, (IdPair){root, exit_block(function)});
    for (uint32_t depth = root; depth-- > 0;)
        VECTOR_EACH (from, lists_at(by_depth, depth)) {
            VECTOR_PUSH(arena, edges, (IdPair){root, *from});
            if (!is_reachable(function, *from))
                continue;
            VECTOR_EACH (to, lists_at(function->graph.successors, *from))
                VECTOR_PUSH(arena, *(is_back_edge(function, *from, *to) ? &back_edges : &edges),
                            (IdPair){*to, *from});
        }
    VECTOR_EACH (edge, back_edges)
        VECTOR_PUSH(arena, edges, *edge);
    return lists_from_pairs(arena, root + 1, edges);
}

static void number_points(Arena *arena, Layout *layout)
{
    const Function *function = layout->function;
    uint32_t root = function->blocks.count;
    Search search = graph_search(arena, root + 1, reverse_edges(arena, function), root);
    Point next = 0;
    for (uint32_t rank = root; rank > 0; rank--) {
        BlockId id = search.in_rank_order[rank];
        Block block = function->blocks.items[id];
        layout->blocks[id] = (Interval){next, next + block.end - block.begin};
        for (InstructionId at = block.begin; at < block.end; at++) {
            layout->before[at] = next;
            layout->block_at[next++] = id;
        }
        layout->block_at[next++] = id;
    }
}

static void find_compact_loops(Arena *arena, Layout *layout)
{
    const Loops *loops = &layout->function->loops;
    uint32_t *sizes = ARENA_ZEROED(arena, uint32_t, loops->all.count);
    for (LoopId loop = 0; loop < loops->all.count; loop++)
        layout->loops[loop] = (Interval){NONE, 0};
    for (BlockId block = 0; block < layout->function->blocks.count; block++) {
        interval_widen(&layout->loops[loops->innermost[block]], layout->blocks[block]);
        sizes[loops->innermost[block]] += layout->blocks[block].last + 1 - layout->blocks[block].first;
    }
    for (LoopId loop = loops->all.count - 1; loop > NO_LOOP; loop--) {
        interval_widen(&layout->loops[loops->all.items[loop].parent], layout->loops[loop]);
        sizes[loops->all.items[loop].parent] += sizes[loop];
    }
    for (LoopId id = NO_LOOP + 1; id < loops->all.count; id++) {
        const Loop *loop = &loops->all.items[id];
        Interval *points = &layout->loops[id];
        if (loop->irreducible || points->first + sizes[id] != points->last + 1 ||
            !is_compact(layout, loop->parent))
            points->last = 0;
    }
}

Layout lay_out(Arena *arena, const Function *function)
{
    uint32_t point_count = function->instructions.count + function->blocks.count;
    Layout layout = {function,
                     point_count,
                     .block_at = ARENA_ARRAY(arena, BlockId, point_count),
                     .before = ARENA_ARRAY(arena, Point, function->instructions.count),
                     .blocks = ARENA_ARRAY(arena, Interval, function->blocks.count),
                     .loops = ARENA_ARRAY(arena, Interval, function->loops.all.count)};
    number_points(arena, &layout);
    find_compact_loops(arena, &layout);
    return layout;
}

static int compare_intervals(const void *left, const void *right)
{
    return COMPARE(((const Interval *)left)->first, ((const Interval *)right)->first);
}

void intervals_join(Intervals *intervals)
{
    VECTOR_SORT(*intervals, compare_intervals);
    Interval *items = intervals->items;
    uint32_t count = 0;
    for (uint32_t at = 0; at < intervals->count; at++) {
        if (count && items[at].first <= items[count - 1].last + 1)
            interval_widen(&items[count - 1], items[at]);
        else
            items[count++] = items[at];
    }
    intervals->count = count;
}
