/* ld, st, atom and red, in all the lanes of a step. */
#include "exec/checks/checks.h"
#include "exec/mbarrier.h"

static bool is_strong(const Operation *operation)
{
    return operation->effect == EFFECT_ATOMIC || has_modifier(operation, MOD_RELAXED) ||
           has_modifier(operation, MOD_ACQUIRE) || has_modifier(operation, MOD_RELEASE);
}

static uint32_t element_bytes(const Operation *operation)
{
    return CLAMP(type_bits(operation->types[0]) / 8, 1, LINE_BYTES);
}

static uint32_t element_count(const Operation *operation)
{
    return MIN(operation->vector, MOST_VECTOR_ELEMENTS);
}

static Addresses addresses_of(Step *step)
{
    Machine *machine = step->machine;
    Addresses addresses = read_addresses(step, instruction_address(step->instruction), step->operation->space,
                                         &machine->operands[MOST_SOURCES]);
    decide_addresses(step, &addresses, &machine->operands[MOST_SOURCES]);
    machine->steps++;
    limit_global_memory(machine);
    return addresses;
}

/* The first of the lanes, and those straight after it that make the same access. */
static LaneMask same_lanes(const Step *step, const Addresses *addresses, LaneMask lanes)
{
    unsigned first = first_lane(lanes);
    Scalar address = scalar_in(addresses->value, first);
    bool may_be_local =
        addresses->space == SPACE_LOCAL ||
        (addresses->space == SPACE_GENERIC &&
         space_of_generic(step->machine->program, address.number & low_bits(addresses->bits)) == SPACE_LOCAL);
    if (may_be_local)
        return lane_bit(first);
    if (is_uniform(addresses->value) && !step->conditions)
        return lanes;
    LaneMask same = lane_bit(first);
    EACH_LANE_OF (lane, lanes & ~same) {
        if (!scalars_equal(scalar_in(addresses->value, lane), address, 64) ||
            condition_in(step, lane) != condition_in(step, first))
            break;
        same |= lane_bit(lane);
    }
    return same;
}

/* A narrow load fills its whole register. */
static Datum extend_datum(Step *step, Datum datum, Type type, unsigned register_bits)
{
    unsigned bits = type_bits(type);
    bool is_signed = type_is_signed(type);
    if (bits >= register_bits)
        return datum;
    if (!datum.value.unknown || bits == 32) {
        datum.value.number = extended(datum.value.number, bits, is_signed || datum.value.unknown);
        datum.open |= datum.open >> (bits - 1) ? ~low_bits(bits) : 0;
    } else if ((datum.open + (datum.value.number & low_bits(bits))) >> (bits - is_signed)) {
        datum.value =
            (Scalar){0, unknown_named(datum.value.unknown + is_signed, datum.value.number & low_bits(bits))};
        datum.open = is_signed ? UINT64_MAX : low_bits(bits);
        define_root(&step->machine->unknowns, datum.value.unknown, DEFINED_AS_DATA, type, step->site);
    }
    return datum;
}

static void set_lanes(WarpValue *result, LaneMask lanes, Datum datum, bool is_first)
{
    EACH_LANE_OF (lane, lanes)
        set_lane(result, lane, datum.value, datum.open);
    result->object = is_first || result->object == datum.object ? datum.object : NO_OBJECT;
    taint_lanes(result, lanes, datum.taint);
}

static uint32_t schedule_taint(const Step *step, const Location *location, Datum datum)
{
    bool is_ordered_by_luck =
        is_strong(step->operation) && location->space == SPACE_SHARED && step->machine->plan.checks;
    if (datum.taint || !is_ordered_by_luck)
        return datum.taint;
    return step->machine->memory.first_strong_write_epoch == step->machine->epoch ? MIXED_TAINT
                                                                                  : SCHEDULE_TAINT;
}

/* A strong read does not race with this write, but in another order it would find nothing written. */
static void note_strong_write(Step *step, const Location *location, uint32_t size)
{
    MachineMemory *memory = &step->machine->memory;
    if (location->space == SPACE_SHARED &&
        when_written(memory, line_at(memory, location, true),
                     bytes_in_line(location->address.number, size)) != ALWAYS)
        memory->first_strong_write_epoch = step->machine->epoch;
}

static void load_element(Step *step, const Addresses *addresses, uint32_t element, LaneMask refused)
{
    ValueId target = written_element(step, operand_at(step, 0), element);
    Tracking tracking = tracking_of(step, target);
    if (!tracking)
        return;
    Type type = step->operation->types[0];
    unsigned bits = value_bits(step->path->frame->routine->function, target);
    WarpValue *result = start_from_zeros(&step->machine->arena, &step->machine->result);
    for (LaneMask rest = step->lanes, same; rest; rest &= ~same) {
        same = same_lanes(step, addresses, rest);
        unsigned lane = first_lane(same);
        Location location = locate(step, addresses, lane);
        location.address.number += element * element_bytes(step->operation);
        Datum datum =
            has_lane(refused, lane)
                ? (Datum){{0, fresh_unknown(&step->machine->unknowns)}, .open = UINT64_MAX}
                : load_datum(step, lane, &location, type, same == step->lanes ? TRACK_DEFINITION : tracking);
        datum.taint = schedule_taint(step, &location, datum);
        set_lanes(result, same, extend_datum(step, datum, type, bits), rest == step->lanes);
    }
    step->machine->steps +=
        is_uniform(addresses->value) && addresses->space != SPACE_LOCAL ? 0 : LANE_BY_LANE_STEPS;
    gather_lanes(result, step->lanes);
    write_value(step, target, result);
}

/* Returns the lanes whose access is refused. */
static LaneMask touch_for_load(Step *step, const Addresses *addresses)
{
    Toucher toucher = toucher_of(step, TOUCH_READS | (is_strong(step->operation) ? TOUCH_ATOMIC : 0));
    uint32_t size = element_bytes(step->operation) * element_count(step->operation);
    if (check_warp_read(&toucher, step->lanes, addresses, size))
        return 0;
    step->machine->steps +=
        is_uniform(addresses->value) && addresses->space != SPACE_LOCAL ? 0 : LANE_BY_LANE_STEPS;
    bool is_tested = tracking_of(step, written_element(step, operand_at(step, 0), 0)) == TRACK_DEFINITION;
    LaneMask refused = 0;
    for (LaneMask rest = step->lanes, same; rest; rest &= ~same) {
        same = same_lanes(step, addresses, rest);
        Location location = locate(step, addresses, first_lane(same));
        if (!touch_aligned(&toucher, same, &location, size, addresses->value->open, 0, false))
            refused |= same;
        else if (location.space == SPACE_SHARED && step->machine->plan.slice != SLICE_DATA)
            check_is_written(step, first_lane(same), &location, size);
        EACH_LANE_OF (lane, toucher.kind & TOUCH_ATOMIC ? same : 0)
            order_by_access(step, lane, &location, is_tested);
    }
    return refused;
}

void run_load(Step *step)
{
    Addresses addresses = addresses_of(step);
    bool is_checked = step->machine->plan.checks && step->operation->space != SPACE_PARAM;
    LaneMask refused = is_checked ? touch_for_load(step, &addresses) : 0;
    for (uint32_t element = 0; element < element_count(step->operation); element++)
        load_element(step, &addresses, element, refused);
}

/* The elements that a store writes. Each is NULL if it is not tracked. */
typedef struct {
    const WarpValue *values[MOST_VECTOR_ELEMENTS];
    uint32_t count, size;
    bool is_tracked, is_uniform;
} StoredData;

static StoredData read_stored_data(Step *step, const Operand *operand)
{
    Machine *machine = step->machine;
    StoredData data = {.count = element_count(step->operation),
                       .size = element_bytes(step->operation),
                       .is_tracked = true,
                       .is_uniform = true};
    for (uint32_t element = 0; element < data.count; element++) {
        if (is_tracked(step, operand, element))
            data.values[element] =
                read_element(step, operand, element, step->operation->types[0], &machine->elements[element]);
        data.is_tracked &= data.values[element] != NULL;
        data.is_uniform &= data.values[element] && is_uniform(data.values[element]);
    }
    return data;
}

/* 0 if it is not tracked. */
static uint64_t name_stored_data(const StoredData *data, unsigned lane)
{
    uint64_t name = 0;
    for (uint32_t element = 0; data->is_tracked && element < data->count; element++) {
        Scalar scalar = scalar_in(data->values[element], lane);
        name = unknown_named(name + scalar.unknown, scalar.number & low_bits(8 * data->size));
    }
    return name;
}

static bool is_silent_store(Step *step, const StoredData *data, unsigned lane, Location location)
{
    bool is_silent = data->is_tracked && data->size <= 8 && location.space != SPACE_LOCAL;
    for (uint32_t element = 0; is_silent && element < data->count;
         element++, location.address.number += data->size) {
        const Line *line = line_at(&step->machine->memory, &location, false);
        Datum old;
        is_silent = line && read_line(line, bytes_in_line(location.address.number, data->size), &old) &&
                    scalars_equal(old.value, scalar_in(data->values[element], lane), 8 * data->size);
    }
    return is_silent;
}

/* The padding of a structure is moved as integers, and nothing computes with it. */
static TaintUse use_of_stored(const Step *step, uint32_t element)
{
    const Function *function = step->path->frame->routine->function;
    const Operand *data = operand_at(step, 1);
    data += element < data->nested ? 1 + element : 0;
    const Instruction *writer =
        data->kind == OPERAND_REGISTER ? value_writer(function, operand_value(function, data)) : NULL;
    bool is_moved =
        !writer || writer->operation->effect == EFFECT_LOAD || writer->operation->traits & TRAIT_MOVES;
    return is_moved && !type_is_float(step->operation->types[0]) ? USE_AS_COPY : USE_AS_OUTPUT;
}

static void store_elements(Step *step, const StoredData *data, LaneMask lanes, Location location)
{
    unsigned lane = first_lane(lanes);
    if (!data->values[0] && !data->values[data->count - 1]) {
        store_datum(step, lane, &location, data->size * data->count, NULL);
        return;
    }
    for (uint32_t element = 0; element < data->count; element++, location.address.number += data->size) {
        const WarpValue *value = data->values[element];
        Datum datum = value ? datum_in(value, lane) : (Datum){0};
        if (datum.taint && location.space == SPACE_GLOBAL)
            use_tainted(step, value, lanes, use_of_stored(step, element));
        store_datum(step, lane, &location, data->size, value ? &datum : NULL);
    }
}

/* st.async and red.async complete on an mbarrier, which follows the value. */
static void run_remote_store(Step *step)
{
    uint32_t size = element_bytes(step->operation) * element_count(step->operation);
    StoredData data = read_stored_data(step, operand_at(step, 1));
    bool is_atomic = step->operation->effect == EFFECT_ATOMIC;
    EACH_LANE_OF (lane, step->lanes) {
        Location location = locate_shared(step, operand_at(step, 0), step->operation->space, lane);
        Location barrier = locate_shared(step, operand_at(step, 2), step->operation->space, lane);
        Mbarrier *mbarrier = find_mbarrier(step, lane, &barrier);
        if (!mbarrier)
            return;
        Toucher toucher = toucher_of_phase(step, mbarrier, TOUCH_WRITES | (is_atomic ? TOUCH_ATOMIC : 0));
        if (touch_aligned(&toucher, lane_bit(lane), &location, size, 0, 0, false) && !is_atomic)
            store_elements(step, &data, lane_bit(lane), location);
        else if (is_atomic)
            overwrite(step, lane, location, size);
        complete_bytes(step, lane, mbarrier, size);
    }
}

static void run_bulk_store(Step *step)
{
    Toucher toucher = toucher_of(step, TOUCH_WRITES);
    EACH_LANE_OF (lane, step->lanes)
        touch_range(&toucher, lane_bit(lane),
                    locate_shared(step, operand_at(step, 0), step->operation->space, lane),
                    read_number(step, operand_at(step, 1), lane, 32), 1);
}

void run_store(Step *step)
{
    if (step->operation->opcode == OP_ST_BULK || has_modifier(step->operation, MOD_MBARRIER)) {
        (step->operation->opcode == OP_ST_BULK ? run_bulk_store : run_remote_store)(step);
        return;
    }
    Addresses addresses = addresses_of(step);
    StoredData data = read_stored_data(step, operand_at(step, 1));
    Toucher toucher = toucher_of(step, TOUCH_WRITES | (is_strong(step->operation) ? TOUCH_ATOMIC : 0));
    step->machine->steps += (uint64_t)__builtin_popcount(step->lanes) * 2 * LANE_BY_LANE_STEPS / WARP_SIZE;
    if (addresses.space != SPACE_LOCAL)
        note_bypassing_lanes(step);
    if (step->machine->plan.checks)
        check_scattered_update(&toucher, &addresses);
    for (LaneMask rest = step->lanes, same; rest; rest &= ~same) {
        same = data.is_uniform ? same_lanes(step, &addresses, rest) : rest & -rest;
        unsigned lane = first_lane(same);
        Location location = locate(step, &addresses, lane);
        if (toucher.kind & TOUCH_ATOMIC)
            note_strong_write(step, &location, data.size);
        if (touch_aligned(&toucher, same, &location, data.size * data.count, addresses.value->open,
                          name_stored_data(&data, lane), is_silent_store(step, &data, lane, location)))
            store_elements(step, &data, same, location);
        EACH_LANE_OF (each, toucher.kind & TOUCH_ATOMIC ? same : 0)
            order_by_access(step, each, &location, false);
    }
}

/* The block is taken to run alone, so that its atomics on one counter get different results. In a loop, which
   may wait for another block, global memory is taken to have changed. */
static Datum read_for_atomic(Step *step, unsigned lane, const Location *location, Tracking tracking,
                             bool is_first)
{
    if (location->space == SPACE_GLOBAL && is_first && iterations_of(step->path))
        overwrite(step, lane, *location, element_bytes(step->operation));
    return load_datum(step, lane, location, step->operation->types[0], tracking);
}

static Datum apply_atomic(Step *step, unsigned lane, const Location *location, const StoredData *data,
                          bool is_first)
{
    const Operation *operation = step->operation;
    ValueId target = written_element(step, operand_at(step, 0), 0);
    bool is_followed = data->is_tracked && data->count == 1 &&
                       (location->space != SPACE_GLOBAL || tracking_of(step, target));
    Datum old = {{0, fresh_unknown(&step->machine->unknowns)}, .open = UINT64_MAX};
    if (is_followed || location->space == SPACE_SHARED)
        old = read_for_atomic(step, lane, location, tracking_of(step, target), is_first);
    if (data->values[0] && location->space == SPACE_GLOBAL)
        use_tainted(step, data->values[0], lane_bit(lane), USE_AS_OUTPUT);
    Datum new = {.open = UINT64_MAX, .taint = has_modifier(operation, MOD_EXCH) ? NO_TAINT : old.taint};
    if (is_followed) {
        const Operand *replacement = has_modifier(operation, MOD_CAS) ? operand_at(step, 3) : NULL;
        Scalar other =
            replacement
                ? scalar_in(read_operand(step, replacement, operation->types[0], &step->machine->operands[0]),
                            lane)
                : known_scalar(0);
        new.value = combine_scalars(operation, old.value, scalar_in(data->values[0], lane), other);
        new.taint = new.taint ? new.taint : datum_in(data->values[0], lane).taint;
    }
    if (has_modifier(operation, MOD_EXCH))
        note_strong_write(step, location, data->size);
    store_datum(step, lane, location, data->size * data->count, is_followed ? &new : NULL);
    old.taint = schedule_taint(step, location, old);
    return old;
}

void run_atomic(Step *step)
{
    if (has_modifier(step->operation, MOD_MBARRIER)) {
        run_remote_store(step);
        return;
    }
    Addresses addresses = addresses_of(step);
    bool has_result = step->operation->opcode == OP_ATOM;
    StoredData data = read_stored_data(step, operand_at(step, 1 + has_result));
    ValueId target = has_result ? written_element(step, operand_at(step, 0), 0) : NONE;
    Toucher toucher = toucher_of(step, TOUCH_READS | TOUCH_WRITES | TOUCH_ATOMIC);
    write_fresh_values(step, DEFINED_AS_OPAQUE);
    WarpValue *result = start_from_zeros(&step->machine->arena, &step->machine->result);
    note_bypassing_lanes(step);
    EACH_LANE_OF (lane, step->lanes) {
        Location location = locate(step, &addresses, lane);
        bool is_first = lane == first_lane(step->lanes);
        Datum old = {{0, fresh_unknown(&step->machine->unknowns)}, .open = UINT64_MAX};
        toucher.time = step->warp->time;
        if (touch_aligned(&toucher, lane_bit(lane), &location, data.size * data.count, addresses.value->open,
                          0, false))
            old = apply_atomic(step, lane, &location, &data, is_first);
        set_lanes(result, lane_bit(lane), old, is_first);
        order_by_access(step, lane, &location, tracking_of(step, target) == TRACK_DEFINITION);
    }
    step->machine->steps += 2 * (uint64_t)__builtin_popcount(step->lanes);
    gather_lanes(result, step->lanes);
    write_value(step, target, result);
}
