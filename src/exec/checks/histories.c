/* Keeps the barriers, waits and fences that each warp last ran, so that a conflict can be told with what its
   two threads did before and after their accesses. */
#include "exec/checks/checks.h"

enum {
    MOST_BEFORE = 3,
    MOST_OPEN = 64, /* histories of one warp that still wait for events */
};

struct SyncLog {
    struct LoggedSync {
        SyncEvent event;
        LaneMask lanes;
    } latest[KEPT_SYNCS];
    VECTOR(History *) open;
};

static bool is_same_event(SyncEvent a, SyncEvent b)
{
    return a.site == b.site && a.iterations == b.iterations;
}

/* A wait that is tried again, or that lanes reach at different times, is one event. */
static void extend(History *history, SyncEvent event)
{
    bool repeats = history->count > history->before && history->events[history->count - 1].site == event.site;
    if (!repeats && history->count < MOST_EVENTS)
        history->events[history->count++] = event;
}

static void extend_open_histories(SyncLog *log, SyncEvent event, LaneMask lanes)
{
    uint32_t kept = 0;
    VECTOR_EACH (history, log->open) {
        if (lanes & (*history)->lane)
            extend(*history, event);
        if ((*history)->count < MOST_EVENTS)
            log->open.items[kept++] = *history;
    }
    log->open.count = kept;
}

static SyncLog *log_of(Machine *machine, RunningWarp *warp)
{
    return warp->sync_log = warp->sync_log ? warp->sync_log : ARENA_ZEROED(&machine->arena, SyncLog, 1);
}

void log_sync(const Step *step)
{
    RunningWarp *warp = step->warp;
    SyncLog *log = log_of(step->machine, warp);
    SyncEvent event = {iterations_of(step->path), step->site};
    struct LoggedSync *last = &log->latest[(uint16_t)(warp->syncs - 1) % KEPT_SYNCS];
    bool polls = step->operation->effect == EFFECT_WAIT && last->event.site == event.site;
    if (last->lanes && (polls || is_same_event(last->event, event)))
        last->lanes |= step->lanes;
    else
        log->latest[warp->syncs++ % KEPT_SYNCS] = (struct LoggedSync){event, step->lanes};
    extend_open_histories(log, event, step->lanes);
}

const History *start_history(Machine *machine, Party party)
{
    RunningWarp *warp = warp_of_thread(machine, party.thread);
    uint16_t since = warp->syncs - party.syncs;
    if (since > KEPT_SYNCS)
        return NULL;
    SyncLog *log = log_of(machine, warp);
    History *history = ARENA_ZEROED(machine->plan.checks->arena, History, 1);
    history->lane = lane_bit(party.thread % WARP_SIZE);
    for (uint16_t age = MIN(since + MOST_BEFORE, KEPT_SYNCS); age > 0; age--) {
        const struct LoggedSync *logged = &log->latest[(uint16_t)(warp->syncs - age) % KEPT_SYNCS];
        if (!(logged->lanes & history->lane))
            continue;
        extend(history, logged->event);
        history->before = age > since ? history->count : history->before;
    }
    if (log->open.count < MOST_OPEN)
        VECTOR_PUSH(&machine->arena, log->open, history);
    return history;
}
