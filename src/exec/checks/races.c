/* Finds accesses that nothing orders, as FastTrack does. Each line of memory lists the reads and the writes
   that a later access could still conflict with. */
#include "exec/checks/checks.h"

enum {
    /* Most buffers are only read, so the reads of one stop being recorded unless it is known to be written.
     */
    MOST_READS_OF_UNWRITTEN = 1024,
    /* A new read is compared with this many of its warp's latest, for one that it replaces. */
    MOST_COMPARED = 6,
    FIRST_ROOM = 64,
};

bool is_worth_recording(const Toucher *toucher, const Location *location)
{
    Machine *machine = toucher->step->machine;
    Checks *checks = machine->plan.checks;
    MemoryObject *object = &machine->program->objects.items[location->object];
    if (toucher->kind & TOUCH_WRITES) {
        checks->needs_reads |= checks->watch.unrecorded_epochs[location->object] == machine->epoch;
        object->is_written = true;
    }
    if (object->is_written || checks->watch.global_reads[location->object]++ < MOST_READS_OF_UNWRITTEN)
        return true;
    checks->watch.unrecorded_epochs[location->object] = machine->epoch;
    return false;
}

RecordedAccess record_of(const Toucher *toucher, LaneMask lanes, ByteSet bytes, uint64_t name)
{
    const Step *step = toucher->step;
    return (RecordedAccess){0,
                            toucher->agent,
                            step->warp->first_thread,
                            lanes,
                            toucher->time,
                            step->site,
                            condition_in(step, first_lane(lanes)),
                            bytes,
                            toucher->kind,
                            false,
                            step->warp->syncs,
                            0,
                            toucher->iterations,
                            name};
}

/* Before sm_70, the lanes of a warp finish one instruction before any starts the next. */
static bool is_in_lockstep(const Toucher *toucher, const RecordedAccess *earlier)
{
    const Step *step = toucher->step;
    uint32_t sm_number = step->machine->program->sm_number;
    return sm_number && sm_number < 70 && earlier->first_thread == step->warp->first_thread &&
           (earlier->site != step->site || earlier->iterations != toucher->iterations ||
            earlier->time != toucher->time);
}

/* `shift` is added to the earlier agent, to ask about its fenced time. */
static bool find_lanes_behind(const Toucher *toucher, LaneMask lanes, const RecordedAccess *earlier,
                              Agent shift, LanePair *pair)
{
    const RunningWarp *warp = toucher->step->warp;
    bool has_one_agent = earlier->kind & TOUCH_ONE_AGENT, has_one_clock = true;
    EACH_LANE_OF (lane, lanes & (lanes - 1))
        has_one_clock &= warp->clocks[lane] == warp->clocks[first_lane(lanes)];
    EACH_LANE_OF (other, has_one_agent ? earlier->lanes & -earlier->lanes : earlier->lanes) {
        Agent agent = earlier->agent + shift + (has_one_agent ? 0 : other);
        if (has_one_clock && clock_time(warp->clocks[first_lane(lanes)], agent) >= earlier->time)
            continue;
        EACH_LANE_OF (lane, lanes) {
            if (clock_time(warp->clocks[lane], agent) >= earlier->time ||
                known_time(warp, lane, agent) >= earlier->time)
                continue;
            *pair = (LanePair){lane, other};
            return true;
        }
    }
    return false;
}

bool find_unordered_lanes(const Toucher *toucher, LaneMask lanes, const RecordedAccess *earlier,
                          LanePair *pair)
{
    if (toucher->kind & earlier->kind & TOUCH_IN_ORDER && toucher->agent == earlier->agent)
        return false;
    return !is_in_lockstep(toucher, earlier) && find_lanes_behind(toucher, lanes, earlier, 0, pair);
}

static RecordedAccess *access_at(const Watch *watch, uint32_t id)
{
    return &watch->accesses.items[id];
}

static void unlink_access(Watch *watch, uint32_t *link)
{
    uint32_t id = *link;
    *link = access_at(watch, id)->next;
    access_at(watch, id)->next = watch->free_accesses;
    watch->free_accesses = id;
}

static void drop_synchronous(Watch *watch, uint32_t *link)
{
    while (*link) {
        if (access_at(watch, *link)->kind & TOUCH_ASYNC)
            link = &access_at(watch, *link)->next;
        else
            unlink_access(watch, link);
    }
}

/* Every thread has met at a barrier since these accesses. A write may still lack its proxy fence. */
static void start_epoch(Machine *machine, Line *line, Space space)
{
    Watch *watch = &machine->plan.checks->watch;
    drop_synchronous(watch, &line->reads);
    if (space != SPACE_SHARED || !program_has(machine->program, BEHAVIOUR_ASYNC_PROXY))
        drop_synchronous(watch, &line->writes);
    line->epoch = machine->epoch;
}

/* True if whatever conflicts with `earlier` from now on also conflicts with `later`, by the same threads. */
static bool replaces(const RecordedAccess *later, const RecordedAccess *earlier)
{
    return later->agent == earlier->agent && later->kind == earlier->kind && !earlier->is_overwritten &&
           !(earlier->lanes & ~later->lanes) && !(earlier->bytes & ~later->bytes) &&
           (later->condition == ALWAYS || later->condition == earlier->condition);
}

/* Keeps only each agent's latest access to each set of bytes. Returns how many are left. */
static uint32_t prune(Machine *machine, uint32_t *link)
{
    Watch *watch = &machine->plan.checks->watch;
    g_auto(Arena) scratch = {0};
    IdMap absent_lanes = {0};
    uint32_t count = 0;
    while (*link) {
        RecordedAccess *access = access_at(watch, *link);
        uint64_t key = mix((uint64_t)access->agent << 32 | access->condition,
                           access->bytes << 9 | access->is_overwritten << 8 | access->kind);
        LaneMask *absent = id_map_at(&absent_lanes, &scratch, key);
        access->lanes &= *absent;
        *absent &= ~access->lanes;
        count += access->lanes != 0;
        if (access->lanes)
            link = &access->next;
        else
            unlink_access(watch, link);
    }
    machine->steps += count / 2;
    return count;
}

/* True if the access has been merged into one of the latest. */
static bool merge_with_latest(Watch *watch, uint32_t id, const RecordedAccess *later)
{
    for (unsigned count = 0; id && count < MOST_COMPARED; count++, id = access_at(watch, id)->next) {
        RecordedAccess *old = access_at(watch, id);
        if (old->agent != later->agent)
            return false;
        if (old->site == later->site && old->time == later->time && old->iterations == later->iterations &&
            old->kind == later->kind && old->condition == later->condition && old->bytes == later->bytes &&
            old->name == later->name) {
            old->lanes |= later->lanes;
            return true;
        }
        if (replaces(later, old)) {
            uint32_t next = old->next, room = old->room;
            *old = *later;
            old->next = next;
            old->room = room;
            return true;
        }
    }
    return false;
}

static void add_access(Machine *machine, uint32_t *head, RecordedAccess *later)
{
    Watch *watch = &machine->plan.checks->watch;
    if (merge_with_latest(watch, *head, later))
        return;
    later->room = *head ? access_at(watch, *head)->room - 1 : FIRST_ROOM;
    if (!later->room)
        later->room = FIRST_ROOM + prune(machine, head);
    later->next = *head;
    if (watch->free_accesses) {
        *head = watch->free_accesses;
        watch->free_accesses = access_at(watch, *head)->next;
        *access_at(watch, *head) = *later;
    } else {
        *head = watch->accesses.count;
        VECTOR_PUSH(&machine->arena, watch->accesses, *later);
    }
}

/* An access that is being checked against those of its line. */
typedef struct {
    const Toucher *toucher;
    const Location *location;
    RecordedAccess record;
    bool is_silent;
} NewAccess;

static Location first_common_byte(const NewAccess *later, const RecordedAccess *old)
{
    Location location = *later->location;
    location.address.number +=
        __builtin_ctz(old->bytes & later->record.bytes) - location.address.number % LINE_BYTES;
    return location;
}

/* A thread that copies over an earlier group of its own has skipped a wait, whatever it copies. */
static bool overtakes_own_group(const NewAccess *later, const RecordedAccess *old)
{
    const Queue *queues = later->toucher->step->warp->queues[QUEUE_COPIES];
    const Queue *queue = queues ? &queues[first_lane(later->record.lanes)] : NULL;
    return queue && queue->agent == old->agent && is_committed(queue, old->time);
}

/* Stores of one value do not race. Only a run that tracks the data can tell that two values differ. */
static bool may_store_same(const NewAccess *later, const RecordedAccess *old)
{
    Machine *machine = later->toucher->step->machine;
    unsigned kinds = later->record.kind | old->kind;
    if (kinds & (TOUCH_READS | TOUCH_ASYNC_PROXY) || later->location->space == SPACE_TENSOR ||
        overtakes_own_group(later, old))
        return false;
    if ((later->is_silent && !old->is_overwritten) ||
        (old->name && old->name == later->record.name && old->bytes == later->record.bytes))
        return true;
    machine->plan.checks->needs_data = true;
    return machine->plan.slice != SLICE_DATA ||
           (old->bytes == later->record.bytes && is_common_store(later->toucher, old));
}

static void check_proxy_fence(const NewAccess *later, const RecordedAccess *old)
{
    Machine *machine = later->toucher->step->machine;
    LanePair pair;
    if (old->kind & TOUCH_ASYNC ||
        !find_lanes_behind(later->toucher, later->record.lanes, old, fenced_agent(machine, 0), &pair))
        return;
    /* What mbarrier.init and tcgen05.alloc write is no data, so it is never meant to be read. */
    if (!moves_data_or_control(instruction_at(machine->program, old->site)->operation))
        return;
    Fault fault = fault_of_conflict(later->toucher, old, pair, first_common_byte(later, old));
    fault.kind = FAULT_UNFENCED;
    fault.guess = NULL;
    report_fault(machine, fault);
}

/* A later store of the same value does not race with this one, but does with what this one follows. So a
   shared store with a name leaves the reads in place, and the last write of another value. */
static bool must_outlast(const NewAccess *later, RecordedAccess *old, bool *has_kept_write)
{
    if (!later->record.name || later->location->space != SPACE_SHARED)
        return false;
    if (!(old->kind & TOUCH_WRITES))
        return true;
    if (old->is_overwritten)
        return !*has_kept_write;
    old->is_overwritten = old->name != later->record.name || old->bytes != later->record.bytes;
    *has_kept_write |= old->is_overwritten;
    return old->is_overwritten;
}

/* A write that surely happens takes the place of the accesses that are ordered before it. */
static void check_list(const NewAccess *later, uint32_t *link)
{
    Machine *machine = later->toucher->step->machine;
    Watch *watch = &machine->plan.checks->watch;
    unsigned kind = later->record.kind;
    uint32_t visits = 0;
    bool has_kept_write = false;
    for (; *link; visits++) {
        RecordedAccess *old = access_at(watch, *link);
        LanePair pair;
        if (!(old->bytes & later->record.bytes) || !may_conflict(kind, old->kind)) {
            link = &old->next;
            continue;
        }
        bool is_ordered = !find_unordered_lanes(later->toucher, later->record.lanes, old, &pair);
        bool is_reported = !is_ordered && !may_store_same(later, old);
        if (is_reported)
            report_fault(machine,
                         fault_of_conflict(later->toucher, old, pair, first_common_byte(later, old)));
        else if (is_ordered && kind & TOUCH_ASYNC_PROXY && kind & TOUCH_READS &&
                 later->location->space == SPACE_SHARED)
            check_proxy_fence(later, old);
        bool is_plain_write = (kind & (TOUCH_WRITES | TOUCH_ATOMIC)) == TOUCH_WRITES;
        if (is_plain_write && (is_ordered || is_reported) &&
            (later->record.condition == ALWAYS || later->record.condition == old->condition) &&
            (is_reported || !must_outlast(later, old, &has_kept_write)))
            old->bytes &= ~later->record.bytes;
        if (old->bytes)
            link = &old->next;
        else
            unlink_access(watch, link);
    }
    machine->steps += visits / 8;
}

void compare_read(const Toucher *toucher, LaneMask lanes, const Location *location, Line *line, ByteSet bytes)
{
    Machine *machine = toucher->step->machine;
    if (line->epoch != machine->epoch)
        start_epoch(machine, line, SPACE_SHARED);
    if (line->writes)
        check_list(&(NewAccess){toucher, location, record_of(toucher, lanes, bytes, 0), false},
                   &line->writes);
}

void record_read(Machine *machine, Line *line, RecordedAccess read)
{
    if (line->epoch != machine->epoch)
        start_epoch(machine, line, SPACE_SHARED);
    add_access(machine, &line->reads, &read);
}

void check_line(const Toucher *toucher, LaneMask lanes, const Location *location, Line *line, ByteSet bytes,
                uint64_t name, bool is_silent)
{
    Machine *machine = toucher->step->machine;
    Watch *watch = &machine->plan.checks->watch;
    NewAccess later = {toucher, location, record_of(toucher, lanes, bytes, name), is_silent};
    bool writes = toucher->kind & TOUCH_WRITES;
    if (line->log == watch->log)
        flush_reads(machine);
    if (line->epoch != machine->epoch)
        start_epoch(machine, line, location->space);
    if (line->writes)
        check_list(&later, &line->writes);
    if (writes && line->reads)
        check_list(&later, &line->reads);
    add_access(machine, writes ? &line->writes : &line->reads, &later.record);
    if (location->space != SPACE_SHARED || location->address.unknown)
        return;
    ++*(writes ? &watch->shared_writes : &watch->shared_reads);
    if (watch->blurred[1].count || (writes && watch->blurred[0].count))
        check_against_blurred(toucher, lanes, location, __builtin_popcount(bytes));
}

void forget_global_accesses(Machine *machine)
{
    Watch *watch = &machine->plan.checks->watch;
    const PageTable *table = &machine->memory.global;
    bool is_any_recent = false;
    for (uint32_t page = 0; page < table->page_count; page++)
        for (Line *line = table->pages.items[page]; line < table->pages.items[page] + PAGE_LINES; line++) {
            is_any_recent |= line->epoch == machine->epoch;
            drop_synchronous(watch, &line->reads);
            drop_synchronous(watch, &line->writes);
        }
    if (is_any_recent)
        add_assumption(machine, "global accesses that lie megabytes of traffic apart were not compared");
}
