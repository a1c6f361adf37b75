/* What a loop does with each value. An unrolled accumulator has a new register after each step, so a value
   counts as carried if it lies on a cycle of the loop's data flow; those are found by Kosaraju's method. */
#include "analyses/definitions.h"
#include "analyses/explain/explainer.h"

/* Its nodes are the values, then the instructions, then a root that leads to every phi. */
typedef struct {
    Arena *arena;
    IdPairs forward, backward;
    uint32_t root;
} FlowGraph;

static void add_edge(FlowGraph *graph, uint32_t from, uint32_t to)
{
    VECTOR_PUSH(graph->arena, graph->forward, (IdPair){from, to});
    VECTOR_PUSH(graph->arena, graph->backward, (IdPair){to, from});
}

static void add_instruction(const Function *function, InstructionId id, FlowGraph *graph, LoopUse *use)
{
    const Instruction *instruction = &function->instructions.items[id];
    uint32_t node = function->values.count + id;
    VECTOR_EACH (input, instruction_inputs(function, instruction)) {
        if (*input == UNDEFINED_VALUE)
            continue;
        add_edge(graph, *input, node);
        bitset_add(use->read, function->values.items[*input].reg);
    }
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        add_edge(graph, node, instruction->first_value + at);
        bitset_add(use->written, function->values.items[instruction->first_value + at].reg);
    }
}

static void add_block(const Function *function, BlockId block, FlowGraph *graph, LoopUse *use)
{
    VECTOR_EACH (phi, lists_at(function->phis, block)) {
        VECTOR_PUSH(graph->arena, graph->forward, (IdPair){graph->root, *phi});
        VECTOR_EACH (input, phi_inputs(function, *phi))
            add_edge(graph, *input, *phi);
    }
    for (InstructionId id = function->blocks.items[block].begin; id < function->blocks.items[block].end; id++)
        add_instruction(function, id, graph, use);
}

static void mark_recurrent(const Function *function, const FlowGraph *graph, Bitset recurrent)
{
    Arena *arena = graph->arena;
    uint32_t count = graph->root + 1;
    Search search = graph_search(arena, count, lists_from_pairs(arena, count, graph->forward), graph->root);
    IdLists sources = lists_from_pairs(arena, count, graph->backward);
    Bitset placed = bitset_new(arena, count);
    uint32_t *members = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t rank = 0; rank < search.reached; rank++) {
        members[0] = search.in_rank_order[rank];
        uint32_t size = bitset_add(placed, members[0]);
        for (uint32_t at = 0; at < size; at++)
            VECTOR_EACH (source, lists_at(sources, members[at]))
                if (search.rank[*source] != NONE && bitset_add(placed, *source))
                    members[size++] = *source;
        for (uint32_t at = 0; size > 1 && at < size; at++)
            if (members[at] >= function->values.count)
                bitset_add(recurrent, members[at] - function->values.count);
    }
}

LoopUse loop_use_of(Explainer *explainer, LoopId loop)
{
    if (loop == NO_LOOP)
        return (LoopUse){.loop = NO_LOOP};
    const Function *function = explainer->function;
    Arena *arena = explainer->analysis->scratch;
    uint32_t registers = function->registers.count;
    LoopUse use = {loop, bitset_new(arena, registers), bitset_new(arena, registers),
                   bitset_new(arena, registers), bitset_new(arena, function->instructions.count)};
    g_auto(Arena) brief = {0};
    FlowGraph graph = {&brief, .root = function->values.count + function->instructions.count};
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (loop_contains(&function->loops, loop, block))
            add_block(function, block, &graph, &use);
    mark_recurrent(function, &graph, use.recurrent);
    BlockId header = function->loops.all.items[loop].header;
    IdVector live = values_live_at(explainer, block_start(function, header), header);
    VECTOR_EACH (value, live)
        bitset_add(use.live_at_header, function->values.items[*value].reg);
    return use;
}

/* A literal that starts an accumulator has that accumulator's maker. */
bool stays_fixed(const Explainer *explainer, ValueId id)
{
    const Function *function = explainer->function;
    InstructionId maker = explainer->makers[id];
    return maker != NONE && is_fixed_value(function, id) &&
           is_fixed_value(function, function->instructions.items[maker].first_value);
}

HeldRole role_of(const Explainer *explainer, const LoopUse *use, ValueId id)
{
    const Value *value = &explainer->function->values.items[id];
    if (stays_fixed(explainer, id))
        return ROLE_FIXED;
    if (use->loop == NO_LOOP)
        return ROLE_OUTSIDE;
    InstructionId maker = explainer->makers[id];
    bool crosses = bitset_has(use->live_at_header, value->reg);
    if ((maker != NONE && bitset_has(use->recurrent, maker)) ||
        (crosses && bitset_has(use->written, value->reg)))
        return ROLE_CARRIED;
    if (crosses)
        return bitset_has(use->read, value->reg) ? ROLE_INVARIANT : ROLE_THROUGH;
    return loop_contains(&explainer->function->loops, use->loop, value->block) ? ROLE_TEMPORARY
                                                                               : ROLE_OUTSIDE;
}
