/* The analysis of one function: IR in, a FunctionResult out, and no I/O. */
#pragma once

#include "ir/function.h"
#include "results/results.h"

typedef struct Divergence Divergence;
typedef struct Liveness Liveness;
typedef struct Locations Locations;
typedef struct Pressure Pressure;
typedef struct Provenance Provenance;
typedef struct Reasons Reasons;
typedef struct Warp Warp;

typedef struct {
    const Function *function;
    ResultParts parts;
    FunctionResult *result; /* its `block` is set beforehand */
    Arena *scratch;         /* freed with the IR */
    Arena *kept;            /* holds what the result points to */

    /* Each is computed when its own header's function first asks for it. */
    const Divergence *divergence;
    Liveness *liveness;
    const Pressure *pressure;
    const Provenance *provenance;
    const double *loop_weights;
    Locations *locations;
    const Reasons *reasons;
    Warp *model_warp, **later_warps, *one_thread;

    VECTOR(struct CostlyAccess) costly_accesses; /* report_access_costs() leaves these for lint */
} Analysis;

/* Fills in the metrics and the parts that were asked for. */
void analyse_function(Analysis *analysis);

static inline void set_metric(Analysis *analysis, Metric metric, double value)
{
    analysis->result->metrics[metric] = value;
}

/* Records that a walk ran out of steps, so that the rule may lack findings. */
static inline void give_up_on(Analysis *analysis, Rule rule)
{
    analysis->result->over_budget |= rule_bit(rule);
}
