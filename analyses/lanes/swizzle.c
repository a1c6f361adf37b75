/* Walks back from the address, through sums and products by constants, to the one xor that is not known, and
   tries each setting of the run-time bits that meet the lanes' own. */
#include "analyses/lanes/swizzle.h"

enum {
    MOST_STEPS = 12,
    ADDRESS_BITS =
        32, /* enough for shared memory; sums and products that are as wide keep these bits exact */
};

/* The address is rest + factor * operand. */
typedef struct {
    Warp *warp;
    const Operand *operand;
    uint64_t factor;
    LaneValue rest;
} Walk;

static LaneValue as_address(const Walk *walk, LaneValue value)
{
    return value.bits < ADDRESS_BITS ? lanes_unknown()
                                     : lanes_truncate(walk->warp->arena, value, ADDRESS_BITS);
}

static LaneValue source(const Walk *walk, const Instruction *writer, uint32_t index)
{
    return warp_operand(walk->warp, operands_at(writer->operands, index),
                        type_bits(writer->operation->types[0]));
}

static LaneValue address_with(const Walk *walk, LaneValue term)
{
    Arena *arena = walk->warp->arena;
    return lanes_add(
        arena, walk->rest,
        lanes_multiply(arena, as_address(walk, term), lanes_constant(walk->factor, ADDRESS_BITS)));
}

static const Instruction *plain_writer(const Walk *walk)
{
    const Function *function = walk->warp->function;
    const Instruction *writer = sole_writer(function, walk->operand);
    if (!writer || bitset_has(walk->warp->divergence->late_inputs, walk->operand->id))
        return NULL;
    const Operation *operation = writer->operation;
    unsigned bits = type_bits(operation->types[0]);
    return type_is_integer(operation->types[0]) && bits >= ADDRESS_BITS && bits <= 64 &&
                   !writer->operands.begin->nested && !has_modifier(operation, MOD_SAT) &&
                   !has_modifier(operation, MOD_HI)
               ? writer
               : NULL;
}

static bool pass_sum(Walk *walk, const Instruction *sum)
{
    uint32_t known = lanes_are_known(source(walk, sum, 1)) ? 1 : 2;
    walk->rest = address_with(walk, source(walk, sum, known));
    walk->operand = operands_at(sum->operands, 3 - known);
    return true;
}

static bool pass_product(Walk *walk, const Instruction *product)
{
    LaneValue a = as_address(walk, source(walk, product, 1));
    LaneValue b = as_address(walk, source(walk, product, 2));
    const Operand *addend = operands_at(product->operands, 3);
    if (addend && lanes_are_known(a)) {
        walk->rest = address_with(walk, lanes_multiply(walk->warp->arena, a, b));
        walk->operand = addend;
        return true;
    }
    if (addend)
        walk->rest = address_with(walk, warp_operand(walk->warp, addend, ADDRESS_BITS));
    bool is_shift = product->operation->opcode == OP_SHL;
    if (!lanes_are_constant(b) || (is_shift && b.base >= ADDRESS_BITS))
        return false;
    walk->factor *= is_shift ? UINT64_C(1) << b.base : b.base;
    walk->operand = operands_at(product->operands, 1);
    return true;
}

static bool pass(Walk *walk, const Instruction *writer)
{
    Type from = writer->operation->types[1];
    switch (writer->operation->opcode) {
    case OP_MOV:
    case OP_CVT:
    case OP_CVTA:
        walk->operand = operands_at(writer->operands, 1);
        return !from || (type_is_integer(from) && type_bits(from) >= ADDRESS_BITS);
    case OP_ADD:
        return pass_sum(walk, writer);
    case OP_SHL:
    case OP_MUL:
    case OP_MAD:
        return pass_product(walk, writer);
    default:
        return false;
    }
}

/* The highest bit in which lanes differ, and all below it. */
static uint64_t lanes_own_bits(LaneValue a, LaneValue b)
{
    uint64_t varying = 0;
    EACH_LANE (lane)
        varying |= (lane_at(a, lane) ^ lane_at(a, 0)) | (lane_at(b, lane) ^ lane_at(b, 0));
    return and_below(varying);
}

static unsigned list_forms(const Walk *walk, LaneValue open, LaneValue other, LaneValue forms[MOST_SWIZZLES])
{
    if (!lanes_are_known(open) || !lanes_are_known(other) || open.bits != other.bits || open.rows)
        return 0;
    uint64_t tried = open.open & lanes_own_bits(open, other);
    if (__builtin_popcountll(tried) > MOST_SWIZZLE_BITS)
        return 0;
    unsigned count = 0;
    uint64_t setting = 0;
    do {
        LaneValue set = open;
        set.base = (open.base + setting) & low_bits(open.bits);
        set.open &= ~tried;
        set.term = 0;
        LaneValue form = address_with(
            walk, lanes_logic(walk->warp->arena, TABLE_A ^ TABLE_B, set, other, lanes_constant(0, set.bits)));
        if (!lanes_are_known(form) || form.rows)
            return 0;
        forms[count++] = form;
        setting = (setting - tried) & tried;
    } while (setting);
    return count;
}

unsigned swizzled_addresses(Warp *warp, const Operand *inside, LaneValue forms[MOST_SWIZZLES])
{
    Walk walk = {warp, inside, 1, lanes_constant(0, ADDRESS_BITS)};
    for (unsigned steps = 0; steps < MOST_STEPS && lanes_are_known(walk.rest); steps++) {
        const Instruction *writer = plain_writer(&walk);
        if (!writer)
            return 0;
        walk.rest = address_with(&walk, lanes_constant((uint64_t)walk.operand->value, ADDRESS_BITS));
        if (writer->operation->opcode == OP_XOR) {
            LaneValue a = source(&walk, writer, 1);
            LaneValue b = source(&walk, writer, 2);
            return a.open ? list_forms(&walk, a, b, forms) : list_forms(&walk, b, a, forms);
        }
        if (!pass(&walk, writer))
            return 0;
    }
    return 0;
}
