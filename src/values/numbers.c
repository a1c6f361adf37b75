/* Turns the exact result in each row of meanings.def into code for one lane, and into a loop over a warp. */
#include "values/integers.h"
#include "values/reals.h"

#define INLINED static inline __attribute__((always_inline))

typedef uint64_t Expression(Numbers *in, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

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

/* The compiler drops whatever a row does not use of this. */
INLINED Numbers decode(const Computation *computation, Type type)
{
    unsigned bits = type_bits(type);
    return (Numbers){.computation = computation,
                     .operation = computation->operation,
                     .type = type,
                     .bits = bits,
                     .sign = (uint64_t)type_is_signed(type) << (bits - 1),
                     .test = comparison_of(computation)};
}

INLINED bool in_one_lane(Expression *expression, Numbers in, const uint64_t sources[], uint64_t *result)
{
    in.a = sources[0], in.b = sources[1], in.c = sources[2], in.d = sources[3];
    *result = expression(&in, in.a, in.b, in.c, in.d) & low_bits(in.computation->result_bits);
    return !in.is_undefined;
}

/* Returns the lanes that are undefined. */
INLINED LaneMask in_every_lane(Expression *expression, Numbers in, const uint64_t *const sources[],
                               uint64_t *restrict results)
{
    const uint64_t *a = sources[0], *b = sources[1], *c = sources[2], *d = sources[3];
    uint64_t kept = low_bits(in.computation->result_bits);
    /* A loop vectorises best if everything in it has one width. */
    uint64_t undefined_lanes = 0;
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++) {
        in.a = a[lane], in.b = b[lane], in.c = c[lane], in.d = d[lane];
        in.is_undefined = false;
        results[lane] = expression(&in, in.a, in.b, in.c, in.d) & kept;
        undefined_lanes |= (uint64_t)in.is_undefined << lane;
    }
    return (LaneMask)undefined_lanes;
}

/* The rows */

typedef bool LaneCode(const Computation *computation, Type type, const uint64_t sources[], uint64_t *result);
typedef LaneMask WarpCode(const Computation *computation, Type type, const uint64_t *const sources[],
                          uint64_t *restrict results);

/* The first x86-64 had no vector instructions to compare 64-bit numbers, or to shift each by its own amount.
 */
#ifdef __x86_64__
#define WITH_WIDE_VECTORS __attribute__((target("avx2")))
#define HAS_WIDE_VECTORS __builtin_cpu_supports("avx2")
#else
#define WITH_WIDE_VECTORS
#define HAS_WIDE_VECTORS false
#endif

#define LANE_CODE(name, exact)                                                                   \
    static inline uint64_t name##_exact(G_GNUC_UNUSED Numbers *in, G_GNUC_UNUSED uint64_t a,     \
                                        G_GNUC_UNUSED uint64_t b, G_GNUC_UNUSED uint64_t c,      \
                                        G_GNUC_UNUSED uint64_t d)                                \
    {                                                                                            \
        return exact;                                                                            \
    }                                                                                            \
    __attribute__((flatten)) static bool name##_lane(const Computation *computation, Type type,  \
                                                     const uint64_t sources[], uint64_t *result) \
    {                                                                                            \
        return in_one_lane(name##_exact, decode(computation, type), sources, result);            \
    }

#define WARP_CODE(name, expression, attribute)                                                         \
    attribute __attribute__((flatten)) static LaneMask name(const Computation *computation, Type type, \
                                                            const uint64_t *const sources[],           \
                                                            uint64_t *restrict results)                \
    {                                                                                                  \
        return in_every_lane(expression, decode(computation, type), sources, results);                 \
    }

#define MEANING(id, letters, exact, lanes, rule, form)     \
    LANE_CODE(meaning_##id, exact)                         \
    WARP_CODE(meaning_##id##_warp, meaning_##id##_exact, ) \
    WARP_CODE(meaning_##id##_wide, meaning_##id##_exact, WITH_WIDE_VECTORS)
#define VARIANT(name, opcode, condition, letters, exact) LANE_CODE(variant_##name, exact)
#include "values/meanings.def"

typedef struct {
    LaneCode *lane;
    WarpCode *warp, *wide_warp; /* NULL for a variant, since those are rare */
    bool reads_second_type;
} Code;

static const Code *code_of(const Computation *computation)
{
    static const Code meanings[OPCODE_COUNT] = {
#define MEANING(id, letters, exact, lanes, rule, form) \
    [OP_##id] = {meaning_##id##_lane, meaning_##id##_warp, meaning_##id##_wide, letters[0] == 'u'},
#include "values/meanings.def"
    };
    static const Code variants[VARIANT_COUNT] = {
#define VARIANT(name, opcode, condition, letters, exact) \
    [VARIANT_##name] = {variant_##name##_lane, NULL, NULL, letters[0] == 'u'},
#include "values/meanings.def"
    };
    const Code *code =
        computation->variant ? &variants[computation->variant] : &meanings[computation->operation->opcode];
    g_assert(code->lane);
    return code;
}

static bool compute_parts(const Computation *computation, const uint64_t sources[MOST_SOURCES],
                          uint64_t *result)
{
    Type whole = computation->operation->types[0];
    unsigned bits = type_bits(part_type(whole));
    uint64_t packed = 0;
    for (unsigned shift = 0; shift < type_bits(whole); shift += bits) {
        uint64_t parts[MOST_SOURCES];
        uint64_t part;
        for (unsigned at = 0; at < MOST_SOURCES; at++)
            parts[at] = sources[at] >> shift & low_bits(bits);
        if (!code_of(computation)->lane(computation, part_type(whole), parts, &part))
            return false;
        packed |= (part & low_bits(bits)) << shift;
    }
    *result = packed & low_bits(computation->result_bits);
    return true;
}

bool compute_number(const Computation *computation, const uint64_t sources[MOST_SOURCES], uint64_t *result)
{
    if (G_UNLIKELY(computation->is_packed))
        return compute_parts(computation, sources, result);
    const Code *code = code_of(computation);
    return code->lane(computation, computation->operation->types[code->reads_second_type], sources, result);
}

static void compute_lane_by_lane(const Computation *computation, const uint64_t *const sources[],
                                 LaneNumbers *result)
{
    for (LaneMask rest = result->known; rest; rest &= rest - 1) {
        unsigned lane = __builtin_ctz(rest);
        const uint64_t numbers[] = {sources[0][lane], sources[1][lane], sources[2][lane], sources[3][lane]};
        if (!compute_number(computation, numbers, &result->numbers[lane]))
            result->known &= ~((LaneMask)1 << lane);
    }
}

void compute_numbers(const Computation *computation, const LaneNumbers *sources, LaneNumbers *restrict result)
{
    static const uint64_t zeros[WARP_SIZE];
    const uint64_t *numbers[MOST_SOURCES] = {zeros, zeros, zeros, zeros};
    for (unsigned at = 0; at < computation->source_count; at++) {
        numbers[at] = sources[at].numbers;
        result->known &= sources[at].known;
    }
    const Code *code = code_of(computation);
    WarpCode *warp = HAS_WIDE_VECTORS ? code->wide_warp : code->warp;
    if (warp && !computation->is_packed)
        result->known &= ~warp(computation, computation->operation->types[code->reads_second_type], numbers,
                               result->numbers);
    else
        compute_lane_by_lane(computation, numbers, result);
}
