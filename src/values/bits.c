/* Masks, shifts and comparisons of lane values. These see a value as bits. A bit that U can change, even by a
   carry, is uncertain, and the others are known in each lane. */
#include "values/lanes.h"

typedef struct {
    uint64_t numbers[WARP_SIZE]; /* with U taken as 0 */
    unsigned count;              /* of the numbers: 1 if the first stands for every lane */
    uint64_t uncertain;
    uint64_t any, varying; /* the bits that are set in some of the numbers, and in some but not all */
    bool is_separable;     /* the uncertain bits are the same in every lane */
} Bits;

/* `by_lane` must be true if the value has offsets. */
static void take_apart(LaneValue value, bool by_lane, Bits *bits)
{
    uint64_t any = value.base;
    uint64_t all = value.base;
    bits->numbers[0] = value.base;
    bits->count = by_lane ? WARP_SIZE : 1;
    if (by_lane) {
        lanes_expand(value, bits->numbers);
        EACH_LANE (lane) {
            any |= bits->numbers[lane];
            all &= bits->numbers[lane];
        }
    }
    bits->any = any;
    bits->varying = any & ~all;
    bits->uncertain = any & value.open
                          ? bits_of_sum(any & and_above(value.open), value.open) & low_bits(value.bits)
                          : value.open;
    bits->is_separable = !value.rows && !(bits->varying & bits->uncertain);
}

/* A bitwise function of two or three operands. */
typedef struct {
    unsigned table;
    Bits operands[3];
    unsigned operand_count, lane_count;
} Logic;

/* The function in every lane. The uncertain bits are taken as set in each operand that `setting` names, and
   as clear in the others. */
static void try_setting(const Logic *logic, unsigned setting, uint64_t *restrict results)
{
    const Bits *in = logic->operands;
    for (unsigned lane = 0; lane < logic->lane_count; lane++) {
        uint64_t a = choose_bits(in[0].uncertain, spread_bit(setting, 0), in[0].numbers[lane]);
        uint64_t b = choose_bits(in[1].uncertain, spread_bit(setting, 1), in[1].numbers[lane]);
        results[lane] =
            logic->operand_count == 2
                ? look_up_two(logic->table, a, b)
                : look_up_bits(logic->table, a, b,
                               choose_bits(in[2].uncertain, spread_bit(setting, 2), in[2].numbers[lane]));
    }
}

/* Each bit of the result must be known in every lane, or else be one function of uniform bits in them all. */
static LaneValue bit_by_bit(Arena *arena, const Logic *logic, unsigned bits)
{
    unsigned count = logic->lane_count;
    uint64_t known[WARP_SIZE];
    uint64_t uncertain = 0;
    uint64_t varying = 0;
    unsigned inexact = 0;
    for (unsigned at = 0; at < logic->operand_count; at++) {
        inexact |= (unsigned)(logic->operands[at].uncertain != 0) << at;
        varying |= logic->operands[at].is_separable ? 0 : logic->operands[at].uncertain;
    }
    try_setting(logic, 0, known);
    for (unsigned setting = inexact; setting; setting = (setting - 1) & inexact) {
        uint64_t other[WARP_SIZE];
        try_setting(logic, setting, other);
        for (unsigned lane = 0; lane < count; lane++) {
            uncertain |= other[lane] ^ known[lane];
            varying |= (other[lane] ^ other[0]) | (known[lane] ^ known[0]);
        }
    }
    if (uncertain & varying)
        return lanes_unknown();
    for (unsigned lane = 0; uncertain && lane < count; lane++)
        known[lane] &= ~uncertain;
    return lanes_from(arena, known, count, uncertain, bits);
}

/* If only one operand is inexact and the function passes its uncertain bits through, U stays as it is. */
static LaneValue pass_through(Arena *arena, const Logic *logic, unsigned at, LaneValue value)
{
    const Bits *operand = &logic->operands[at];
    uint64_t clear[WARP_SIZE];
    uint64_t set[WARP_SIZE];
    try_setting(logic, 0, clear);
    try_setting(logic, 1U << at, set);
    for (unsigned lane = 0; lane < operand->count; lane++) {
        if ((clear[lane] | ~set[lane]) & operand->uncertain)
            return lanes_unknown();
        clear[lane] |= operand->numbers[lane] & operand->uncertain;
    }
    LaneValue result = lanes_from(arena, clear, operand->count, value.open, value.bits);
    result.rows = value.rows;
    result.symbol = value.symbol;
    return result;
}

static bool are_disjoint(const Bits *a, const Bits *b)
{
    for (unsigned lane = 0; (a->any | a->uncertain) & (b->any | b->uncertain) && lane < a->count; lane++)
        if ((a->numbers[lane] | a->uncertain) & (b->numbers[lane] | b->uncertain))
            return false;
    return true;
}

LaneValue lanes_look_up(Arena *arena, unsigned table, const LaneValue values[], unsigned count)
{
    g_assert(count == 2 || count == 3);
    bool by_lane = false;
    unsigned inexact = 0;
    for (unsigned at = 0; at < count; at++) {
        if (!lanes_are_known(values[at]))
            return lanes_unknown();
        by_lane |= values[at].offsets != NULL;
        inexact |= (unsigned)(values[at].open != 0) << at;
    }
    Logic logic;
    logic.table = table;
    logic.operand_count = count;
    logic.lane_count = by_lane ? WARP_SIZE : 1;
    for (unsigned at = 0; at < count; at++)
        take_apart(values[at], by_lane, &logic.operands[at]);
    /* Compilers write a sum as an or when they can. */
    if ((table == TABLE_OR || table == TABLE_XOR) && are_disjoint(&logic.operands[0], &logic.operands[1]))
        return lanes_add(arena, values[0], values[1]);
    LaneValue result = lanes_unknown();
    if (inexact && !(inexact & (inexact - 1)))
        result = pass_through(arena, &logic, __builtin_ctz(inexact), values[__builtin_ctz(inexact)]);
    return lanes_are_known(result) ? result : bit_by_bit(arena, &logic, values[0].bits);
}

static uint64_t shifted(uint64_t number, unsigned amount, bool is_signed)
{
    return is_signed ? (uint64_t)((int64_t)number >> amount) : number >> amount;
}

/* Extends and shifts the known bits and the uncertain ones alike, which is right whatever U is. */
static LaneValue move_bits(Arena *arena, Bits *bits, unsigned from, unsigned to, unsigned amount,
                           bool is_signed)
{
    for (unsigned lane = 0; lane < bits->count; lane++)
        bits->numbers[lane] =
            shifted(extended(bits->numbers[lane] & ~bits->uncertain, from, is_signed), amount, is_signed);
    return lanes_from(arena, bits->numbers, bits->count,
                      shifted(extended(bits->uncertain, from, is_signed), amount, is_signed), to);
}

/* Extends and shifts the known part and U separately, which is right if their sum does not overflow. Lanes
   that lie far apart leave U no room for that. */
static LaneValue move_parts(Arena *arena, LaneValue value, unsigned to, unsigned amount)
{
    unsigned count = value.offsets ? WARP_SIZE : 1;
    uint64_t numbers[WARP_SIZE];
    uint64_t spread = 0;
    for (unsigned lane = 0; lane < count; lane++) {
        int64_t offset = value.offsets ? sign_extended(value.offsets[lane], value.bits) : 0;
        spread |= (uint64_t)(offset < 0 ? ~offset : offset);
        numbers[lane] =
            shifted((uint64_t)sign_extended(value.base, value.bits) + (uint64_t)offset, amount, true);
    }
    if (spread >> (value.bits - 2))
        return lanes_unknown();
    LaneValue moved =
        lanes_from(arena, numbers, count, and_above(value.open) >> amount | ~(UINT64_MAX >> amount), to);
    moved.rows = value.rows;
    return moved;
}

static bool is_taken_not_to_wrap(LaneValue value, IntegerMode mode)
{
    return !mode.may_wrap && value.bits >= 32 && value.open;
}

static uint64_t sign_bit(unsigned bits)
{
    return UINT64_C(1) << (bits - 1);
}

LaneValue lanes_shift_right(Arena *arena, LaneValue value, unsigned amount, IntegerMode mode)
{
    if (!lanes_are_known(value) || amount == 0)
        return value;
    if (amount >= value.bits && !mode.is_signed)
        return lanes_constant(0, value.bits);
    amount = MIN(amount, value.bits - 1U);
    Bits bits;
    take_apart(value, value.offsets, &bits);
    bool is_index = is_taken_not_to_wrap(value, mode) && !lanes_are_uniform(value);
    /* Signed division starts by spreading the sign, and an index is taken not to be negative. */
    if (is_index && bits.is_separable && amount == value.bits - 1U && !(bits.any & sign_bit(value.bits)))
        return lanes_constant(0, value.bits);
    if (bits.is_separable || !(bits.uncertain >> amount))
        return move_bits(arena, &bits, value.bits, value.bits, amount, mode.is_signed);
    return is_index && !(value.open & low_bits(amount)) ? move_parts(arena, value, value.bits, amount)
                                                        : lanes_unknown();
}

LaneValue lanes_extend(Arena *arena, LaneValue value, unsigned bits, IntegerMode mode)
{
    if (!lanes_are_known(value) || bits <= value.bits)
        return lanes_truncate(arena, value, bits);
    if (is_taken_not_to_wrap(value, mode) && value.open & sign_bit(value.bits))
        return move_parts(arena, value, bits, 0);
    Bits parts;
    take_apart(value, value.offsets, &parts);
    if (!(parts.uncertain & sign_bit(value.bits))) {
        for (unsigned lane = 0; mode.is_signed && parts.any & sign_bit(value.bits) && lane < parts.count;
             lane++)
            parts.numbers[lane] = extended(parts.numbers[lane], value.bits, true);
        LaneValue wide = lanes_from(arena, parts.numbers, parts.count, value.open, bits);
        wide.rows = value.rows;
        return wide;
    }
    if (is_taken_not_to_wrap(value, mode))
        return move_parts(arena, value, bits, 0);
    return parts.is_separable ? move_bits(arena, &parts, value.bits, bits, 0, mode.is_signed)
                              : lanes_unknown();
}

LaneValue lanes_compare_equal(Arena *arena, LaneValue a, LaneValue b)
{
    LaneValue difference = lanes_subtract(arena, a, b);
    if (!lanes_are_known(difference))
        return difference;
    Bits bits;
    take_apart(difference, difference.offsets, &bits);
    uint64_t may_be_zero = 0;
    for (unsigned lane = 0; lane < bits.count; lane++)
        may_be_zero |= bits.numbers[lane] = !(bits.numbers[lane] & ~bits.uncertain);
    if (!bits.uncertain || !may_be_zero)
        return lanes_from(arena, bits.numbers, bits.count, 0, 1);
    return lanes_are_uniform(difference) ? lanes_uniform(1, 1) : lanes_unknown();
}

/* If the bits from the lowest uncertain one up are uniform on both sides, only the bits below it can make the
   lanes differ. */
LaneValue lanes_compare_less(Arena *arena, LaneValue a, LaneValue b, bool is_signed)
{
    if (!lanes_are_known(a) || !lanes_are_known(b) || a.rows || b.rows)
        return lanes_unknown();
    Bits left;
    Bits right;
    take_apart(a, a.offsets || b.offsets, &left);
    take_apart(b, a.offsets || b.offsets, &right);
    uint64_t high = and_above(left.uncertain | right.uncertain);
    if ((left.varying | right.varying) & high)
        return lanes_unknown();
    uint64_t flip = is_signed ? sign_bit(a.bits) : 0;
    for (unsigned lane = 0; lane < left.count; lane++)
        left.numbers[lane] = ((left.numbers[lane] ^ flip) & ~high) < ((right.numbers[lane] ^ flip) & ~high);
    LaneValue result = lanes_from(arena, left.numbers, left.count, 0, 1);
    return !high ? result : result.offsets ? lanes_unknown() : lanes_uniform(1, 1);
}
