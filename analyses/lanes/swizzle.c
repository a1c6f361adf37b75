/* Shared addresses with an xor by a uniform run-time value, such as a loop's counter in tile[row][column ^
   row]. That moves the lanes about, so they do not have one set of offsets, but they have only a few. This
   walks back from the address, through sums and products by constants, to the one xor that is not known. It
   then tries each setting of the run-time bits that overlap those in which the lanes differ. */
#include "analyses/lanes/private.h"

enum {
    MOST_STEPS = 12,
    MOST_TRIED_BITS = 5,
    /* This is enough for shared memory, and sums and products that are wider keep these bits exact. */
    ADDRESS_BITS = 32,
};

/* The address is rest + factor * operand. */
typedef struct {
    Warp *warp;
    const Operand *operand;
    uint64_t factor;
    LaneValue rest;
} PartialAddress;

static LaneValue narrowed(Warp *warp, LaneValue value)
{
    return value.bits < ADDRESS_BITS ? lanes_unknown() : lanes_truncate(warp->arena, value, ADDRESS_BITS);
}

static LaneValue source(Warp *warp, const Operand *operand)
{
    return narrowed(warp, warp_operand(warp, operand, ADDRESS_BITS));
}

/* The address, if the operand holds this value. */
static LaneValue address_with(const PartialAddress *address, LaneValue value)
{
    Arena *arena = address->warp->arena;
    return lanes_add(arena, address->rest, lanes_scale(arena, value, address->factor));
}

/* Moves on to the side of a sum or product that is not known. */
static bool step_back(PartialAddress *address, const Instruction *writer)
{
    Warp *warp = address->warp;
    LinearForm form;
    if (!linear_form(writer, &form) || form.is_negated || form.bits < ADDRESS_BITS)
        return false;
    LaneValue multiplier = form.multiplier ? source(warp, form.multiplier) : lanes_constant(1, ADDRESS_BITS);
    if (form.added && lanes_are_known(source(warp, form.scaled))) {
        address->rest =
            address_with(address, lanes_multiply(warp->arena, source(warp, form.scaled), multiplier));
        address->operand = form.added;
        return true;
    }
    if (form.added)
        address->rest = address_with(address, source(warp, form.added));
    address->factor *= linear_factor(&form, multiplier.base);
    address->operand = form.scaled;
    return lanes_are_constant(multiplier);
}

static LaneValues try_settings(const PartialAddress *address, LaneValue open, LaneValue other)
{
    Arena *arena = address->warp->arena;
    if (!lanes_are_known(open) || !lanes_are_known(other) || open.bits != other.bits || open.rows)
        return (LaneValues){0};
    uint64_t varying = 0;
    EACH_LANE (lane)
        varying |= (lane_at(open, lane) ^ open.base) | (lane_at(other, lane) ^ other.base);
    uint64_t tried = open.open & and_below(varying);
    LaneValues addresses = {0};
    if (__builtin_popcountll(tried) > MOST_TRIED_BITS)
        return addresses;
    uint64_t setting = 0;
    do {
        LaneValue set = open;
        set.base = (open.base + setting) & low_bits(open.bits);
        set.open &= ~tried;
        set.symbol = 0;
        LaneValue one =
            address_with(address, narrowed(address->warp, lanes_logic(arena, TABLE_XOR, set, other)));
        if (!lanes_are_known(one) || one.rows)
            return (LaneValues){0};
        VECTOR_PUSH(arena, addresses, one);
        setting = (setting - tried) & tried;
    } while (setting);
    return addresses;
}

LaneValues swizzled_addresses(Warp *warp, const Operand *inside)
{
    PartialAddress address = {warp, inside, 1, lanes_constant(0, ADDRESS_BITS)};
    for (unsigned steps = 0; steps < MOST_STEPS && lanes_are_known(address.rest); steps++) {
        const Instruction *writer = sole_writer(warp->function, address.operand);
        if (!writer || !has_meaning(writer->operation) ||
            bitset_has(warp->divergence->late_inputs, address.operand->id))
            break;
        address.rest = address_with(&address, lanes_constant((uint64_t)address.operand->value, ADDRESS_BITS));
        if (writer->operation->opcode == OP_XOR) {
            unsigned bits = type_bits(writer->operation->types[0]);
            LaneValue a = warp_operand(warp, operands_at(writer->operands, 1), bits);
            LaneValue b = warp_operand(warp, operands_at(writer->operands, 2), bits);
            return a.open ? try_settings(&address, a, b) : try_settings(&address, b, a);
        }
        if (!step_back(&address, writer))
            break;
    }
    return (LaneValues){0};
}
