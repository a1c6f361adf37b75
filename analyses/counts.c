/* Counts the metrics that follow from operations alone. Each distinct operation is looked at once. */
#include "analyses/operations.h"
#include "analyses/reports.h"

static const struct {
    Metric loads, stores;
} traffic_metrics[MEMORY_SPACE_COUNT] = {
    [SPACE_GENERIC] = {METRIC_GENERIC_LOADS, METRIC_GENERIC_STORES},
    [SPACE_GLOBAL] = {METRIC_GLOBAL_LOADS, METRIC_GLOBAL_STORES},
    [SPACE_SHARED] = {METRIC_SHARED_LOADS, METRIC_SHARED_STORES},
    [SPACE_LOCAL] = {METRIC_LOCAL_LOADS, METRIC_LOCAL_STORES},
    [SPACE_CONST] = {METRIC_CONST_LOADS, METRIC_CONST_STORES},
    [SPACE_PARAM] = {METRIC_PARAM_LOADS, METRIC_PARAM_STORES},
};

static void add_tally(double *metrics, const Operation *operation, uint32_t count)
{
    Effect effect = operation->effect;
    unsigned traits = operation->traits;
    metrics[traffic_metrics[operation->space].loads] += effect == EFFECT_LOAD ? count : 0;
    metrics[traffic_metrics[operation->space].stores] += effect == EFFECT_STORE ? count : 0;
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

void report_counts(Analysis *analysis)
{
    start_sums(analysis, PART_COUNTS);
    set_metric(analysis, METRIC_INSTRUCTIONS, analysis->function->instructions.count);
    VECTOR_EACH (tally, analysis->function->tallies)
        add_tally(analysis->result->metrics, tally->operation, tally->count);
    analysis->result->uses_setmaxnreg = uses_opcode(analysis->function, OP_SETMAXNREG);
    analysis->result->uses_alloca = uses_opcode(analysis->function, OP_ALLOCA);
}

void report_mnemonics(Analysis *analysis)
{
    Arena *kept = analysis->kept;
    VECTOR_RESERVE(kept, analysis->result->mnemonics, analysis->function->tallies.count);
    VECTOR_EACH (tally, analysis->function->tallies)
        VECTOR_PUSH(kept, analysis->result->mnemonics,
                    (MnemonicCount){arena_text(kept, tally->operation->mnemonic), tally->count});
}
