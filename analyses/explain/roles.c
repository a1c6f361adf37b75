/* Finds what a loop does with each value. An unrolled accumulator has a new register after each step, so a
   value counts as carried if it lies on a cycle of the loop's data flow. Those are found by Kosaraju's
   method. */
#include "analyses/explain/explainer.h"

typedef struct {
    Arena *arena;
    const Function *function;
    /* The loop's data flow. The nodes are the values, then the instructions, then a root that leads to each
     * phi. */
    IdPairs forward, backward;
    uint32_t root;
    Bitset read, written, live_at_header; /* by register */
    Bitset recurrent;                     /* the instructions that work on their own earlier results */
} LoopFlow;

static void add_edge(LoopFlow *flow, uint32_t from, uint32_t to)
{
    VECTOR_PUSH(flow->arena, flow->forward, (IdPair){from, to});
    VECTOR_PUSH(flow->arena, flow->backward, (IdPair){to, from});
}

static void add_instruction(LoopFlow *flow, InstructionId id)
{
    const Function *function = flow->function;
    const Instruction *instruction = &function->instructions.items[id];
    uint32_t node = function->values.count + id;
    VECTOR_EACH (input, instruction_inputs(function, instruction)) {
        if (*input == UNDEFINED_VALUE)
            continue;
        add_edge(flow, *input, node);
        bitset_add(flow->read, function->values.items[*input].reg);
    }
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        add_edge(flow, node, instruction->first_value + at);
        bitset_add(flow->written, function->values.items[instruction->first_value + at].reg);
    }
}

static void add_block(LoopFlow *flow, BlockId block)
{
    const Function *function = flow->function;
    VECTOR_EACH (phi, lists_at(function->phis, block)) {
        VECTOR_PUSH(flow->arena, flow->forward, (IdPair){flow->root, *phi});
        VECTOR_EACH (input, phi_inputs(function, *phi))
            add_edge(flow, *input, *phi);
    }
    for (InstructionId id = function->blocks.items[block].begin; id < function->blocks.items[block].end; id++)
        add_instruction(flow, id);
}

static void mark_recurrent(const LoopFlow *flow)
{
    Arena *arena = flow->arena;
    uint32_t count = flow->root + 1, first_instruction = flow->function->values.count;
    Search search = graph_search(arena, count, lists_from_pairs(arena, count, flow->forward), flow->root);
    IdLists sources = lists_from_pairs(arena, count, flow->backward);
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
            if (members[at] >= first_instruction)
                bitset_add(flow->recurrent, members[at] - first_instruction);
    }
}

static LoopFlow find_flow(Arena *arena, Liveness *liveness, LoopId loop)
{
    const Function *function = liveness->layout.function;
    LoopFlow flow = {arena,
                     function,
                     .root = function->values.count + function->instructions.count,
                     .read = bitset_new(arena, function->registers.count),
                     .written = bitset_new(arena, function->registers.count),
                     .live_at_header = bitset_new(arena, function->registers.count),
                     .recurrent = bitset_new(arena, function->instructions.count)};
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (loop_contains(&function->loops, loop, block))
            add_block(&flow, block);
    mark_recurrent(&flow);
    IdVector live =
        values_live_at(liveness, liveness->layout.blocks[function->loops.all.items[loop].header].first);
    VECTOR_EACH (value, live)
        bitset_add(flow.live_at_header, function->values.items[*value].reg);
    return flow;
}

/* A literal that only initialises an accumulator is not fixed: its main definition is the update. */
bool stays_fixed(const Explainer *explainer, ValueId id)
{
    const Function *function = explainer->function;
    InstructionId definition = explainer->definitions[id];
    return definition != NONE && is_fixed_value(function, id) &&
           is_fixed_value(function, function->instructions.items[definition].first_value);
}

static HeldRole role_of(const Explainer *explainer, const LoopFlow *flow, LoopId loop, ValueId id)
{
    const Value *value = &explainer->function->values.items[id];
    if (stays_fixed(explainer, id))
        return ROLE_FIXED;
    if (loop == NO_LOOP)
        return ROLE_OUTSIDE;
    InstructionId definition = explainer->definitions[id];
    bool crosses = bitset_has(flow->live_at_header, value->reg);
    if ((definition != NONE && bitset_has(flow->recurrent, definition)) ||
        (crosses && bitset_has(flow->written, value->reg)))
        return ROLE_CARRIED;
    if (crosses)
        return bitset_has(flow->read, value->reg) ? ROLE_INVARIANT : ROLE_THROUGH;
    return loop_contains(&explainer->function->loops, loop, value->block) ? ROLE_TEMPORARY : ROLE_OUTSIDE;
}

const HeldRole *find_roles(const Explainer *explainer, IdVector values, LoopId loop)
{
    g_auto(Arena) brief = {0};
    LoopFlow flow =
        loop == NO_LOOP ? (LoopFlow){0} : find_flow(&brief, liveness_of(explainer->analysis), loop);
    HeldRole *roles = ARENA_ARRAY(explainer->analysis->scratch, HeldRole, values.count);
    for (uint32_t at = 0; at < values.count; at++)
        roles[at] = role_of(explainer, &flow, loop, values.items[at]);
    return roles;
}
