/* Predicts ptxas's register count for a kernel. It needs no IR, only the features of each function. The
   fitting in model/ runs these same functions, through model/dump_features.c. */
#pragma once

#include "results/results.h"

/* What a figure counts, and so how the model sees it; see inputs.c. */
typedef enum {
    SCALE_LEVEL, /* 32-bit registers in use at some point */
    SCALE_EXTRA, /* registers that might be added to a level, or taken from it */
    SCALE_SHARE, /* instructions of one kind */
    SCALE_PLAIN,
    SCALE_UNUSED,
} Scale;

typedef enum {
#define FEATURE(id, scale) FEATURE_##id,
#include "analyses/estimate/features.def"
#undef FEATURE
    FEATURE_COUNT
} Feature;

typedef enum {
#define MEASURE(id, scale) MEASURE_##id,
#include "analyses/estimate/measures.def"
#undef MEASURE
    MEASURE_COUNT
} Measure;

enum {
    OWN_CONTENDERS = 5,
    CONTENDER_COUNT = OWN_CONTENDERS + 1, /* the last stands for the callees */
    REGIME_COUNT = 3,
    TERM_COUNT = 1 + 2 * MEASURE_COUNT,
    GENERATION_COUNT = 5,
    CLOSENESS_COUNT = 12,
    INPUT_COUNT = FEATURE_COUNT + 2 * MEASURE_COUNT + GENERATION_COUNT + CLOSENESS_COUNT,
    DOUBLING = 256, /* the unit of the inputs and the outputs, which are logarithms */
    LARGEST_NAMED = 33,
    STANDING_COUNT = 16,
};

/* What the network says of the count. The last three are rows of pulls: how much ptxas favours a count for
   being that count, for its remainder by REGISTER_UNIT, and for where it stands among the steps of occupancy.
 */
typedef enum {
    OUTPUT_SHIFT, /* from the base to the centre of the likely counts, in eighths of a doubling */
    OUTPUT_SHARPNESS,
    OUTPUT_SPILL, /* its odds */
    OUTPUT_BY_COUNT,
    OUTPUT_BY_REMAINDER = OUTPUT_BY_COUNT + LARGEST_NAMED + 1,
    OUTPUT_BY_STANDING = OUTPUT_BY_REMAINDER + REGISTER_UNIT,
    OUTPUT_COUNT = OUTPUT_BY_STANDING + STANDING_COUNT
} Output;

struct RegisterFeatures {
    uint32_t of[FEATURE_COUNT];
    uint32_t most[MEASURE_COUNT]; /* of any block */
    /* The blocks that may set the count. Which of them does depends on the target. */
    uint32_t contenders[CONTENDER_COUNT][MEASURE_COUNT];
};

/* The kernel must have features. `target` is NULL if it is not known, and `option` is -maxrregcount or 0. */
RegisterFeatures features_for_target(const FunctionResult *kernel, const char *target, uint32_t option);

/* A contender needs a weighted sum of its terms. Each regime that applies adds its own row of weights. */
typedef struct {
    int32_t applies[REGIME_COUNT]; /* to every kernel; before sm_100; where a .minnctapersm is given */
    int32_t of[CONTENDER_COUNT][TERM_COUNT];
} ModelTerms;

typedef int32_t Weights[REGIME_COUNT][TERM_COUNT];

typedef struct {
    int32_t base; /* the modelled count, held to the cap, which the outputs correct */
    int32_t of[INPUT_COUNT];
} ModelInputs;

typedef struct {
    int32_t shift; /* the trees' own, in 1024ths of a doubling */
    int32_t of[OUTPUT_COUNT];
} ModelOutputs;

/* By count: 0 unless it is at a step or just below one; see inputs.c. */
typedef struct {
    uint8_t of[MOST_THREAD_REGISTERS + 1];
} Standings;

typedef struct {
    int32_t count, low, high;
    int32_t spills; /* 0 or 1 */
} Estimate;

ModelTerms model_terms(const RegisterFeatures *features);
ModelInputs model_inputs(const RegisterFeatures *features, const Weights weights);
Standings model_standings(const RegisterFeatures *features, int32_t base);
Estimate model_estimate(const RegisterFeatures *features, int32_t base, const ModelOutputs *outputs);

/* The same with the parameters that were fitted. */
Estimate fitted_estimate(const RegisterFeatures *features);

/* Adds what its callees need to each function's features. They must all be in the module. */
void estimate_add_callees(ModuleResult *module);

/* The value of the last -maxrregcount among ptxas's options, which may be NULL; 0 if there is none. */
uint32_t max_registers_option(const char *options);

/* Sets the estimate's metrics, if this is a kernel whose PTX was analysed. Its callees must have been added.
 */
void estimate_kernel(FunctionResult *kernel, const char *target, uint32_t option);
/* Estimates the kernels that have no estimate yet, or to which a cubin has since given another cap. */
void estimate_registers(ModuleResult *module, uint32_t option);

/* True if one more register would cost occupancy, or pass the cap. */
static inline bool is_step(const RegisterFeatures *features, int32_t count)
{
    return (uint32_t)count == features->of[FEATURE_CAP] ||
           (count % REGISTER_UNIT == 0 && features->of[FEATURE_STEPS] >> count / REGISTER_UNIT & 1);
}

static inline void raise_to(uint32_t *peak, uint32_t value)
{
    *peak = MAX(*peak, value);
}
