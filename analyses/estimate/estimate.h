/* Predicts ptxas's register count for a kernel. It needs no IR, only the features of each function. The
   fitting in model/ runs these same functions, through model/dump_features.c. */
#pragma once

#include "results/results.h"

/* What a figure counts, and so how the trees see it; see inputs.c. */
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
    REGISTER_UNIT = 8,
    CONTENDER_COUNT = 5,
    REGIME_COUNT = 3,
    TERM_COUNT = 1 + 2 * MEASURE_COUNT,
    CLOSENESS_COUNT = 12,
    INPUT_COUNT = FEATURE_COUNT + 2 * MEASURE_COUNT + CLOSENESS_COUNT,
};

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
    int32_t base; /* the modelled count, held to the cap, which the trees correct */
    int32_t of[INPUT_COUNT];
} ModelInputs;

/* The sum of each forest, in 1024ths. */
typedef struct {
    int32_t count;     /* doublings of the base */
    int32_t low, high; /* further doublings, to each end of the interval */
    int32_t spill;     /* the log odds of a spill */
} Corrections;

typedef struct {
    int32_t count, low, high;
    int32_t spills; /* 0 or 1 */
} Estimate;

ModelTerms model_terms(const RegisterFeatures *features);
ModelInputs model_inputs(const RegisterFeatures *features, const Weights weights);
Estimate model_estimate(const RegisterFeatures *features, int32_t base, Corrections corrections);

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
