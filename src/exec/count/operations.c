/* Counts the blocks and the instructions that a warp runs, and stands in for those that only synchronise. */
#include "exec/count/counter.h"

void count_visit(const Step *step)
{
    Counter *counter = step->machine->plan.counter;
    const Path *path = step->path;
    const CallFrame *frame = path->frame;
    const Function *function = frame->routine->function;
    uint32_t index = counter->first_blocks[frame->routine->index] + path->block;
    const Block *block = &function->blocks.items[path->block];
    unsigned lanes = __builtin_popcount(path->lanes);
    Visits *visits = &counter->counts->visits[index];
    visits->warps += counter->weight;
    visits->lanes += counter->weight * lanes;
    if (is_loop_header(&function->loops, path->block) &&
        !frame->storage->loops[function->loops.innermost[path->block]].iteration)
        visits->entries += counter->weight;
    CountedWarp *warp = counted_warp(step->machine, step->warp);
    warp->visits[index] += counter->weight;
    warp->work += counter->weight * (block->end - block->begin) * (1 + lanes / 256.0);
    uint64_t steps = step->machine->steps - counter->counted_steps;
    counter->counted_steps += steps;
    warp->steps += steps;
    counter->effort += counter->weight * (double)steps;
}

void count_jump(const Step *step, LaneMask taken)
{
    if (taken && taken != step->path->lanes)
        tally_of(step)->splits += step->machine->plan.counter->weight;
}

static bool has_tracked_result(const Step *step)
{
    for (uint32_t at = 0; at < step->instruction->value_count; at++)
        if (tracking_of(step, step->instruction->first_value + at))
            return true;
    return false;
}

static void write_number(Step *step, uint64_t number)
{
    set_uniform(&step->machine->result, known_scalar(number), 0);
    for (uint32_t at = 0; at < step->instruction->value_count; at++)
        write_value(step, step->instruction->first_value + at, &step->machine->result);
}

static void count_expected_bytes(Step *step)
{
    Counter *counter = step->machine->plan.counter;
    const Operand *amount = operand_at(step, operands_count(step->instruction->operands) - 1);
    EACH_LANE_OF (lane, step->lanes)
        counter->expected_bytes += counter->weight * (double)read_number(step, amount, lane, 32);
}

/* The contents of memory matter only where an address or a branch may come to rest on them. */
static bool count_and_skip_access(Step *step)
{
    Counter *counter = step->machine->plan.counter;
    const Operation *operation = step->operation;
    if (operation->space == SPACE_PARAM)
        return false;
    if (operation->traits & TRAIT_BULK)
        count_bulk_copy(step);
    else
        count_access(step);
    if (has_tracked_result(step)) {
        counter->has_read_data |= operation->space != SPACE_LOCAL;
        if (operation->space == SPACE_SHARED && counter->has_waited)
            note_guess(step, GUESSED_ORDER);
        return false;
    }
    return operation->effect == EFFECT_LOAD || operation->effect == EFFECT_COPY ||
           operation->traits & (TRAIT_MATRIX_STORE | TRAIT_SIZED) || has_modifier(operation, MOD_MBARRIER) ||
           !(step->path->frame->slice->followed_spaces >> operation->space & 1);
}

static void note_missing_callee(const Step *step)
{
    const Operand *callee = instruction_callee(step->instruction);
    if (callee &&
        (callee->kind == OPERAND_NAME ||
         (callee->kind == OPERAND_FUNCTION && !routine_of_function(step->machine->program, callee->id))))
        note_guess(step, GUESSED_CALLEE);
}

/* No cluster takes over the work of another, which leaves the launch's work as it is. */
static bool stand_in(Step *step)
{
    Counter *counter = step->machine->plan.counter;
    const Operation *operation = step->operation;
    switch (operation->opcode) {
    case OP_MBARRIER_TEST_WAIT:
    case OP_MBARRIER_TRY_WAIT:
        counter->has_waited = true;
        write_number(step, 1);
        return true;
    case OP_CLUSTERLAUNCHCONTROL_QUERY_CANCEL:
        write_number(step, 0);
        return true;
    case OP_ACTIVEMASK ... OP_ELECT:
        return !has_tracked_result(step);
    case OP_MBARRIER_PENDING_COUNT:
    case OP_TENSORMAP_REPLACE:
    case OP_TENSORMAP_CP_FENCEPROXY:
        return false;
    case OP_MBARRIER_ARRIVE:
    case OP_MBARRIER_ARRIVE_DROP:
    case OP_MBARRIER_EXPECT_TX:
        if (operation->opcode == OP_MBARRIER_EXPECT_TX || has_modifier(operation, MOD_EXPECT_TX))
            count_expected_bytes(step);
        /* fall through */
    case OP_MBARRIER_CHECK_LAYOUT:
    case OP_MBARRIER_INIT:
    case OP_MBARRIER_INVAL:
    case OP_CLUSTERLAUNCHCONTROL_TRY_CANCEL:
    case OP_WGMMA_MMA_ASYNC ... OP_TCGEN05_WAIT:
        write_fresh_values(step, DEFINED_AS_DATA);
        return true;
    default:
        return operation->effect >= EFFECT_WAIT && operation->effect <= EFFECT_FENCE;
    }
}

bool count_operation(Step *step)
{
    Counter *counter = step->machine->plan.counter;
    if (step->instruction->guard)
        tally_of(step)->lanes += counter->weight * __builtin_popcount(step->lanes);
    if (names_access(step->operation))
        return count_and_skip_access(step);
    if (step->operation->effect == EFFECT_CALL)
        note_missing_callee(step);
    return stand_in(step);
}
