/* Describes two accesses that nothing orders, while the machine can still tell what was left out between
   them. */
#include "exec/checks/checks.h"
#include "exec/mbarrier.h"

/* How the work of one kind of queue is committed and waited for. */
static const struct {
    const char *commit, *wait;
} queue_words[QUEUE_KIND_COUNT] = {
    [QUEUE_COPIES] = {"cp.async.commit_group", "cp.async.wait_group"},
    [QUEUE_BULK_COPIES] = {"cp.async.bulk.commit_group", "cp.async.bulk.wait_group"},
    [QUEUE_WGMMA] = {"wgmma.commit_group", "wgmma.wait_group"},
    [QUEUE_TCGEN05] = {"tcgen05.commit", "a wait on its mbarrier"},
    [QUEUE_TCGEN05_LOADS] = {NULL, "tcgen05.wait::ld"},
    [QUEUE_TCGEN05_STORES] = {NULL, "tcgen05.wait::st"},
};

const char *advise_on_queue(Machine *machine, QueueKind kind, const Queue *queue, uint32_t time, bool is_own)
{
    Arena *arena = machine->plan.checks->arena;
    const char *commit = queue_words[kind].commit, *wait = queue_words[kind].wait;
    const char *barrier = is_own ? "" : ", before a barrier that both threads then pass";
    if (queue->completed >= time)
        return arena_format(
            arena,
            "put a barrier after the %s at %s, since only the thread that waits knows that the work is done",
            wait, name_site(arena, machine->program, queue->last_wait));
    if (commit && !is_committed(queue, time))
        return arena_format(arena, "follow the operation with %s and %s%s", commit, wait, barrier);
    if (queue->last_wait == NONE || kind >= QUEUE_TCGEN05)
        return arena_format(arena, "wait for the operation with %s%s", wait, barrier);
    return arena_format(arena, "wait for the operation with %s%s; the wait at %s leaves it pending", wait,
                        barrier, name_site(arena, machine->program, queue->last_wait));
}

static const char *advise_on_pending(const Toucher *toucher, const RecordedAccess *earlier, LanePair pair)
{
    Machine *machine = toucher->step->machine;
    const RunningWarp *warp = warp_of_thread(machine, earlier->first_thread);
    bool is_own = warp == toucher->step->warp && pair.lane == pair.earlier_lane;
    for (QueueKind kind = 0; kind < QUEUE_KIND_COUNT; kind++)
        if (warp->queues[kind] && warp->queues[kind][pair.earlier_lane].agent == earlier->agent)
            return advise_on_queue(machine, kind, &warp->queues[kind][pair.earlier_lane], earlier->time,
                                   is_own);
    return "wait first for the phase of the mbarrier on which the operation completes";
}

/* Compilers keep accesses on their side of a shuffle or a vote, but the ISA does not promise that. */
static bool have_met_since(const Toucher *toucher, const RecordedAccess *earlier, LanePair pair)
{
    const RunningWarp *warp = toucher->step->warp;
    return earlier->first_thread == warp->first_thread && warp->met_at[pair.lane] >= earlier->time &&
           warp->met_at[pair.earlier_lane] >= earlier->time;
}

static unsigned sources_at(Machine *machine, Site site)
{
    Routine *routine = routine_at(machine->program, site);
    InstructionId id = site - routine->first_site;
    if (instruction_at(machine->program, site)->operation->opcode != OP_ST)
        return SOURCE_THREAD;
    machine->steps += routine->sources[id] ? 0 : routine->function->instructions.count / 16;
    return stored_sources(routine, id);
}

bool is_common_store(const Toucher *toucher, const RecordedAccess *earlier)
{
    const Step *step = toucher->step;
    return earlier->site == step->site && earlier->iterations == toucher->iterations &&
           warp_of_thread(step->machine, earlier->first_thread)->block == step->warp->block &&
           !(sources_at(step->machine, step->site) & SOURCE_THREAD);
}

static bool may_have_lost_sameness(const Toucher *toucher, const RecordedAccess *earlier)
{
    Machine *machine = toucher->step->machine;
    return machine->has_lost_values && !((toucher->kind | earlier->kind) & TOUCH_READS) &&
           sources_at(machine, earlier->site) & sources_at(machine, toucher->step->site) &
               (SOURCE_LOOP | SOURCE_LOCAL);
}

/* One lane often takes a lock for its whole warp. */
static bool follows_wait(const Toucher *toucher, const RecordedAccess *earlier, LanePair pair)
{
    const Machine *machine = toucher->step->machine;
    const RunningWarp *warp = toucher->step->warp, *other = warp_of_thread(machine, earlier->first_thread);
    return has_waited(machine, warp, warp == other ? lane_bit(pair.lane) : ALL_LANES, toucher->time) ||
           has_waited(machine, other, warp == other ? lane_bit(pair.earlier_lane) : ALL_LANES, earlier->time);
}

Fault fault_of_conflict(const Toucher *toucher, const RecordedAccess *earlier, LanePair pair,
                        Location location)
{
    Step *step = toucher->step;
    Machine *machine = step->machine;
    Fault fault = {
        (toucher->kind | earlier->kind) & TOUCH_ASYNC ? FAULT_ASYNC : FAULT_RACE,
        {step->site, thread_of(step, pair.lane), toucher->iterations, toucher->kind, step->warp->syncs},
        {earlier->site, earlier->first_thread + pair.earlier_lane, earlier->iterations, earlier->kind,
         earlier->syncs},
        location,
        .condition = both(&machine->unknowns, earlier->condition, condition_in(step, pair.lane)),
        .has_one_condition = earlier->condition == ALWAYS || condition_in(step, pair.lane) == ALWAYS,
        .is_within_warp = earlier->first_thread == step->warp->first_thread};
    fault.may_be_locked = fault.kind == FAULT_RACE && follows_wait(toucher, earlier, pair);
    if (may_have_lost_sameness(toucher, earlier))
        fault.guess = "the two store different values";
    if (!(earlier->kind & TOUCH_ASYNC) && have_met_since(toucher, earlier, pair))
        fault.guess = "the shuffle or vote between them orders no memory, as the ISA allows";
    if ((toucher->kind | earlier->kind) & TOUCH_GUESSED)
        fault.guess = GUESSED_BOX;
    if (earlier->kind & TOUCH_ASYNC && !is_settled(machine, FAULT_ASYNC, step->site, earlier->site))
        fault.remedy = advise_on_pending(toucher, earlier, pair);
    return fault;
}
