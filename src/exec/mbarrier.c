/* mbarrier instructions. Asynchronous work completes as it starts, so a phase may be over sooner here than on
   a GPU. A wait therefore learns only of the earliest phase that could have satisfied it. */
#include "exec/mbarrier.h"

#include <inttypes.h>

#include "exec/checks/checks.h"

enum {
    MBARRIER_BYTES = 8
};

static uint64_t key_of(const Location *location)
{
    return (uint64_t)location->owner << 32 | (uint32_t)location->address.number;
}

static Fault misuse(const Step *step, unsigned lane, const Location *location, Site other, const char *remedy)
{
    return (Fault){FAULT_DEADLOCK,  party_of(step, lane, 0), {other, .thread = NONE},
                   *location,       MBARRIER_BYTES,          ALWAYS,
                   .remedy = remedy};
}

/* The step's own lanes use it, so they must be ordered after its initialisation. */
static Mbarrier *use_mbarrier(Step *step, LaneMask lanes, Location location)
{
    Machine *machine = step->machine;
    Toucher toucher = toucher_of(step, TOUCH_READS | TOUCH_ATOMIC);
    if (location.space != SPACE_SHARED ||
        !touch_aligned(&toucher, lanes, &location, MBARRIER_BYTES, 0, 0, false)) {
        stop_at(step, ALWAYS, "the address of an mbarrier lies outside shared memory");
        return NULL;
    }
    uint32_t id = id_map_find(&machine->mbarrier_ids, key_of(&location));
    return id != NONE && machine->mbarriers.items[id]->is_valid ? machine->mbarriers.items[id] : NULL;
}

Mbarrier *find_mbarrier(Step *step, unsigned lane, const Location *location)
{
    Mbarrier *mbarrier = use_mbarrier(step, lane_bit(lane), *location);
    if (!mbarrier && !step->machine->has_stopped) {
        report_detailed(step->machine,
                        misuse(step, lane, location, NONE, "initialise it first, with a barrier between"),
                        "uses an mbarrier that is not initialised");
        stop_at(step, ALWAYS, "an mbarrier is used before it is initialised");
    }
    return mbarrier;
}

static void wake_waiters(Machine *machine, uint32_t id)
{
    machine->progress++;
    VECTOR_EACH (block, machine->blocks)
        VECTOR_EACH (warp, block->warps)
            wake_paths(warp, PATH_WAITS_FOR_PHASE, id);
}

static void initialise(Step *step, unsigned lane, Location location)
{
    Machine *machine = step->machine;
    int64_t count = (int64_t)read_number(step, operand_at(step, 1), lane, 32);
    store_number(step, lane, location, MBARRIER_BYTES, (uint64_t)count);
    uint32_t *id = id_map_at(&machine->mbarrier_ids, &machine->arena, key_of(&location));
    if (*id == NONE) {
        Mbarrier *added = ARENA_ZEROED(&machine->arena, Mbarrier, 1);
        *added = (Mbarrier){*id = machine->mbarriers.count, location, .agent = add_agents(step, 1)};
        added->tested =
            arena_fill(&machine->arena, machine->thread_count / WARP_SIZE * sizeof *added->tested, 0);
        VECTOR_PUSH(&machine->arena, machine->mbarriers, added);
    }
    Mbarrier *mbarrier = machine->mbarriers.items[*id];
    mbarrier->first_phase = mbarrier->phase += mbarrier->current.is_async;
    mbarrier->current.is_async = false;
    mbarrier->is_valid = true;
    mbarrier->expected = mbarrier->pending = count;
    mbarrier->expected_bytes = mbarrier->arrived_bytes = 0;
    mbarrier->init_site = step->site;
    mbarrier->last_arrival_site = mbarrier->last_bytes_site = NONE;
    wake_waiters(machine, NONE);
}

static void complete_if_due(Machine *machine, Mbarrier *mbarrier)
{
    machine->progress++;
    if (mbarrier->pending || (mbarrier->expected_bytes != mbarrier->arrived_bytes && !machine->is_surveying))
        return;
    Phase *kept = &mbarrier->completed[++mbarrier->phase % KEPT_PHASES];
    clock_release(&machine->clocks, kept->clock, 1);
    if (machine->plan.checks) {
        mbarrier->current.clock = clock_separate(&machine->clocks, mbarrier->current.clock, 1);
        clock_advance(mbarrier->current.clock, mbarrier->agent, mbarrier->phase);
    }
    *kept = mbarrier->current;
    mbarrier->current = (Phase){clock_share(kept->clock, 1), false};
    mbarrier->pending = mbarrier->expected;
    mbarrier->expected_bytes = mbarrier->arrived_bytes = 0;
    mbarrier->last_arrival_site = mbarrier->last_bytes_site = NONE;
    wake_waiters(machine, mbarrier->id);
}

static void expect_bytes(Mbarrier *mbarrier, int64_t bytes)
{
    mbarrier->expected_bytes += bytes;
    mbarrier->unexplained_bytes += bytes;
}

/* True if the lane knows all that the clock does of the threads. */
static bool follows_threads(const Step *step, unsigned lane, const Clock *clock)
{
    for (Agent thread = 0; thread < step->machine->thread_count; thread++)
        if (clock_time(clock, thread) > known_time(step->warp, lane, thread))
            return false;
    return true;
}

/* An arrival that need not follow those of the last phase could have been counted in it. */
static void check_arrival_order(Step *step, unsigned lane, const Mbarrier *mbarrier)
{
    Machine *machine = step->machine;
    if (!machine->plan.checks || mbarrier->phase == mbarrier->first_phase ||
        known_time(step->warp, lane, mbarrier->agent) >= mbarrier->phase ||
        is_settled(machine, FAULT_DEADLOCK, step->site, mbarrier->init_site))
        return;
    if (follows_threads(step, lane, mbarrier->completed[mbarrier->phase % KEPT_PHASES].clock))
        return;
    Fault fault =
        misuse(step, lane, &mbarrier->location, mbarrier->init_site,
               "make the count of mbarrier.init that of the arrivals in one phase, and wait for each phase");
    fault.detail = "arrives at an mbarrier, and nothing keeps it out of the phase before";
    fault.guess = "it matters which arrivals a phase counts";
    report_fault(machine, fault);
}

static void arrive(Step *step, unsigned lane, Mbarrier *mbarrier, int64_t count)
{
    check_arrival_order(step, lane, mbarrier);
    if (count > mbarrier->pending) {
        report_detailed(step->machine,
                        misuse(step, lane, &mbarrier->location, mbarrier->init_site,
                               "make the count of mbarrier.init that of the arrivals in one phase"),
                        "arrives %" PRId64 " time%s at an mbarrier whose phase awaits only %" PRId64
                        " more of its %" PRId64,
                        count, count == 1 ? "" : "s", mbarrier->pending, mbarrier->expected);
        stop_at(step, ALWAYS, "an mbarrier's count runs below zero");
        return;
    }
    mbarrier->pending -= count;
    mbarrier->last_arrival_site = step->site;
    complete_if_due(step->machine, mbarrier);
}

Toucher toucher_of_phase(Step *step, const Mbarrier *mbarrier, unsigned touch)
{
    return (Toucher){step, touch | TOUCH_ASYNC | TOUCH_ONE_AGENT, mbarrier->agent, mbarrier->phase + 1,
                     iterations_of(step->path)};
}

void complete_bytes(Step *step, unsigned lane, Mbarrier *mbarrier, int64_t bytes)
{
    publish(step->machine, step->warp, lane_bit(lane), &mbarrier->current.clock);
    mbarrier->current.is_async = true;
    mbarrier->arrived_bytes += bytes;
    mbarrier->unexplained_bytes -= bytes;
    mbarrier->last_bytes_site = step->site;
    complete_if_due(step->machine, mbarrier);
}

void arrive_after_queue(Step *step, unsigned lane, Mbarrier *mbarrier, const Queue *queue, bool is_counted)
{
    Machine *machine = step->machine;
    publish(machine, step->warp, lane_bit(lane), &mbarrier->current.clock);
    if (machine->plan.checks && queue->started)
        clock_advance(mbarrier->current.clock, queue->agent, queue->started);
    mbarrier->current.is_async = true;
    if (is_counted)
        arrive(step, lane, mbarrier, 1);
}

/* Lanes that arrive together publish together, unless the phase ends among them. */
static void run_arrivals(Step *step, LaneMask lanes, Mbarrier *mbarrier, const Operand *amount,
                         WarpValue *states)
{
    bool expects_bytes = has_modifier(step->operation, MOD_EXPECT_TX);
    bool is_together = !amount && __builtin_popcount(lanes) <= mbarrier->pending;
    if (is_together)
        publish(step->machine, step->warp, lanes, &mbarrier->current.clock);
    EACH_LANE_OF (lane, lanes) {
        int64_t number = amount ? (int64_t)read_number(step, amount, lane, 32) : 1;
        if (!is_together)
            publish(step->machine, step->warp, lane_bit(lane), &mbarrier->current.clock);
        states->numbers[lane] = mbarrier->phase - mbarrier->first_phase;
        expect_bytes(mbarrier, expects_bytes ? number : 0);
        mbarrier->expected -=
            step->operation->opcode == OP_MBARRIER_ARRIVE_DROP ? (expects_bytes ? 1 : number) : 0;
        if (!step->machine->has_stopped)
            arrive(step, lane, mbarrier, expects_bytes ? 1 : number);
    }
}

/* The phases that a lane can be sure are over: those that it has waited for, and those whose every arrival it
   follows. */
static uint32_t phases_known_to(const Step *step, unsigned lane, const Mbarrier *mbarrier)
{
    Machine *machine = step->machine;
    if (!machine->plan.checks)
        return mbarrier->phase;
    uint32_t known = MAX(known_time(step->warp, lane, mbarrier->agent), mbarrier->first_phase);
    if (mbarrier->phase - known >= KEPT_PHASES)
        return mbarrier->phase;
    for (; known < mbarrier->phase; known++) {
        const Phase *next = &mbarrier->completed[(known + 1) % KEPT_PHASES];
        if (next->is_async || !follows_threads(step, lane, next->clock))
            return known;
    }
    return known;
}

/* The phase count at which the wait succeeds first, or NONE if the lane must wait. */
static uint32_t satisfying_phase(const Step *step, const Mbarrier *mbarrier, uint32_t known, uint64_t parity)
{
    uint32_t earliest = known + ((known - mbarrier->first_phase) % 2 == parity);
    bool is_satisfied_now = (mbarrier->phase - mbarrier->first_phase) % 2 != parity;
    bool may_be_early =
        mbarrier->completed[mbarrier->phase % KEPT_PHASES].is_async && step->machine->plan.checks;
    return earliest <= mbarrier->phase && (is_satisfied_now || may_be_early) ? earliest : NONE;
}

/* A test may fail at any time, so a lane's first one does, unless it knows better. Only when it tests the
   same thing again is it spinning, and then it is blocked. Returns the lanes that must wait. */
static LaneMask run_test(Step *step, LaneMask lanes, Mbarrier *mbarrier, const Operand *awaited,
                         WarpValue *results)
{
    LaneMask blocked = 0;
    for (LaneMask rest = lanes, group; rest; rest &= ~group) {
        unsigned lane = first_lane(rest);
        uint64_t parity = read_number(step, awaited, lane, 32) & 1;
        const WarpValue *parities = read_operand(step, awaited, TYPE_U32, &step->machine->operands[0]);
        group = 0;
        EACH_LANE_OF (other, rest)
            if (step->warp->clocks[other] == step->warp->clocks[lane] &&
                scalars_equal(scalar_in(parities, other), scalar_in(parities, lane), 1))
                group |= lane_bit(other);
        LaneMask *tested = &mbarrier->tested[step->warp->first_thread / WARP_SIZE][parity];
        uint32_t known = phases_known_to(step, lane, mbarrier),
                 phase = satisfying_phase(step, mbarrier, known, parity);
        bool is_first = step->machine->plan.checks && group & ~*tested && phase != known;
        bool succeeds = phase != NONE && !is_first;
        *tested = succeeds ? *tested & ~group : *tested | group;
        if (succeeds && phase > mbarrier->first_phase &&
            known_time(step->warp, lane, mbarrier->agent) < phase)
            acquire(step->machine, step->warp, group, mbarrier->completed[phase % KEPT_PHASES].clock);
        blocked |= succeeds || is_first || step->path->gives_up_waiting ? 0 : group;
        EACH_LANE_OF (each, group)
            results->numbers[each] = succeeds;
    }
    return blocked;
}

static void run_update(Step *step, LaneMask lanes, Mbarrier *mbarrier, const Operand *amount)
{
    EACH_LANE_OF (lane, lanes) {
        if (step->operation->opcode == OP_MBARRIER_EXPECT_TX)
            expect_bytes(mbarrier, (int64_t)read_number(step, amount, lane, 32));
        else if (step->operation->opcode == OP_MBARRIER_COMPLETE_TX)
            complete_bytes(step, lane, mbarrier, (int64_t)read_number(step, amount, lane, 32));
        else if (step->operation->opcode == OP_CP_ASYNC_MBARRIER_ARRIVE)
            arrive_after_queue(step, lane, mbarrier, queue_of(step, QUEUE_COPIES, lane),
                               has_modifier(step->operation, MOD_NOINC));
    }
    if (step->operation->opcode == OP_MBARRIER_EXPECT_TX)
        complete_if_due(step->machine, mbarrier);
    mbarrier->is_valid &= step->operation->opcode != OP_MBARRIER_INVAL;
}

static LaneMask lanes_at_same_address(Step *step, const Operand *address, LaneMask lanes)
{
    Addresses addresses = read_addresses(step, address, step->operation->space, &step->machine->operands[0]);
    LaneMask same = is_uniform(addresses.value) ? lanes : 0;
    EACH_LANE_OF (lane, lanes & ~same)
        same |= scalars_equal(scalar_in(addresses.value, lane), scalar_in(addresses.value, first_lane(lanes)),
                              addresses.bits)
                    ? lane_bit(lane)
                    : 0;
    return same;
}

/* A wait on an mbarrier that is not initialised yet lets the thread that does it run first. */
StepResult run_mbarrier(Step *step)
{
    Machine *machine = step->machine;
    const Operand *address = instruction_address(step->instruction);
    Opcode opcode = step->operation->opcode;
    write_fresh_values(step, DEFINED_AS_OPAQUE);
    if (!address || opcode == OP_MBARRIER_CHECK_LAYOUT)
        return STEP_DONE;
    const Operand *amount = operand_children(address).end < step->instruction->operands.end
                                ? operand_children(address).end
                                : NULL;
    WarpValue *results = &machine->result;
    set_uniform(results, known_scalar(0), 0);
    vary_numbers(&machine->arena, results);
    LaneMask blocked = 0;
    uint32_t awaited = NONE;
    for (LaneMask rest = step->lanes, same; rest && !machine->has_stopped; rest &= ~same) {
        same = lanes_at_same_address(step, address, rest);
        Location location = locate_shared(step, address, step->operation->space, first_lane(same));
        Mbarrier *mbarrier = opcode == OP_MBARRIER_INIT ? NULL : use_mbarrier(step, same, location);
        if (opcode == OP_MBARRIER_INIT) {
            EACH_LANE_OF (lane, same)
                initialise(step, lane, location);
        } else if (!mbarrier) {
            blocked |= opcode == OP_MBARRIER_INVAL ? 0 : same;
        } else if (step->operation->effect == EFFECT_WAIT) {
            LaneMask waiting = run_test(step, same, mbarrier, amount, results);
            awaited = !waiting ? awaited : blocked ? NONE : mbarrier->id;
            blocked |= waiting;
        } else if (opcode == OP_MBARRIER_ARRIVE || opcode == OP_MBARRIER_ARRIVE_DROP) {
            run_arrivals(step, same, mbarrier, amount, results);
        } else {
            run_update(step, same, mbarrier, amount);
        }
    }
    gather_lanes(results, step->lanes);
    write_value(step, written_element(step, operand_at(step, 0), 0), results);
    step->path->gives_up_waiting = false;
    machine->steps += 2;
    return blocked ? suspend(step, blocked, PATH_WAITS_FOR_PHASE, awaited) : STEP_DONE;
}
