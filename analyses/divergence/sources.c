/* What makes one instruction's result differ between threads, given what is known of its inputs. */
#include "analyses/divergence/solver.h"
#include "analyses/pointers.h"

/* A warp is 32 threads that are consecutive in x, then y, then z. */
static bool thread_id_is_uniform(BlockShape shape, unsigned selector)
{
    if (selector == SELECTOR_X)
        return shape.x == 1;
    if (selector == SELECTOR_Y)
        return shape.y == 1 || (shape.x && shape.x % WARP_SIZE == 0);
    return selector == SELECTOR_Z &&
           (shape.z == 1 || (shape.x && (uint64_t)shape.x * shape.y % WARP_SIZE == 0));
}

static bool part_is_divergent(const Solver *solver, const Operand *part)
{
    switch (part->kind) {
    case OPERAND_REGISTER:
        return !(part->flags & OPERAND_WRITTEN) &&
               (count_divergent_inputs(solver, part->id, part->registers) ||
                solver->function->registers.items[part->reg].at_module_scope);
    case OPERAND_SPECIAL:
        if (part->id == SPECIAL_TID)
            return !thread_id_is_uniform(solver->analysis->launch.block, part->selector);
        return special_table[part->id].variance == VARIES_BY_LANE;
    case OPERAND_VARIABLE:
        return address_is_divergent(solver->function,
                                    solver->function->variables.items[part->id].declaration);
    default:
        return part->kind == OPERAND_NAME;
    }
}

bool operand_is_divergent(const Solver *solver, const Operand *operand)
{
    for (const Operand *part = operand; operand && part <= operand + operand->nested; part++)
        if (part_is_divergent(solver, part))
            return true;
    return !operand;
}

bool reads_divergent(const Solver *solver, const Instruction *instruction)
{
    if (count_divergent_inputs(solver, instruction->first_input, instruction_read_count(instruction)))
        return true;
    for (const Operand *part = instruction->operands.begin;
         instruction->has_symbols && part < instruction->operands.end; part++)
        if (part_is_divergent(solver, part))
            return true;
    return false;
}

bool loads_private_memory(Analysis *analysis, const Instruction *load)
{
    if (load->operation->space == SPACE_PARAM)
        return !loads_kernel_parameter(analysis->function, load);
    Space space = resolved_space(analysis, load);
    return space == SPACE_LOCAL || space == SPACE_GENERIC ||
           (space == SPACE_PARAM && !analysis->function->header->is_entry);
}

/* True if every thread reads the same lane: the warp is one segment, and the lane is within the clamp. */
static bool is_broadcast(const Solver *solver, const Instruction *shuffle)
{
    const Operand *lane = operands_at(shuffle->operands, 2);
    int64_t control;
    if (!has_modifier(shuffle->operation, MOD_IDX) || operand_is_divergent(solver, lane) ||
        !operand_constant(solver->function, operands_at(shuffle->operands, 3), &control))
        return false;
    int64_t source = WARP_SIZE - 1;
    operand_constant(solver->function, lane, &source);
    return (control & 0x1F00) == 0 && (source & 0x1F) <= (control & 0x1F);
}

/* From sm_70 on, shuffles on two sides of a branch exchange values with each other, and what is uniform on
   each side need not be the same on both. That cannot happen if all lie on one path of the dominator tree. */
static bool has_shuffles_apart(Solver *solver)
{
    if (solver->has_sought_shuffles)
        return solver->has_shuffles_apart;
    solver->has_sought_shuffles = true;
    const Function *function = solver->function;
    BlockId deepest = ENTRY_BLOCK;
    VECTOR_EACH (instruction, function->instructions) {
        BlockId block = instruction->block;
        if (instruction->operation->variance != VARIES_AS_SHUFFLE || !is_reachable(function, block))
            continue;
        if (dominates(&function->dominators, deepest, block))
            deepest = block;
        else if (!dominates(&function->dominators, block, deepest))
            solver->has_shuffles_apart = true;
    }
    return solver->has_shuffles_apart;
}

static bool mask_is_divergent(const Solver *solver, const Instruction *instruction)
{
    return operand_is_divergent(
        solver, operands_at(instruction->operands, operands_count(instruction->operands) - 1));
}

bool result_is_divergent(Solver *solver, const Instruction *instruction, ValueId value)
{
    bool is_predicate = value_register(solver->function, value)->type == TYPE_PRED;
    switch (instruction->operation->variance) {
    case VARIES_WITH_INPUTS:
    case VARIES_WITH_TIME:
        return reads_divergent(solver, instruction);
    case VARIES_WITH_MEMORY:
        return reads_divergent(solver, instruction) || loads_private_memory(solver->analysis, instruction);
    case VARIES_WITH_MASK:
        return mask_is_divergent(solver, instruction);
    case VARIES_AS_SHUFFLE:
        return !is_broadcast(solver, instruction) &&
               (is_predicate || operand_is_divergent(solver, operands_at(instruction->operands, 1)) ||
                has_shuffles_apart(solver));
    case VARIES_AS_ELECTION:
        return is_predicate || mask_is_divergent(solver, instruction);
    case VARIES_NEVER:
        return false;
    default:
        return true;
    }
}

bool varies_with_time(const Function *function, const Instruction *instruction)
{
    Variance variance = instruction->operation->variance;
    if (variance == VARIES_WITH_MEMORY)
        return instruction->operation->space != SPACE_CONST && !loads_kernel_parameter(function, instruction);
    for (const Operand *part = instruction->operands.begin;
         instruction->has_symbols && part < instruction->operands.end; part++)
        if (part->kind == OPERAND_SPECIAL && special_table[part->id].variance == VARIES_WITH_TIME)
            return true;
    return variance != VARIES_WITH_INPUTS;
}
