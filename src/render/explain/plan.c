/* Chooses the loop to unroll less and the launch bounds to suggest, and tells when to leave a kernel alone.
 */
#include "render/explain/plan.h"

#include "render/explain/view.h"
#include "results/hot_loop.h"

enum {
    FEWEST_HELD = 4, /* by a loop that is worth unrolling less */
    FEW_TO_FREE = 8, /* ptxas can often do without so many */
    SMALLEST_TILE = 16,
};

/* Shares of the registers. */
static const double LEAST_HELD = 0.15, MOST_SQUEEZED = 0.2, LEAST_TILE = 0.25;
/* A loop that multiplies each loaded word only once has at most 0.5 FLOPs for each byte. */
static const double LEAST_GLOBAL_FLOPS = 4, LEAST_SHARED_FLOPS = 0.75;
/* Of a loop's instructions, and of a kernel's time. */
static const double LEAST_MULTIPLIES = 0.5, LEAST_BUSY = 0.6;

/* A loop that indexes registers would put them in local memory if it were unrolled less. */
static const UnrolledLoop *find_culprit(UnrolledLoops loops, const Peak *peak)
{
    VECTOR_EACH (loop, loops)
        if (!loop->has_indexed_registers && !loop->is_of_library &&
            loop->held >= fmax(FEWEST_HELD, LEAST_HELD * peak_kept(peak)))
            return loop;
    return NULL;
}

/* Bounds for more threads than are launched stay so, and ask for as many threads in all. */
static void choose_bounds(AdvicePlan *plan, const FunctionResult *kernel)
{
    const double *metrics = kernel->metrics;
    double registers = metrics[best_registers_metric(kernel)];
    double excess = metrics[METRIC_REGISTERS_TO_FREE];
    if (!(excess > 0 && excess <= fmax(FEW_TO_FREE, plan->tile ? 0 : MOST_SQUEEZED * registers)) ||
        !(metrics[METRIC_OCCUPANCY] > 0) || metrics[METRIC_SHARED_BYTES_TO_FREE] > 0 ||
        kernel->uses_setmaxnreg || has_spills(kernel) || warns_of_spills(kernel))
        return;
    double threads = metrics[METRIC_BLOCK_THREADS];
    double blocks =
        round(metrics[METRIC_RESIDENT_BLOCKS] * metrics[METRIC_NEXT_OCCUPANCY] / metrics[METRIC_OCCUPANCY]);
    double bound =
        (double)block_threads(kernel->bounds.required.x ? kernel->bounds.required : kernel->bounds.maximum);
    plan->threads = (uint32_t)(bound > 0 ? bound : threads);
    plan->blocks = (uint32_t)ceil(blocks * threads / plan->threads);
    plan->most = (uint32_t)(registers - excess);
    if (plan->blocks <= kernel->bounds.min_blocks)
        plan->threads = plan->blocks = plan->most = 0;
}

static const Timing *timing_of(const FunctionResult *kernel)
{
    return has_timing(kernel->prediction) ? &kernel->prediction->timing : NULL;
}

static bool is_bound_by_arithmetic(const Timing *timing)
{
    return timing && timing->bottleneck <= LIMIT_TENSOR && timing->usage[timing->bottleneck] >= LEAST_BUSY;
}

/* A ratio that is not known, or that has no bytes, does not speak against it. */
static bool reuses_loads(const FunctionResult *code, const HotWork *work)
{
    uint32_t hot = hottest_loop(code->listing);
    if (hot == NONE)
        return false;
    const LoopCost *loop = &code->explanation->loops.items[hot];
    bool multiplies = loop->tallies[LOOP_TENSOR] ||
                      loop->float_multiplies >= LEAST_MULTIPLIES * loop->tallies[LOOP_INSTRUCTIONS];
    if (!work)
        return multiplies;
    double global = flops_per_byte(work->of_global_loop.flops, work->of_global_loop.global_bytes);
    double shared = flops_per_byte(work->own.flops, work->own.shared_bytes);
    return multiplies && !(global < (work->own.shared_bytes > 0 ? LEAST_GLOBAL_FLOPS : LEAST_SHARED_FLOPS)) &&
           !(shared < LEAST_SHARED_FLOPS);
}

/* The matrices of multiplies, and the sums that a loop carries. The peak may be in another loop, which the
   sums of the hot one only pass through. */
static bool is_of_tile(const LoopCost *loop, const HeldGroup *group, const HeldValue *value)
{
    bool is_made_there = loop && value->definition >= loop->first && value->definition <= loop->last;
    bool is_sum = group->role == ROLE_CARRIED || (group->role == ROLE_THROUGH && is_made_there);
    return role_is_kept(group->role) && (is_matrix_use(value->use) || (is_sum && value->use != USE_ADDRESS));
}

static uint32_t count_tile(const FunctionResult *code)
{
    const Peak *peak = &code->explanation->peak;
    uint32_t tile = 0, hot = hottest_loop(code->listing);
    const LoopCost *loop = hot == NONE ? NULL : &code->explanation->loops.items[hot];
    VECTOR_EACH (group, peak->groups)
        VECTOR_EACH (value, group->values)
            tile += is_of_tile(loop, group, value) ? value->registers : 0;
    return tile >= fmax(SMALLEST_TILE, LEAST_TILE * peak_kept(peak)) ? tile : 0;
}

AdvicePlan plan_advice(Arena *arena, const ExplainRequest *request, const FunctionResult *code)
{
    const FunctionResult *function = request->function;
    const Peak *peak = &code->explanation->peak;
    const Timing *timing = timing_of(function);
    AdvicePlan plan = {find_unrolling(arena, &request->sources, function, code).loops,
                       .busy = is_bound_by_arithmetic(timing) ? timing : NULL};
    bool lacks_warps = timing && timing->bottleneck == LIMIT_LATENCY;
    if (plan.busy || (!lacks_warps && reuses_loads(function->hot_work ? function : code, function->hot_work)))
        plan.tile = count_tile(code);
    bool must_free = has_spills(function) || warns_of_spills(function);
    if (must_free || !(plan.tile || plan.busy))
        plan.culprit = find_culprit(plan.unrolled, peak);
    if (plan.tile || !plan.busy)
        choose_bounds(&plan, function);
    return plan;
}
