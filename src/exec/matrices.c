/* ldmatrix, stmatrix, wmma.load and wmma.store. The whole warp makes each access, so its lanes are ordered
   with it. */
#include "exec/checks/checks.h"

enum {
    LANES_PER_ROW = 4,
};

static void list_addressed_rows(Step *step, const Addresses *addresses, Rows *rows)
{
    rows->count = __builtin_popcount(row_lanes(step->operation));
    rows->size = MATRIX_ROW_BYTES;
    for (uint32_t row = 0; row < rows->count; row++) {
        rows->rows[row] = locate(step, addresses, row);
        rows->refused |= has_lane(step->lanes, row) ? 0 : lane_bit(row);
    }
}

static void list_strided_rows(Step *step, const Addresses *addresses, Rows *rows)
{
    const Operation *operation = step->operation;
    Shape shape = operation->shape;
    uint32_t height = has_modifier(operation, MOD_B) ? shape.k : shape.m;
    uint32_t width = has_modifier(operation, MOD_A) ? shape.k : shape.n;
    bool is_by_column = has_modifier(operation, MOD_COL);
    unsigned lane = first_lane(step->lanes), bits = type_bits(operation->types[0]);
    Scalar stride = known_scalar(is_by_column ? height : width);
    if (operand_at(step, 2))
        stride =
            scalar_in(read_operand(step, operand_at(step, 2), TYPE_U32, &step->machine->operands[0]), lane);
    rows->count = MIN(MOST_ROWS, is_by_column ? width : height);
    rows->size = (is_by_column ? height : width) * bits / 8;
    rows->open = stride.unknown ? UINT64_MAX : rows->open;
    for (uint32_t row = 0; row < rows->count; row++) {
        rows->rows[row] = locate(step, addresses, lane);
        rows->rows[row].address.number += row * extended(stride.number, 32, true) * bits / 8;
        rows->rows[row].address.unknown += row * stride.unknown * MAX(1, bits / 8);
    }
}

/* Each row is then the registers of four lanes, side by side. */
static bool has_plain_rows(const Operation *operation)
{
    return operation->traits & TRAIT_ROW_ADDRESSES && operation->shape.m == ROWS_PER_MATRIX &&
           operation->shape.n == 8 && !has_modifier(operation, MOD_TRANS);
}

/* 0 if the row's registers are not tracked. */
static uint64_t name_row(Step *step, uint32_t row)
{
    if (!is_tracked(step, operand_at(step, 1), row / ROWS_PER_MATRIX))
        return 0;
    const WarpValue *value =
        read_element(step, operand_at(step, 1), row / ROWS_PER_MATRIX, TYPE_B32, &step->machine->operands[0]);
    uint64_t name = 0;
    EACH_LANE_OF (lane, step->lanes & 0xFu << row % ROWS_PER_MATRIX * LANES_PER_ROW)
        name = unknown_named(name + scalar_in(value, lane).unknown, (uint32_t)number_in(value, lane));
    return name;
}

/* Any other layout is not followed, so a name stands for the whole matrix. */
static uint64_t name_fragments(Step *step)
{
    const Operand *fragments = operand_at(step, 1);
    uint64_t name = 1;
    for (uint32_t element = 0; fragments && element < MAX(fragments->nested, 1); element++) {
        if (!is_tracked(step, fragments, element))
            return 0;
        const WarpValue *value =
            read_element(step, fragments, element, TYPE_B32, &step->machine->operands[0]);
        EACH_LANE_OF (lane, step->lanes)
            name = mix(name + scalar_in(value, lane).unknown, (uint32_t)number_in(value, lane));
    }
    return name;
}

/* Unwritten rows may be padding whose products are dropped, so only a matrix with no written row is a fault.
 */
static Datum read_rows(Step *step, const Rows *rows)
{
    Datum all = {0};
    bool is_whole = true;
    for (uint32_t row = 0; row < rows->count; row++) {
        Datum datum = has_lane(rows->refused, row)
                          ? (Datum){0}
                          : load_datum(step, first_lane(step->lanes), &rows->rows[row], TYPE_B8, TRACK_NAME);
        all.value.unknown =
            mix(all.value.unknown + datum.value.unknown, datum.value.number + rows->rows[row].address.number);
        all.taint = datum.taint ? datum.taint : all.taint;
        is_whole &= datum.taint != NO_TAINT;
    }
    all.taint = all.taint && !is_whole ? weaken_taint(step->machine, all.taint) : all.taint;
    return all;
}

static void write_fragments(Step *step, const Rows *rows)
{
    WarpValue *result = &step->machine->result;
    Datum all = {0};
    for (uint32_t element = 0; element < step->instruction->value_count; element++) {
        ValueId target = step->instruction->first_value + element;
        if (!tracking_of(step, target))
            continue;
        all = all.value.unknown ? all : read_rows(step, rows);
        set_fresh_lanes(step, result);
        EACH_LANE_OF (lane, step->lanes)
            result->unknowns[lane] = unknown_named(all.value.unknown + (uint64_t)step->operation->modifiers,
                                                   element * WARP_SIZE + lane);
        result->taint = all.taint;
        result->tainted = all.taint ? step->lanes : 0;
        write_value(step, target, result);
    }
}

/* Each row of a wmma must start on 16 bytes. Few kernels declare that of their arrays, so only the offset is
   held to it. */
static bool touch_strided_row(const Toucher *toucher, unsigned lane, const Rows *rows, uint32_t row,
                              uint64_t name)
{
    Machine *machine = toucher->step->machine;
    Location location = rows->rows[row];
    uint64_t offset = location.address.number - machine->program->objects.items[location.object].base;
    uint32_t alignment = CLAMP(rows->size, 1, MATRIX_ROW_BYTES);
    if (machine->plan.checks && !location.address.unknown && offset % alignment &&
        !check_location(toucher, lane, &location, rows->size, alignment, 0))
        return false;
    return touch_range(toucher, lane_bit(lane), location, rows->size, name);
}

static void touch_rows(Step *step, Rows *rows)
{
    bool is_store = step->operation->effect == EFFECT_STORE,
         is_addressed = step->operation->traits & TRAIT_ROW_ADDRESSES;
    Toucher toucher = toucher_of(step, is_store ? TOUCH_WRITES : TOUCH_READS);
    uint64_t name = is_store && !has_plain_rows(step->operation) ? name_fragments(step) : 0;
    step->machine->steps += LANE_BY_LANE_STEPS;
    EACH_LANE_OF (row, (LaneMask)low_bits(rows->count) & ~rows->refused) {
        unsigned lane = has_lane(step->lanes, row) ? row : first_lane(step->lanes);
        Location *location = &rows->rows[row];
        uint64_t row_name = is_store && has_plain_rows(step->operation) ? name_row(step, row)
                            : name                                      ? unknown_named(name, row)
                                                                        : 0;
        bool is_made = is_addressed ? touch_aligned(&toucher, lane_bit(lane), location, rows->size,
                                                    rows->open, row_name, false)
                                    : touch_strided_row(&toucher, lane, rows, row, row_name);
        rows->refused |= is_made ? 0 : lane_bit(row);
        if (is_made && is_addressed && is_store)
            store_datum(step, lane, location, rows->size, NULL);
        else if (is_made && is_addressed && step->machine->plan.checks && location->space == SPACE_SHARED)
            check_is_written(step, lane, location, rows->size);
    }
}

Space matrix_space(const Operation *operation)
{
    bool is_generic = operation->traits & TRAIT_ROW_ADDRESSES && !has_modifier(operation, MOD_SHARED);
    return is_generic ? SPACE_GENERIC : operation->space;
}

Addresses list_matrix_rows(Step *step, Rows *rows)
{
    WarpValue *room = &step->machine->operands[MOST_SOURCES];
    Addresses addresses =
        read_addresses(step, instruction_address(step->instruction), matrix_space(step->operation), room);
    decide_addresses(step, &addresses, room);
    rows->refused = 0;
    rows->open = addresses.value->open;
    (step->operation->traits & TRAIT_ROW_ADDRESSES ? list_addressed_rows
                                                   : list_strided_rows)(step, &addresses, rows);
    return addresses;
}

StepResult run_matrix_access(Step *step)
{
    Machine *machine = step->machine;
    if (!gather_whole_warp(step))
        return STEP_SUSPENDED;
    Rows rows;
    Addresses addresses = list_matrix_rows(step, &rows);
    limit_global_memory(machine);
    synchronise_lanes(machine, step->warp, step->lanes);
    bool is_plain_read =
        machine->plan.checks && step->operation->effect == EFFECT_LOAD &&
        step->operation->traits & TRAIT_ROW_ADDRESSES &&
        check_warp_read((Toucher[]){toucher_of(step, TOUCH_READS)},
                        (LaneMask)low_bits(rows.count) & ~rows.refused, &addresses, rows.size);
    if (!is_plain_read)
        touch_rows(step, &rows);
    synchronise_lanes(machine, step->warp, step->lanes);
    write_fragments(step, &rows);
    machine->steps += 6;
    return STEP_DONE;
}
