/* One access at one location: shows it to the checks, and reads or changes the contents. */
#include "exec/checks/checks.h"

enum {
    /* Past this, what is known of global memory is forgotten, so that memory stays bounded. */
    MOST_GLOBAL_PAGES = 1 << 15,
    MOST_CLEARED_LOCAL_BYTES = 16 << 10,
};

static void show_to_checks(const Toucher *toucher, LaneMask lanes, const Location *location, uint64_t size,
                           uint64_t name, bool is_silent)
{
    Machine *machine = toucher->step->machine;
    if (location->space == SPACE_GLOBAL ? !is_worth_recording(toucher, location)
                                        : location->space != SPACE_SHARED && location->space != SPACE_TENSOR)
        return;
    Location at = *location;
    for (uint64_t end = at.address.number + size; at.address.number != end;) {
        uint64_t length = MIN(end - at.address.number, LINE_BYTES - at.address.number % LINE_BYTES);
        check_line(toucher, lanes, &at, line_at(&machine->memory, &at, true),
                   bytes_in_line(at.address.number, length), name ? mix(name, end - at.address.number) : 0,
                   is_silent);
        at.address.number += length;
    }
}

bool touch_aligned(const Toucher *toucher, LaneMask lanes, Location *location, uint32_t size, uint64_t open,
                   uint64_t name, bool is_silent)
{
    if (!toucher->step->machine->plan.checks)
        return true;
    if (!check_location(toucher, first_lane(lanes), location, size, size, open))
        return false;
    show_to_checks(toucher, lanes, location, size, name, is_silent);
    return true;
}

void limit_global_memory(Machine *machine)
{
    if (machine->memory.global.page_count < MOST_GLOBAL_PAGES)
        return;
    if (machine->plan.checks)
        forget_global_accesses(machine);
    forget_global_memory(&machine->memory);
}

/* A store at an unknown index may change any part of a thread's array. */
static void forget_local_array(Step *step, Location location)
{
    const MemoryObject *object = &step->machine->program->objects.items[location.object];
    location.address = known_scalar((location.address.number & ~low_bits(OFFSET_BITS)) + object->base);
    for (uint64_t offset = 0; offset < MIN(object->size, MOST_CLEARED_LOCAL_BYTES); offset += LINE_BYTES) {
        Line *line = line_at(&step->machine->memory, &location, false);
        if (line)
            write_line(&step->machine->memory, line, UINT16_MAX, NULL, ALWAYS);
        location.address.number += LINE_BYTES;
    }
    step->machine->steps += MIN(object->size, MOST_CLEARED_LOCAL_BYTES) / LINE_BYTES / 16;
}

void overwrite(Step *step, unsigned lane, Location location, uint64_t size)
{
    MachineMemory *memory = &step->machine->memory;
    if (location.space == SPACE_LOCAL && location.address.unknown) {
        forget_local_array(step, location);
        return;
    }
    /* Nothing needs to be kept of memory that is not checked and holds nothing that is tracked. */
    bool creates =
        location.space == SPACE_SHARED || (location.space == SPACE_GLOBAL && step->machine->plan.checks);
    for (uint64_t end = location.address.number + size; location.address.number != end;) {
        uint64_t length =
            MIN(end - location.address.number, LINE_BYTES - location.address.number % LINE_BYTES);
        Line *line = line_at(memory, &location, creates);
        if (line)
            write_line(memory, line, bytes_in_line(location.address.number, length), NULL,
                       condition_in(step, lane));
        location.address.number += length;
    }
}

static void check_range_is_written(const Toucher *toucher, unsigned lane, Location location, uint64_t size)
{
    Step *step = toucher->step;
    Machine *machine = step->machine;
    for (uint64_t end = location.address.number + size; location.address.number < end;
         location.address.number += LINE_BYTES) {
        if (line_at(&machine->memory, &location, true)->written || is_under_blurred_write(machine, &location))
            continue;
        /* A tile may have padding that is read and never matters, so this proves nothing. */
        add_doubt(machine, step->site, condition_in(step, lane),
                  "it reads shared memory that nothing wrote, and what becomes of that is not followed");
        return;
    }
}

bool touch_range(const Toucher *toucher, LaneMask lanes, Location location, uint64_t size, uint64_t name)
{
    Step *step = toucher->step;
    Machine *machine = step->machine;
    if (!size)
        return true;
    if (machine->plan.checks) {
        if (!check_location(toucher, first_lane(lanes), &location, size, 1,
                            location.address.unknown ? UINT64_MAX : 0))
            return false;
        if (size > MOST_SHARED_BYTES) {
            stop_at(step, ALWAYS, "it moves more bytes than any block's shared memory holds");
            return false;
        }
        show_to_checks(toucher, lanes, &location, size, name, false);
        if (location.space == SPACE_SHARED && toucher->kind & TOUCH_READS && !location.address.unknown)
            check_range_is_written(toucher, first_lane(lanes), location, size);
    }
    if (toucher->kind & TOUCH_WRITES && (machine->plan.checks || size <= LINE_BYTES))
        overwrite(step, first_lane(lanes), location, size);
    machine->steps += machine->plan.checks ? size / LINE_BYTES / 2 : 0;
    return true;
}

void store_number(Step *step, unsigned lane, Location location, uint32_t size, uint64_t number)
{
    Toucher toucher = toucher_of(step, TOUCH_WRITES);
    if (touch_aligned(&toucher, lane_bit(lane), &location, size, 0, unknown_named(number, size), false))
        write_line(&step->machine->memory, line_at(&step->machine->memory, &location, true),
                   bytes_in_line(location.address.number, size), &(Datum){.value = known_scalar(number)},
                   condition_in(step, lane));
}

static bool may_change_unseen(const Step *step, const Location *location)
{
    const Operation *operation = step->operation;
    return location->space == SPACE_GLOBAL && operation->effect == EFFECT_LOAD &&
           (has_modifier(operation, MOD_VOLATILE) || has_modifier(operation, MOD_RELAXED) ||
            has_modifier(operation, MOD_ACQUIRE));
}

/* Two loads of one address get one name, unless something may have been stored between them. */
static Datum name_contents(Step *step, const Location *location, uint64_t version, Type type,
                           DefinitionKind kind, Tracking tracking)
{
    unsigned bits = MIN(type_bits(type), 64);
    Unknown name = unknown_named(mix(location->address.unknown + version, location->address.number),
                                 (uint64_t)location->owner << 16 | location->space << 8 | bits);
    if (tracking == TRACK_DEFINITION)
        define_root(&step->machine->unknowns, name, kind, bits < 32 ? (bits == 8 ? TYPE_U8 : TYPE_U16) : type,
                    step->site);
    return (Datum){{0, name}, .open = low_bits(bits)};
}

static bool is_contents_lost(const Step *step, const Location *location)
{
    const Machine *machine = step->machine;
    if (location->space == SPACE_SHARED)
        return location->address.unknown ||
               (machine->plan.checks && is_under_blurred_write(machine, location));
    return location->space == SPACE_LOCAL && location->address.unknown;
}

/* They may be anything that was stored in that space, with its taint. */
static Datum load_lost_contents(Step *step, unsigned lane, const Location *location, Type type,
                                Tracking tracking)
{
    Machine *machine = step->machine;
    bool is_shared = location->space == SPACE_SHARED;
    machine->has_lost_values |= !is_shared;
    Datum datum = name_contents(step, location,
                                is_shared ? machine->memory.shared_version : machine->memory.store_count,
                                type, DEFINED_AS_OPAQUE, tracking);
    if (is_shared && machine->plan.checks)
        datum.taint = taint_if_unwritten(step, lane, location, CLAMP(type_bits(type) / 8, 1, 8));
    if (!datum.taint)
        datum.taint = machine->memory.stored_taints[location->space];
    return datum;
}

/* A number that may not have been stored is not known, or what is computed from it would lose the taint. */
static void note_unwritten(Step *step, unsigned lane, const Location *location, const Line *line,
                           uint32_t size, Datum *datum)
{
    Machine *machine = step->machine;
    uint32_t taint = taint_if_unwritten(step, lane, location, size);
    datum->taint = joined_taint(datum->taint, taint);
    if (!taint || datum->value.unknown)
        return;
    Datum garbage =
        name_contents(step, location, 0, size == 8 ? TYPE_U64 : TYPE_U32, DEFINED_AS_DATA, TRACK_DEFINITION);
    Condition is_written =
        when_written(&machine->memory, line, bytes_in_line(location->address.number, size));
    datum->value = choose_scalar(&machine->unknowns, is_written, datum->value, garbage.value, 8 * size);
    datum->open = low_bits(8 * size);
}

Datum load_datum(Step *step, unsigned lane, const Location *location, Type type, Tracking tracking)
{
    Machine *machine = step->machine;
    const MemoryObject *object = &machine->program->objects.items[location->object];
    if (location->space == SPACE_PARAM && location->object && !location->address.unknown)
        return read_parameter(step, location->object, location->address.number - object->base, type);
    if (is_contents_lost(step, location))
        return load_lost_contents(step, lane, location, type, tracking);
    uint32_t size = CLAMP(type_bits(type) / 8, 1, 8);
    const Line *line = line_at(&machine->memory, location, false);
    ByteSet bytes = bytes_in_line(location->address.number, size);
    Datum datum = {0};
    bool is_own = line && line->written & bytes;
    bool is_stale = location->space == SPACE_GLOBAL && is_own &&
                    line->version < machine->memory.last_blurred_stores[location->object];
    if (may_change_unseen(step, location) && !is_own)
        return name_contents(step, location, machine->steps, type, DEFINED_AS_DATA, tracking);
    if (!is_own || is_stale || !read_line(line, bytes, &datum)) {
        uint32_t taint = datum.taint;
        bool is_data = location->space != SPACE_LOCAL && !is_stale;
        datum = name_contents(step, location, is_own ? line->version : machine->memory.global_version, type,
                              is_data ? DEFINED_AS_DATA : DEFINED_AS_OPAQUE, tracking);
        datum.taint = taint || is_data ? taint : machine->memory.stored_taints[location->space];
    } else if (datum.value.unknown && (step->conditions || machine->decisions.count)) {
        Scalar settled = settle_choices(&machine->unknowns, datum.value, condition_in(step, lane),
                                        forking_of(step->path).oldest_settled);
        datum.open = settled.unknown == datum.value.unknown ? datum.open : low_bits(8 * size);
        datum.value = settled;
    }
    if (location->space == SPACE_SHARED && machine->plan.checks && line && datum.taint <= SCHEDULE_TAINT &&
        (bytes & ~line->written || line->pieces))
        note_unwritten(step, lane, location, line, size, &datum);
    return datum;
}

void check_is_written(Step *step, unsigned lane, const Location *location, uint32_t size)
{
    const Line *line = line_at(&step->machine->memory, location, true);
    if (line->pieces || bytes_in_line(location->address.number, size) & ~line->written)
        taint_if_unwritten(step, lane, location, MIN(size, LINE_BYTES));
}

void store_datum(Step *step, unsigned lane, const Location *location, uint32_t size, const Datum *datum)
{
    MachineMemory *memory = &step->machine->memory;
    if (location->space == SPACE_GLOBAL && location->address.unknown)
        memory->last_blurred_stores[location->object] = memory->store_count + 1;
    memory->shared_version += location->space == SPACE_SHARED;
    step->machine->progress++;
    if (datum && datum->taint && (location->space == SPACE_SHARED || location->space == SPACE_LOCAL) &&
        step->machine->taints.items[datum->taint].kind != TAINT_WRAPPED)
        memory->stored_taints[location->space] =
            joined_taint(memory->stored_taints[location->space], weaken_taint(step->machine, datum->taint));
    if (!datum || size > 8 || (location->space == SPACE_LOCAL && location->address.unknown)) {
        overwrite(step, lane, *location, size);
        return;
    }
    Line *line = line_at(memory, location, true);
    ByteSet bytes = bytes_in_line(location->address.number, size);
    /* No path reads a private variable that it has not written, and a call's arguments are used at once. */
    bool is_first =
        location->space == SPACE_LOCAL &&
        (!(line->written & bytes) || step->machine->program->objects.items[location->object].is_argument);
    write_line(memory, line, bytes, datum, is_first ? ALWAYS : condition_in(step, lane));
}
