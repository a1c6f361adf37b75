/* A block's sixteen barriers, and the cluster's. A block's barrier counts whole warps. */
#include "exec/checks/checks.h"

typedef struct BarrierArrival BarrierArrival;

static bool is_reduction(const Operation *operation)
{
    return operation->opcode == OP_BAR_RED || operation->opcode == OP_BARRIER_RED;
}

static uint32_t barrier_number(Step *step)
{
    return read_number(step, operand_at(step, is_reduction(step->operation)), first_lane(step->lanes), 32) %
           BARRIER_COUNT;
}

/* 0 if it names none, and so waits for the whole block. */
static uint32_t expected_threads(Step *step)
{
    bool reduces = is_reduction(step->operation);
    if (operands_count(step->instruction->operands) < 2u + 2 * reduces)
        return 0;
    return read_number(step, operand_at(step, 1 + reduces), first_lane(step->lanes), 32);
}

static Fault misuse(const Step *step, Party other, const char *remedy, const char *guess)
{
    return (Fault){FAULT_DEADLOCK,
                   party_of(step, first_lane(step->lanes), 0),
                   other,
                   .condition = ALWAYS,
                   .remedy = remedy,
                   .guess = guess};
}

static void write_reduction(Step *step, const Barrier *barrier)
{
    const Operation *operation = step->operation;
    bool is_and = has_modifier(operation, MOD_AND), is_count = has_modifier(operation, MOD_POPC);
    bool is_settled =
        !barrier->unknown_votes || (!is_count && (is_and ? barrier->false_count : barrier->true_count));
    Scalar result = known_scalar(is_count ? barrier->true_count
                                 : is_and ? !barrier->false_count
                                          : barrier->true_count > 0);
    if (!is_settled) {
        result = (Scalar){is_count ? barrier->true_count : 0,
                          unknown_named(barrier->unknown_votes, is_and + 2 * is_count)};
        define_root(&step->machine->unknowns, result.unknown, DEFINED_AS_OPAQUE,
                    is_count ? TYPE_U16 : TYPE_PRED, step->site);
    }
    set_uniform(&step->machine->result, result, is_count ? UINT16_MAX : 1);
    write_value(step, written_element(step, operand_at(step, 0), 0), &step->machine->result);
}

static void count_votes(Step *step, Barrier *barrier)
{
    const Operand *predicate = operand_at(step, operands_count(step->instruction->operands) - 1);
    const WarpValue *value = read_operand(step, predicate, TYPE_PRED, &step->machine->operands[0]);
    EACH_LANE_OF (lane, step->lanes) {
        Scalar vote = scalar_in(value, lane);
        if (vote.unknown)
            barrier->unknown_votes += unknown_named(vote.unknown, vote.number & 1);
        else
            ++*(vote.number & 1 ? &barrier->true_count : &barrier->false_count);
    }
}

static void release_waiting(Machine *machine, ThreadBlock *block, uint32_t number)
{
    Barrier *barrier = &block->barriers[number];
    uint32_t waiting = 0;
    VECTOR_EACH (warp, block->warps) {
        LaneMask lanes = 0;
        VECTOR_EACH (each, warp->paths) {
            Path *path = *each;
            if (path->state != PATH_WAITS_AT_BARRIER || path->awaited != number)
                continue;
            Step step = step_of_path(machine, warp, path);
            if (is_reduction(step.operation))
                write_reduction(&step, barrier);
            lanes |= path->lanes;
            path->state = PATH_READY;
            path->next++;
        }
        waiting += lanes != 0;
        if (lanes)
            adopt_clock(machine, warp, lanes, barrier->clock);
    }
    machine->epoch += waiting == block->live_warps && machine->blocks.count == 1 &&
                      (!barrier->expected || block->live_warps == block->warps.count);
}

static void complete_if_due(Machine *machine, ThreadBlock *block, uint32_t number)
{
    Barrier *barrier = &block->barriers[number];
    if (!barrier->arrived ||
        barrier->arrived < (barrier->expected ? barrier->expected : block->live_warps * WARP_SIZE))
        return;
    if (!barrier->expected && barrier->clock)
        clock_join(barrier->clock, block->exited);
    release_waiting(machine, block, number);
    clock_release(&machine->clocks, barrier->clock, 1);
    __auto_type room = barrier->earlier;
    room.count = 0;
    *barrier = (Barrier){.arrivals = room, .earlier = barrier->arrivals};
    machine->progress++;
}

static Party party_of_arrival(const BarrierArrival *arrival)
{
    return (Party){arrival->site, .thread = arrival->thread};
}

/* An arrival that need not follow the last round could have been counted in it. */
static void check_arrival(Step *step, const Barrier *barrier, uint32_t number, uint32_t expected)
{
    uint32_t block_size = step->warp->block->warps.count * WARP_SIZE;
    uint32_t own = expected ? expected : block_size,
             other = barrier->expected ? barrier->expected : block_size;
    if (barrier->arrived && own != other)
        report_detailed(step->machine,
                        misuse(step, party_of_arrival(barrier->arrivals.items),
                               "give every use of the barrier the same count", NULL),
                        "counts %u threads at barrier %u, where another has counted %u", own, number, other);
    else if (expected % WARP_SIZE)
        report_detailed(step->machine, misuse(step, NO_PARTY, "round the count up to whole warps", NULL),
                        "counts %u threads at barrier %u, which is not a multiple of 32", expected, number);
    VECTOR_EACH (earlier, barrier->earlier) {
        if (!step->machine->plan.checks ||
            earlier->thread / WARP_SIZE == step->warp->first_thread / WARP_SIZE ||
            known_time(step->warp, first_lane(step->lanes), earlier->thread) >= earlier->time)
            continue;
        report_detailed(
            step->machine,
            misuse(step, party_of_arrival(earlier),
                   "make the count that of the threads that use the barrier, or give each group a barrier "
                   "of its own",
                   NULL),
            "arrives at barrier %u, which counts %u threads, and nothing keeps it out of the round before",
            number, own);
        break;
    }
}

/* False if the lanes of the warp wait at different barriers, and so for ever. */
static bool check_lanes_agree(Step steps[], uint32_t count, uint32_t number)
{
    for (Step *other = steps + 1; other < steps + count; other++) {
        Party party = party_of(other, first_lane(other->lanes), 0);
        if (barrier_number(other) != number)
            return false;
        bool is_aligned =
            steps->operation->traits & TRAIT_ALIGNED || has_modifier(steps->operation, MOD_ALIGNED);
        if (is_aligned && other->site != steps->site)
            report_detailed(
                steps->machine,
                misuse(steps, party, "move the barrier out of the branch",
                       "the hardware may still pair the two"),
                "waits at an aligned barrier while another lane of its warp waits at a different one");
    }
    return true;
}

/* A round that only arrivals complete holds no thread back. */
static void check_has_waiter(Step *step, const Barrier *barrier, uint32_t number)
{
    if (!barrier->expected || barrier->arrived < barrier->expected)
        return;
    VECTOR_EACH (arrival, barrier->arrivals)
        if (!has_modifier(instruction_at(step->machine->program, arrival->site)->operation, MOD_ARRIVE))
            return;
    report_detailed(step->machine,
                    misuse(step, party_of_arrival(barrier->arrivals.items),
                           "count the threads that wait as well as those that arrive",
                           "some thread was meant to wait for it"),
                    "completes barrier %u with arrivals alone, so that it holds no thread back", number);
}

/* Lanes that only exit do no harm, and many kernels return early. */
void check_skipped_barrier(Step *step)
{
    const Function *function = step->path->frame->routine->function;
    const Block *block = &function->blocks.items[step->path->block];
    VECTOR_EACH (path, step->warp->paths) {
        if ((*path)->state != PATH_WAITS_FOR_LANES || (*path)->frame != step->path->frame ||
            (*path)->block == step->path->block || block->end - block->begin < 2 ||
            !dominates(&function->post_dominators, step->path->block, (*path)->block))
            continue;
        Step waiting = step_of_path(step->machine, step->warp, *path);
        if (waiting.operation->effect == EFFECT_BARRIER && waiting.operation->traits & TRAIT_ALIGNED &&
            !step->path->is_forked)
            report_detailed(waiting.machine,
                            misuse(&waiting, party_of(step, first_lane(step->lanes), 0),
                                   "move the barrier out of the branch",
                                   "the hardware does not wait for those lanes to exit, as it need not"),
                            "waits at an aligned barrier that other lanes of its warp go past");
    }
}

static StepResult run_block_barrier(Step *step)
{
    Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    Step steps[WARP_SIZE];
    uint32_t count = gather_steps(step, ALL_LANES, steps), number = barrier_number(step);
    if (!count || !check_lanes_agree(steps, count, number))
        return suspend(step, step->lanes, PATH_WAITS_FOR_LANES, ALL_LANES);
    Barrier *barrier = &warp->block->barriers[number];
    uint32_t expected = expected_threads(step);
    check_arrival(step, barrier, number, expected);
    barrier->expected = barrier->arrived ? barrier->expected : expected;
    barrier->arrived += WARP_SIZE;
    VECTOR_PUSH(&machine->arena, barrier->arrivals,
                (BarrierArrival){thread_of(step, first_lane(step->lanes)), warp->time, step->site});
    /* The warp has waited for the lanes that exited, so it follows them too. */
    publish(machine, warp, ALL_LANES, &barrier->clock);
    warp->bypassing = 0;
    for (Step *each = steps; each < steps + count; each++) {
        if (is_reduction(each->operation))
            count_votes(each, barrier);
        each->path->is_forked = false;
        bool waits = !has_modifier(each->operation, MOD_ARRIVE);
        suspend(each, each->lanes, waits ? PATH_WAITS_AT_BARRIER : PATH_READY, number);
        each->path->next += !waits;
    }
    machine->progress++;
    check_has_waiter(step, barrier, number);
    complete_if_due(machine, warp->block, number);
    return STEP_SUSPENDED;
}

static void complete_cluster_if_due(Machine *machine)
{
    ClusterBarrier *barrier = &machine->cluster_barrier;
    bool is_due = barrier->arrived;
    VECTOR_EACH (block, machine->blocks)
        VECTOR_EACH (warp, block->warps)
            is_due &= !(warp->live & ~warp->in_cluster_barrier);
    if (!is_due)
        return;
    clock_release(&machine->clocks, barrier->completed, 1);
    *barrier = (ClusterBarrier){.completed = barrier->gathering};
    VECTOR_EACH (block, machine->blocks)
        VECTOR_EACH (warp, block->warps) {
            warp->in_cluster_barrier = 0;
            wake_paths(warp, PATH_WAITS_FOR_CLUSTER, NONE);
        }
    machine->progress++;
}

/* A relaxed arrival is taken to release too, since it usually follows a fence. */
static StepResult run_cluster_barrier(Step *step)
{
    Machine *machine = step->machine;
    ClusterBarrier *barrier = &machine->cluster_barrier;
    if (!has_modifier(step->operation, MOD_ARRIVE)) {
        if (step->warp->in_cluster_barrier & step->lanes)
            return suspend(step, step->lanes, PATH_WAITS_FOR_CLUSTER, 0);
        acquire(machine, step->warp, step->lanes, barrier->completed);
        return STEP_DONE;
    }
    if (step->warp->in_cluster_barrier & step->lanes)
        report_detailed(step->machine,
                        misuse(step, NO_PARTY, "put a barrier.cluster.wait between the two", NULL),
                        "arrives at the cluster's barrier twice in one round");
    step->warp->in_cluster_barrier |= step->lanes;
    barrier->arrived = true;
    publish(machine, step->warp, step->lanes, &barrier->gathering);
    complete_cluster_if_due(machine);
    return STEP_DONE;
}

StepResult run_barrier(Step *step)
{
    return has_modifier(step->operation, MOD_CLUSTER) ? run_cluster_barrier(step) : run_block_barrier(step);
}

bool open_barriers(Machine *machine)
{
    bool has_opened = false;
    VECTOR_EACH (block, machine->blocks)
        for (uint32_t number = 0; number < BARRIER_COUNT; number++) {
            Barrier *barrier = &block->barriers[number];
            has_opened |= barrier->arrived > 0;
            barrier->expected = barrier->arrived;
            complete_if_due(machine, block, number);
        }
    return has_opened;
}

void retire_lanes(Machine *machine, RunningWarp *warp, LaneMask lanes)
{
    if (!(lanes &= warp->live))
        return;
    publish(machine, warp, lanes, &warp->block->exited);
    warp->live &= ~lanes;
    machine->progress++;
    wake_paths(warp, PATH_WAITS_FOR_LANES, NONE);
    warp->block->live_warps -= !warp->live;
    for (uint32_t number = 0; !warp->live && number < BARRIER_COUNT; number++)
        complete_if_due(machine, warp->block, number);
    if (machine->cluster_barrier.arrived)
        complete_cluster_if_due(machine);
}
