/* Accesses to shared memory at an address that is not known. Those that share an Unknown are compared
   exactly, in lines of their own. Any other pair that nothing orders is a race if some example makes its
   addresses meet. */
#include "exec/checks/checks.h"

/* What a warp has done at one instruction since it last made its accesses known. */
struct BlurredAccess {
    RecordedAccess record;
    uint32_t owner, size;
    uint64_t begin, end;
    Unknown unknown;             /* of all its addresses, or 0 if they have several */
    Scalar addresses[WARP_SIZE]; /* each lane's latest */
    Condition conditions[WARP_SIZE];
    uint64_t compared_at; /* the count of accesses at known addresses when it was last compared with them */
    bool has_repeated;    /* so some of its addresses are no longer kept */
};

static void start_epoch(Machine *machine)
{
    Watch *watch = &machine->plan.checks->watch;
    for (unsigned list = 0; watch->blurred_epoch != machine->epoch && list < 2; list++) {
        uint32_t kept = 0;
        VECTOR_EACH (access, watch->blurred[list])
            if (access->record.kind & TOUCH_ASYNC)
                watch->blurred[list].items[kept++] = *access;
        watch->blurred[list].count = kept;
    }
    watch->blurred_epoch = machine->epoch;
}

static Condition when_overlapping(Unknowns *unknowns, Scalar a, uint32_t a_size, Scalar b, uint32_t b_size)
{
    if (a_size == b_size && a_size <= LINE_BYTES)
        return when_equal(unknowns, a, b, 32);
    return both(unknowns, when_less(unknowns, a, (Scalar){b.number + b_size, b.unknown}, 32, false),
                when_less(unknowns, b, (Scalar){a.number + a_size, a.unknown}, 32, false));
}

/* One lane's access, whose address may be known. */
typedef struct {
    const Toucher *toucher;
    unsigned lane;
    const Location *location;
    uint32_t size;
    uint64_t begin, end;
} NewAccess;

static bool is_settled_with(const NewAccess *later, const RecordedAccess *old)
{
    const Step *step = later->toucher->step;
    return is_settled(step->machine,
                      (later->toucher->kind | old->kind) & TOUCH_ASYNC ? FAULT_ASYNC : FAULT_RACE, step->site,
                      old->site);
}

static void report_if_overlapping(const NewAccess *later, const RecordedAccess *old, LanePair pair,
                                  Scalar address, uint32_t size)
{
    Machine *machine = later->toucher->step->machine;
    Unknowns *unknowns = &machine->unknowns;
    Fault fault = fault_of_conflict(later->toucher, old, pair, *later->location);
    fault.condition = both(unknowns, fault.condition,
                           when_overlapping(unknowns, later->location->address, later->size, address, size));
    fault.has_one_condition = false;
    report_fault(machine, fault);
    machine->steps++;
}

static void compare_with_blurred(const NewAccess *later, const BlurredAccess *old)
{
    Machine *machine = later->toucher->step->machine;
    Unknown unknown = later->location->address.unknown;
    if (!may_conflict(later->toucher->kind, old->record.kind) || old->owner != later->location->owner ||
        old->begin >= later->end || later->begin >= old->end || (unknown && unknown == old->unknown) ||
        is_settled_with(later, &old->record))
        return;
    RecordedAccess rest = old->record;
    for (LanePair pair;
         rest.lanes && find_unordered_lanes(later->toucher, lane_bit(later->lane), &rest, &pair);
         rest.lanes &= ~lane_bit(pair.earlier_lane)) {
        rest.condition = old->conditions[pair.earlier_lane];
        if (old->addresses[pair.earlier_lane].unknown != unknown)
            report_if_overlapping(later, &rest, pair, old->addresses[pair.earlier_lane], old->size);
        if (old->has_repeated)
            add_doubt(machine, old->record.site,
                      when_equal(&machine->unknowns, old->addresses[pair.earlier_lane], known_scalar(0), 32),
                      "the address in shared memory is not known, and another thread's may be the same");
    }
}

static void compare_with_all_blurred(const NewAccess *later)
{
    Machine *machine = later->toucher->step->machine;
    Watch *watch = &machine->plan.checks->watch;
    start_epoch(machine);
    for (unsigned list = !(later->toucher->kind & TOUCH_WRITES); list < 2; list++) {
        VECTOR_EACH (old, watch->blurred[list])
            compare_with_blurred(later, old);
        machine->steps += watch->blurred[list].count / 8;
    }
}

void check_against_blurred(const Toucher *toucher, LaneMask lanes, const Location *location, uint32_t size)
{
    uint64_t begin = location->address.number;
    EACH_LANE_OF (lane, lanes)
        compare_with_all_blurred(&(NewAccess){toucher, lane, location, size, begin, begin + size});
}

/* False if all in the list is ordered before the whole step. */
static bool compare_with_list(const NewAccess *later, uint32_t id, uint64_t line_address)
{
    const Watch *watch = &later->toucher->step->machine->plan.checks->watch;
    bool has_unordered = false;
    for (const RecordedAccess *old; id; id = old->next) {
        old = &watch->accesses.items[id];
        later->toucher->step->machine->steps++;
        LanePair pair;
        if (!may_conflict(later->toucher->kind, old->kind) || is_settled_with(later, old) ||
            !find_unordered_lanes(later->toucher, later->toucher->step->lanes, old, &pair))
            continue;
        has_unordered = true;
        if (find_unordered_lanes(later->toucher, lane_bit(later->lane), old, &pair))
            report_if_overlapping(later, old, pair, known_scalar(line_address + __builtin_ctz(old->bytes)),
                                  __builtin_popcount(old->bytes));
    }
    return has_unordered;
}

static bool compare_with_known(const NewAccess *later)
{
    Machine *machine = later->toucher->step->machine;
    uint64_t end = MIN(later->end, machine->memory.shared_end);
    bool has_unordered = false;
    if (later->toucher->kind & TOUCH_WRITES)
        flush_reads(machine);
    for (uint64_t address = later->begin / LINE_BYTES * LINE_BYTES; address < end; address += LINE_BYTES) {
        const Line *line = &machine->memory.shared[later->location->owner][address / LINE_BYTES];
        /* Only asynchronous work, which has agents of its own, outlasts a barrier. */
        if (line->epoch != machine->epoch && machine->agent_count == machine->thread_count)
            continue;
        has_unordered |= compare_with_list(later, line->writes, address);
        has_unordered |=
            later->toucher->kind & TOUCH_WRITES && compare_with_list(later, line->reads, address);
    }
    machine->steps += (end - MIN(later->begin, end)) / LINE_BYTES / 16;
    return has_unordered;
}

static BlurredAccess *find_own_record(const NewAccess *later)
{
    Machine *machine = later->toucher->step->machine;
    __auto_type list = &machine->plan.checks->watch.blurred[(later->toucher->kind & TOUCH_WRITES) != 0];
    RecordedAccess record = record_of(later->toucher, lane_bit(later->lane), 0, 0);
    for (uint32_t at = list->count; at-- > 0;) {
        BlurredAccess *old = &list->items[at];
        if (old->record.site != record.site || old->record.agent != record.agent ||
            old->owner != later->location->owner)
            continue;
        /* An earlier time is taken to be this one, which can only add doubts. */
        old->compared_at = old->record.time == record.time ? old->compared_at : 0;
        old->record.time = record.time;
        old->record.iterations = record.iterations;
        return old;
    }
    VECTOR_PUSH(&machine->arena, *list,
                (BlurredAccess){record, later->location->owner, later->size, later->begin, later->end,
                                .unknown = later->location->address.unknown});
    VECTOR_LAST(*list).record.lanes = 0;
    return &VECTOR_LAST(*list);
}

void check_blurred(const Toucher *toucher, unsigned lane, const Location *location, uint32_t size,
                   uint64_t begin, uint64_t end)
{
    Watch *watch = &toucher->step->machine->plan.checks->watch;
    NewAccess later = {toucher, lane, location, size, begin, end};
    compare_with_all_blurred(&later);
    BlurredAccess *own = find_own_record(&later);
    bool writes = toucher->kind & TOUCH_WRITES, is_wider = begin < own->begin || end > own->end;
    own->begin = later.begin = MIN(own->begin, begin);
    own->end = later.end = MAX(own->end, end);
    uint64_t count = 1 + watch->shared_writes + (writes ? watch->shared_reads : 0);
    if (is_wider || own->compared_at != count)
        own->compared_at = compare_with_known(&later) ? 0 : count;
    own->has_repeated |=
        has_lane(own->record.lanes, lane) && !scalars_equal(own->addresses[lane], location->address, 32);
    own->record.lanes |= lane_bit(lane);
    own->unknown = own->unknown == location->address.unknown ? own->unknown : 0;
    own->addresses[lane] = location->address;
    own->conditions[lane] = condition_in(toucher->step, lane);
    if (writes) {
        watch->blurred_writes.begin =
            watch->blurred_writes.end ? MIN(watch->blurred_writes.begin, begin) : begin;
        watch->blurred_writes.end = MAX(watch->blurred_writes.end, end);
    }
}
