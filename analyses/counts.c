/* The metrics that follow from mnemonics alone, worked out once for each spelling. */
#include "analyses/reports.h"

bool is_f64_op(const Operation *operation)
{
    if (operation->traits & TRAIT_MOVES || operation->effect == EFFECT_MULTIPLY)
        return false;
    for (uint32_t at = 0; at < operation->type_count; at++)
        if (operation->types[at] == TYPE_F64)
            return true;
    return false;
}

static void add_tally(double *metrics, const Operation *operation, uint32_t count)
{
    Effect effect = operation->effect;
    unsigned traits = operation->traits;
    metrics[metric_loads(operation->space)] += effect == EFFECT_LOAD ? count : 0;
    metrics[metric_stores(operation->space)] += effect == EFFECT_STORE ? count : 0;
    metrics[METRIC_ATOMICS] += effect == EFFECT_ATOMIC ? count : 0;
    metrics[METRIC_ASYNC_COPIES] += effect == EFFECT_COPY ? count : 0;
    metrics[METRIC_BARRIERS] += effect == EFFECT_BARRIER ? count : 0;
    metrics[METRIC_CALLS] += effect == EFFECT_CALL ? count : 0;
    metrics[METRIC_TENSOR_OPS] += effect == EFFECT_MULTIPLY ? count : 0;
    metrics[METRIC_MATRIX_LOADS] += traits & TRAIT_MATRIX_LOAD ? count : 0;
    metrics[METRIC_MATRIX_STORES] += traits & TRAIT_MATRIX_STORE ? count : 0;
    metrics[METRIC_TMA_COPIES] += traits & TRAIT_BULK ? count : 0;
    metrics[METRIC_F64_OPS] += is_f64_op(operation) ? count : 0;
}

static void start_counts(Analysis *analysis)
{
    static const Metric counted[] = {METRIC_ATOMICS,       METRIC_ASYNC_COPIES, METRIC_BARRIERS,
                                     METRIC_CALLS,         METRIC_TENSOR_OPS,   METRIC_MATRIX_LOADS,
                                     METRIC_MATRIX_STORES, METRIC_TMA_COPIES,   METRIC_F64_OPS};
    for (size_t at = 0; at < G_N_ELEMENTS(counted); at++)
        set_metric(analysis, counted[at], 0);
    for (Space space = 0; space <= SPACE_PARAM; space++) {
        set_metric(analysis, metric_loads(space), 0);
        set_metric(analysis, metric_stores(space), 0);
    }
}

void report_counts(Analysis *analysis)
{
    FunctionResult *result = analysis->result;
    const Function *function = analysis->function;
    start_counts(analysis);
    set_metric(analysis, METRIC_INSTRUCTIONS, function->instructions.count);
    if (analysis->parts & PART_MNEMONICS)
        VECTOR_RESERVE(analysis->kept, result->mnemonics, function->tallies.count);
    VECTOR_EACH (tally, function->tallies) {
        add_tally(result->metrics, tally->operation, tally->count);
        result->uses_setmaxnreg |= tally->operation->opcode == OP_SETMAXNREG;
        if (analysis->parts & PART_MNEMONICS)
            VECTOR_PUSH(
                analysis->kept, result->mnemonics,
                (MnemonicCount){arena_text(analysis->kept, tally->operation->mnemonic), tally->count});
    }
}
