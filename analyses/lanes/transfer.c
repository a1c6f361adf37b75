/* What each instruction makes of lane values. */
#include "analyses/lanes/transfer.h"

#include <math.h>

#include "analyses/lanes/exact.h"

typedef struct {
    Warp *warp;
    Arena *arena;
    const Mnemonic *mnemonic;
    const Operand *target;
    const Operand *operands[MOST_SOURCES];
    ValueId value;
    unsigned bits; /* of the instruction's first type */
    Reading reading;
} Operation;

typedef LaneValue Transfer(const Operation *operation);

static bool is_whole_number(Type type)
{
    return (type_is_integer(type) || type == TYPE_PRED) && type_bits(type) <= 64;
}

static Reading reading_of(const Warp *warp, Type type)
{
    return (Reading){type_table[type].class == CLASS_SIGNED, warp->use != WARP_AS_MODEL};
}

static LaneValue read_as(const Operation *operation, const Operand *operand, unsigned bits)
{
    LaneValue value = operand_lanes(operation->warp, operand, bits);
    return value.bits < bits ? lanes_unknown() : lanes_truncate(operation->arena, value, bits);
}

static LaneValue source(const Operation *operation, unsigned index)
{
    return read_as(operation, operation->operands[index], operation->bits);
}

static LaneValue constant(const Operation *operation, uint64_t number)
{
    return lanes_constant(number, operation->bits);
}

static LaneValue logic(Arena *arena, unsigned table, LaneValue a, LaneValue b)
{
    return lanes_logic(arena, table, a, b, lanes_constant(0, a.bits));
}

static LaneValue exactly(const Operation *operation)
{
    LaneValue sources[MOST_SOURCES];
    for (unsigned at = 0; at < MOST_SOURCES; at++) {
        const Operand *operand = operation->operands[at];
        sources[at] =
            operand ? operand_lanes(operation->warp, operand, operation->bits) : constant(operation, 0);
        if (!lanes_are_exact(sources[at]))
            return lanes_unknown();
    }
    return evaluate_exactly(operation->arena, operation->mnemonic, sources,
                            value_bits(operation->warp->function, operation->value));
}

static LaneValue packed(const Operation *operation, const Operand *parts)
{
    unsigned bits = operation->bits / parts->nested;
    LaneValue whole = constant(operation, 0);
    for (unsigned at = 0; bits && at < parts->nested; at++) {
        LaneValue part = lanes_extend(operation->arena, read_as(operation, parts + 1 + at, bits),
                                      operation->bits, (Reading){.may_wrap = true});
        part = lanes_multiply(operation->arena, part, constant(operation, UINT64_C(1) << at * bits));
        whole = lanes_add(operation->arena, whole, part);
    }
    return bits ? whole : lanes_unknown();
}

static bool writes(const Operand *operand, ValueId value)
{
    return operand->kind == OPERAND_REGISTER && operand->registers == 1 && operand->id == value;
}

static LaneValue unpacked(const Operation *operation)
{
    const Operand *parts = operation->target;
    unsigned bits = operation->bits / parts->nested;
    for (unsigned at = 0; bits && at < parts->nested; at++)
        if (writes(parts + 1 + at, operation->value))
            return lanes_truncate(operation->arena,
                                  lanes_shift_right(operation->arena, source(operation, 0), at * bits,
                                                    (Reading){.may_wrap = true}),
                                  bits);
    return lanes_unknown();
}

static LaneValue move(const Operation *operation)
{
    const Operand *from = operation->operands[0];
    if (operation->target->kind == OPERAND_VECTOR)
        return unpacked(operation);
    return from && from->kind == OPERAND_VECTOR && from->nested > 1 ? packed(operation, from)
                                                                    : source(operation, 0);
}

static LaneValue convert(const Operation *operation)
{
    Type from = operation->mnemonic->types[1];
    if (!is_whole_number(from) || operation->operands[1])
        return lanes_unknown();
    LaneValue value = read_as(operation, operation->operands[0], type_bits(from));
    value = lanes_extend(operation->arena, value, operation->bits, reading_of(operation->warp, from));
    /* The register may be wider than the type. */
    return lanes_extend(operation->arena, value, value_bits(operation->warp->function, operation->value),
                        operation->reading);
}

static LaneValue convert_address(const Operation *operation)
{
    enum {
        WINDOW_ALIGNMENT = 1 << 24
    };
    bool is_model = operation->warp->use == WARP_AS_MODEL || operation->warp->use == WARP_AS_ASSEMBLER;
    if (is_model && operation->mnemonic->space == SPACE_GLOBAL)
        return source(operation, 0);
    LaneValue window = lanes_uniform(and_above(is_model ? WINDOW_ALIGNMENT : 1), operation->bits);
    return lanes_add(operation->arena, source(operation, 0), window);
}

static LaneValue add(const Operation *operation)
{
    return lanes_add(operation->arena, source(operation, 0), source(operation, 1));
}

static bool is_multiple(const Function *function, const Operand *operand)
{
    const Instruction *writer = sole_writer(function, operand);
    Opcode opcode = writer ? writer->mnemonic->opcode : OP_UNKNOWN;
    return opcode == OP_AND || opcode == OP_SHL ||
           (opcode == OP_MUL && !mnemonic_has(writer->mnemonic, MOD_HI));
}

/* A remainder is written as x - x / d * d, in which the pitch between rows cancels. */
static LaneValue subtract(const Operation *operation)
{
    LaneValue a = source(operation, 0);
    LaneValue b = source(operation, 1);
    bool may_be_remainder =
        a.rows && b.rows && is_multiple(operation->warp->function, operation->operands[1]);
    return may_be_remainder ? lanes_unknown() : lanes_subtract(operation->arena, a, b);
}

static LaneValue negate(const Operation *operation)
{
    return lanes_subtract(operation->arena, constant(operation, 0), source(operation, 0));
}

static LaneValue multiply(const Operation *operation)
{
    const Mnemonic *mnemonic = operation->mnemonic;
    if (mnemonic_has(mnemonic, MOD_HI))
        return exactly(operation);
    Arena *arena = operation->arena;
    unsigned bits = mnemonic_has(mnemonic, MOD_WIDE) ? MIN(2 * operation->bits, 64) : operation->bits;
    LaneValue factor = lanes_extend(arena, source(operation, 1), bits, operation->reading);
    LaneValue product =
        lanes_multiply(arena, lanes_extend(arena, source(operation, 0), bits, operation->reading), factor);
    if (!operation->operands[2])
        return product;
    LaneValue addend = read_as(operation, operation->operands[2], bits);
    bool may_be_remainder =
        product.rows && addend.rows && lanes_are_constant(factor) && sign_extended(factor.base, bits) < 0;
    return may_be_remainder ? lanes_unknown() : lanes_add(arena, product, addend);
}

static LaneValue shift_left(const Operation *operation)
{
    LaneValue amount = read_as(operation, operation->operands[1], 32);
    if (!lanes_are_uniform(amount))
        return exactly(operation);
    LaneValue factor = amount.open ? lanes_uniform(UINT64_MAX, operation->bits)
                                   : constant(operation, amount.base < 64 ? UINT64_C(1) << amount.base : 0);
    return lanes_multiply(operation->arena, source(operation, 0), factor);
}

static LaneValue shift_right(const Operation *operation)
{
    LaneValue amount = read_as(operation, operation->operands[1], 32);
    if (!lanes_are_constant(amount))
        return exactly(operation);
    return lanes_shift_right(operation->arena, source(operation, 0), amount.base, operation->reading);
}

/* Masking first clears the blur that the field does not reach. */
static LaneValue field_of(const Operation *operation, LaneValue value, unsigned position, unsigned length)
{
    Reading reading = {.may_wrap = operation->reading.may_wrap};
    LaneValue mask = constant(operation, low_bits(length) << position);
    return lanes_shift_right(operation->arena, logic(operation->arena, TABLE_A & TABLE_B, value, mask),
                             position, reading);
}

static LaneValue extract_field(const Operation *operation)
{
    LaneValue value = source(operation, 0);
    LaneValue position = read_as(operation, operation->operands[1], 32);
    LaneValue length = read_as(operation, operation->operands[2], 32);
    if (!value.open || !lanes_are_constant(position) || !lanes_are_constant(length) || !length.base ||
        position.base + length.base > operation->bits)
        return exactly(operation);
    LaneValue field = field_of(operation, value, position.base, length.base);
    if (!operation->reading.is_signed)
        return field;
    return lanes_extend(operation->arena, lanes_truncate(operation->arena, field, length.base),
                        operation->bits, (Reading){.is_signed = true, .may_wrap = true});
}

static LaneValue insert_field(const Operation *operation)
{
    LaneValue position = read_as(operation, operation->operands[2], 32);
    LaneValue length = read_as(operation, operation->operands[3], 32);
    if (!lanes_are_constant(position) || !lanes_are_constant(length) || position.base >= operation->bits)
        return exactly(operation);
    LaneValue moved = lanes_multiply(operation->arena, source(operation, 0),
                                     constant(operation, UINT64_C(1) << position.base));
    return lanes_logic(operation->arena, (TABLE_C & TABLE_A) | (~TABLE_C & TABLE_B), moved,
                       source(operation, 1),
                       constant(operation, low_bits(length.base & 0xFF) << position.base));
}

/* Byte by byte, so that what is not known of one byte does not spoil the others. */
static LaneValue permute(const Operation *operation)
{
    enum {
        SPREADS_SIGNS = 0x8888
    };
    LaneValue selector = source(operation, 2);
    if (!lanes_are_constant(selector) || selector.base & SPREADS_SIGNS ||
        has_permute_mode(operation->mnemonic))
        return exactly(operation);
    LaneValue whole = constant(operation, 0);
    for (unsigned at = 0; at < 4; at++) {
        unsigned from = selector.base >> 4 * at & 7;
        LaneValue byte = field_of(operation, source(operation, from / 4), from % 4 * 8, 8);
        byte = lanes_multiply(operation->arena, byte, constant(operation, UINT64_C(1) << 8 * at));
        whole = lanes_add(operation->arena, whole, byte);
    }
    return whole;
}

static bool is_taken_as_unsigned(const Operation *operation, LaneValue value)
{
    LaneValue sign = lanes_shift_right(operation->arena, value, operation->bits - 1, operation->reading);
    return !operation->reading.is_signed || (lanes_are_constant(sign) && !sign.base);
}

static LaneValue divide(const Operation *operation)
{
    LaneValue value = source(operation, 0);
    LaneValue divisor = source(operation, 1);
    if (!value.open || !lanes_are_constant(divisor) || __builtin_popcountll(divisor.base) != 1 ||
        divisor.base >> (operation->bits - 1) || !is_taken_as_unsigned(operation, value))
        return exactly(operation);
    unsigned zeros = __builtin_ctzll(divisor.base);
    return operation->mnemonic->opcode == OP_REM
               ? field_of(operation, value, 0, zeros)
               : lanes_shift_right(operation->arena, value, zeros, operation->reading);
}

static LaneValue bitwise(const Operation *operation)
{
    Opcode opcode = operation->mnemonic->opcode;
    unsigned table = opcode == OP_AND  ? TABLE_A & TABLE_B
                     : opcode == OP_OR ? TABLE_A | TABLE_B
                                       : TABLE_A ^ TABLE_B;
    return logic(operation->arena, table, source(operation, 0), source(operation, 1));
}

static LaneValue inverted(Arena *arena, LaneValue value)
{
    return lanes_subtract(arena, lanes_constant(UINT64_MAX, value.bits), value);
}

static LaneValue invert(const Operation *operation)
{
    return inverted(operation->arena, source(operation, 0));
}

static LaneValue look_up(const Operation *operation)
{
    LaneValue table = source(operation, 3);
    if (!lanes_are_constant(table))
        return lanes_unknown();
    return lanes_logic(operation->arena, table.base & 0xFF, source(operation, 0), source(operation, 1),
                       source(operation, 2));
}

static LaneValue select_by_predicate(const Operation *operation)
{
    return lanes_select(operation->arena, read_as(operation, operation->operands[2], 1), source(operation, 0),
                        source(operation, 1));
}

static bool has_either(const Mnemonic *mnemonic, Modifier one, Modifier other)
{
    return mnemonic_has(mnemonic, one) || mnemonic_has(mnemonic, other);
}

static LaneValue relation(const Operation *operation)
{
    const Mnemonic *mnemonic = operation->mnemonic;
    Arena *arena = operation->arena;
    LaneValue a = source(operation, 0);
    LaneValue b = source(operation, 1);
    bool at_most = has_either(mnemonic, MOD_LE, MOD_LS);
    bool swaps = at_most || has_either(mnemonic, MOD_GT, MOD_HI);
    bool is_signed = operation->reading.is_signed && !has_either(mnemonic, MOD_LO, MOD_LS) &&
                     !has_either(mnemonic, MOD_HI, MOD_HS);
    LaneValue holds = has_either(mnemonic, MOD_EQ, MOD_NE)
                          ? lanes_compare_equal(arena, a, b)
                          : lanes_compare_less(arena, swaps ? b : a, swaps ? a : b, is_signed);
    bool inverts = at_most || mnemonic_has(mnemonic, MOD_NE) || has_either(mnemonic, MOD_GE, MOD_HS);
    return inverts ? inverted(arena, holds) : holds;
}

static LaneValue compare(const Operation *operation)
{
    const Operand *target = operation->target;
    LaneValue holds = relation(operation);
    if (target->kind == OPERAND_PAIR && !writes(target + 1, operation->value))
        holds = inverted(operation->arena, holds);
    if (!operation->operands[2])
        return holds;
    unsigned table = mnemonic_has(operation->mnemonic, MOD_AND)  ? TABLE_A & TABLE_B
                     : mnemonic_has(operation->mnemonic, MOD_OR) ? TABLE_A | TABLE_B
                                                                 : TABLE_A ^ TABLE_B;
    return logic(operation->arena, table, holds, read_as(operation, operation->operands[2], 1));
}

/* Only the model can count on the lane that is read being active. */
static LaneValue shuffle(const Operation *operation)
{
    LaneValue value = source(operation, 0);
    LaneValue index = source(operation, 1);
    LaneValue control = source(operation, 2);
    if (operation->warp->use != WARP_AS_MODEL || !lanes_are_known(value) || value.rows)
        return lanes_unknown();
    if (!value.offsets)
        return value;
    if (!mnemonic_has(operation->mnemonic, MOD_IDX) || !lanes_are_exact(index) ||
        !lanes_are_constant(control))
        return lanes_unknown();
    uint64_t segment = control.base >> 8 & 0x1F;
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane) {
        uint64_t wanted = lane_at(index, lane) & 0x1F & ~segment;
        numbers[lane] =
            lane_at(value, wanted <= (control.base & 0x1F & ~segment) ? (lane & segment) | wanted : lane);
    }
    return lanes_from(operation->arena, numbers, value.open, value.bits);
}

enum {
    FEWEST_INDEX_BITS = 16 /* a result with fewer may hold all its rows close together */
};

static bool may_divide(const Mnemonic *mnemonic)
{
    Opcode opcode = mnemonic->opcode;
    return opcode == OP_DIV || opcode == OP_SHR || opcode == OP_BFE || opcode == OP_AND ||
           ((opcode == OP_MUL || opcode == OP_MAD) && mnemonic_has(mnemonic, MOD_HI));
}

static bool has_wide_field(const Operation *operation)
{
    LaneValue length = read_as(operation, operation->operands[2], 32);
    return lanes_are_constant(length) && length.base >= FEWEST_INDEX_BITS;
}

/* What the operation multiplies its first operand by, if that leaves room for many rows; else 0. */
static double scale_of(const Operation *operation, uint64_t number)
{
    int bits = (int)operation->bits;
    double factor = operation->reading.is_signed ? (double)sign_extended(number, bits) : (double)number;
    double scale = 0;
    if (operation->mnemonic->opcode == OP_SHR || operation->mnemonic->opcode == OP_BFE)
        scale = ldexp(1, -(int)MIN(number, 64));
    else if (operation->mnemonic->opcode == OP_DIV && number)
        scale = 1 / factor;
    else if (mnemonic_has(operation->mnemonic, MOD_HI))
        scale = ldexp(factor, -bits);
    else if (operation->mnemonic->opcode == OP_AND && __builtin_popcountll(number) >= FEWEST_INDEX_BITS)
        scale = 1;
    return fabs(scale) >= ldexp(1, FEWEST_INDEX_BITS - bits) ? scale : 0;
}

/* Rows that are a run-time pitch apart still are after a division, in each form that compilers give it. */
static LaneValue divide_rows(const Operation *operation)
{
    Opcode opcode = operation->mnemonic->opcode;
    LaneValue value = source(operation, 0);
    LaneValue by = opcode == OP_SHR || opcode == OP_BFE ? read_as(operation, operation->operands[1], 32)
                                                        : source(operation, 1);
    if (!lanes_are_known(value) || !value.rows || !lanes_are_uniform(by) || operation->bits < 32)
        return lanes_unknown();
    if (by.open)
        return (opcode == OP_DIV || opcode == OP_SHR) && !value.offsets
                   ? lanes_scale_rows(operation->arena, value, 1)
                   : lanes_unknown();
    /* Signed division starts or ends with the sign, and an index is taken not to be negative. */
    if (opcode == OP_SHR && by.base == operation->bits - 1)
        return constant(operation, 0);
    double scale = scale_of(operation, by.base);
    if (!scale || (opcode == OP_BFE && !has_wide_field(operation)))
        return lanes_unknown();
    LaneValue quotient = lanes_scale_rows(operation->arena, value, scale);
    return opcode == OP_MAD ? lanes_add(operation->arena, quotient, source(operation, 2)) : quotient;
}

/* True for `index < bound ? index : other`, and its kin. */
static bool is_selected_by_own_test(const Operation *operation, unsigned side)
{
    const Function *function = operation->warp->function;
    const Instruction *test = sole_writer(function, operation->operands[2]);
    ValueId index = operand_value(function, operation->operands[side]);
    return test && test->mnemonic->opcode == OP_SETP && !has_either(test->mnemonic, MOD_EQ, MOD_NE) &&
           (operand_value(function, operands_at(test->operands, 1)) == index ||
            operand_value(function, operands_at(test->operands, 2)) == index);
}

/* True if the operation leaves one operand as it is until that passes a limit, which may be far off. */
static bool only_limits(const Operation *operation, unsigned side)
{
    LaneValue other = source(operation, !side);
    bool is_roomy = lanes_are_constant(other) &&
                    (other.base & low_bits(FEWEST_INDEX_BITS)) == low_bits(FEWEST_INDEX_BITS);
    switch (lanes_are_uniform(other) ? operation->mnemonic->opcode : OP_UNKNOWN) {
    case OP_MIN:
        return other.open;
    case OP_MAX:
        return true;
    case OP_AND:
        return is_roomy;
    case OP_SELP:
        return is_selected_by_own_test(operation, side);
    default:
        return false;
    }
}

static LaneValue clamp_index(const Operation *operation)
{
    for (unsigned side = 0; side < 2; side++)
        if (only_limits(operation, side))
            return lanes_clamp(operation->arena, source(operation, side));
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
    const Mnemonic *mnemonic = instruction->mnemonic;
    Opcode opcode = mnemonic->opcode;
    const Operand *target = instruction->operands.begin;
    if (!is_whole_number(mnemonic->types[0]) || mnemonic_has(mnemonic, MOD_SAT) || mnemonic->vector > 1 ||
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
    Type type = instruction->mnemonic->types[0];
    const Operand *target = instruction->operands.begin;
    Operation operation = {warp, warp->arena, instruction->mnemonic, target,
                           {0},  value,       type_bits(type),       reading_of(warp, type)};
    const Operand *operand = target + 1 + target->nested;
    for (unsigned at = 0; at < MOST_SOURCES && operand < instruction->operands.end; at++) {
        operation.operands[at] = operand;
        operand += 1 + operand->nested;
    }
    LaneValue result = transfer(&operation);
    if (result.state != LANES_UNKNOWN || warp->use != WARP_AS_MODEL)
        return result;
    if (may_divide(instruction->mnemonic))
        result = divide_rows(&operation);
    return lanes_are_known(result) ? result : clamp_index(&operation);
}
