/* What the rows of meanings.def give the static analyses: lane values, linear forms and rules for pointers.
 */
#include "values/numbers.h"

/* A warp's sources. */
typedef struct {
    const Computation *computation;
    const Operation *operation;
    unsigned bits;
    IntegerMode mode;
    const LaneValue *sources;
    unsigned assumptions;
    Arena *arena;
} Lanes;

static LaneValue shifted_up(const Lanes *in, LaneValue value, uint64_t amount)
{
    return lanes_scale(in->arena, value, amount < 64 ? UINT64_C(1) << amount : 0);
}

/* Masking first clears the uncertain bits that lie outside the field. */
static LaneValue field_of(const Lanes *in, LaneValue value, unsigned position, unsigned length)
{
    LaneValue mask = lanes_constant(low_bits(length) << position, in->bits);
    return lanes_shift_right(in->arena, lanes_logic(in->arena, TABLE_AND, value, mask), position,
                             (IntegerMode){.may_wrap = in->mode.may_wrap});
}

/* Moves and conversions */

static LaneValue move_lanes(const Lanes *in)
{
    const IntegerMode as_bits = {.may_wrap = true};
    const Computation *computation = in->computation;
    if (computation->source_count == 1 && computation->result_count == 1)
        return in->sources[0];
    LaneValue whole = lanes_extend(in->arena, in->sources[0], in->bits, as_bits);
    for (unsigned at = 1; at < computation->source_count; at++) {
        LaneValue part = lanes_extend(in->arena, in->sources[at], in->bits, as_bits);
        whole = lanes_add(in->arena, whole, shifted_up(in, part, at * in->sources[at].bits));
    }
    unsigned bits = in->bits / computation->result_count;
    return lanes_truncate(in->arena, lanes_shift_right(in->arena, whole, computation->result * bits, as_bits),
                          bits);
}

static LaneValue convert_lanes(const Lanes *in)
{
    IntegerMode from = {type_is_signed(in->operation->types[1]), in->mode.may_wrap};
    return lanes_extend(in->arena, lanes_extend(in->arena, in->sources[0], in->bits, from),
                        in->computation->result_bits, in->mode);
}

static LaneValue convert_address_lanes(const Lanes *in)
{
    enum {
        WINDOW_ALIGNMENT = 1 << 24
    };
    bool is_aligned = in->assumptions & ASSUME_ALIGNED_WINDOWS;
    if (is_aligned && in->operation->space == SPACE_GLOBAL)
        return in->sources[0];
    LaneValue window = lanes_uniform(and_above(is_aligned ? WINDOW_ALIGNMENT : 1), in->bits);
    return lanes_add(in->arena, in->sources[0], window);
}

uint32_t shuffled_lane(const Operation *operation, unsigned lane, uint64_t index, uint64_t control)
{
    unsigned operand = index % WARP_SIZE;
    unsigned segment = (control >> 8) % WARP_SIZE;
    unsigned limit = choose_bits(segment, lane, control % WARP_SIZE);
    if (has_modifier(operation, MOD_UP))
        return lane >= limit + operand ? lane - operand : NONE;
    unsigned from = has_modifier(operation, MOD_DOWN)   ? lane + operand
                    : has_modifier(operation, MOD_BFLY) ? lane ^ operand
                                                        : choose_bits(segment, lane, operand);
    return from <= limit ? from : NONE;
}

static LaneValue shuffle_lanes(const Lanes *in)
{
    LaneValue value = in->sources[0];
    LaneValue index = in->sources[1];
    LaneValue control = in->sources[2];
    if (!(in->assumptions & ASSUME_ALL_ACTIVE) || !lanes_are_known(value) || value.rows)
        return lanes_unknown();
    if (!value.offsets)
        return value;
    if (!has_modifier(in->operation, MOD_IDX) || !lanes_are_exact(index) || !lanes_are_constant(control))
        return lanes_unknown();
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane) {
        uint32_t from = shuffled_lane(in->operation, lane, lane_at(index, lane), control.base);
        numbers[lane] = lane_at(value, from == NONE ? lane : from);
    }
    return lanes_from(in->arena, numbers, WARP_SIZE, value.open, value.bits);
}

/* Arithmetic */

static LaneValue multiply_lanes(const Lanes *in)
{
    if (has_modifier(in->operation, MOD_HI))
        return lanes_unknown();
    unsigned bits = product_bits(in->operation);
    LaneValue factor = lanes_extend(in->arena, in->sources[1], bits, in->mode);
    LaneValue product =
        lanes_multiply(in->arena, lanes_extend(in->arena, in->sources[0], bits, in->mode), factor);
    if (in->computation->source_count < 3)
        return product;
    /* A remainder is written as x + x / d * -d, in which the pitch between the rows cancels. */
    bool may_be_remainder = product.rows && in->sources[2].rows && lanes_are_constant(factor) &&
                            sign_extended(factor.base, bits) < 0;
    return may_be_remainder ? lanes_unknown() : lanes_add(in->arena, product, in->sources[2]);
}

/* A division by a power of two is a shift, if the dividend is not negative. */
static LaneValue divide_lanes(const Lanes *in)
{
    LaneValue value = in->sources[0];
    LaneValue divisor = in->sources[1];
    if (!value.open || !lanes_are_constant(divisor) || __builtin_popcountll(divisor.base) != 1 ||
        divisor.base >> (in->bits - 1))
        return lanes_unknown();
    LaneValue sign = lanes_shift_right(in->arena, value, in->bits - 1, in->mode);
    if (in->mode.is_signed && (!lanes_are_constant(sign) || sign.base))
        return lanes_unknown();
    unsigned zeros = __builtin_ctzll(divisor.base);
    return in->operation->opcode == OP_REM ? field_of(in, value, 0, zeros)
                                           : lanes_shift_right(in->arena, value, zeros, in->mode);
}

/* Comparison */

static LaneValue inverted(Arena *arena, LaneValue value)
{
    return lanes_subtract(arena, lanes_constant(UINT64_MAX, value.bits), value);
}

static LaneValue compare_lanes(const Lanes *in)
{
    Comparison test = comparison_of(in->computation);
    LaneValue a = in->sources[test.swaps];
    LaneValue b = in->sources[!test.swaps];
    LaneValue holds = tests_equality(in->operation) ? lanes_compare_equal(in->arena, a, b)
                                                    : lanes_compare_less(in->arena, a, b, in->mode.is_signed);
    holds = test.inverts ? inverted(in->arena, holds) : holds;
    return in->computation->source_count < 3 ? holds
                                             : lanes_logic(in->arena, test.table, holds, in->sources[2]);
}

/* Shifts and fields */

static LaneValue shift_left_lanes(const Lanes *in)
{
    LaneValue amount = in->sources[1];
    if (!lanes_are_uniform(amount))
        return lanes_unknown();
    return amount.open ? lanes_multiply(in->arena, in->sources[0], lanes_uniform(UINT64_MAX, in->bits))
                       : shifted_up(in, in->sources[0], amount.base);
}

static LaneValue extract_field_lanes(const Lanes *in)
{
    LaneValue position = in->sources[1];
    LaneValue length = in->sources[2];
    if (!in->sources[0].open || !lanes_are_constant(position) || !lanes_are_constant(length) ||
        !length.base || position.base + length.base > in->bits)
        return lanes_unknown();
    LaneValue field = field_of(in, in->sources[0], position.base, length.base);
    if (!in->mode.is_signed)
        return field;
    return lanes_extend(in->arena, lanes_truncate(in->arena, field, length.base), in->bits,
                        (IntegerMode){.is_signed = true, .may_wrap = true});
}

static LaneValue insert_field_lanes(const Lanes *in)
{
    LaneValue position = in->sources[2];
    LaneValue length = in->sources[3];
    if (!lanes_are_constant(position) || !lanes_are_constant(length) || position.base >= in->bits)
        return lanes_unknown();
    const LaneValue operands[] = {shifted_up(in, in->sources[0], position.base), in->sources[1],
                                  lanes_constant(low_bits(length.base & 0xFF) << position.base, in->bits)};
    return lanes_look_up(in->arena, (TABLE_C & TABLE_A) | (~TABLE_C & TABLE_B), operands, 3);
}

/* It goes byte by byte, so that what is not known of one byte does not spoil the others. */
static LaneValue permute_lanes(const Lanes *in)
{
    enum {
        SPREADS_SIGNS = 0x8888
    };
    LaneValue selector = in->sources[2];
    if (!lanes_are_constant(selector) || selector.base & SPREADS_SIGNS)
        return lanes_unknown();
    LaneValue whole = lanes_constant(0, in->bits);
    for (unsigned at = 0; at < 4; at++) {
        unsigned from = selector.base >> 4 * at & 7;
        LaneValue byte = field_of(in, in->sources[from / 4], from % 4 * 8, 8);
        whole = lanes_add(in->arena, whole, shifted_up(in, byte, 8 * at));
    }
    return whole;
}

/* The table */

typedef struct {
    PointerRule pointer;
    struct {
        uint8_t scaled, multiplier, added; /* 0 if there is none */
        bool is_shift, is_negated, converts, is_bitwise;
    } linear;
} Meaning;

#define GIVE_UP lanes_unknown()
#define LINEAR(...) __VA_ARGS__
#define BITWISE .is_bitwise = true
#define NOT_LINEAR 0
#define MINUS_ONE UINT8_MAX

static const Meaning meanings[OPCODE_COUNT] = {
#define MEANING(id, letters, exact, lanes, rule, form) [OP_##id] = {POINTER_##rule, {form}},
#include "values/meanings.def"
};

static LaneValue lanes_result(const Lanes *in, Arena *arena, const LaneValue *a, const LaneValue *b,
                              const LaneValue *c, const LaneValue *d)
{
    switch (in->operation->opcode) {
#define MEANING(id, letters, exact, lanes, rule, form) \
    case OP_##id:                                      \
        return lanes;
#include "values/meanings.def"
    default:
        return GIVE_UP;
    }
}

static LaneValue exact_lanes(Arena *arena, const Computation *computation, const LaneValue sources[])
{
    uint64_t bases[MOST_SOURCES] = {0};
    bool by_lane = false;
    for (unsigned at = 0; at < computation->source_count; at++) {
        if (!lanes_are_exact(sources[at]))
            return lanes_unknown();
        bases[at] = lane_at(sources[at], 0);
        by_lane |= sources[at].offsets != NULL;
    }
    LaneNumbers result;
    if (!by_lane)
        return compute_number(computation, bases, result.numbers)
                   ? lanes_from(arena, result.numbers, 1, 0, computation->result_bits)
                   : lanes_unknown();
    LaneNumbers numbers[MOST_SOURCES];
    for (unsigned at = 0; at < computation->source_count; at++) {
        lanes_expand(sources[at], numbers[at].numbers);
        numbers[at].known = ALL_LANES;
    }
    result.known = ALL_LANES;
    compute_numbers(computation, numbers, &result);
    return result.known == ALL_LANES
               ? lanes_from(arena, result.numbers, WARP_SIZE, 0, computation->result_bits)
               : lanes_unknown();
}

LaneValue compute_lanes(Arena *arena, const Computation *computation, const LaneValue sources[],
                        unsigned assumptions)
{
    const Operation *operation = computation->operation;
    Type type = operation->types[0];
    Lanes in = {computation,
                operation,
                type_bits(type),
                {type_is_signed(type), !(assumptions & ASSUME_NO_OVERFLOW)},
                sources,
                assumptions,
                arena};
    LaneValue result = lanes_result(&in, arena, sources, sources + 1, sources + 2, sources + 3);
    return result.state == LANES_UNKNOWN ? exact_lanes(arena, computation, sources) : result;
}

static const Operand *operand_in(const Instruction *instruction, unsigned position)
{
    static const Operand minus_one = {.kind = OPERAND_INTEGER, .value = -1};
    return position == MINUS_ONE ? &minus_one
           : position            ? operands_at(instruction->operands, position)
                                 : NULL;
}

bool carries_upwards(const Operation *operation)
{
    const Meaning *row = &meanings[operation->opcode];
    return (row->linear.is_bitwise || (row->linear.scaled && !row->linear.converts)) &&
           type_is_integer(operation->types[0]) && !has_modifier(operation, MOD_HI);
}

bool linear_form(const Instruction *instruction, LinearForm *form)
{
    const Operation *operation = instruction->operation;
    const Meaning *row = &meanings[operation->opcode];
    if (!row->linear.scaled || !has_meaning(operation) || has_modifier(operation, MOD_HI) ||
        instruction->guard || instruction->value_count != 1 || instruction->operands.begin->nested)
        return false;
    *form = (LinearForm){
        operand_in(instruction, row->linear.scaled),
        operand_in(instruction, row->linear.multiplier),
        operand_in(instruction, row->linear.added),
        MIN(type_bits(operation->types[0]), type_bits(operation->types[operation->opcode == OP_CVT])),
        row->linear.is_shift,
        row->linear.is_negated,
        row->linear.converts || has_modifier(operation, MOD_WIDE)};
    return form->scaled && !form->scaled->nested;
}

uint64_t linear_factor(const LinearForm *form, uint64_t multiplier)
{
    if (form->is_shift)
        return multiplier < form->bits ? UINT64_C(1) << multiplier : 0;
    return form->multiplier ? multiplier : form->is_negated ? UINT64_MAX : 1;
}

PointerRule pointer_rule(Opcode opcode)
{
    return meanings[opcode].pointer;
}
