#include "model/flow.h"

static bool *no_nodes(Arena *arena, const Flow *flow)
{
    return ARENA_ZEROED(arena, bool, flow->exit + 1);
}

static void visit(const IdVector *edges, uint32_t node, const bool *barred, bool *reached)
{
    if (reached[node] || barred[node])
        return;
    reached[node] = true;
    VECTOR_EACH (next, edges[node])
        visit(edges, *next, barred, reached);
}

bool *flow_reach(Arena *arena, const Flow *flow, const IdVector *edges, uint32_t start, const bool *barred)
{
    bool *reached = no_nodes(arena, flow);
    visit(edges, start, barred ? barred : no_nodes(arena, flow), reached);
    return reached;
}

static void add_edges(Arena *arena, Flow *flow, const ModelProgram *program)
{
    for (uint32_t node = 0; node < flow->exit; node++) {
        const Step *step = &program->steps.items[node];
        for (uint32_t at = 0; at < step->target_count; at++)
            VECTOR_PUSH(arena, flow->successors[node], program->labels.items[step->targets[at]]);
        if (step_ends_block(step) && !step->target_count)
            VECTOR_PUSH(arena, flow->successors[node], flow->exit);
        if (!step_ends_block(step) || step_is_guarded(step))
            VECTOR_PUSH(arena, flow->successors[node], node + 1);
    }
    flow->reachable = flow_reach(arena, flow, flow->successors, 0, NULL);
    for (uint32_t node = 0; node < flow->exit; node++)
        VECTOR_EACH (next, flow->successors[node])
            if (flow->reachable[node])
                VECTOR_PUSH(arena, flow->predecessors[*next], node);
}

static uint32_t *number_blocks(Arena *arena, const Flow *flow, const ModelProgram *program)
{
    bool *starts = no_nodes(arena, flow);
    for (uint32_t node = 0; node < flow->exit; node++)
        VECTOR_EACH (next, flow->successors[node])
            if (step_ends_block(&program->steps.items[node]))
                starts[*next] = starts[node + 1] = true;
    uint32_t *blocks = ARENA_NONES(arena, flow->exit + 1);
    for (uint32_t node = 0; node < flow->exit; node++)
        blocks[node] = node ? blocks[node - 1] + starts[node] : 0;
    return blocks;
}

/* A node dominates those that cannot be reached without it, and the nearest dominator has the fewest. */
static uint32_t *find_dominators(Arena *arena, const Flow *flow, const IdVector *edges, uint32_t root)
{
    uint32_t count = flow->exit + 1;
    uint32_t *nearest = ARENA_NONES(arena, count);
    uint32_t *cut_off = ARENA_ZEROED(arena, uint32_t, count);
    const bool *before = flow_reach(arena, flow, edges, root, NULL);
    bool *barred = no_nodes(arena, flow);
    for (uint32_t above = 0; above < count; above++) {
        barred[above] = true;
        const bool *after = flow_reach(arena, flow, edges, root, barred);
        barred[above] = false;
        for (uint32_t node = 0; node < count; node++)
            cut_off[above] += before[node] && !after[node];
        for (uint32_t node = 0; node < count; node++)
            if (node != above && before[node] && !after[node] &&
                (nearest[node] == NONE || cut_off[above] < cut_off[nearest[node]]))
                nearest[node] = above;
    }
    return nearest;
}

static bool is_dominated(const Flow *flow, uint32_t node, uint32_t above)
{
    while (node != NONE && node != above)
        node = flow->dominator[node];
    return node == above;
}

/* The cycle that a node heads is all that it leads to and back from without passing an earlier node. */
static void add_cycle(Arena *arena, Flow *flow, uint32_t header, const bool *earlier)
{
    bool *members = flow_reach(arena, flow, flow->successors, header, earlier);
    const bool *leads_back = flow_reach(arena, flow, flow->predecessors, header, earlier);
    Cycle cycle = {.header = header, .members = members};
    bool goes_round = false;
    for (uint32_t node = 0; node <= flow->exit; node++)
        members[node] &= leads_back[node];
    for (uint32_t node = 0; node <= flow->exit; node++) {
        VECTOR_EACH (from, flow->predecessors[node]) {
            goes_round |= node == header && members[*from];
            cycle.is_natural |= node == header && is_dominated(flow, *from, header);
            cycle.has_side_entry |= node != header && members[node] && !members[*from];
        }
    }
    if (goes_round)
        VECTOR_PUSH(arena, flow->cycles, cycle);
}

static void search(Arena *arena, Flow *flow, uint32_t node, bool *seen, uint32_t *next_rank)
{
    if (seen[node])
        return;
    add_cycle(arena, flow, node, seen);
    seen[node] = true;
    VECTOR_EACH (next, flow->successors[node])
        search(arena, flow, *next, seen, next_rank);
    flow->rank[node] = (*next_rank)--;
}

static bool is_endless(const Flow *flow, const Cycle *cycle)
{
    for (uint32_t node = 0; node < flow->exit; node++)
        VECTOR_EACH (next, flow->successors[node])
            if (cycle->members[node] && !cycle->members[*next])
                return false;
    return true;
}

/* The step after which an endless loop is taken to exit. */
static uint32_t way_out(const Flow *flow, const Cycle *cycle)
{
    uint32_t latch = NONE;
    bool is_sole = true;
    VECTOR_EACH (from, flow->predecessors[cycle->header]) {
        if (!cycle->members[*from])
            continue;
        VECTOR_EACH (next, flow->successors[*from])
            is_sole &= *next == cycle->header && (latch == NONE || latch == *from);
        latch = *from;
    }
    uint32_t header_end = cycle->header;
    while (flow->blocks[header_end + 1] == flow->blocks[cycle->header])
        header_end++;
    return is_sole ? latch : header_end;
}

static uint32_t *find_post_dominators(Arena *arena, const Flow *flow)
{
    IdVector *backwards = arena_copy(arena, flow->predecessors, sizeof(IdVector) * (flow->exit + 1));
    VECTOR_EACH (cycle, flow->cycles)
        if (is_endless(flow, cycle))
            VECTOR_PUSH(arena, backwards[flow->exit], way_out(flow, cycle));
    return find_dominators(arena, flow, backwards, flow->exit);
}

Flow flow_of(Arena *arena, const ModelProgram *program)
{
    uint32_t count = program->steps.count + 1;
    Flow flow = {.exit = count - 1,
                 .successors = ARENA_ZEROED(arena, IdVector, count),
                 .predecessors = ARENA_ZEROED(arena, IdVector, count),
                 .rank = ARENA_NONES(arena, count)};
    add_edges(arena, &flow, program);
    flow.blocks = number_blocks(arena, &flow, program);
    flow.dominator = find_dominators(arena, &flow, flow.successors, 0);
    uint32_t next_rank = count;
    search(arena, &flow, 0, no_nodes(arena, &flow), &next_rank);
    flow.post_dominator = find_post_dominators(arena, &flow);
    return flow;
}
