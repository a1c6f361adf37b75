/* Turns an address operand into a space, an owner, an address within the space and an object. */
#include "exec/access.h"

enum {
    /* Where the launch does not give the dynamic size: the most that any GPU allows. */
    MOST_DYNAMIC_SHARED_BYTES = 227 << 10,
    /* A shared address that a whole warp picks from so few is decided, so that it can be followed exactly. */
    MOST_DECIDED_BITS = 2,
};

uint64_t object_end(const Machine *machine, const MemoryObject *object)
{
    const Launch *launch = &machine->plan.launch;
    if (!object->is_dynamic)
        return object->base + object->size;
    if (object->space != SPACE_SHARED)
        return UINT64_MAX;
    return object->base +
           (launch->dynamic_shared_source ? launch->dynamic_shared_bytes : MOST_DYNAMIC_SHARED_BYTES);
}

Addresses read_addresses(Step *step, const Operand *operand, Space space, WarpValue *room)
{
    const Function *function = step->path->frame->routine->function;
    const Operand *base =
        operand && operand->kind == OPERAND_ADDRESS && operand->nested ? operand + 1 : operand;
    Addresses addresses = {.bits = function->module->pointer_bits, .space = space};
    if (base && base->kind == OPERAND_REGISTER && !(base->flags & OPERAND_WRITTEN)) {
        const CallFrame *frame = step->path->frame;
        addresses.value = &frame->storage->values[frame->routine->slots[base->id]];
        addresses.offset = (uint64_t)base->value;
        addresses.bits = type_bits(function->registers.items[base->reg].type) == 64 ? 64 : 32;
    } else {
        addresses.value = read_operand(step, base, TYPE_U64, room);
    }
    Space own = step->machine->program->objects.items[addresses.value->object].space;
    bool is_named = base && base->kind != OPERAND_REGISTER && addresses.value->object;
    if ((space == SPACE_GENERIC && is_named) || (space == SPACE_PARAM && own == SPACE_LOCAL))
        addresses.space = own;
    if (addresses.value->tainted & step->lanes) {
        use_tainted(step, addresses.value, step->lanes, USE_AS_ADDRESS);
        if (addresses.space == SPACE_SHARED)
            use_tainted(step, addresses.value, step->lanes, USE_IN_SYNC);
    }
    return addresses;
}

static uint32_t find_object(const Machine *machine, const Location *location)
{
    const KernelCode *program = machine->program;
    uint64_t address = location->address.number;
    if (location->space == SPACE_GLOBAL)
        return global_object_at(program, address);
    const IdVector *candidates =
        location->space == SPACE_SHARED ? &program->shared_objects : &program->parameters;
    VECTOR_EACH (id, *candidates) {
        const MemoryObject *object = &program->objects.items[*id];
        if (object->space == location->space && address >= object->base &&
            address < object_end(machine, object))
            return *id;
    }
    return NO_OBJECT;
}

/* An address just below a block's window belongs to that block, so that a negative index can be told. */
static void split_shared(const Step *step, Location *location)
{
    uint64_t rank = (location->address.number + (UINT64_C(1) << (OFFSET_BITS - 1))) >> OFFSET_BITS;
    location->owner = rank < step->machine->blocks.count ? (uint32_t)rank : step->warp->block->rank;
    location->address.number -= (uint64_t)location->owner << OFFSET_BITS;
}

Location locate(Step *step, const Addresses *addresses, unsigned lane)
{
    const KernelCode *program = step->machine->program;
    Location location = {addresses->space, 0, scalar_in(addresses->value, lane), addresses->value->object};
    location.address.number = (location.address.number + addresses->offset) & low_bits(addresses->bits);
    if (location.space == SPACE_GENERIC) {
        location.space = space_of_generic(program, location.address.number);
        location.address.number -= window_of(program, location.space);
    } else if (addresses->bits == 32 && location.space != SPACE_GLOBAL) {
        location.address.number = extended(location.address.number, 32, true);
    }
    if (location.space == SPACE_SHARED)
        split_shared(step, &location);
    else if (location.space == SPACE_LOCAL)
        location.owner = thread_of(step, lane);
    if (location.space == SPACE_GLOBAL || program->objects.items[location.object].space != location.space)
        location.object = find_object(step->machine, &location);
    return location;
}

Location locate_shared(Step *step, const Operand *operand, Space space, unsigned lane)
{
    WarpValue *room = &step->machine->operands[MOST_SOURCES + 1], decided = {0};
    Addresses addresses = read_addresses(step, operand, space, room);
    if (scalar_in(addresses.value, lane).unknown) {
        set_uniform(&decided, known_scalar(decide_number(step, addresses.value, lane, addresses.bits)), 0);
        decided.object = addresses.value->object;
        addresses.value = &decided;
    }
    /* Where only shared memory will do, the hardware takes the low word of a generic address, and Triton
       relies on that. */
    if (addresses.space == SPACE_GENERIC && !(number_in(addresses.value, lane) >> 32) && addresses.bits == 64)
        addresses.space = SPACE_SHARED;
    return locate(step, &addresses, lane);
}

Location shared_location(const Step *step, uint64_t address)
{
    Location location = {SPACE_SHARED, step->warp->block->rank, known_scalar(address), NO_OBJECT};
    location.object = find_object(step->machine, &location);
    return location;
}

static LaneMask find_far_lanes(Step *step, const WarpValue *value, Condition is_near[WARP_SIZE])
{
    Unknowns *unknowns = &step->machine->unknowns;
    LaneMask lanes = 0;
    EACH_LANE_OF (lane, step->lanes) {
        Scalar part = {0, scalar_in(value, lane).unknown};
        DefinitionId id = id_map_find(&unknowns->definition_ids, part.unknown);
        if (id == NONE || !unknowns->definitions.items[id].is_far)
            continue;
        lanes |= lane_bit(lane);
        is_near[lane] = when_less(unknowns, part, known_scalar(FAR_APART), 64, true);
    }
    return lanes;
}

/* An address's known part gives its space, and a choice between a global pointer and another keeps the global
   one as that part. So such a choice is decided. */
static void decide_spaces(Step *step, Addresses *addresses, WarpValue *room)
{
    Condition is_near[WARP_SIZE];
    LaneMask lanes = find_far_lanes(step, addresses->value, is_near);
    lanes &= lanes ? ~decide_lanes(step, lanes, is_near, false) : 0;
    if (!lanes)
        return;
    copy_lanes(&step->machine->arena, room, addresses->value, step->lanes, 0);
    vary_lanes(&step->machine->arena, room);
    EACH_LANE_OF (lane, lanes) {
        room->numbers[lane] +=
            decide_number(step, &(WarpValue){.common.unknown = room->unknowns[lane]}, 0, 64);
        room->unknowns[lane] = 0;
    }
    gather_lanes(room, step->lanes);
    addresses->value = room;
}

void decide_addresses(Step *step, Addresses *addresses, WarpValue *room)
{
    if (addresses->space == SPACE_GENERIC && !is_known_everywhere(addresses->value))
        decide_spaces(step, addresses, room);
    const WarpValue *value = addresses->value;
    if (addresses->space != SPACE_SHARED || value->unknowns_vary || !value->common.unknown ||
        __builtin_popcountll(value->open) > MOST_DECIDED_BITS || !step->machine->decisions.count)
        return;
    WarpValue unknown = {.common.unknown = value->common.unknown};
    uint64_t number = decide_number(step, &unknown, 0, addresses->bits);
    copy_lanes(&step->machine->arena, room, value, step->lanes, 0);
    room->common.unknown = room->open = 0;
    addresses->value = room;
    addresses->offset += number;
}
