/* Spreads divergence along the SSA graph, and from each branch that it reaches to that branch's effects. */
#include "analyses/divergence/solver.h"

static void mark_value(Solver *solver, ValueId value)
{
    if (!bitset_has(solver->proven, value) && bitset_add(solver->divergence->values, value))
        dataflow_changed(&solver->flow, value);
}

static bool guard_is_divergent(const Solver *solver, const Instruction *instruction)
{
    return instruction->guard && operand_is_divergent(solver, instruction->guard);
}

static void visit_branch(Solver *solver, const Instruction *branch)
{
    if (has_modifier(branch->operation, MOD_UNI) || bitset_has(solver->divergence->branches, branch->block))
        return;
    /* A ret's other inputs are the function's results, which choose nothing. */
    bool is_return = branch->operation->effect == EFFECT_RETURN;
    if (guard_is_divergent(solver, branch) || (!is_return && reads_divergent(solver, branch))) {
        bitset_add(solver->divergence->branches, branch->block);
        VECTOR_PUSH(solver->arena, solver->new_branches, branch->block);
    }
}

static void visit_results(Solver *solver, const Instruction *instruction)
{
    bool all_divergent =
        guard_is_divergent(solver, instruction) || (is_unsettled(solver->divergence, instruction->block) &&
                                                    varies_with_time(solver->function, instruction));
    InputId first_old = instruction->first_input + instruction_read_count(instruction);
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        ValueId value = instruction->first_value + at;
        if (!bitset_has(solver->divergence->values, value) &&
            (all_divergent || (instruction->guard && count_divergent_inputs(solver, first_old + at, 1)) ||
             result_is_divergent(solver, instruction, value)))
            mark_value(solver, value);
    }
}

static void visit_instruction(Dataflow *flow, InstructionId id)
{
    Solver *solver = flow->context;
    const Instruction *instruction = &solver->function->instructions.items[id];
    /* Most instructions are a pure function of registers with one result. */
    if (instruction->value_count == 1 && instruction->operation->variance == VARIES_WITH_INPUTS &&
        !instruction->has_symbols) {
        uint32_t count = count_divergent_inputs(solver, instruction->first_input, instruction->input_count);
        if (count)
            mark_value(solver, instruction->first_value);
        if (count > 1)
            bitset_add(solver->divergence->may_cancel, id);
    } else if (instruction->value_count) {
        visit_results(solver, instruction);
    } else if (is_branch(instruction)) {
        visit_branch(solver, instruction);
    }
}

/* True if the edges by which split threads may come, forward or back, bring different values. */
static bool joins_differ(const Function *function, const Divergence *divergence, ValueId phi, bool back)
{
    BlockId block = function->values.items[phi].block;
    IdSpan predecessors = lists_at(function->graph.predecessors, block);
    IdSpan inputs = phi_inputs(function, phi);
    ValueId seen = NONE;
    for (uint32_t at = 0; at < inputs.count; at++) {
        BlockId from = predecessors.items[at];
        bool is_split = bitset_has(divergence->blocks, from) || bitset_has(divergence->branches, from);
        if (!is_split || is_back_edge(function, from, block) != back)
            continue;
        if (seen != NONE && seen != inputs.items[at])
            return true;
        seen = inputs.items[at];
    }
    return false;
}

bool phi_is_split(const Function *function, const Divergence *divergence, ValueId phi)
{
    unsigned join = divergence->joins[function->values.items[phi].block];
    return join & JOIN_ALWAYS || (join & JOIN_FORWARD && joins_differ(function, divergence, phi, false)) ||
           (join & JOIN_BACK && joins_differ(function, divergence, phi, true));
}

static void visit_phi(Dataflow *flow, ValueId phi)
{
    Solver *solver = flow->context;
    const Function *function = solver->function;
    if (bitset_has(solver->divergence->values, phi))
        return;
    if (count_divergent_inputs(solver, function->values.items[phi].first_input,
                               phi_inputs(function, phi).count) ||
        phi_is_split(function, solver->divergence, phi))
        mark_value(solver, phi);
}

static void follow_branch(Solver *solver, BlockId branch)
{
    if (lists_at(solver->function->graph.successors, branch).count < 2)
        return;
    mark_divergent_region(solver, branch);
    if (!find_joins(solver, branch))
        unsettle_region(solver, branch);
}

Divergence *divergence_new(Arena *arena, const Function *function)
{
    Divergence *divergence = ARENA_ARRAY(arena, Divergence, 1);
    *divergence = (Divergence){.values = bitset_new(arena, function->values.count),
                               .late_inputs = bitset_new(arena, function->inputs.count),
                               .may_cancel = bitset_new(arena, function->instructions.count),
                               .branches = bitset_new(arena, function->blocks.count),
                               .blocks = bitset_new(arena, function->blocks.count),
                               .loops = bitset_new(arena, function->loops.all.count),
                               .joins = ARENA_ZEROED(arena, uint8_t, function->blocks.count),
                               .unsettled_until = ARENA_NONES(arena, function->blocks.count)};
    return divergence;
}

const Divergence *spread_divergence(Analysis *analysis, Bitset proven, const Divergence *earlier)
{
    enum {
        STEPS_FOR_ANY_FUNCTION = 1 << 20,
        STEPS_PER_INSTRUCTION = 32,
    };
    const Function *function = analysis->function;
    Arena *arena = analysis->scratch;
    Solver solver = {
        .analysis = analysis,
        .function = function,
        .arena = arena,
        .proven = proven,
        .divergence = divergence_new(arena, function),
        .divergent_until = ARENA_NONES(arena, function->blocks.count),
        .tables = earlier && earlier->tables ? earlier->tables : ARENA_ZEROED(arena, JoinTables, 1),
        .budget = STEPS_FOR_ANY_FUNCTION + (int64_t)STEPS_PER_INSTRUCTION * function->instructions.count};
    solver.flow = dataflow_new(arena, function, visit_instruction, visit_phi, &solver);
    /* These are the undefined value and the .reg parameters. */
    for (ValueId value = 0;
         value < function->values.count && function->values.items[value].block == ENTRY_BLOCK; value++)
        mark_value(&solver, value);
    for (dataflow_solve(&solver.flow); solver.new_branches.count; dataflow_solve(&solver.flow))
        while (solver.new_branches.count)
            follow_branch(&solver, VECTOR_POP(solver.new_branches));
    if (solver.budget > 0) {
        solver.divergence->tables = solver.tables;
    } else {
        /* The tables may be incomplete, and the lane values that these rules rest on are lost. */
        give_up_on(analysis, RULE_UNCOALESCED_ACCESS);
        give_up_on(analysis, RULE_BANK_CONFLICT);
        give_up_on(analysis, RULE_DIVERGENT_BARRIER);
    }
    return solver.divergence;
}
