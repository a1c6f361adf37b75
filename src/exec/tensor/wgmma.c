/* wgmma. The four warps of a warpgroup make each multiply together, so a wait in one of them stands for all.
 */
#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

enum {
    ROWS_PER_WARP = 16,
    KEPT_COMMITS = 16,
    KEPT_MULTIPLIES = 256,
};

/* The high word of the Unknown of an accumulator that a wgmma has made. Its number then holds the site and
   the operation. */
#define ACCUMULATOR UINT64_C(0x61636375)

struct Warpgroup {
    Agent agent;
    Clock *commits[KEPT_COMMITS]; /* what the warps had done when they committed each of the latest groups */
    uint16_t syncs[WARPGROUP_WARPS][KEPT_MULTIPLIES]; /* of each warp, as it started the latest multiplies */
};

static RunningWarp *first_of_warpgroup(const RunningWarp *warp)
{
    return &warp->block->warps.items[warp->index / WARPGROUP_WARPS * WARPGROUP_WARPS];
}

static RunningWarp *end_of_warpgroup(const RunningWarp *warp)
{
    return MIN(first_of_warpgroup(warp) + WARPGROUP_WARPS,
               warp->block->warps.items + warp->block->warps.count);
}

static void join_warpgroup(Step *step)
{
    RunningWarp *first = first_of_warpgroup(step->warp);
    if (!first->warpgroup) {
        first->warpgroup = ARENA_ZEROED(&step->machine->arena, Warpgroup, 1);
        first->warpgroup->agent = add_agents(step, 1);
    }
    step->warp->warpgroup = first->warpgroup;
    EACH_LANE (lane)
        queue_of(step, QUEUE_WGMMA, lane)->agent = first->warpgroup->agent;
}

static SharedMatrix matrix_of(Step *step, const Operand *descriptor, const Operand *transposed, Type type)
{
    static const uint32_t swizzles[] = {LINE_BYTES, 128, 64, 32};
    unsigned lane = first_lane(step->lanes);
    uint64_t bits = read_number(step, descriptor, lane, 64);
    return (SharedMatrix){
        bits, swizzles[bits >> 62], .row_bytes = MULTIPLY_ROW_BYTES, .element_bits = MAX(type_bits(type), 1),
        .is_transposed = type_bits(type) == 16 && transposed->kind == OPERAND_INTEGER && transposed->value};
}

/* The flags for transposing are the last operands, and only 16-bit types have them. */
static void read_matrices(Step *step, const Toucher *toucher)
{
    const Operation *operation = step->operation;
    uint32_t count = operands_count(step->instruction->operands), block = step->warp->block->rank;
    if (count < 4)
        return;
    if (operand_at(step, 1)->kind != OPERAND_VECTOR) {
        SharedMatrix a =
            matrix_of(step, operand_at(step, 1), operand_at(step, count - 2), operation->types[1]);
        a.first_row = step->warp->index % WARPGROUP_WARPS * ROWS_PER_WARP;
        a.rows = ROWS_PER_WARP;
        read_shared_matrix(toucher, first_lane(step->lanes), block, a);
    }
    SharedMatrix b = matrix_of(step, operand_at(step, 2), operand_at(step, count - 1), operation->types[2]);
    b.rows = MIN(operation->shape.n, 256);
    b.row_bytes <<= has_modifier(operation, MOD_SP);
    read_shared_matrix(toucher, first_lane(step->lanes), block, b);
}

/* Each thread of a warpgroup holds other elements. Two warpgroups may well compute the same ones. */
static void mark_results(Step *step, uint64_t number)
{
    WarpValue *result = &step->machine->result;
    for (uint32_t at = 0; at < step->instruction->value_count; at++) {
        if (!tracking_of(step, step->instruction->first_value + at))
            continue;
        set_uniform(result, (Scalar){number, ACCUMULATOR << 32}, UINT64_MAX);
        vary_lanes(&step->machine->arena, result);
        result->numbers_vary = false;
        EACH_LANE_OF (lane, step->lanes) {
            uint32_t thread = step->warp->index % WARPGROUP_WARPS * WARP_SIZE + lane;
            result->unknowns[lane] |= (uint32_t)unknown_named((uint64_t)step->site << 32 | at, thread);
        }
        write_value(step, step->instruction->first_value + at, result);
    }
}

static uint16_t *syncs_at_start(const RunningWarp *warp, uint32_t multiply)
{
    return &warp->warpgroup->syncs[warp->index % WARPGROUP_WARPS][multiply % KEPT_MULTIPLIES];
}

static void run_multiply(Step *step)
{
    Machine *machine = step->machine;
    Toucher toucher = start_for_warp(step, QUEUE_WGMMA, TOUCH_READS | TOUCH_ASYNC_PROXY);
    synchronise_lanes(machine, step->warp, step->lanes);
    read_matrices(step, &toucher);
    machine->steps += LANE_BY_LANE_STEPS;
    *syncs_at_start(step->warp, toucher.time) = step->warp->syncs;
    mark_results(step, (uint64_t)step->site << 32 | toucher.time);
}

static void run_commit(Step *step)
{
    Warpgroup *warpgroup = step->warp->warpgroup;
    uint32_t group = queue_of(step, QUEUE_WGMMA, 0)->group_count;
    publish(step->machine, step->warp, step->lanes, &warpgroup->commits[group % KEPT_COMMITS]);
    commit_group(step, QUEUE_WGMMA);
    for (RunningWarp *warp = first_of_warpgroup(step->warp); warp < end_of_warpgroup(step->warp); warp++)
        wake_paths(warp, PATH_WAITS_FOR_WARPGROUP, NONE);
    step->machine->progress++;
}

static StepResult run_wait(Step *step)
{
    unsigned lane = first_lane(step->lanes);
    uint64_t pending = MIN(read_number(step, operand_at(step, 0), lane, 32), KEPT_COMMITS - 1);
    uint32_t groups = queue_of(step, QUEUE_WGMMA, lane)->group_count;
    if (groups > pending) {
        for (RunningWarp *warp = first_of_warpgroup(step->warp); warp < end_of_warpgroup(step->warp); warp++)
            if (!warp->queues[QUEUE_WGMMA] || warp->queues[QUEUE_WGMMA][lane].group_count < groups - pending)
                return suspend(step, step->lanes, PATH_WAITS_FOR_WARPGROUP, 0);
        acquire(step->machine, step->warp, step->lanes,
                step->warp->warpgroup->commits[(groups - 1 - pending) % KEPT_COMMITS]);
    }
    wait_for_groups(step, QUEUE_WGMMA, pending);
    return STEP_DONE;
}

StepResult run_wgmma(Step *step)
{
    if (!gather_whole_warp(step))
        return STEP_SUSPENDED;
    if (!step->warp->warpgroup || !step->warp->queues[QUEUE_WGMMA])
        join_warpgroup(step);
    if (step->operation->opcode == OP_WGMMA_MMA_ASYNC)
        run_multiply(step);
    else if (step->operation->opcode == OP_WGMMA_COMMIT_GROUP)
        run_commit(step);
    return step->operation->opcode == OP_WGMMA_WAIT_GROUP ? run_wait(step) : STEP_DONE;
}

static void report_early_use(Step *step, Scalar mark, unsigned lane)
{
    Toucher toucher = toucher_of(step, TOUCH_READS);
    const Queue *queue = step->warp->queues[QUEUE_WGMMA];
    uint32_t time = (uint32_t)mark.number;
    /* An older multiply is put beyond the reach of the warp's log, so that it gets no history. */
    uint16_t syncs = queue->started - time < KEPT_MULTIPLIES ? *syncs_at_start(step->warp, time)
                                                             : step->warp->syncs - KEPT_SYNCS - 1;
    RecordedAccess multiply = {.agent = queue->agent,
                               step->warp->first_thread,
                               lane_bit(lane),
                               time,
                               (Site)(mark.number >> 32),
                               ALWAYS,
                               .kind = TOUCH_WRITES | TOUCH_ASYNC | TOUCH_ONE_AGENT,
                               .syncs = syncs,
                               .iterations = UINT64_MAX};
    report_fault(step->machine, fault_of_conflict(&toucher, &multiply, (LanePair){lane, lane},
                                                  (Location){.space = SPACE_REGISTER}));
}

/* LLVM unpacks pairs of halves before the wait, and ptxas makes no code of that, so a mov is not a use. */
bool watch_accumulators(Step *step)
{
    const CallFrame *frame = step->path->frame;
    const Queue *queue = step->warp->queues[QUEUE_WGMMA];
    unsigned lane = first_lane(step->lanes);
    for (uint32_t at = 0;
         queue && step->machine->plan.checks && at < instruction_read_count(step->instruction); at++) {
        Scalar value = scalar_in(
            &frame->storage->values[frame->routine->slots[step->instruction->first_input + at]], lane);
        if (value.unknown >> 32 != ACCUMULATOR || (uint32_t)value.number <= queue[lane].completed ||
            value.number >> 32 >= step->machine->program->site_count)
            continue;
        if (step->operation->opcode != OP_MOV) {
            report_early_use(step, value, lane);
        } else if (!step->instruction->guard) {
            mark_results(step, value.number);
            return true;
        }
    }
    return false;
}
