/* Reads an instruction's operands, and writes its results. */
#include "exec/checks/checks.h"

static const WarpValue *uniform(WarpValue *room, uint64_t number)
{
    set_uniform(room, known_scalar(number), 0);
    return room;
}

static uint32_t along(BlockShape shape, unsigned axis)
{
    return axis == 0 ? shape.x : axis == 1 ? shape.y : shape.z;
}

static const WarpValue *read_lane_register(Step *step, Special special, WarpValue *room)
{
    set_uniform(room, known_scalar(0), 0);
    vary_numbers(&step->machine->arena, room);
    EACH_LANE (lane) {
        LaneMask own = lane_bit(lane), below = own - 1;
        const LaneMask values[] = {[SPECIAL_LANEID] = lane,
                                   [SPECIAL_LANEMASK_EQ] = own,
                                   [SPECIAL_LANEMASK_LE] = below | own,
                                   [SPECIAL_LANEMASK_LT] = below,
                                   [SPECIAL_LANEMASK_GE] = ~below,
                                   [SPECIAL_LANEMASK_GT] = ~(below | own)};
        room->numbers[lane] = values[special];
    }
    return room;
}

static const WarpValue *read_unknown_register(Step *step, const Operand *operand, WarpValue *room)
{
    Unknowns *unknowns = &step->machine->unknowns;
    bool is_counter = special_table[operand->id].variance == VARIES_BY_LANE;
    Unknown name = is_counter ? fresh_unknown(unknowns) : unknown_named(operand->id, operand->name);
    define_root(unknowns, name, DEFINED_AS_OPAQUE, TYPE_U64, step->site);
    set_uniform(room, (Scalar){0, name}, UINT64_MAX);
    return room;
}

static const WarpValue *read_special(Step *step, const Operand *operand, unsigned axis, WarpValue *room)
{
    const Launch *launch = &step->machine->plan.launch;
    const ThreadBlock *block = step->warp->block;
    if (axis > 2)
        return uniform(room, 0);
    switch (operand->id) {
    case SPECIAL_TID:
        return &step->warp->thread_ids[axis];
    case SPECIAL_LANEID ... SPECIAL_LANEMASK_GT:
        return read_lane_register(step, operand->id, room);
    case SPECIAL_NTID:
        return uniform(room, along(launch->block, axis));
    case SPECIAL_CTAID:
        return uniform(room, block->id[axis]);
    case SPECIAL_NCTAID:
        return uniform(room, along(launch->grid, axis));
    case SPECIAL_CLUSTERID:
        return uniform(room, step->machine->plan.cluster_id[axis]);
    case SPECIAL_NCLUSTERID:
        return uniform(room, along(launch->grid, axis) / along(launch->cluster, axis));
    case SPECIAL_CLUSTER_CTAID:
        return uniform(room, block->id_in_cluster[axis]);
    case SPECIAL_CLUSTER_NCTAID:
        return uniform(room, along(launch->cluster, axis));
    case SPECIAL_CLUSTER_CTARANK:
        return uniform(room, block->rank);
    case SPECIAL_CLUSTER_NCTARANK:
        return uniform(room, block_threads(launch->cluster));
    case SPECIAL_WARPID:
        return uniform(room, step->warp->index);
    case SPECIAL_DYNAMIC_SMEM_SIZE:
        if (launch->dynamic_shared_source)
            return uniform(room, launch->dynamic_shared_bytes);
        return read_unknown_register(step, operand, room);
    default:
        return read_unknown_register(step, operand, room);
    }
}

static const WarpValue *read_variable(Step *step, const Operand *operand, WarpValue *room)
{
    const CallFrame *frame = step->path->frame;
    uint32_t id = frame->routine->objects[operand->id];
    const MemoryObject *object = &step->machine->program->objects.items[id];
    uint64_t above = object->space == SPACE_SHARED  ? step->warp->block->rank
                     : object->space == SPACE_LOCAL ? frame->recursion
                                                    : 0;
    uniform(room, object->base + (above << OFFSET_BITS) + (uint64_t)operand->value);
    room->object = id;
    return room;
}

/* `array[index]` counts in elements. */
static const WarpValue *read_array_element(Step *step, const Operand *element, WarpValue *room)
{
    const Operand *array = element + 1, *index = element->nested > 1 ? element + 2 : NULL;
    WarpValue index_room = {0};
    const WarpValue *count =
        index ? read_operand(step, index, TYPE_U32, &index_room) : uniform(&index_room, 0);
    if (array->kind != OPERAND_VARIABLE)
        return uniform(room, 0);
    read_variable(step, array, room);
    const Variable *variable = step->path->frame->routine->function->variables.items[array->id].declaration;
    uint64_t size = variable->vector * type_bits(variable->type) / 8, base = room->common.number;
    vary_lanes(&step->machine->arena, room);
    EACH_LANE_OF (lane, step->lanes) {
        Scalar at = scalar_in(count, lane);
        set_lane(room, lane, (Scalar){base + extended(at.number, 32, true) * size, at.unknown * size},
                 UINT64_MAX);
    }
    gather_lanes(room, step->lanes);
    return room;
}

static const WarpValue *read_register(Step *step, const Operand *operand, uint32_t element, WarpValue *room)
{
    const CallFrame *frame = step->path->frame;
    const WarpValue *value = &frame->storage->values[frame->routine->slots[operand->id + element]];
    if (G_LIKELY(!(operand->flags & OPERAND_NEGATED) && !operand->value))
        return value;
    room->held = 0;
    copy_lanes(&step->machine->arena, room, value, step->lanes, 0);
    uint64_t added = operand->flags & OPERAND_NEGATED ? 1 : (uint64_t)operand->value;
    room->common.number += added;
    for (unsigned lane = 0; room->numbers_vary && lane < WARP_SIZE; lane++)
        room->numbers[lane] += added;
    return room;
}

const WarpValue *read_element(Step *step, const Operand *operand, uint32_t element, Type type,
                              WarpValue *room)
{
    if (operand && operand->kind == OPERAND_VECTOR) {
        operand = element < operand->nested ? operand + 1 + element : NULL;
        element = 0;
    }
    switch (operand && !(operand->flags & OPERAND_WRITTEN) ? operand->kind : OPERAND_NAME) {
    case OPERAND_REGISTER:
        return read_register(step, operand, MIN(element, operand->registers - 1u), room);
    case OPERAND_INTEGER:
    case OPERAND_FLOAT:
        return uniform(room, literal_bits(operand, type) + (operand->flags & OPERAND_NEGATED));
    case OPERAND_SPECIAL:
        return read_special(step, operand,
                            operand->selector ? (uint32_t)(operand->selector - SELECTOR_X) : element, room);
    case OPERAND_VARIABLE:
        return read_variable(step, operand, room);
    case OPERAND_ELEMENT:
        return read_array_element(step, operand, room);
    case OPERAND_FUNCTION:
        return uniform(room, (operand->id + UINT64_C(1)) * FUNCTION_ADDRESS_STEP);
    default:
        set_uniform(room, (Scalar){0, unknown_named(step->site, element)}, UINT64_MAX);
        return room;
    }
}

const WarpValue *read_operand(Step *step, const Operand *operand, Type type, WarpValue *room)
{
    return read_element(step, operand, 0, type, room);
}

uint64_t read_number(Step *step, const Operand *operand, unsigned lane, unsigned bits)
{
    WarpValue *room = &step->machine->operands[MOST_SOURCES + 1];
    return decide_number(step, read_operand(step, operand, TYPE_U64, room), lane, bits);
}

ValueId written_element(const Step *step, const Operand *operand, uint32_t element)
{
    if (operand && operand->nested) {
        operand = element < operand->nested ? operand + 1 + element : NULL;
        element = 0;
    }
    bool is_written = operand && operand->kind == OPERAND_REGISTER && operand->flags & OPERAND_WRITTEN &&
                      element < operand->registers && step->instruction->value_count;
    return is_written ? operand->id + element : NONE;
}

Tracking tracking_of(const Step *step, ValueId value)
{
    return value == NONE ? TRACK_NOTHING : step->path->frame->slice->tracking[value];
}

bool is_tracked(const Step *step, const Operand *operand, uint32_t element)
{
    if (operand && operand->kind == OPERAND_VECTOR) {
        operand = element < operand->nested ? operand + 1 + element : NULL;
        element = 0;
    }
    if (!operand || operand->kind != OPERAND_REGISTER || operand->flags & OPERAND_WRITTEN)
        return operand != NULL;
    const Function *function = step->path->frame->routine->function;
    return tracking_of(step, function->inputs.items[operand->id + MIN(element, operand->registers - 1u)]);
}

void write_value(Step *step, ValueId value, const WarpValue *result)
{
    if (!tracking_of(step, value))
        return;
    const CallFrame *frame = step->path->frame;
    WarpValue *target = &frame->storage->values[value];
    if (G_LIKELY(!step->guards)) {
        copy_lanes(&step->machine->arena, target, result, step->lanes, step->warp->live);
        return;
    }
    merge_lanes(&step->machine->unknowns, target, result, step->lanes, step->guards,
                MAX(1, value_bits(frame->routine->function, value)));
    step->machine->steps += __builtin_popcount(step->lanes) / 4;
}

void set_fresh_lanes(Step *step, WarpValue *value)
{
    set_uniform(value, (Scalar){0, 1}, UINT64_MAX);
    vary_lanes(&step->machine->arena, value);
    value->numbers_vary = false;
    EACH_LANE_OF (lane, step->lanes)
        value->unknowns[lane] = fresh_unknown(&step->machine->unknowns);
}

void write_fresh_values(Step *step, DefinitionKind kind)
{
    Machine *machine = step->machine;
    const Instruction *instruction = step->instruction;
    for (ValueId value = instruction->first_value;
         value < instruction->first_value + instruction->value_count; value++) {
        if (!tracking_of(step, value))
            continue;
        set_fresh_lanes(step, &machine->result);
        Type type = value_register(step->path->frame->routine->function, value)->type;
        EACH_LANE_OF (lane, tracking_of(step, value) == TRACK_DEFINITION ? step->lanes : 0)
            define_root(&machine->unknowns, machine->result.unknowns[lane], kind, type, step->site);
        write_value(step, value, &machine->result);
    }
}

const Argument *find_argument(const Launch *launch, uint32_t parameter, uint64_t offset, bool is_box)
{
    Argument like = {parameter, (uint32_t)offset, .kind = is_box ? ARGUMENT_BOX : ARGUMENT_INTEGER};
    return parameter != NONE && offset <= UINT32_MAX ? launch_find_argument(launch, &like) : NULL;
}

static uint64_t bits_of_argument(const Argument *argument, const Variable *parameter, Type type)
{
    bool is_real = argument->kind == ARGUMENT_REAL || type_is_float(parameter->type);
    Operand literal = {.kind = is_real ? OPERAND_FLOAT : OPERAND_INTEGER};
    if (is_real)
        literal.real = argument->kind == ARGUMENT_REAL ? argument->real : (double)argument->integer;
    else
        literal.value = argument->integer;
    return literal_bits(&literal, parameter->is_array ? type : parameter->type);
}

/* A field reaches as far as the next one that is given. False if the first byte is not given. */
static bool read_given_bytes(const Launch *launch, const MemoryObject *object, uint64_t offset, Type type,
                             uint64_t *number)
{
    uint64_t start = object->variable->is_array ? offset : 0;
    const Argument *argument = find_argument(launch, object->parameter, start, false);
    if (!argument || !argument_suits(argument, parameter_of(object->variable)))
        return false;
    *number = bits_of_argument(argument, object->variable, type) >> 8 * MIN(offset - start, 7);
    for (unsigned byte = 1; object->variable->is_array && byte < MIN(type_bits(type), 64) / 8; byte++)
        if ((argument = find_argument(launch, object->parameter, offset + byte, false)))
            *number = (*number & low_bits(8 * byte)) | bits_of_argument(argument, object->variable, TYPE_B32)
                                                           << 8 * byte;
    return true;
}

Datum read_parameter(Step *step, uint32_t id, uint64_t offset, Type type)
{
    Machine *machine = step->machine;
    const MemoryObject *object = &machine->program->objects.items[id];
    uint64_t number;
    if (read_given_bytes(&machine->plan.launch, object, offset, type, &number))
        return (Datum){.value = known_scalar(number)};
    uint32_t buffer = buffer_of_field(machine->program, object->parameter, (uint32_t)offset);
    if (buffer != NO_OBJECT && type_bits(type) == machine->program->module->pointer_bits)
        return (Datum){known_scalar(machine->program->objects.items[buffer].base), .object = buffer};
    Unknown name = unknown_named(mix(id, offset), type_bits(type));
    define_argument(&machine->unknowns, name, type, object->parameter, (uint32_t)offset);
    return (Datum){{0, name}, .open = low_bits(type_bits(type))};
}
