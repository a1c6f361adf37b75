/* What each instruction makes of lane values. */
#include "analyses/lanes/transfer.h"

#include <math.h>

#include "analyses/lanes/exact.h"

typedef struct {
    Warp *warp;
    Arena *arena;
    const Operation *operation;
    const Operand *target;
    const Operand *operands[MOST_SOURCES];
    ValueId value;
    unsigned bits; /* of the instruction's first type */
    Reading reading;
} Evaluation;

typedef LaneValue Transfer(const Evaluation *evaluation);

static bool is_whole_number(Type type)
{
    return (type_is_integer(type) || type == TYPE_PRED) && type_bits(type) <= 64;
}

static Reading reading_of(const Warp *warp, Type type)
{
    return (Reading){type_table[type].class == CLASS_SIGNED, warp->use != WARP_AS_MODEL};
}

static LaneValue read_as(const Evaluation *evaluation, const Operand *operand, unsigned bits)
{
    LaneValue value = operand_lanes(evaluation->warp, operand, bits);
    return value.bits < bits ? lanes_unknown() : lanes_truncate(evaluation->arena, value, bits);
}

static LaneValue source(const Evaluation *evaluation, unsigned index)
{
    return read_as(evaluation, evaluation->operands[index], evaluation->bits);
}

static LaneValue constant(const Evaluation *evaluation, uint64_t number)
{
    return lanes_constant(number, evaluation->bits);
}

static LaneValue logic(Arena *arena, unsigned table, LaneValue a, LaneValue b)
{
    return lanes_logic(arena, table, a, b, lanes_constant(0, a.bits));
}

static LaneValue exactly(const Evaluation *evaluation)
{
    LaneValue sources[MOST_SOURCES];
    for (unsigned at = 0; at < MOST_SOURCES; at++) {
        const Operand *operand = evaluation->operands[at];
        sources[at] =
            operand ? operand_lanes(evaluation->warp, operand, evaluation->bits) : constant(evaluation, 0);
        if (!lanes_are_exact(sources[at]))
            return lanes_unknown();
    }
    return evaluate_exactly(evaluation->arena, evaluation->operation, sources,
                            value_bits(evaluation->warp->function, evaluation->value));
}

static LaneValue packed(const Evaluation *evaluation, const Operand *parts)
{
    unsigned bits = evaluation->bits / parts->nested;
    LaneValue whole = constant(evaluation, 0);
    for (unsigned at = 0; bits && at < parts->nested; at++) {
        LaneValue part = lanes_extend(evaluation->arena, read_as(evaluation, parts + 1 + at, bits),
                                      evaluation->bits, (Reading){.may_wrap = true});
        part = lanes_multiply(evaluation->arena, part, constant(evaluation, UINT64_C(1) << at * bits));
        whole = lanes_add(evaluation->arena, whole, part);
    }
    return bits ? whole : lanes_unknown();
}

static bool writes(const Operand *operand, ValueId value)
{
    return operand->kind == OPERAND_REGISTER && operand->registers == 1 && operand->id == value;
}

static LaneValue unpacked(const Evaluation *evaluation)
{
    const Operand *parts = evaluation->target;
    unsigned bits = evaluation->bits / parts->nested;
    for (unsigned at = 0; bits && at < parts->nested; at++)
        if (writes(parts + 1 + at, evaluation->value))
            return lanes_truncate(evaluation->arena,
                                  lanes_shift_right(evaluation->arena, source(evaluation, 0), at * bits,
                                                    (Reading){.may_wrap = true}),
                                  bits);
    return lanes_unknown();
}

static LaneValue move(const Evaluation *evaluation)
{
    const Operand *from = evaluation->operands[0];
    if (evaluation->target->kind == OPERAND_VECTOR)
        return unpacked(evaluation);
    return from && from->kind == OPERAND_VECTOR && from->nested > 1 ? packed(evaluation, from)
                                                                    : source(evaluation, 0);
}

static LaneValue convert(const Evaluation *evaluation)
{
    Type from = evaluation->operation->types[1];
    if (!is_whole_number(from) || evaluation->operands[1])
        return lanes_unknown();
    LaneValue value = read_as(evaluation, evaluation->operands[0], type_bits(from));
    value = lanes_extend(evaluation->arena, value, evaluation->bits, reading_of(evaluation->warp, from));
    /* The register may be wider than the type. */
    return lanes_extend(evaluation->arena, value, value_bits(evaluation->warp->function, evaluation->value),
                        evaluation->reading);
}

static LaneValue convert_address(const Evaluation *evaluation)
{
    enum {
        WINDOW_ALIGNMENT = 1 << 24
    };
    bool is_model = evaluation->warp->use == WARP_AS_MODEL || evaluation->warp->use == WARP_AS_ASSEMBLER;
    if (is_model && evaluation->operation->space == SPACE_GLOBAL)
        return source(evaluation, 0);
    LaneValue window = lanes_uniform(and_above(is_model ? WINDOW_ALIGNMENT : 1), evaluation->bits);
    return lanes_add(evaluation->arena, source(evaluation, 0), window);
}

static LaneValue add(const Evaluation *evaluation)
{
    return lanes_add(evaluation->arena, source(evaluation, 0), source(evaluation, 1));
}

static bool is_multiple(const Function *function, const Operand *operand)
{
    const Instruction *writer = sole_writer(function, operand);
    Opcode opcode = writer ? writer->operation->opcode : OP_UNKNOWN;
    return opcode == OP_AND || opcode == OP_SHL ||
           (opcode == OP_MUL && !has_modifier(writer->operation, MOD_HI));
}

/* A remainder is written as x - x / d * d, in which the pitch between rows cancels. */
static LaneValue subtract(const Evaluation *evaluation)
{
    LaneValue a = source(evaluation, 0);
    LaneValue b = source(evaluation, 1);
    bool may_be_remainder =
        a.rows && b.rows && is_multiple(evaluation->warp->function, evaluation->operands[1]);
    return may_be_remainder ? lanes_unknown() : lanes_subtract(evaluation->arena, a, b);
}

static LaneValue negate(const Evaluation *evaluation)
{
    return lanes_subtract(evaluation->arena, constant(evaluation, 0), source(evaluation, 0));
}

static LaneValue multiply(const Evaluation *evaluation)
{
    const Operation *operation = evaluation->operation;
    if (has_modifier(operation, MOD_HI))
        return exactly(evaluation);
    Arena *arena = evaluation->arena;
    unsigned bits = has_modifier(operation, MOD_WIDE) ? MIN(2 * evaluation->bits, 64) : evaluation->bits;
    LaneValue factor = lanes_extend(arena, source(evaluation, 1), bits, evaluation->reading);
    LaneValue product =
        lanes_multiply(arena, lanes_extend(arena, source(evaluation, 0), bits, evaluation->reading), factor);
    if (!evaluation->operands[2])
        return product;
    LaneValue addend = read_as(evaluation, evaluation->operands[2], bits);
    bool may_be_remainder =
        product.rows && addend.rows && lanes_are_constant(factor) && sign_extended(factor.base, bits) < 0;
    return may_be_remainder ? lanes_unknown() : lanes_add(arena, product, addend);
}

static LaneValue shift_left(const Evaluation *evaluation)
{
    LaneValue amount = read_as(evaluation, evaluation->operands[1], 32);
    if (!lanes_are_uniform(amount))
        return exactly(evaluation);
    LaneValue factor = amount.open ? lanes_uniform(UINT64_MAX, evaluation->bits)
                                   : constant(evaluation, amount.base < 64 ? UINT64_C(1) << amount.base : 0);
    return lanes_multiply(evaluation->arena, source(evaluation, 0), factor);
}

static LaneValue shift_right(const Evaluation *evaluation)
{
    LaneValue amount = read_as(evaluation, evaluation->operands[1], 32);
    if (!lanes_are_constant(amount))
        return exactly(evaluation);
    return lanes_shift_right(evaluation->arena, source(evaluation, 0), amount.base, evaluation->reading);
}

/* Masking first clears the blur that the field does not reach. */
static LaneValue field_of(const Evaluation *evaluation, LaneValue value, unsigned position, unsigned length)
{
    Reading reading = {.may_wrap = evaluation->reading.may_wrap};
    LaneValue mask = constant(evaluation, low_bits(length) << position);
    return lanes_shift_right(evaluation->arena, logic(evaluation->arena, TABLE_A & TABLE_B, value, mask),
                             position, reading);
}

static LaneValue extract_field(const Evaluation *evaluation)
{
    LaneValue value = source(evaluation, 0);
    LaneValue position = read_as(evaluation, evaluation->operands[1], 32);
    LaneValue length = read_as(evaluation, evaluation->operands[2], 32);
    if (!value.open || !lanes_are_constant(position) || !lanes_are_constant(length) || !length.base ||
        position.base + length.base > evaluation->bits)
        return exactly(evaluation);
    LaneValue field = field_of(evaluation, value, position.base, length.base);
    if (!evaluation->reading.is_signed)
        return field;
    return lanes_extend(evaluation->arena, lanes_truncate(evaluation->arena, field, length.base),
                        evaluation->bits, (Reading){.is_signed = true, .may_wrap = true});
}

static LaneValue insert_field(const Evaluation *evaluation)
{
    LaneValue position = read_as(evaluation, evaluation->operands[2], 32);
    LaneValue length = read_as(evaluation, evaluation->operands[3], 32);
    if (!lanes_are_constant(position) || !lanes_are_constant(length) || position.base >= evaluation->bits)
        return exactly(evaluation);
    LaneValue moved = lanes_multiply(evaluation->arena, source(evaluation, 0),
                                     constant(evaluation, UINT64_C(1) << position.base));
    return lanes_logic(evaluation->arena, (TABLE_C & TABLE_A) | (~TABLE_C & TABLE_B), moved,
                       source(evaluation, 1),
                       constant(evaluation, low_bits(length.base & 0xFF) << position.base));
}

/* Byte by byte, so that what is not known of one byte does not spoil the others. */
static LaneValue permute(const Evaluation *evaluation)
{
    enum {
        SPREADS_SIGNS = 0x8888
    };
    LaneValue selector = source(evaluation, 2);
    if (!lanes_are_constant(selector) || selector.base & SPREADS_SIGNS ||
        has_permute_mode(evaluation->operation))
        return exactly(evaluation);
    LaneValue whole = constant(evaluation, 0);
    for (unsigned at = 0; at < 4; at++) {
        unsigned from = selector.base >> 4 * at & 7;
        LaneValue byte = field_of(evaluation, source(evaluation, from / 4), from % 4 * 8, 8);
        byte = lanes_multiply(evaluation->arena, byte, constant(evaluation, UINT64_C(1) << 8 * at));
        whole = lanes_add(evaluation->arena, whole, byte);
    }
    return whole;
}

static bool is_taken_as_unsigned(const Evaluation *evaluation, LaneValue value)
{
    LaneValue sign = lanes_shift_right(evaluation->arena, value, evaluation->bits - 1, evaluation->reading);
    return !evaluation->reading.is_signed || (lanes_are_constant(sign) && !sign.base);
}

static LaneValue divide(const Evaluation *evaluation)
{
    LaneValue value = source(evaluation, 0);
    LaneValue divisor = source(evaluation, 1);
    if (!value.open || !lanes_are_constant(divisor) || __builtin_popcountll(divisor.base) != 1 ||
        divisor.base >> (evaluation->bits - 1) || !is_taken_as_unsigned(evaluation, value))
        return exactly(evaluation);
    unsigned zeros = __builtin_ctzll(divisor.base);
    return evaluation->operation->opcode == OP_REM
               ? field_of(evaluation, value, 0, zeros)
               : lanes_shift_right(evaluation->arena, value, zeros, evaluation->reading);
}

static LaneValue bitwise(const Evaluation *evaluation)
{
    Opcode opcode = evaluation->operation->opcode;
    unsigned table = opcode == OP_AND  ? TABLE_A & TABLE_B
                     : opcode == OP_OR ? TABLE_A | TABLE_B
                                       : TABLE_A ^ TABLE_B;
    return logic(evaluation->arena, table, source(evaluation, 0), source(evaluation, 1));
}

static LaneValue inverted(Arena *arena, LaneValue value)
{
    return lanes_subtract(arena, lanes_constant(UINT64_MAX, value.bits), value);
}

static LaneValue invert(const Evaluation *evaluation)
{
    return inverted(evaluation->arena, source(evaluation, 0));
}

static LaneValue look_up(const Evaluation *evaluation)
{
    LaneValue table = source(evaluation, 3);
    if (!lanes_are_constant(table))
        return lanes_unknown();
    return lanes_logic(evaluation->arena, table.base & 0xFF, source(evaluation, 0), source(evaluation, 1),
                       source(evaluation, 2));
}

static LaneValue select_by_predicate(const Evaluation *evaluation)
{
    return lanes_select(evaluation->arena, read_as(evaluation, evaluation->operands[2], 1),
                        source(evaluation, 0), source(evaluation, 1));
}

static bool has_either(const Operation *operation, Modifier one, Modifier other)
{
    return has_modifier(operation, one) || has_modifier(operation, other);
}

static LaneValue relation(const Evaluation *evaluation)
{
    const Operation *operation = evaluation->operation;
    Arena *arena = evaluation->arena;
    LaneValue a = source(evaluation, 0);
    LaneValue b = source(evaluation, 1);
    bool at_most = has_either(operation, MOD_LE, MOD_LS);
    bool swaps = at_most || has_either(operation, MOD_GT, MOD_HI);
    bool is_signed = evaluation->reading.is_signed && !has_either(operation, MOD_LO, MOD_LS) &&
                     !has_either(operation, MOD_HI, MOD_HS);
    LaneValue holds = has_either(operation, MOD_EQ, MOD_NE)
                          ? lanes_compare_equal(arena, a, b)
                          : lanes_compare_less(arena, swaps ? b : a, swaps ? a : b, is_signed);
    bool inverts = at_most || has_modifier(operation, MOD_NE) || has_either(operation, MOD_GE, MOD_HS);
    return inverts ? inverted(arena, holds) : holds;
}

static LaneValue compare(const Evaluation *evaluation)
{
    const Operand *target = evaluation->target;
    LaneValue holds = relation(evaluation);
    if (target->kind == OPERAND_PAIR && !writes(target + 1, evaluation->value))
        holds = inverted(evaluation->arena, holds);
    if (!evaluation->operands[2])
        return holds;
    unsigned table = has_modifier(evaluation->operation, MOD_AND)  ? TABLE_A & TABLE_B
                     : has_modifier(evaluation->operation, MOD_OR) ? TABLE_A | TABLE_B
                                                                   : TABLE_A ^ TABLE_B;
    return logic(evaluation->arena, table, holds, read_as(evaluation, evaluation->operands[2], 1));
}

/* Only the model can count on the lane that is read being active. */
static LaneValue shuffle(const Evaluation *evaluation)
{
    LaneValue value = source(evaluation, 0);
    LaneValue index = source(evaluation, 1);
    LaneValue control = source(evaluation, 2);
    if (evaluation->warp->use != WARP_AS_MODEL || !lanes_are_known(value) || value.rows)
        return lanes_unknown();
    if (!value.offsets)
        return value;
    if (!has_modifier(evaluation->operation, MOD_IDX) || !lanes_are_exact(index) ||
        !lanes_are_constant(control))
        return lanes_unknown();
    uint64_t segment = control.base >> 8 & 0x1F;
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane) {
        uint64_t wanted = lane_at(index, lane) & 0x1F & ~segment;
        numbers[lane] =
            lane_at(value, wanted <= (control.base & 0x1F & ~segment) ? (lane & segment) | wanted : lane);
    }
    return lanes_from(evaluation->arena, numbers, value.open, value.bits);
}

enum {
    FEWEST_INDEX_BITS = 16 /* a result with fewer may hold all its rows close together */
};

static bool may_divide(const Operation *operation)
{
    Opcode opcode = operation->opcode;
    return opcode == OP_DIV || opcode == OP_SHR || opcode == OP_BFE || opcode == OP_AND ||
           ((opcode == OP_MUL || opcode == OP_MAD) && has_modifier(operation, MOD_HI));
}

static bool has_wide_field(const Evaluation *evaluation)
{
    LaneValue length = read_as(evaluation, evaluation->operands[2], 32);
    return lanes_are_constant(length) && length.base >= FEWEST_INDEX_BITS;
}

/* What the operation multiplies its first operand by, if that leaves room for many rows; else 0. */
static double scale_of(const Evaluation *evaluation, uint64_t number)
{
    int bits = (int)evaluation->bits;
    double factor = evaluation->reading.is_signed ? (double)sign_extended(number, bits) : (double)number;
    double scale = 0;
    if (evaluation->operation->opcode == OP_SHR || evaluation->operation->opcode == OP_BFE)
        scale = ldexp(1, -(int)MIN(number, 64));
    else if (evaluation->operation->opcode == OP_DIV && number)
        scale = 1 / factor;
    else if (has_modifier(evaluation->operation, MOD_HI))
        scale = ldexp(factor, -bits);
    else if (evaluation->operation->opcode == OP_AND && __builtin_popcountll(number) >= FEWEST_INDEX_BITS)
        scale = 1;
    return fabs(scale) >= ldexp(1, FEWEST_INDEX_BITS - bits) ? scale : 0;
}

/* Rows that are a run-time pitch apart still are after a division, in each form that compilers give it. */
static LaneValue divide_rows(const Evaluation *evaluation)
{
    Opcode opcode = evaluation->operation->opcode;
    LaneValue value = source(evaluation, 0);
    LaneValue by = opcode == OP_SHR || opcode == OP_BFE ? read_as(evaluation, evaluation->operands[1], 32)
                                                        : source(evaluation, 1);
    if (!lanes_are_known(value) || !value.rows || !lanes_are_uniform(by) || evaluation->bits < 32)
        return lanes_unknown();
    if (by.open)
        return (opcode == OP_DIV || opcode == OP_SHR) && !value.offsets
                   ? lanes_scale_rows(evaluation->arena, value, 1)
                   : lanes_unknown();
    /* Signed division starts or ends with the sign, and an index is taken not to be negative. */
    if (opcode == OP_SHR && by.base == evaluation->bits - 1)
        return constant(evaluation, 0);
    double scale = scale_of(evaluation, by.base);
    if (!scale || (opcode == OP_BFE && !has_wide_field(evaluation)))
        return lanes_unknown();
    LaneValue quotient = lanes_scale_rows(evaluation->arena, value, scale);
    return opcode == OP_MAD ? lanes_add(evaluation->arena, quotient, source(evaluation, 2)) : quotient;
}

/* True for `index < bound ? index : other`, and its kin. */
static bool is_selected_by_own_test(const Evaluation *evaluation, unsigned side)
{
    const Function *function = evaluation->warp->function;
    const Instruction *test = sole_writer(function, evaluation->operands[2]);
    ValueId index = operand_value(function, evaluation->operands[side]);
    return test && test->operation->opcode == OP_SETP && !has_either(test->operation, MOD_EQ, MOD_NE) &&
           (operand_value(function, operands_at(test->operands, 1)) == index ||
            operand_value(function, operands_at(test->operands, 2)) == index);
}

/* True if the operation leaves one operand as it is until that passes a limit, which may be far off. */
static bool only_limits(const Evaluation *evaluation, unsigned side)
{
    LaneValue other = source(evaluation, !side);
    bool is_roomy = lanes_are_constant(other) &&
                    (other.base & low_bits(FEWEST_INDEX_BITS)) == low_bits(FEWEST_INDEX_BITS);
    switch (lanes_are_uniform(other) ? evaluation->operation->opcode : OP_UNKNOWN) {
    case OP_MIN:
        return other.open;
    case OP_MAX:
        return true;
    case OP_AND:
        return is_roomy;
    case OP_SELP:
        return is_selected_by_own_test(evaluation, side);
    default:
        return false;
    }
}

static LaneValue clamp_index(const Evaluation *evaluation)
{
    for (unsigned side = 0; side < 2; side++)
        if (only_limits(evaluation, side))
            return lanes_clamp(evaluation->arena, source(evaluation, side));
    return lanes_unknown();
}

static Transfer *const transfers[OPCODE_COUNT] = {
    [OP_MOV] = move,          [OP_CVT] = convert,      [OP_CVTA] = convert_address,
    [OP_ADD] = add,           [OP_SUB] = subtract,     [OP_NEG] = negate,
    [OP_MUL] = multiply,      [OP_MAD] = multiply,     [OP_DIV] = divide,
    [OP_REM] = divide,        [OP_SHL] = shift_left,   [OP_SHR] = shift_right,
    [OP_BFE] = extract_field, [OP_BFI] = insert_field, [OP_AND] = bitwise,
    [OP_OR] = bitwise,        [OP_XOR] = bitwise,      [OP_NOT] = invert,
    [OP_LOP3] = look_up,      [OP_SETP] = compare,     [OP_SELP] = select_by_predicate,
    [OP_SHFL] = shuffle,      [OP_PRMT] = permute,
};

static Transfer *transfer_for(const Instruction *instruction, ValueId value)
{
    const Operation *operation = instruction->operation;
    Opcode opcode = operation->opcode;
    const Operand *target = instruction->operands.begin;
    if (!is_whole_number(operation->types[0]) || has_modifier(operation, MOD_SAT) || operation->vector > 1 ||
        target == instruction->operands.end)
        return NULL;
    /* This leaves out a carry, a shuffle's predicate and the elements of a vector register. */
    bool is_result = target->nested ? opcode == OP_MOV || opcode == OP_SETP || writes(target + 1, value)
                                    : writes(target, value);
    if (!is_result)
        return NULL;
    return transfers[opcode] ? transfers[opcode] : can_evaluate(opcode) ? exactly : NULL;
}

bool has_transfer(const Instruction *instruction, ValueId value)
{
    return transfer_for(instruction, value);
}

LaneValue transfer_lanes(Warp *warp, const Instruction *instruction, ValueId value)
{
    Transfer *transfer = transfer_for(instruction, value);
    if (!transfer)
        return lanes_unknown();
    Type type = instruction->operation->types[0];
    const Operand *target = instruction->operands.begin;
    Evaluation evaluation = {warp, warp->arena, instruction->operation, target,
                             {0},  value,       type_bits(type),        reading_of(warp, type)};
    const Operand *operand = target + 1 + target->nested;
    for (unsigned at = 0; at < MOST_SOURCES && operand < instruction->operands.end; at++) {
        evaluation.operands[at] = operand;
        operand += 1 + operand->nested;
    }
    LaneValue result = transfer(&evaluation);
    if (result.state != LANES_UNKNOWN || warp->use != WARP_AS_MODEL)
        return result;
    if (may_divide(instruction->operation))
        result = divide_rows(&evaluation);
    return lanes_are_known(result) ? result : clamp_index(&evaluation);
}
