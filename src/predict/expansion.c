/* What ptxas makes of one PTX instruction: none where it folds it into another, and a sequence for a division
   or a root. The counts are those of the usual path, as nvdisasm shows it for sm_80. */
#include "analyses/memory.h"
#include "analyses/pointers.h"
#include "base/target.h"
#include "predict/schedule.h"

typedef enum {
    OF_INTEGERS,
    OF_LONGS,
    OF_HALVES,
    OF_FLOATS, /* rounded as IEEE 754 says */
    OF_ROUGH_FLOATS,
    OF_DOUBLES,
} Arithmetic;

static const struct Sequence {
    Opcode opcode;
    Arithmetic arithmetic;
    uint8_t fp32, imad, alu, fp64, xu, control;
} sequences[] = {
    /* clang-format off */
    /*                          fp32 imad alu fp64 xu control */
    {OP_DIV,   OF_INTEGERS,       0,   6,  11,  0,  3,  0},
    {OP_DIV,   OF_LONGS,          0,  30,  40,  0,  3,  2},
    {OP_DIV,   OF_FLOATS,         5,   0,   1,  0,  1,  3},
    {OP_DIV,   OF_ROUGH_FLOATS,   1,   0,   0,  0,  1,  0},
    {OP_DIV,   OF_DOUBLES,        1,   1,   3,  8,  1,  3},
    {OP_RCP,   OF_FLOATS,         3,   0,   3,  0,  1,  3},
    {OP_RCP,   OF_DOUBLES,        0,   1,   2,  5,  1,  3},
    {OP_SQRT,  OF_FLOATS,         4,   0,   2,  0,  1,  3},
    {OP_SQRT,  OF_DOUBLES,        0,   3,   4,  8,  1,  3},
    {OP_RSQRT, OF_DOUBLES,        0,   3,   2,  5,  1,  3},
    {OP_SIN,   OF_ROUGH_FLOATS,   1,   0,   0,  0,  1,  0},
    {OP_COS,   OF_ROUGH_FLOATS,   1,   0,   0,  0,  1,  0},
    {OP_MUL,   OF_LONGS,          0,   3,   1,  0,  0,  0},
    {OP_MAD,   OF_LONGS,          0,   3,   1,  0,  0,  0},
    {OP_MIN,   OF_LONGS,          0,   0,   4,  0,  0,  0},
    {OP_MAX,   OF_LONGS,          0,   0,   4,  0,  0,  0},
    {OP_MIN,   OF_DOUBLES,        0,   1,   3,  1,  0,  0},
    {OP_MAX,   OF_DOUBLES,        0,   1,   3,  1,  0,  0},
    /* clang-format on */
};

static Expansion one_on(Pipe pipe, unsigned count, Landmark landmark, float size)
{
    Expansion expansion = {.pipe = pipe, landmark, size};
    expansion.counts[pipe] = (uint8_t)MIN(count, UINT8_MAX);
    return expansion;
}

static Expansion plain(Pipe pipe, unsigned count)
{
    return one_on(pipe, count, LANDMARK_OTHER, (float)count);
}

static Arithmetic arithmetic_of(const Operation *operation)
{
    Type type = operation->types[0];
    if (!type_is_float(type))
        return type_bits(type) == 64 ? OF_LONGS : OF_INTEGERS;
    if (type != TYPE_F32 && type != TYPE_F32X2)
        return type == TYPE_F64 ? OF_DOUBLES : OF_HALVES;
    return has_modifier(operation, MOD_APPROX) || has_modifier(operation, MOD_FULL) ? OF_ROUGH_FLOATS
                                                                                    : OF_FLOATS;
}

unsigned thread_flops(const Operation *operation)
{
    Opcode opcode = operation->opcode;
    Type type = operation->types[0];
    unsigned each =
        opcode == OP_FMA || opcode == OP_MAD ? 2 : opcode == OP_ADD || opcode == OP_SUB || opcode == OP_MUL;
    bool is_pair = type == TYPE_F16X2 || type == TYPE_BF16X2 || type == TYPE_F32X2;
    return type_is_float(type) ? each << is_pair : 0;
}

/* True if every use of its result is by an instruction with one of the two opcodes. */
static bool only_feeds(const Function *function, const Instruction *instruction, Opcode one, Opcode other)
{
    IdSpan uses = instruction->value_count ? lists_at(function->uses, instruction->first_value) : (IdSpan){0};
    VECTOR_EACH (use, uses) {
        const Instruction *user = input_reader(function, *use);
        if (!user || (user->operation->opcode != one && user->operation->opcode != other) ||
            has_modifier(user->operation, MOD_RN))
            return false;
    }
    return uses.count && !instruction->guard;
}

static bool has_constant(const Function *function, const Instruction *instruction)
{
    return operand_constant(function, operands_at(instruction->operands, 2), &(int64_t){0});
}

/* A product or a constant shift that only sums use becomes part of an IMAD, an FFMA or an LEA. */
static bool joins_sum(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    bool may_join = operation->opcode == OP_SHL
                        ? has_constant(function, instruction)
                        : operation->opcode == OP_MUL && !has_modifier(operation, MOD_RN) &&
                              !has_modifier(operation, MOD_HI) && arithmetic_of(operation) != OF_LONGS;
    return may_join && only_feeds(function, instruction, OP_ADD, OP_SUB);
}

static bool takes_in_product(const Function *function, const Instruction *sum)
{
    VECTOR_EACH (value, instruction_reads(function, sum)) {
        const Instruction *writer = value_writer(function, *value);
        if (writer && writer->operation->opcode == OP_MUL && joins_sum(function, writer))
            return true;
    }
    return false;
}

/* Without .ftz, a rough result is scaled around the special function to keep subnormal numbers. */
static Expansion expand_sequence(const Operation *operation, const struct Sequence *sequence)
{
    bool scales = sequence->arithmetic == OF_ROUGH_FLOATS && !has_modifier(operation, MOD_FTZ) &&
                  operation->opcode != OP_SIN && operation->opcode != OP_COS && operation->opcode != OP_TANH;
    Expansion expansion = {
        .pipe = sequence->xu ? PIPE_XU : PIPE_ALU, sequence->xu ? LANDMARK_SPECIAL : LANDMARK_OTHER, 1};
    expansion.counts[PIPE_FP32] = sequence->fp32 + 2 * scales;
    expansion.counts[PIPE_IMAD] = sequence->imad;
    expansion.counts[PIPE_ALU] = sequence->alu + scales;
    expansion.counts[PIPE_FP64] = sequence->fp64;
    expansion.counts[PIPE_XU] = sequence->xu;
    expansion.counts[PIPE_CONTROL] = sequence->control;
    return expansion;
}

static const struct Sequence *find_sequence(Opcode opcode, Arithmetic arithmetic)
{
    static const struct Sequence special = {.arithmetic = OF_ROUGH_FLOATS, .xu = 1};
    opcode = opcode == OP_REM ? OP_DIV : opcode;
    for (size_t at = 0; at < G_N_ELEMENTS(sequences); at++)
        if (sequences[at].opcode == opcode && sequences[at].arithmetic == arithmetic)
            return &sequences[at];
    return opcode >= OP_RCP && opcode <= OP_TANH ? &special : NULL;
}

static Expansion expand_conversion(const Function *function, const Operation *operation)
{
    Type to = operation->types[0], from = operation->types[1];
    if (type_is_integer(to) && type_is_integer(from)) {
        bool extends_sign = type_bits(to) > type_bits(from) && type_is_signed(from);
        return plain(PIPE_ALU, extends_sign || (type_bits(from) < 32 && type_bits(to) > type_bits(from)));
    }
    bool is_whole = has_modifier(operation, MOD_RNI) || has_modifier(operation, MOD_RZI) ||
                    has_modifier(operation, MOD_RMI) || has_modifier(operation, MOD_RPI);
    bool is_slow = is_whole || type_bits(to) == 64 || type_bits(from) == 64 ||
                   (type_is_integer(from) && target_number(function->module->target) < 86);
    return plain(is_slow ? PIPE_XU : from == TYPE_F16 ? PIPE_FP16 : PIPE_ALU, 1);
}

static Expansion expand_real(const Function *function, const Instruction *instruction, Arithmetic arithmetic)
{
    const Operation *operation = instruction->operation;
    unsigned flops = thread_flops(operation);
    if (operation->opcode == OP_NEG || operation->opcode == OP_ABS || joins_sum(function, instruction))
        return plain(PIPE_ALU, 0);
    flops *= operation->opcode != OP_FMA && takes_in_product(function, instruction) ? 2 : 1;
    if (arithmetic == OF_HALVES)
        return plain(PIPE_FP16, 1);
    if (arithmetic == OF_DOUBLES)
        return operation->traits & TRAIT_MOVES ? plain(PIPE_ALU, 2)
                                               : one_on(PIPE_FP64, 1, LANDMARK_DOUBLE, (float)MAX(flops, 1));
    return flops ? one_on(PIPE_FP32, 1, LANDMARK_FLOAT, (float)flops) : plain(PIPE_ALU, 1);
}

static Expansion expand_integer(const Function *function, const Instruction *instruction, unsigned words)
{
    const Operation *operation = instruction->operation;
    if (joins_sum(function, instruction))
        return plain(PIPE_ALU, 0);
    switch (operation->opcode) {
    case OP_ADD:
    case OP_SUB:
        return takes_in_product(function, instruction) ? plain(PIPE_IMAD, 1) : plain(PIPE_ALU, words);
    case OP_MUL ... OP_MAD24:
    case OP_MADC:
    case OP_DP4A:
    case OP_DP2A:
        return plain(PIPE_IMAD, 1);
    case OP_POPC ... OP_BREV:
        return plain(PIPE_XU, words);
    case OP_AND ... OP_NOT:
        /* A comparison takes in one predicate, and any instruction can invert what it reads. */
        return plain(PIPE_ALU, operation->types[0] == TYPE_PRED || operation->opcode == OP_NOT ? 0 : words);
    default:
        return plain(PIPE_ALU, words);
    }
}

static Expansion expand_arithmetic(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    Arithmetic arithmetic = arithmetic_of(operation);
    const struct Sequence *sequence = find_sequence(operation->opcode, arithmetic);
    if (sequence && sequence->opcode == OP_DIV && arithmetic <= OF_LONGS &&
        has_constant(function, instruction))
        return plain(PIPE_IMAD, arithmetic == OF_LONGS ? 10 : 3);
    if (sequence)
        return expand_sequence(operation, sequence);
    return arithmetic > OF_LONGS ? expand_real(function, instruction, arithmetic)
                                 : expand_integer(function, instruction, 1 + (arithmetic == OF_LONGS));
}

/* A parameter, or a constant at a fixed place, is an operand of what uses it. */
static Expansion expand_access(Analysis *analysis, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    Space space = resolved_space(analysis, instruction);
    if (space == SPACE_PARAM || space == SPACE_CONST) {
        const Operand *address = instruction_address(instruction);
        const Operand *base =
            address && address->nested ? original_operand(analysis->function, address + 1) : NULL;
        return plain(PIPE_CONSTANT, space == SPACE_CONST && base && base->kind == OPERAND_REGISTER);
    }
    Landmark landmark = landmark_of_access(operation, space);
    if (operation->traits & TRAIT_BULK)
        return one_on(PIPE_UNIFORM, 1, landmark, 1);
    Merge merge = merge_of(analysis, instruction);
    unsigned bytes = MAX(MAX(access_bytes(analysis->function, instruction), merge.bytes), WORD_BYTES);
    bool is_wmma = operation->opcode == OP_WMMA_LOAD || operation->opcode == OP_WMMA_STORE;
    unsigned count = merge.follows_first ? 0 : is_wmma ? MAX(bytes / (space == SPACE_SHARED ? 16 : 4), 1) : 1;
    return one_on(PIPE_LSU, count, landmark, count ? (float)bytes / WORD_BYTES : 0);
}

static Expansion expand_multiply(Analysis *analysis, const Instruction *instruction)
{
    float size = size_of_multiply(analysis, instruction);
    bool is_split = instruction->operation->opcode == OP_WMMA_MMA;
    return one_on(PIPE_TENSOR, is_split ? (unsigned)fmaxf(size / 2, 1) : 1, LANDMARK_MULTIPLY, size);
}

static bool falls_through(const Function *function, const Instruction *jump)
{
    IdSpan successors = lists_at(function->graph.successors, jump->block);
    return !jump->guard && successors.count == 1 && successors.items[0] != exit_block(function) &&
           !is_back_edge(function, jump->block, successors.items[0]);
}

static bool reads_special(const Instruction *move)
{
    const Operand *source = operands_at(move->operands, 1);
    return source && source->kind == OPERAND_SPECIAL && source->id != SPECIAL_NTID &&
           source->id != SPECIAL_NCTAID;
}

Expansion expansion_of(Analysis *analysis, const Instruction *instruction)
{
    const Function *function = analysis->function;
    const Operation *operation = instruction->operation;
    if (is_access(instruction))
        return expand_access(analysis, instruction);
    if (operation->effect == EFFECT_MULTIPLY)
        return expand_multiply(analysis, instruction);
    if (operation->effect == EFFECT_BARRIER)
        return one_on(PIPE_CONTROL, 1, LANDMARK_BARRIER, 1);
    if (operation->effect != EFFECT_NONE)
        return plain(PIPE_CONTROL,
                     !(operation->effect == EFFECT_JUMP && falls_through(function, instruction)));
    switch (operation->opcode) {
    case OP_MOV:
        return reads_special(instruction) ? plain(PIPE_CONTROL, 1)
                                          : plain(PIPE_ALU, instruction->guard != NULL);
    case OP_CVTA:
        return plain(PIPE_ALU, 0);
    case OP_CVT:
        return expand_conversion(function, operation);
    case OP_SHFL:
        return one_on(PIPE_LSU, 1, LANDMARK_SHUFFLE, 1);
    case OP_TEX ... OP_SURED:
        return plain(PIPE_TEX, 1);
    default:
        return operation->opcode <= OP_PRMT ? expand_arithmetic(function, instruction) : plain(PIPE_ALU, 1);
    }
}
