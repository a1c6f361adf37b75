/* Corrects the modelled count with boosted trees, which model/fit.py writes. They work in integers, so that
   the estimate is the same everywhere. */
#include "analyses/estimate/estimate.h"

#include <math.h>

enum {
    FEWEST_REGISTERS = 4,
    STEPS_PER_DOUBLING = 1024,
    STRONGEST_PULL = 48,
    TREES_AT_ONCE = 256,
};

/* A forest is its trees one after another, all padded to one size. A tree is its nodes in preorder, a word
   each. From the top, a split has 16 bits for the most that goes left, 8 for the size of its left side,
   and 8 for its input. A leaf has its value in the first 16, and then zeros. */
#include "analyses/estimate/parameters.inc"

/* Each step down a tree waits for the last, so many trees are walked at once, a level at a time. */
static int32_t sum_forest(const int32_t *words, size_t length, size_t tree_size, const ModelInputs *inputs)
{
    int32_t sum = 0;
    for (uint32_t next = 0; next < length;) {
        uint32_t nodes[TREES_AT_ONCE], count = 0;
        for (; count < TREES_AT_ONCE && next < length; next += tree_size)
            nodes[count++] = next;
        for (uint32_t splits; count; count = splits) {
            splits = 0;
            for (uint32_t at = 0; at < count; at++) {
                int32_t word = words[nodes[at]], left_size = word >> 8 & 0xFF;
                nodes[splits] = nodes[at] + 1 + left_size * (inputs->of[word & 0xFF] > word >> 16);
                splits += left_size > 0;
                sum += (left_size == 0) * (word >> 16);
            }
        }
    }
    return sum;
}

static double corrected(int32_t base, int32_t steps)
{
    return base * exp2((double)steps / STEPS_PER_DOUBLING);
}

static double held_to(double count, int32_t cap)
{
    return MIN(MAX(count, FEWEST_REGISTERS), cap);
}

/* How likely a count is, given the trees' figure. ptxas favours even counts, and above all the steps of
   occupancy, though less so when it has been told how many blocks must fit. */
static double likelihood(const RegisterFeatures *features, double figure, int32_t count)
{
    double near = count < figure ? count / figure : figure / count;
    near *= near;
    near *= near;
    double pull = is_step(features, count)
                      ? MIN(count, STRONGEST_PULL) / (features->of[FEATURE_MIN_BLOCKS] ? 16.0 : 8.0)
                      : 0;
    return near * near / count * (count % 2 ? 1 : 2.5) * (1 + pull);
}

/* Of the counts near the figure, the one most likely to be within a tenth of the truth. */
static int32_t likeliest(const RegisterFeatures *features, double figure, int32_t cap)
{
    const double reach = 0.1;
    double merits[MOST_THREAD_REGISTERS + 1];
    int32_t first = (int32_t)held_to(figure * (1 - reach), cap),
            last = (int32_t)held_to(ceil(figure * (1 + reach)), cap);
    memset(merits + first, 0, (size_t)(last + 1 - first) * sizeof *merits);
    for (int32_t truth = (int32_t)ceil(first / (1 + reach)); truth <= MIN(last / (1 - reach), cap); truth++) {
        double weight = likelihood(features, figure, truth), sharpness = 1 / (truth * reach);
        int32_t span = (int32_t)(truth * reach);
        for (int32_t count = MAX(first, truth - span); count <= MIN(last, truth + span); count++) {
            double off = (count - truth) * sharpness;
            merits[count] += weight * (1 - (off * off) * (off * off));
        }
    }
    int32_t best = first;
    for (int32_t count = first + 1; count <= last; count++)
        best = merits[count] > merits[best] ? count : best;
    return best;
}

/* True if neither scheduling nor computing values again can bring the kernel under its cap. */
static bool must_spill(const RegisterFeatures *features)
{
    return MIN(features->most[MEASURE_DATA], features->most[MEASURE_EDGE]) > features->of[FEATURE_CAP];
}

Estimate model_estimate(const RegisterFeatures *features, int32_t base, Corrections corrections)
{
    int32_t cap = (int32_t)features->of[FEATURE_CAP];
    int32_t count = likeliest(features, held_to(corrected(base, corrections.count), cap), cap);
    int32_t low = (int32_t)held_to(round(corrected(base, corrections.count + corrections.low)), cap);
    int32_t high = (int32_t)held_to(round(corrected(base, corrections.count + corrections.high)), cap);
    if (must_spill(features) || (high == cap && corrections.spill > 0))
        return (Estimate){cap, MIN(low, count), cap, true};
    return (Estimate){count, MIN(low, count), MAX(high, count), false};
}

static void set_estimate(FunctionResult *kernel, const RegisterFeatures *features)
{
    double *metrics = kernel->metrics;
    int32_t cap = (int32_t)features->of[FEATURE_CAP];
    Estimate estimate = {cap, cap, cap, false};
    metrics[METRIC_SPILL_PREDICTED] = UNKNOWN;
    /* A kernel that uses setmaxnreg starts with all the registers that it may have. Its warps then trade
       them, so the cap says nothing of whether it spills. */
    if (!kernel->uses_setmaxnreg || !(features->of[FEATURE_THREADS] || features->of[FEATURE_CAP_IS_GIVEN])) {
        ModelInputs inputs = model_inputs(features, weights);
        Corrections corrections = {
            sum_forest(count_trees, G_N_ELEMENTS(count_trees), COUNT_TREE_SIZE, &inputs),
            sum_forest(low_trees, G_N_ELEMENTS(low_trees), LOW_TREE_SIZE, &inputs),
            sum_forest(high_trees, G_N_ELEMENTS(high_trees), HIGH_TREE_SIZE, &inputs),
            sum_forest(spill_trees, G_N_ELEMENTS(spill_trees), SPILL_TREE_SIZE, &inputs)};
        estimate = model_estimate(features, inputs.base, corrections);
        metrics[METRIC_SPILL_PREDICTED] = estimate.spills;
    }
    metrics[METRIC_REGISTER_CAP] = cap;
    metrics[METRIC_REGISTERS_ESTIMATED] = estimate.count;
    metrics[METRIC_REGISTERS_ESTIMATED_LOW] = estimate.low;
    metrics[METRIC_REGISTERS_ESTIMATED_HIGH] = estimate.high;
}

void estimate_kernel(FunctionResult *kernel, const char *target, uint32_t option)
{
    if (!kernel->is_entry || !kernel->features)
        return;
    RegisterFeatures features = features_for_target(kernel, target, option);
    set_estimate(kernel, &features);
}

void estimate_registers(ModuleResult *module, uint32_t option)
{
    VECTOR_EACH (function, module->functions) {
        double cap = function->metrics[METRIC_REGISTER_CAP];
        uint32_t given = function->bounds.max_registers;
        if (!is_known(cap) || (given && given != cap))
            estimate_kernel(function, module->target, option);
    }
}
