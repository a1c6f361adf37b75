/* The analysis of one function: IR in, a FunctionResult out, and no I/O. */
#pragma once

#include "ir/function.h"
#include "results/results.h"

typedef struct Divergence Divergence;
typedef struct Liveness Liveness;
typedef struct LaneModel LaneModel;
typedef struct Locations Locations;
typedef struct Pressure Pressure;
typedef struct Reasons Reasons;

typedef struct {
    const Function *function;
    Launch launch;
    ResultParts parts;      /* to build, with all their prerequisites */
    FunctionResult *result; /* a step reads only what its prerequisites have written there */
    Arena *scratch;         /* freed with the IR */
    Arena *kept;            /* holds what the result points to */

    /* Each is computed when its own header's function first asks for it. */
    const Divergence *divergence;
    Liveness *liveness;
    const Pressure *pressure;
    const struct Pointer *pointers;
    const double *loop_weights;
    Locations *locations;
    const Reasons *reasons;
    LaneModel *lane_model;

    VECTOR(struct CostlyAccess) costly_accesses; /* report_access_costs() leaves these for lint */
} Analysis;

ResultParts with_prerequisites(ResultParts parts);

/* Runs the steps that build the parts. */
void analyse_function(Analysis *analysis);

/* Sets all the metrics of a producer to 0. */
void start_sums(Analysis *analysis, ResultParts producer);

static inline void set_metric(Analysis *analysis, Metric metric, double value)
{
    analysis->result->metrics[metric] = value;
}

/* Records that a walk ran out of steps, so that the rule may lack findings. */
static inline void give_up_on(Analysis *analysis, Rule rule)
{
    analysis->result->over_budget |= rule_bit(rule);
}
