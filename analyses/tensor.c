/* Reports the matrix multiplies by family, shape and type. */
#include "analyses/descriptor.h"
#include "analyses/reports.h"

/* Zeros and TYPE_NONE stand for what is not known. */
typedef struct {
    Opcode opcode;
    Shape shape;
    Type a, b, accumulator;
    uint32_t sparse;
} Multiply;

static const char *family_name(Opcode opcode)
{
    switch (opcode) {
    case OP_WMMA_MMA:
        return "wmma";
    case OP_WGMMA_MMA_ASYNC:
        return "wgmma";
    case OP_TCGEN05_MMA:
        return "tcgen05";
    default:
        return "mma";
    }
}

/* Types are written D, A, B and then C; but a wmma with only two names D and C, and multiplies halves. */
static Multiply describe(Analysis *analysis, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->opcode == OP_TCGEN05_MMA) {
        Descriptor read = read_descriptor(analysis, instruction);
        return (Multiply){
            operation->opcode, read.shape, read.a, read.b, read.accumulator, has_modifier(operation, MOD_SP)};
    }
    bool halves = operation->opcode == OP_WMMA_MMA && operation->type_count == 2;
    return (Multiply){.opcode = operation->opcode,
                      .shape = operation->shape,
                      .a = halves ? TYPE_F16 : operation->types[1],
                      .b = halves ? TYPE_F16 : operation->types[2],
                      .accumulator = operation->types[0],
                      .sparse = has_modifier(operation, MOD_SP)};
}

/* In an f16 m8n8k4, each of a warp's four quad pairs computes a product of its own. */
static double flops_of(const Multiply *multiply)
{
    Shape shape = multiply->shape;
    bool is_by_quad_pair =
        multiply->opcode == OP_MMA && multiply->a == TYPE_F16 && shape.m == 8 && shape.n == 8 && shape.k == 4;
    return shape.k ? (is_by_quad_pair ? 8.0 : 2.0) * shape.m * shape.n * shape.k : UNKNOWN;
}

static const char *type_name_or_null(Type type)
{
    return type ? type_table[type].name : NULL;
}

static TensorUse start_use(Arena *arena, const Multiply *multiply)
{
    Shape shape = multiply->shape;
    return (TensorUse){.family = family_name(multiply->opcode),
                       .shape = shape.k ? arena_format(arena, "m%un%uk%u", shape.m, shape.n, shape.k) : NULL,
                       .a = type_name_or_null(multiply->a),
                       .b = type_name_or_null(multiply->b),
                       .accumulator = type_name_or_null(multiply->accumulator),
                       .sparse = multiply->sparse};
}

static TensorUse *use_for(Analysis *analysis, Interner *kinds, const Multiply *multiply)
{
    uint32_t at = interner_add_copy(kinds, analysis->scratch, BYTES_OF(*multiply));
    if (at == analysis->result->tensor.count)
        VECTOR_PUSH(analysis->kept, analysis->result->tensor, start_use(analysis->kept, multiply));
    return &analysis->result->tensor.items[at];
}

void report_tensor(Analysis *analysis)
{
    Interner kinds = {0};
    set_metric(analysis, METRIC_TENSOR_FLOPS, 0);
    if (analysis->result->metrics[METRIC_TENSOR_OPS] == 0)
        return;
    VECTOR_EACH (instruction, analysis->function->instructions) {
        if (instruction->operation->effect != EFFECT_MULTIPLY)
            continue;
        Multiply multiply = describe(analysis, instruction);
        TensorUse *use = use_for(analysis, &kinds, &multiply);
        double flops = flops_of(&multiply);
        use->count++;
        use->flops += flops;
        use->loop_depth = MAX(use->loop_depth, loop_depth(analysis->function, instruction->block));
        /* One shape that is not known leaves the sum unknown. */
        analysis->result->metrics[METRIC_TENSOR_FLOPS] += flops;
    }
}
