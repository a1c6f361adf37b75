/* Finds what a loop does with each value. An unrolled accumulator has a new register after each step, so a
   value counts as carried if it lies on a cycle of the loop's data flow. Those are found by Kosaraju's
   method. */
#include "analyses/explain/explainer.h"

typedef struct {
    Arena *arena;
    const Function *function;
    /* The loop's data flow. The nodes are the values, then the instructions, then a root that leads to each
       phi. */
    IdPairs forward, backward;
    uint32_t root;
    const uint32_t *variables;            /* by value; see find_variables() */
    Bitset read, written, live_at_header; /* by variable */
    Bitset recurrent;                     /* the instructions that work on their own earlier results */
} LoopFlow;

static uint32_t find_root(uint32_t *parents, uint32_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

/* In PTX a variable is a register. ptxas puts unrelated values in one register, so in machine code it is the
   values that phis join. */
static const uint32_t *find_variables(Arena *arena, const Function *function)
{
    uint32_t *variables = ARENA_ARRAY(arena, uint32_t, function->values.count);
    for (ValueId id = 0; id < function->values.count; id++)
        variables[id] = function->is_machine_code ? id : function->values.items[id].reg;
    if (!function->is_machine_code)
        return variables;
    for (BlockId block = 0; block < function->blocks.count; block++)
        VECTOR_EACH (phi, lists_at(function->phis, block))
            VECTOR_EACH (input, phi_inputs(function, *phi)) {
                uint32_t root = find_root(variables, *phi);
                if (*input != UNDEFINED_VALUE)
                    variables[find_root(variables, *input)] = root;
            }
    for (ValueId id = 0; id < function->values.count; id++)
        variables[id] = find_root(variables, id);
    return variables;
}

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
        bitset_add(flow->read, flow->variables[*input]);
    }
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        add_edge(flow, node, instruction->first_value + at);
        bitset_add(flow->written, flow->variables[instruction->first_value + at]);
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
    uint32_t variables = MAX(function->registers.count, function->values.count);
    LoopFlow flow = {arena,
                     function,
                     .root = function->values.count + function->instructions.count,
                     .variables = find_variables(arena, function),
                     .read = bitset_new(arena, variables),
                     .written = bitset_new(arena, variables),
                     .live_at_header = bitset_new(arena, variables),
                     .recurrent = bitset_new(arena, function->instructions.count)};
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (loop_contains(&function->loops, loop, block))
            add_block(&flow, block);
    mark_recurrent(&flow);
    IdVector live =
        values_live_at(liveness, liveness->layout.blocks[function->loops.all.items[loop].header].first);
    VECTOR_EACH (value, live)
        bitset_add(flow.live_at_header, flow.variables[*value]);
    return flow;
}

/* A literal that only initialises an accumulator is not fixed: its main definition is the update. */
bool stays_fixed(const Explainer *explainer, ValueId id)
{
    const Function *function = explainer->function;
    InstructionId definition = explainer->definitions[id];
    return !function->is_machine_code && definition != NONE && is_fixed_value(function, id) &&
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
    uint32_t variable = flow->variables[id];
    bool crosses = bitset_has(flow->live_at_header, variable);
    if ((definition != NONE && bitset_has(flow->recurrent, definition)) ||
        (crosses && bitset_has(flow->written, variable)))
        return ROLE_CARRIED;
    if (crosses)
        return bitset_has(flow->read, variable) ? ROLE_INVARIANT : ROLE_THROUGH;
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
