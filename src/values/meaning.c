/* The functions that the rows of meanings.def call, and the code that those rows become. */
#include "values/meaning.h"

/* One thread's sources, with their upper bits clear. */
typedef struct {
    const Computation *computation;
    const Operation *operation;
    unsigned bits; /* of the operation's first type */
    bool is_signed;
    uint64_t a, b, c, d;
    bool is_undefined;
} Numbers;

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

static bool is_signed(Type type)
{
    return type_table[type].class == CLASS_SIGNED;
}

static uint64_t undefined(Numbers *in)
{
    in->is_undefined = true;
    return 0;
}

static bool is_less(const Numbers *in, uint64_t a, uint64_t b)
{
    return in->is_signed ? sign_extended(a, in->bits) < sign_extended(b, in->bits) : a < b;
}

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

static uint64_t move(Numbers *in)
{
    unsigned part = in->bits / in->computation->source_count;
    uint64_t whole = in->a;
    if (in->computation->source_count > 1)
        whole |= in->b << part | (in->c | in->d << part) << part << part;
    return whole >> in->bits / in->computation->result_count * in->computation->result;
}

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

static uint64_t convert(Numbers *in)
{
    Type from = in->operation->types[1];
    return extended(extended(in->a, type_bits(from), is_signed(from)), in->bits, in->is_signed);
}

static LaneValue convert_lanes(const Lanes *in)
{
    IntegerMode from = {is_signed(in->operation->types[1]), in->mode.may_wrap};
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
    uint64_t segment = control.base >> 8 & 0x1F;
    uint64_t last = control.base & 0x1F & ~segment;
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane) {
        uint64_t wanted = lane_at(index, lane) & 0x1F & ~segment;
        numbers[lane] = lane_at(value, wanted <= last ? (lane & segment) | wanted : lane);
    }
    return lanes_from(in->arena, numbers, WARP_SIZE, value.open, value.bits);
}

/* Arithmetic */

static unsigned product_bits(const Operation *operation)
{
    return MIN(type_bits(operation->types[0]) << has_modifier(operation, MOD_WIDE), 64);
}

static uint64_t multiply(Numbers *in)
{
    uint64_t a = extended(in->a, in->bits, in->is_signed);
    uint64_t b = extended(in->b, in->bits, in->is_signed);
    unsigned __int128 product =
        in->is_signed ? (unsigned __int128)((__int128)(int64_t)a * (int64_t)b) : (unsigned __int128)a * b;
    return (uint64_t)(has_modifier(in->operation, MOD_HI) ? product >> in->bits : product) + in->c;
}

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

static uint64_t multiply_24(Numbers *in)
{
    uint64_t product = extended(in->a, 24, in->is_signed) * extended(in->b, 24, in->is_signed);
    return (has_modifier(in->operation, MOD_HI) ? product >> 16 : product) + in->c;
}

static uint64_t divide(Numbers *in)
{
    uint64_t a = extended(in->a, in->bits, in->is_signed);
    uint64_t b = extended(in->b, in->bits, in->is_signed);
    if (!b || !in->is_signed)
        return b ? a / b : undefined(in);
    /* C leaves the least number divided by -1 undefined. */
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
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

static uint64_t rectified(const Numbers *in, uint64_t number)
{
    return has_modifier(in->operation, MOD_RELU) && is_less(in, number, 0) ? 0 : number;
}

/* Comparison */

static LaneValue inverted(Arena *arena, LaneValue value)
{
    return lanes_subtract(arena, lanes_constant(UINT64_MAX, value.bits), value);
}

static bool has_either(const Operation *operation, Modifier one, Modifier other)
{
    return has_modifier(operation, one) || has_modifier(operation, other);
}

Comparison comparison_of(const Computation *computation)
{
    const Operation *operation = computation->operation;
    bool at_most = has_either(operation, MOD_LE, MOD_LS);
    bool is_negation = at_most || has_modifier(operation, MOD_NE) || has_either(operation, MOD_GE, MOD_HS);
    return (Comparison){.swaps = at_most || has_either(operation, MOD_GT, MOD_HI),
                        .inverts = is_negation != (computation->result == 1),
                        .table = has_modifier(operation, MOD_AND)  ? TABLE_AND
                                 : has_modifier(operation, MOD_OR) ? TABLE_OR
                                                                   : TABLE_XOR};
}

static uint64_t compare(Numbers *in)
{
    Comparison test = comparison_of(in->computation);
    uint64_t a = test.swaps ? in->b : in->a;
    uint64_t b = test.swaps ? in->a : in->b;
    bool holds = tests_equality(in->operation) ? a == b : is_less(in, a, b);
    return look_up_bits(test.table, holds != test.inverts, in->c, 0);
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

static uint64_t shift_right(const Numbers *in, uint64_t amount)
{
    if (in->is_signed)
        return (uint64_t)(sign_extended(in->a, in->bits) >> MIN(amount, 63));
    return amount < in->bits ? in->a >> amount : 0;
}

static uint64_t funnel_shift(Numbers *in)
{
    uint64_t amount = has_modifier(in->operation, MOD_CLAMP) ? MIN(in->c, 32) : in->c & 31;
    uint64_t both = in->b << 32 | in->a;
    return has_modifier(in->operation, MOD_L) ? both << amount >> 32 : both >> amount;
}

static uint64_t extract_field(Numbers *in)
{
    unsigned length = in->c & 0xFF;
    return length ? extended(shift_right(in, in->b & 0xFF), MIN(length, 64), in->is_signed) : 0;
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

static uint64_t insert_field(Numbers *in)
{
    unsigned position = in->c & 0xFF;
    if (position >= in->bits)
        return in->b;
    uint64_t field = low_bits(in->d & 0xFF) << position;
    return (in->b & ~field) | (in->a << position & field);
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

static uint64_t permute(Numbers *in)
{
    uint64_t result = 0;
    for (unsigned at = 0; at < 4; at++) {
        unsigned selector = in->c >> 4 * at & 0xF;
        uint64_t byte = (in->b << 32 | in->a) >> 8 * (selector & 7) & 0xFF;
        result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * at;
    }
    return result;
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

static uint64_t reverse(Numbers *in)
{
    uint64_t result = 0;
    for (unsigned at = 0; at < in->bits; at++)
        result = result << 1 | (in->a >> at & 1);
    return result;
}

/* The table */

typedef struct {
    PointerRule pointer;
    char sources[MOST_SOURCES + 1];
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
#define MEANING(id, letters, exact, lanes, rule, form) [OP_##id] = {POINTER_##rule, letters, {form}},
#include "values/meanings.def"
#undef MEANING
};

bool has_meaning(const Operation *operation)
{
    static const bool is_number[TYPE_COUNT] = {
#define TYPE(id, name, bits, class) [TYPE_##id] = CLASS_##class <= CLASS_SIGNED && (bits) <= 64,
#include "ir/types.def"
#undef TYPE
    };
    const ModifierSet not_followed = MODIFIER_BIT(MOD_SAT) | MODIFIER_BIT(MOD_F4E) | MODIFIER_BIT(MOD_B4E) |
                                     MODIFIER_BIT(MOD_RC8) | MODIFIER_BIT(MOD_ECL) | MODIFIER_BIT(MOD_ECR) |
                                     MODIFIER_BIT(MOD_RC16);
    char first = meanings[operation->opcode].sources[0];
    return first && is_number[operation->types[0]] && is_number[operation->types[first == 'u']] &&
           !(operation->modifiers & not_followed) && operation->vector == 1;
}

static bool writes(const Operand *operand, ValueId value)
{
    return operand->kind == OPERAND_REGISTER && operand->registers == 1 && operand->id == value;
}

/* False unless the value is one of the registers that the target holds, and the operation gives it. */
static bool find_result(Computation *computation, const Operand *target, ValueId value)
{
    if (!target->nested)
        return writes(target, value);
    Opcode opcode = computation->operation->opcode;
    unsigned computed = opcode == OP_MOV || opcode == OP_SETP ? MIN(target->nested, MOST_SOURCES) : 1;
    computation->result_count = target->nested;
    while (computation->result < computed && !writes(target + 1 + computation->result, value))
        computation->result++;
    return computation->result < computed && target->nested <= type_bits(computation->operation->types[0]);
}

bool computation_of(const Function *function, ValueId value, Computation *computation)
{
    const Instruction *instruction = &function->instructions.items[function->values.items[value].instruction];
    const Operation *operation = instruction->operation;
    const Operand *target = instruction->operands.begin;
    if (!has_meaning(operation) || target == instruction->operands.end)
        return false;
    Operands sources = {operand_children(target).end, instruction->operands.end};
    if (sources.begin < sources.end && sources.begin->kind == OPERAND_VECTOR && operation->opcode == OP_MOV)
        sources = operand_children(sources.begin);
    unsigned count = 0;
    OPERAND_EACH (source, sources) {
        if (count == MOST_SOURCES)
            return false;
        computation->sources[count++] = source;
    }
    computation->operation = operation;
    computation->source_count = count;
    computation->result = 0;
    computation->result_count = 1;
    computation->result_bits = value_bits(function, value);
    return !meanings[operation->opcode].sources[count] && computation->result_bits &&
           find_result(computation, target, value);
}

bool exact_computation_of(const Function *function, ValueId value, Computation *computation)
{
    return computation_of(function, value, computation);
}

uint64_t literal_bits(const Operand *literal, Type type)
{
    if (literal->kind == OPERAND_INTEGER)
        return (uint64_t)literal->value;
    float single = (float)literal->real;
    uint64_t bits = 0;
    if (type_bits(type) == 64)
        memcpy(&bits, &literal->real, sizeof literal->real);
    else
        memcpy(&bits, &single, sizeof single);
    return bits;
}

unsigned source_bits(const Computation *computation, unsigned index)
{
    const Operation *operation = computation->operation;
    char letter = meanings[operation->opcode].sources[index];
    if (operation->opcode == OP_MOV)
        return MAX(1, type_bits(operation->types[0]) / computation->source_count);
    unsigned bits = type_bits(operation->types[letter == 'u']);
    bits = letter == 'n' ? 32 : bits;
    return letter == 'w' ? product_bits(operation) : letter == 'p' || !letter ? 1 : bits;
}

static uint64_t exact_result(Numbers *in, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    switch (in->operation->opcode) {
#define MEANING(id, letters, exact, lanes, rule, form) \
    case OP_##id:                                      \
        return exact;
#include "values/meanings.def"
#undef MEANING
    default:
        return undefined(in);
    }
}

static LaneValue lanes_result(const Lanes *in, Arena *arena, const LaneValue *a, const LaneValue *b,
                              const LaneValue *c, const LaneValue *d)
{
    switch (in->operation->opcode) {
#define MEANING(id, letters, exact, lanes, rule, form) \
    case OP_##id:                                      \
        return lanes;
#include "values/meanings.def"
#undef MEANING
    default:
        return GIVE_UP;
    }
}

bool compute_number(const Computation *computation, const uint64_t sources[MOST_SOURCES], uint64_t *result)
{
    Type type = computation->operation->types[0];
    Numbers in = {computation,
                  computation->operation,
                  type_bits(type),
                  is_signed(type),
                  sources[0],
                  sources[1],
                  sources[2],
                  sources[3],
                  false};
    *result = exact_result(&in, in.a, in.b, in.c, in.d) & low_bits(computation->result_bits);
    return !in.is_undefined;
}

void compute_numbers(const Computation *computation, const LaneNumbers *sources, LaneNumbers *result)
{
    for (LaneMask rest = result->known; rest; rest &= rest - 1) {
        unsigned lane = __builtin_ctz(rest);
        uint64_t numbers[MOST_SOURCES] = {0};
        bool is_known = true;
        for (unsigned at = 0; at < computation->source_count; at++) {
            is_known &= sources[at].known >> lane & 1;
            numbers[at] = sources[at].numbers[lane];
        }
        if (!is_known || !compute_number(computation, numbers, &result->numbers[lane]))
            result->known &= ~((LaneMask)1 << lane);
    }
}

static LaneValue exact_lanes(Arena *arena, const Computation *computation, const LaneValue sources[])
{
    unsigned count = 1;
    for (unsigned at = 0; at < computation->source_count; at++) {
        if (!lanes_are_exact(sources[at]))
            return lanes_unknown();
        count = sources[at].offsets ? WARP_SIZE : count;
    }
    LaneNumbers numbers[MOST_SOURCES] = {
        {.known = ALL_LANES}, {.known = ALL_LANES}, {.known = ALL_LANES}, {.known = ALL_LANES}};
    for (unsigned at = 0; at < computation->source_count; at++)
        lanes_expand(sources[at], numbers[at].numbers);
    LaneNumbers result = {.known = (LaneMask)low_bits(count)};
    compute_numbers(computation, numbers, &result);
    return result.known == low_bits(count)
               ? lanes_from(arena, result.numbers, count, 0, computation->result_bits)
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
                {is_signed(type), !(assumptions & ASSUME_NO_OVERFLOW)},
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
    *form =
        (LinearForm){operand_in(instruction, row->linear.scaled),
                     operand_in(instruction, row->linear.multiplier),
                     operand_in(instruction, row->linear.added),
                     MIN(type_bits(operation->types[0]), type_bits(operation->types[row->sources[0] == 'u'])),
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
