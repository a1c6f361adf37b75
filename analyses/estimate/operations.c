/* What ptxas makes of each operation that a function uses. */
#include "analyses/estimate/compilation.h"

/* True if the low word of its result depends on only the low words of its inputs. */
static bool carries_upwards(const Operation *operation)
{
    switch (operation->opcode) {
    case OP_MOV:
        return true;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MAD:
    case OP_NEG:
    case OP_SHL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_NOT:
    case OP_SELP:
        return type_is_integer(operation->types[0]) && !has_modifier(operation, MOD_HI);
    default:
        return false;
    }
}

static bool converts_integers(const Operation *operation)
{
    return operation->opcode == OP_CVT && type_is_integer(operation->types[0]) &&
           type_is_integer(operation->types[1]);
}

static Demand input_demand(const Operation *operation, Demand on_results)
{
    if (converts_integers(operation))
        return type_bits(operation->types[0]) < 64 ? DEMAND_LOW_WORD : on_results;
    return carries_upwards(operation) ? on_results : DEMAND_ALL;
}

/* Copies fold, and so do the 16-bit halves of a word, and the steps of an address that fit into a wide
   multiply-add or an offset. */
static Folding folding_of(const Operation *operation)
{
    uint32_t bits = type_bits(operation->types[0]);
    switch (operation->opcode) {
    case OP_MOV:
        return bits == 32 ? FOLDS_ALWAYS : FOLDS_IF_ONE_RESULT;
    case OP_CVTA:
        return FOLDS_ALWAYS;
    case OP_CVT:
        return converts_integers(operation) && bits >= type_bits(operation->types[1]) ? FOLDS_ALWAYS
                                                                                      : FOLDS_NEVER;
    case OP_MUL:
        return has_modifier(operation, MOD_WIDE) || (has_modifier(operation, MOD_LO) && bits == 64)
                   ? FOLDS_ALWAYS
                   : FOLDS_NEVER;
    case OP_SHL:
        return bits == 64 ? FOLDS_ALWAYS : FOLDS_NEVER;
    case OP_ADD:
        if (!type_is_integer(operation->types[0]))
            return FOLDS_NEVER;
        return bits == 64 ? FOLDS_INTO_INSTRUCTION : FOLDS_INTO_SHARED_ACCESS;
    default:
        return FOLDS_NEVER;
    }
}

uint32_t temporaries_of(const Operation *operation)
{
    Type type = operation->types[0];
    if (type_is_integer(type))
        return type_bits(type) == 64 ? 12 : 3;
    if (type == TYPE_F64)
        return operation->opcode == OP_DIV ? 14 : 8;
    if (has_modifier(operation, MOD_APPROX) || has_modifier(operation, MOD_FULL))
        return 0;
    return operation->opcode == OP_DIV ? 7 : 4;
}

static Work work_of(const Operation *operation)
{
    Type type = operation->types[0];
    switch (operation->opcode) {
    case OP_DIV:
    case OP_REM:
    case OP_RCP:
    case OP_SQRT:
    case OP_RSQRT:
        return temporaries_of(operation) ? WORK_EXPANSION : WORK_OTHER;
    case OP_LD:
    case OP_LDU:
    case OP_LDMATRIX:
    case OP_WMMA_LOAD:
    case OP_TEX:
    case OP_ST:
        return WORK_ACCESS;
    case OP_CALL:
        return WORK_CALL;
    case OP_SHFL:
        return WORK_SHUFFLE;
    default:
        if (moves_data_or_control(operation))
            return WORK_OTHER;
        if (type_table[type].class == CLASS_FLOAT)
            return type == TYPE_F64 ? WORK_DOUBLE : WORK_FLOAT;
        if (type_bits(type) != 64)
            return WORK_OTHER;
        return operation->opcode == OP_MUL || operation->opcode == OP_MAD ? WORK_LONG_PRODUCT : WORK_LONG;
    }
}

static bool is_integer_work(const Operation *operation)
{
    if (operation->variance != VARIES_WITH_INPUTS || operation->opcode == OP_DIV ||
        operation->opcode == OP_REM)
        return false;
    return operation->traits & TRAIT_MOVES || (type_table[operation->types[0]].class != CLASS_FLOAT &&
                                               type_table[operation->types[1]].class != CLASS_FLOAT);
}

static OperationClass classify(const Operation *operation)
{
    Effect effect = operation->effect;
    bool is_fence =
        effect == EFFECT_BARRIER || effect == EFFECT_CALL || has_modifier(operation, MOD_VOLATILE);
    bool has_latency = effect == EFFECT_LOAD
                           ? operation->space != SPACE_PARAM && operation->space != SPACE_CONST
                           : operation->opcode == OP_TEX || operation->opcode == OP_TLD4;
    return (OperationClass){
        {DEMAND_NONE, input_demand(operation, DEMAND_LOW_WORD), input_demand(operation, DEMAND_ALL)},
        folding_of(operation),
        work_of(operation),
        is_integer_work(operation),
        is_fence,
        has_latency,
        is_fence || has_latency || moves_data_or_control(operation)};
}

void classify_operations(Compilation *compilation)
{
    uint32_t count = 0;
    VECTOR_EACH (tally, compilation->function->tallies)
        raise_to(&count, tally->operation->id + 1);
    compilation->classes = ARENA_ARRAY(compilation->arena, OperationClass, count);
    VECTOR_EACH (tally, compilation->function->tallies)
        compilation->classes[tally->operation->id] = classify(tally->operation);
}
