#include "analyses/lanes/exact.h"

/* One lane's operands, with their upper bits clear. */
typedef struct {
    const Operation *operation;
    unsigned bits;
    bool is_signed;
    uint64_t a, b, c, d;
    bool is_undefined;
} Step;

typedef uint64_t Evaluator(Step *step);

static uint64_t typed(const Step *step, uint64_t number)
{
    return step->is_signed ? (uint64_t)sign_extended(number, step->bits) : number & low_bits(step->bits);
}

static bool is_less(const Step *step, uint64_t a, uint64_t b)
{
    return step->is_signed ? (int64_t)typed(step, a) < (int64_t)typed(step, b) : a < b;
}

static uint64_t multiply_high(Step *step)
{
    uint64_t a = typed(step, step->a);
    uint64_t b = typed(step, step->b);
    unsigned __int128 product =
        step->is_signed ? (unsigned __int128)((__int128)(int64_t)a * (int64_t)b) : (unsigned __int128)a * b;
    return (uint64_t)(product >> step->bits) + step->c;
}

static uint64_t multiply_24(Step *step)
{
    Step narrow = {.bits = 24, .is_signed = step->is_signed};
    uint64_t product = typed(&narrow, step->a) * typed(&narrow, step->b);
    return (has_modifier(step->operation, MOD_HI) ? product >> 16 : product) + step->c;
}

static uint64_t quotient(Step *step)
{
    uint64_t a = typed(step, step->a);
    uint64_t b = typed(step, step->b);
    step->is_undefined = b == 0;
    if (b == 0 || (step->is_signed && b == UINT64_MAX))
        return -a;
    return step->is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
}

static uint64_t remainder_of(Step *step)
{
    return step->a - quotient(step) * step->b;
}

static uint64_t absolute(Step *step)
{
    return is_less(step, step->a, 0) ? -step->a : step->a;
}

static uint64_t extreme(Step *step)
{
    bool takes_first = is_less(step, step->a, step->b) == (step->operation->opcode == OP_MIN);
    uint64_t result = takes_first ? step->a : step->b;
    return has_modifier(step->operation, MOD_RELU) && is_less(step, result, 0) ? 0 : result;
}

static uint64_t shift_left(Step *step)
{
    return step->b < step->bits ? step->a << step->b : 0;
}

static uint64_t shift_right(Step *step)
{
    if (step->is_signed)
        return (uint64_t)((int64_t)typed(step, step->a) >> MIN(step->b, 63));
    return step->b < step->bits ? step->a >> step->b : 0;
}

static uint64_t funnel_shift(Step *step)
{
    uint64_t amount = has_modifier(step->operation, MOD_CLAMP) ? MIN(step->c, 32) : step->c & 31;
    uint64_t both = step->b << 32 | step->a;
    return has_modifier(step->operation, MOD_L) ? both << amount >> 32 : both >> amount;
}

static uint64_t extract_field(Step *step)
{
    unsigned length = step->c & 0xFF;
    step->b &= 0xFF;
    if (length == 0)
        return 0;
    Step field = {.bits = MIN(length, 64), .is_signed = step->is_signed};
    return typed(&field, shift_right(step));
}

static uint64_t insert_field(Step *step)
{
    unsigned position = step->c & 0xFF;
    if (position >= step->bits)
        return step->b;
    uint64_t field = low_bits(step->d & 0xFF) << position;
    return (step->b & ~field) | (step->a << position & field);
}

bool has_permute_mode(const Operation *operation)
{
    static const Modifier modes[] = {MOD_F4E, MOD_B4E, MOD_RC8, MOD_ECL, MOD_ECR, MOD_RC16};
    for (size_t at = 0; at < G_N_ELEMENTS(modes); at++)
        if (has_modifier(operation, modes[at]))
            return true;
    return false;
}

static uint64_t permute(Step *step)
{
    step->is_undefined = has_permute_mode(step->operation);
    uint64_t result = 0;
    for (unsigned at = 0; at < 4; at++) {
        unsigned selector = step->c >> 4 * at & 0xF;
        uint64_t byte = (step->b << 32 | step->a) >> 8 * (selector & 7) & 0xFF;
        result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * at;
    }
    return result;
}

static uint64_t count_ones(Step *step)
{
    return __builtin_popcountll(step->a);
}

static uint64_t count_leading_zeros(Step *step)
{
    return step->a ? __builtin_clzll(step->a) - (64 - step->bits) : step->bits;
}

static uint64_t reverse(Step *step)
{
    uint64_t result = 0;
    for (unsigned at = 0; at < step->bits; at++)
        result = result << 1 | (step->a >> at & 1);
    return result;
}

static uint64_t is_zero(Step *step)
{
    return !step->a;
}

/* Sums, low products and logic are not here: the lane values' own arithmetic is exact on exact operands. */
static Evaluator *const evaluators[OPCODE_COUNT] = {
    [OP_MUL] = multiply_high,
    [OP_MAD] = multiply_high,
    [OP_MUL24] = multiply_24,
    [OP_MAD24] = multiply_24,
    [OP_DIV] = quotient,
    [OP_REM] = remainder_of,
    [OP_ABS] = absolute,
    [OP_MIN] = extreme,
    [OP_MAX] = extreme,
    [OP_SHL] = shift_left,
    [OP_SHR] = shift_right,
    [OP_SHF] = funnel_shift,
    [OP_BFE] = extract_field,
    [OP_BFI] = insert_field,
    [OP_PRMT] = permute,
    [OP_POPC] = count_ones,
    [OP_BREV] = reverse,
    [OP_CNOT] = is_zero,
    [OP_CLZ] = count_leading_zeros,
};

bool can_evaluate(Opcode opcode)
{
    return evaluators[opcode];
}

LaneValue evaluate_exactly(Arena *arena, const Operation *operation, const LaneValue sources[MOST_SOURCES],
                           unsigned bits)
{
    bool varies = sources[0].offsets || sources[1].offsets || sources[2].offsets || sources[3].offsets;
    uint64_t results[WARP_SIZE];
    Step step = {.operation = operation,
                 .bits = type_bits(operation->types[0]),
                 .is_signed = type_table[operation->types[0]].class == CLASS_SIGNED};
    for (unsigned lane = 0; lane < (varies ? WARP_SIZE : 1); lane++) {
        step.a = lane_at(sources[0], lane);
        step.b = lane_at(sources[1], lane);
        step.c = lane_at(sources[2], lane);
        step.d = lane_at(sources[3], lane);
        results[lane] = evaluators[operation->opcode](&step);
        if (step.is_undefined)
            return lanes_unknown();
    }
    return varies ? lanes_from(arena, results, 0, bits) : lanes_constant(results[0], bits);
}
