/* Finds the reads, outside a loop, of values that change from one iteration of it to the next. */
#include "analyses/divergence/solver.h"

/* The innermost loop around the instruction in which its results can change. */
static LoopId changing_loop(const Function *function, const Instruction *instruction,
                            const LoopId *changes_in)
{
    const Loops *loops = &function->loops;
    LoopId own = loops->innermost[instruction->block];
    if (varies_with_time(function, instruction))
        return own;
    LoopId deepest = NO_LOOP;
    VECTOR_EACH (input, instruction_inputs(function, instruction)) {
        /* What comes out of another loop is taken to change in this one. */
        LoopId loop = loop_encloses(loops, changes_in[*input], own) ? changes_in[*input] : own;
        deepest = MAX(deepest, loop);
    }
    return deepest;
}

static const LoopId *find_changing_loops(Arena *arena, const Function *function)
{
    LoopId *changes_in = ARENA_ZEROED(arena, LoopId, function->values.count);
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        BlockId id = function->search.in_rank_order[rank];
        const Block *block = &function->blocks.items[id];
        if (function->loops.innermost[id] == NO_LOOP)
            continue;
        VECTOR_EACH (phi, lists_at(function->phis, id))
            changes_in[*phi] = function->loops.innermost[id];
        for (InstructionId at = block->begin; at < block->end; at++) {
            const Instruction *instruction = &function->instructions.items[at];
            LoopId loop = changing_loop(function, instruction, changes_in);
            for (uint32_t result = 0; result < instruction->value_count; result++)
                changes_in[instruction->first_value + result] = loop;
        }
    }
    return changes_in;
}

/* Each loop that an input leaves costs a step. Past the budget the lists are left empty. */
static IdLists find_escapes(Solver *solver)
{
    const Function *function = solver->function;
    const Loops *loops = &function->loops;
    const LoopId *changes_in = find_changing_loops(solver->arena, function);
    IdPairs pairs = {0};
    for (InputId input = 0; input < function->inputs.count; input++)
        for (LoopId loop = changes_in[function->inputs.items[input]];
             loop != NO_LOOP && !loop_contains(loops, loop, input_block(function, input)) &&
             solver->budget-- > 0;
             loop = loops->all.items[loop].parent)
            VECTOR_PUSH(solver->arena, pairs, (IdPair){loop, input});
    return lists_from_pairs(solver->arena, loops->all.count, solver->budget > 0 ? pairs : (IdPairs){0});
}

bool mark_late_inputs(Solver *solver, LoopId loop)
{
    if (!solver->tables->escapes.starts)
        solver->tables->escapes = find_escapes(solver);
    VECTOR_EACH (input, lists_at(solver->tables->escapes, loop))
        if (bitset_add(solver->divergence->late_inputs, *input))
            dataflow_revisit_input(&solver->flow, *input);
    return solver->budget > 0;
}
