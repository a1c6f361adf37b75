/* The lane values that operands start from: literals, thread ids and the addresses of variables. */
#include "analyses/lanes/transfer.h"

unsigned value_bits(const Function *function, ValueId value)
{
    const Register *reg = value_register(function, value);
    unsigned bits = reg->declaration ? type_bits(reg->type) : 1;
    return bits <= 64 ? bits : 0;
}

static uint64_t shape_size(BlockShape shape, unsigned selector)
{
    return selector == SELECTOR_X ? shape.x : selector == SELECTOR_Y ? shape.y : shape.z;
}

static uint64_t thread_id(const Warp *warp, unsigned selector, unsigned lane)
{
    BlockShape shape = warp->shape;
    uint32_t thread = warp->index * WARP_SIZE + lane;
    if (!shape.x)
        return selector == SELECTOR_X ? thread : 0;
    if (selector == SELECTOR_X)
        return thread % shape.x;
    return selector == SELECTOR_Y ? thread / shape.x % shape.y : thread / shape.x / shape.y;
}

static bool lane_special(const Warp *warp, const Operand *special, unsigned lane, uint64_t *number)
{
    uint64_t own = UINT64_C(1) << lane;
    switch (special->id) {
    case SPECIAL_TID:
        *number = thread_id(warp, special->selector, lane);
        return true;
    case SPECIAL_LANEID:
        *number = lane;
        return true;
    case SPECIAL_LANEMASK_EQ:
        *number = own;
        return true;
    case SPECIAL_LANEMASK_LT:
    case SPECIAL_LANEMASK_GE:
        *number = special->id == SPECIAL_LANEMASK_LT ? own - 1 : -own;
        return true;
    case SPECIAL_LANEMASK_LE:
    case SPECIAL_LANEMASK_GT:
        *number = special->id == SPECIAL_LANEMASK_LE ? 2 * own - 1 : -(2 * own);
        return true;
    default:
        return false;
    }
}

static LaneValue special_lanes(Warp *warp, const Operand *special, unsigned bits)
{
    const SpecialInfo *info = &special_table[special->id];
    if (info->vector && (special->selector < SELECTOR_X || special->selector > SELECTOR_Z))
        return lanes_unknown();
    if (special->id == SPECIAL_NTID && warp->shape.x)
        return lanes_constant(shape_size(warp->shape, special->selector), bits);
    if (info->variance != VARIES_BY_LANE)
        return info->variance == VARIES_WITH_INPUTS ? lanes_uniform(UINT64_MAX, bits) : lanes_unknown();
    if (is_one_thread(warp))
        return lanes_unknown();
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane)
        if (!lane_special(warp, special, lane < warp->lane_count ? lane : 0, &numbers[lane]))
            return lanes_unknown();
    return lanes_from(warp->arena, numbers, 0, bits);
}

static LaneValue variable_lanes(const Warp *warp, const Operand *operand, unsigned bits)
{
    const Variable *variable = warp->function->variables.items[operand->id].declaration;
    if (address_is_divergent(warp->function, variable))
        return lanes_unknown();
    if (warp->variables)
        return lanes_truncate(warp->arena, warp->variables[operand->id], bits);
    return lanes_uniform(and_above(MAX(1, variable_alignment(variable))), bits);
}

static LaneValue named_lanes(Warp *warp, const Operand *operand, unsigned bits)
{
    if (operand->kind == OPERAND_SPECIAL)
        return special_lanes(warp, operand, bits);
    if (operand->kind == OPERAND_VARIABLE)
        return variable_lanes(warp, operand, bits);
    if (operand_value(warp->function, operand) == NONE || operand->selector == SELECTOR_OTHER)
        return lanes_unknown();
    return input_lanes(warp, operand->id);
}

LaneValue operand_lanes(Warp *warp, const Operand *operand, unsigned bits)
{
    if (operand && operand->kind == OPERAND_VECTOR && operand->nested == 1)
        operand++;
    if (!operand || operand->nested)
        return lanes_unknown();
    if (operand->kind == OPERAND_INTEGER)
        return lanes_constant(bits == 1 ? operand->value != 0 : (uint64_t)operand->value, bits);
    if (operand->kind == OPERAND_FLOAT)
        return lanes_uniform(UINT64_MAX, bits);
    LaneValue value = named_lanes(warp, operand, bits);
    if (!lanes_are_known(value))
        return value;
    bool is_negated = operand->flags & OPERAND_NEGATED;
    if (is_negated && value.bits != 1)
        return lanes_unknown();
    value.base = (value.base + (uint64_t)operand->value + is_negated) & low_bits(value.bits);
    return value;
}

const Instruction *sole_writer(const Function *function, const Operand *operand)
{
    const Instruction *writer = value_writer(function, operand_value(function, operand));
    return writer && !writer->guard && writer->value_count == 1 ? writer : NULL;
}
