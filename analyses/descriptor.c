/* Decodes the fields of a tcgen05 instruction descriptor, as CUTLASS's mma_sm100_desc.hpp lays them out. */
#include "analyses/descriptor.h"

#include "analyses/lanes/warp.h"
#include "base/target.h"

enum {
    FORMAT_COUNT = 8
};

typedef struct {
    Type formats[FORMAT_COUNT]; /* of A and B, by their code */
    Type input, accumulator;    /* where the kind leaves no choice */
    uint32_t k;                 /* of the dense form; the sparse form's is twice that */
    bool is_block_scaled;
    unsigned doubling_bit; /* the bit that doubles K on sm_107; 0 if none does */
} KindInfo;

#define NARROW_FLOATS                                                    \
    {                                                                    \
        TYPE_E4M3, TYPE_E5M2, TYPE_NONE, TYPE_E2M3, TYPE_E3M2, TYPE_E2M1 \
    }

static const KindInfo kinds[MULTIPLY_KIND_COUNT] = {
    [MULTIPLY_KIND_F16] = {.formats = {TYPE_F16, TYPE_BF16}, .k = 16},
    [MULTIPLY_KIND_TF32] = {.input = TYPE_TF32, .accumulator = TYPE_F32, .k = 8},
    [MULTIPLY_KIND_F8F6F4] = {.formats = NARROW_FLOATS, .k = 32, .doubling_bit = 29},
    [MULTIPLY_KIND_I8] = {.formats = {TYPE_U8, TYPE_S8}, .accumulator = TYPE_S32, .k = 32},
    [MULTIPLY_KIND_MXF8F6F4] = {.formats = NARROW_FLOATS,
                                .accumulator = TYPE_F32,
                                .k = 32,
                                .is_block_scaled = true,
                                .doubling_bit = 31},
    [MULTIPLY_KIND_MXF4] =
        {.input = TYPE_E2M1, .accumulator = TYPE_F32, .k = 64, .is_block_scaled = true, .doubling_bit = 3},
    [MULTIPLY_KIND_MXF4NVF4] =
        {.input = TYPE_E2M1, .accumulator = TYPE_F32, .k = 64, .is_block_scaled = true, .doubling_bit = 3},
};

/* NONE unless the field is one constant. */
static uint32_t field(Arena *arena, LaneValue descriptor, unsigned position, unsigned length)
{
    LaneValue mask = lanes_constant(low_bits(length) << position, 32);
    LaneValue masked = lanes_logic(arena, TABLE_A & TABLE_B, descriptor, mask, lanes_constant(0, 32));
    return lanes_are_constant(masked) ? (uint32_t)(masked.base >> position) : NONE;
}

static Type input_type(const KindInfo *kind, uint32_t code)
{
    return kind->input || code == NONE ? kind->input : kind->formats[code];
}

static Type accumulator_type(const KindInfo *kind, uint32_t code)
{
    if (kind->accumulator || !kind->k)
        return kind->accumulator;
    return code == 0 ? TYPE_F16 : code == 1 ? TYPE_F32 : TYPE_NONE;
}

/* 0 unless the bits that choose it are constant. */
static uint32_t read_k(Arena *arena, LaneValue descriptor, const KindInfo *kind, bool is_sparse,
                       bool is_sm_107)
{
    uint32_t is_doubled =
        is_sm_107 && kind->doubling_bit ? field(arena, descriptor, kind->doubling_bit, 1) : 0;
    /* The 4-bit forms have a size between those two, which before sm_107 only the dense ones take. */
    uint32_t is_long =
        kind->input == TYPE_E2M1 && (is_sm_107 || !is_sparse) ? field(arena, descriptor, 31, 1) : 0;
    if (is_doubled == NONE || is_long == NONE || (is_doubled && is_long))
        return 0;
    return (is_long ? 96 : kind->k << is_doubled) << is_sparse;
}

static Shape read_shape(Arena *arena, LaneValue descriptor, const KindInfo *kind, bool is_sparse,
                        bool is_sm_107)
{
    /* sm_107 describes the scales with the low bits of M. */
    unsigned unused = is_sm_107 && kind->is_block_scaled ? 3 : 0;
    uint32_t n = field(arena, descriptor, 17, 6);
    uint32_t m = field(arena, descriptor, 24 + unused, 5 - unused);
    uint32_t k = read_k(arena, descriptor, kind, is_sparse, is_sm_107);
    if (!k || n == NONE || m == NONE)
        return (Shape){0};
    m <<= unused;
    bool is_valid = n >= 1 && n <= 32 && m >= (kind->is_block_scaled ? 8 : 2) && !(m & (m - 1));
    return is_valid ? (Shape){16 * m, 8 * n, k} : (Shape){0};
}

static bool is_of_sm_107_family(const Module *module)
{
    uint64_t number = target_number(module->target);
    return number >= 107 && number < 110;
}

/* The instruction is issued by one thread, which may be any. */
static LaneValue descriptor_value(Analysis *analysis, const Operand *operand)
{
    if (!analysis->one_thread)
        analysis->one_thread = warp_new(analysis, divergence_of(analysis), WARP_AS_ONE_THREAD);
    LaneValue value = warp_operand(analysis->one_thread, operand, 32);
    return value.bits == 32 ? value : lanes_unknown();
}

Descriptor read_descriptor(Analysis *analysis, const Instruction *multiply)
{
    Arena *arena = analysis->scratch;
    const KindInfo *kind = &kinds[multiply->operation->multiply_kind];
    /* It follows D, A, B and, in the sparse forms, the metadata. */
    bool is_sparse = has_modifier(multiply->operation, MOD_SP);
    LaneValue descriptor = descriptor_value(analysis, operands_at(multiply->operands, 3 + is_sparse));
    return (Descriptor){.shape = read_shape(arena, descriptor, kind, is_sparse,
                                            is_of_sm_107_family(analysis->function->module)),
                        .a = input_type(kind, field(arena, descriptor, 7, 3)),
                        .b = input_type(kind, field(arena, descriptor, 10, 3)),
                        .accumulator = accumulator_type(kind, field(arena, descriptor, 4, 2))};
}
