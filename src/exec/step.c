/* Runs a path through the instructions of its block. */
#include "exec/checks/checks.h"
#include "exec/count/counter.h"
#include "exec/tensor/tensor.h"

static void run_group_instruction(Step *step, QueueKind kind)
{
    Opcode opcode = step->operation->opcode;
    if (step->operation->effect == EFFECT_COMMIT || opcode == OP_CP_ASYNC_WAIT_ALL)
        commit_group(step, kind);
    if (step->operation->effect == EFFECT_WAIT)
        wait_for_groups(step, kind,
                        opcode == OP_CP_ASYNC_WAIT_ALL
                            ? 0
                            : read_number(step, operand_at(step, 0), first_lane(step->lanes), 32));
}

static StepResult run_access(Step *step)
{
    const Operation *operation = step->operation;
    if (operation->traits & (TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE))
        return run_matrix_access(step);
    if (operation->effect == EFFECT_LOAD)
        run_load(step);
    else if (operation->effect == EFFECT_STORE)
        run_store(step);
    else if (operation->effect == EFFECT_ATOMIC)
        run_atomic(step);
    else if (operation->traits & TRAIT_BULK)
        run_bulk_copy(step);
    else
        run_async_copy(step);
    return STEP_DONE;
}

static StepResult run_by_effect(Step *step)
{
    switch (step->operation->effect) {
    case EFFECT_LOAD:
    case EFFECT_STORE:
    case EFFECT_ATOMIC:
    case EFFECT_COPY:
        return run_access(step);
    case EFFECT_BARRIER:
        return run_barrier(step);
    case EFFECT_CALL:
        return run_call(step);
    case EFFECT_FENCE:
        run_fence(step);
        return STEP_DONE;
    default:
        run_computation(step);
        return STEP_DONE;
    }
}

static StepResult run_operation(Step *step)
{
    if (step->machine->plan.counter && count_operation(step))
        return STEP_DONE;
    if (step->machine->plan.checks && orders_accesses(step->operation))
        log_sync(step);
    switch (step->operation->opcode) {
    case OP_UNKNOWN:
        stop_at(step, ALWAYS, "the instruction %s is not known", step->operation->mnemonic.data);
        return STEP_DONE;
    case OP_CP_ASYNC_COMMIT_GROUP:
    case OP_CP_ASYNC_WAIT_GROUP:
    case OP_CP_ASYNC_WAIT_ALL:
        run_group_instruction(step, QUEUE_COPIES);
        return STEP_DONE;
    case OP_CP_ASYNC_BULK_COMMIT_GROUP:
    case OP_CP_ASYNC_BULK_WAIT_GROUP:
        run_group_instruction(step, QUEUE_BULK_COPIES);
        return STEP_DONE;
    case OP_CP_ASYNC_MBARRIER_ARRIVE:
    case OP_MBARRIER_ARRIVE ... OP_MBARRIER_COMPLETE_TX:
        return run_mbarrier(step);
    case OP_BAR_WARP:
    case OP_ACTIVEMASK ... OP_ELECT:
        return run_collective(step);
    case OP_TENSORMAP_REPLACE:
    case OP_TENSORMAP_CP_FENCEPROXY:
        run_map_instruction(step);
        return STEP_DONE;
    case OP_CLUSTERLAUNCHCONTROL_TRY_CANCEL:
    case OP_CLUSTERLAUNCHCONTROL_QUERY_CANCEL:
        run_launch_control(step);
        return STEP_DONE;
    case OP_WGMMA_MMA_ASYNC ... OP_WGMMA_WAIT_GROUP:
        return run_wgmma(step);
    case OP_TCGEN05_MMA ... OP_TCGEN05_WAIT:
        return run_tcgen05(step);
    default:
        return run_by_effect(step);
    }
}

static Step step_at(Machine *machine, RunningWarp *warp, Path *path, InstructionId id)
{
    const Routine *routine = path->frame->routine;
    const Instruction *instruction = &routine->function->instructions.items[id];
    return (Step){machine,
                  warp,
                  path,
                  instruction,
                  instruction->operation,
                  routine->first_site + id,
                  path->lanes,
                  path->is_forked ? path->conditions : NULL,
                  NULL};
}

Step step_of_path(Machine *machine, RunningWarp *warp, Path *path)
{
    const Function *function = path->frame->routine->function;
    IdSpan instructions = lists_at(path->frame->slice->instructions, path->block);
    if (!function->instructions.count)
        return (Step){machine, warp, path, .site = path->frame->routine->first_site};
    uint32_t end = function->blocks.items[path->block].end;
    return step_at(machine, warp, path,
                   path->next < instructions.count ? instructions.items[path->next] : MAX(end, 1) - 1);
}

/* The lanes whose guard fails keep their old values. */
static void keep_old_values(Step *step, LaneMask lanes)
{
    const Instruction *instruction = step->instruction;
    const CallFrame *frame = step->path->frame;
    const Slot *old = frame->routine->slots + instruction->first_input + instruction_read_count(instruction);
    for (uint32_t at = 0; lanes && at < instruction->value_count; at++)
        if (tracking_of(step, instruction->first_value + at))
            copy_lanes(&step->machine->arena, &frame->storage->values[instruction->first_value + at],
                       &frame->storage->values[old[at]], lanes, step->warp->live);
}

StepResult suspend(Step *step, LaneMask lanes, PathState state, uint32_t awaited)
{
    Path *path = step->path;
    if (path->lanes & ~lanes)
        add_path(step->machine, step->warp, path, path->lanes & ~lanes)->next++;
    path->lanes = lanes;
    path->state = state;
    path->awaited = awaited;
    return STEP_SUSPENDED;
}

void split_off(Step *step, LaneMask lanes)
{
    if (lanes)
        add_path(step->machine, step->warp, step->path, lanes);
    step->path->lanes &= ~lanes;
    step->lanes &= ~lanes;
}

static bool must_know_guard(const Step *step, const Condition guards[WARP_SIZE])
{
    const Routine *routine = step->path->frame->routine;
    unsigned behaviour = routine->behaviours[step->site - routine->first_site];
    bool is_same = is_same_in_warp(step->warp, step->path->lanes, guards);
    return behaviour & (BEHAVIOUR_SYNCS | BEHAVIOUR_SYNCS_WARP) || step->operation->effect == EFFECT_CALL ||
           (behaviour & BEHAVIOUR_COLLECTIVE && !is_same);
}

static StepResult run_guarded(Step *step)
{
    Condition guards[WARP_SIZE], conditions[WARP_SIZE];
    bool is_known;
    LaneMask all = step->lanes;
    LaneMask lanes = test_predicate(step, step->instruction->guard, guards, &is_known);
    if (!is_known && must_know_guard(step, guards)) {
        lanes = decide_lanes(step, all, guards, true);
    } else if (!is_known) {
        EACH_LANE_OF (lane, lanes) {
            conditions[lane] = both(&step->machine->unknowns, condition_in(step, lane), guards[lane]);
            lanes &= conditions[lane] == NEVER ? ~lane_bit(lane) : ALL_LANES;
        }
        step->conditions = conditions;
        step->guards = guards;
    }
    keep_old_values(step, step->guards ? all : all & ~lanes);
    step->lanes = lanes;
    StepResult result = lanes ? run_operation(step) : STEP_DONE;
    step->conditions = step->guards = NULL;
    return result;
}

void run_path(Machine *machine, RunningWarp *warp, Path *path)
{
    if (path->is_at_latch && !leave_latch(machine, warp, path))
        return;
    const Function *function = path->frame->routine->function;
    if (path->block == exit_block(function)) {
        return_from_call(machine, warp, path);
        return;
    }
    if (machine->plan.counter)
        machine->plan.counter->weight = weight_of(path);
    IdSpan instructions = lists_at(path->frame->slice->instructions, path->block);
    if (warp->paths.count > 1 && !path->next && machine->plan.checks) {
        Step step = step_of_path(machine, warp, path);
        check_skipped_barrier(&step);
    }
    for (; path->next < instructions.count; path->next++) {
        Step step = step_at(machine, warp, path, instructions.items[path->next]);
        machine->steps++;
        if (G_UNLIKELY(bitset_has(path->frame->routine->malformed, instructions.items[path->next]))) {
            stop_at(&step, ALWAYS, "the instruction %s is not valid; see ptxstat lint",
                    step.operation->mnemonic.data);
            return;
        }
        if (path->frame->slice->has_accumulators &&
            bitset_has(path->frame->slice->accumulator_readers, instructions.items[path->next]) &&
            watch_accumulators(&step))
            continue;
        StepResult result = step.instruction->guard ? run_guarded(&step) : run_operation(&step);
        if (result == STEP_SUSPENDED || machine->has_stopped)
            return;
    }
    Step step = step_of_path(machine, warp, path);
    if (machine->plan.counter)
        count_visit(&step);
    run_branch(&step);
}
