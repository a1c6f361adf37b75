/* Keeps each thread's clock, so that the checks can tell what happens before what. */
#include "exec/machine.h"

enum {
    /* Locks and flags are few. Any further locations are taken to be data. */
    MOST_RELEASE_LOCATIONS = 1024
};

static LaneMask lanes_sharing(const RunningWarp *warp, LaneMask lanes)
{
    const Clock *clock = warp->clocks[first_lane(lanes)];
    LaneMask sharing = 0;
    EACH_LANE (lane)
        sharing |= (LaneMask)(warp->clocks[lane] == clock) << lane;
    return sharing & lanes;
}

/* Visits the lanes in groups that share a clock. */
#define EACH_CLOCK_GROUP(group, warp, lanes) \
    for (LaneMask rest = (lanes), group; rest && (group = lanes_sharing(warp, rest), true); rest &= ~group)

/* The group's clock, which no other thread then has. */
static Clock *own_clock(Machine *machine, RunningWarp *warp, LaneMask group)
{
    Clock *shared = warp->clocks[first_lane(group)];
    Clock *clock = clock_separate(&machine->clocks, shared, __builtin_popcount(group));
    EACH_LANE_OF (lane, clock == shared ? 0 : group)
        warp->clocks[lane] = clock;
    return clock;
}

static void count_clock_work(Machine *machine)
{
    machine->steps += machine->agent_count / 512;
}

/* A lane knows its own time and its own queues' without its clock, which can therefore stay shared. */
static void add_own_times(RunningWarp *warp, LaneMask lanes, Clock *clock)
{
    EACH_LANE_OF (lane, lanes)
        clock_advance(clock, warp->first_thread + lane, warp->time);
    for (QueueKind kind = 0; kind < QUEUE_KIND_COUNT; kind++)
        EACH_LANE_OF (lane, warp->queues[kind] ? lanes : 0)
            if (warp->queues[kind][lane].completed)
                clock_advance(clock, warp->queues[kind][lane].agent, warp->queues[kind][lane].completed);
    warp->time++;
}

void publish(Machine *machine, RunningWarp *warp, LaneMask lanes, Clock **clock)
{
    if (!machine->plan.checks)
        return;
    *clock = clock_separate(&machine->clocks, *clock, 1);
    EACH_CLOCK_GROUP (group, warp, lanes) {
        clock_join(*clock, warp->clocks[first_lane(group)]);
        count_clock_work(machine);
    }
    add_own_times(warp, lanes, *clock);
}

void acquire(Machine *machine, RunningWarp *warp, LaneMask lanes, const Clock *clock)
{
    EACH_CLOCK_GROUP (group, warp, clock ? lanes : 0) {
        clock_join(own_clock(machine, warp, group), clock);
        count_clock_work(machine);
    }
}

void adopt_clock(Machine *machine, RunningWarp *warp, LaneMask lanes, Clock *clock)
{
    clock_share(clock, __builtin_popcount(lanes));
    EACH_CLOCK_GROUP (group, warp, lanes)
        clock_release(&machine->clocks, warp->clocks[first_lane(group)], __builtin_popcount(group));
    EACH_LANE_OF (lane, lanes)
        warp->clocks[lane] = clock;
}

void synchronise_lanes(Machine *machine, RunningWarp *warp, LaneMask lanes)
{
    if (!machine->plan.checks)
        return;
    machine->steps += 2;
    if (lanes_sharing(warp, lanes) == lanes) {
        add_own_times(warp, lanes, own_clock(machine, warp, lanes));
    } else {
        Clock *clock = NULL;
        publish(machine, warp, lanes, &clock);
        adopt_clock(machine, warp, lanes, clock);
        clock_release(&machine->clocks, clock, 1);
    }
}

uint32_t known_time(const RunningWarp *warp, unsigned lane, Agent agent)
{
    uint32_t time = agent == warp->first_thread + lane ? warp->time : clock_time(warp->clocks[lane], agent);
    for (QueueKind kind = 0; kind < QUEUE_KIND_COUNT; kind++)
        if (warp->queues[kind] && warp->queues[kind][lane].agent == agent)
            time = MAX(time, warp->queues[kind][lane].completed);
    return time;
}

Agent add_agents(Step *step, uint32_t count)
{
    Machine *machine = step->machine;
    if (machine->agent_count + count > machine->clocks.capacity) {
        stop_at(step, ALWAYS, "there are too many mbarriers and queues of asynchronous work");
        return 0;
    }
    return (machine->agent_count += count) - count;
}

/* All that a lane knows of is now visible to the asynchronous proxy, and so are its own accesses. */
static void fence_proxies(Machine *machine, RunningWarp *warp, LaneMask lanes)
{
    EACH_CLOCK_GROUP (group, warp, program_has(machine->program, BEHAVIOUR_ASYNC_PROXY) ? lanes : 0) {
        Clock *clock = own_clock(machine, warp, group);
        clock_advance(clock, fenced_agent(machine, machine->thread_count - 1), 0);
        for (Agent thread = 0; thread < machine->thread_count; thread++)
            clock->times[fenced_agent(machine, thread)] =
                MAX(clock->times[fenced_agent(machine, thread)], clock->times[thread]);
        EACH_LANE_OF (lane, group)
            clock_advance(clock, fenced_agent(machine, warp->first_thread + lane), warp->time);
        count_clock_work(machine);
    }
    warp->time++;
}

static void note_poll(const Machine *machine, RunningWarp *warp, unsigned lane)
{
    if (warp->wait_epoch != machine->epoch) {
        warp->polled = 0;
        memset(warp->waited_at, 0, sizeof warp->waited_at);
    }
    warp->wait_epoch = machine->epoch;
    warp->polled |= lane_bit(lane);
}

static void note_acquire(RunningWarp *warp, LaneMask lanes)
{
    EACH_LANE_OF (lane, lanes & warp->polled)
        warp->waited_at[lane] = warp->waited_at[lane] ? warp->waited_at[lane] : ++warp->time;
}

bool has_waited(const Machine *machine, const RunningWarp *warp, LaneMask lanes, uint32_t time)
{
    EACH_LANE_OF (lane, warp->wait_epoch == machine->epoch ? lanes & warp->polled : 0)
        if (warp->waited_at[lane] && warp->waited_at[lane] <= time)
            return true;
    return false;
}

/* A fence that may not run orders nothing. */
void run_fence(Step *step)
{
    Machine *machine = step->machine;
    if (!machine->plan.checks)
        return;
    if (has_modifier(step->operation, MOD_PROXY)) {
        if (has_modifier(step->operation, MOD_ASYNC))
            fence_proxies(machine, step->warp, step->lanes);
        return;
    }
    note_acquire(step->warp, step->lanes);
    if (program_has(machine->program, BEHAVIOUR_POLLS) && !step->conditions) {
        acquire(machine, step->warp, step->lanes, step->warp->observed);
        publish(machine, step->warp, step->lanes, &step->warp->fenced);
    }
}

/* A read whose result decides nothing orders nothing, since it may as well have come first. */
void order_by_access(Step *step, unsigned lane, const Location *location, bool is_result_tested)
{
    Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    const Operation *operation = step->operation;
    bool is_both = has_modifier(operation, MOD_ACQ_REL),
         releases = is_both || has_modifier(operation, MOD_RELEASE),
         acquires = is_both || has_modifier(operation, MOD_ACQUIRE);
    if (is_result_tested && location->space == SPACE_GLOBAL) {
        note_poll(machine, warp, lane);
        note_acquire(warp, acquires ? lane_bit(lane) : 0);
    }
    bool writes = operation->effect != EFFECT_LOAD && (releases || warp->fenced);
    if (!machine->plan.checks || condition_in(step, lane) != ALWAYS || (!writes && !machine->releases.count))
        return;
    uint64_t key = location_key(location, 0);
    uint32_t id = id_map_find(&machine->release_ids, key);
    if (id != NONE && is_result_tested && acquires) {
        acquire(machine, warp, lane_bit(lane), machine->releases.items[id]);
    } else if (id != NONE && is_result_tested) {
        warp->observed = clock_separate(&machine->clocks, warp->observed, 1);
        clock_join(warp->observed, machine->releases.items[id]);
    }
    if (!writes || (id == NONE && machine->releases.count >= MOST_RELEASE_LOCATIONS))
        return;
    if (id == NONE) {
        id = *id_map_at(&machine->release_ids, &machine->arena, key) = machine->releases.count;
        VECTOR_PUSH(&machine->arena, machine->releases, clock_separate(&machine->clocks, NULL, 1));
    }
    if (releases)
        publish(machine, warp, lane_bit(lane), &machine->releases.items[id]);
    else
        clock_join(machine->releases.items[id], warp->fenced);
}
