#include "analyses/occupancy/occupancy.h"

#include "analyses/occupancy/multiprocessor.h"

enum {
    DEFAULT_THREADS = 256
};

/* More than any target has, and small enough that sums do not overflow. */
#define HUGE_AMOUNT 0x1p40

static uint64_t amount(double value)
{
    return is_known(value) ? (uint64_t)fmin(value, HUGE_AMOUNT) : 0;
}

/* It multiplies doubles, since the product of three sizes may not fit in 64 bits. */
static uint64_t threads_of(BlockShape shape)
{
    return amount((double)shape.x * shape.y * shape.z);
}

static bool is_static_shared_final(const FunctionResult *function)
{
    return is_known(function->metrics[METRIC_STATIC_SHARED_BYTES]) && function->linkage != LINKAGE_PENDING;
}

/* fmax() ignores an operand that is not known. */
double kernel_static_shared(const FunctionResult *function)
{
    const double *metrics = function->metrics;
    double declared = fmax(metrics[METRIC_SHARED_BYTES], metrics[METRIC_TOTAL_SHARED_BYTES]);
    return is_static_shared_final(function) ? metrics[METRIC_STATIC_SHARED_BYTES]
                                            : fmax(metrics[METRIC_STATIC_SHARED_BYTES], declared);
}

bool static_shared_is_refused(const FunctionResult *function, const char *target)
{
    return !is_static_shared_final(function) &&
           amount(kernel_static_shared(function)) > static_shared_limit(target);
}

/* True if the block takes more than is known, which can only lower the occupancy. */
static bool is_partial(const FunctionResult *function, const char *target)
{
    const double *metrics = function->metrics;
    return function->linkage == LINKAGE_PENDING || lacks_dynamic_shared_size(function) ||
           (!is_static_shared_final(function) && metrics[METRIC_INDIRECT_CALLS] > 0) ||
           (has_tensor_memory(target) && !is_known(metrics[METRIC_TENSOR_MEMORY_COLUMNS]));
}

static uint64_t declared_limit(const LaunchBounds *bounds)
{
    uint64_t limit = threads_of(bounds->required.x ? bounds->required : bounds->maximum);
    return limit ? limit : UINT64_MAX;
}

/* 0 if no block can launch. */
static uint64_t largest_block(const Multiprocessor *multiprocessor, BlockDemand demand, uint64_t limit)
{
    for (demand.threads = MOST_THREADS_PER_BLOCK; demand.threads; demand.threads -= WARP_SIZE)
        if (multiprocessor_fit(multiprocessor, demand).blocks)
            break;
    return MIN(demand.threads, limit);
}

/* A size that is only assumed is cut down to the largest that can launch. */
static uint64_t choose_threads(FunctionResult *function, BlockShape given, uint64_t largest)
{
    const LaunchBounds *bounds = &function->bounds;
    BlockSource source = bounds->required.x  ? BLOCK_FROM_REQNTID
                         : given.x           ? BLOCK_FROM_OPTION
                         : bounds->maximum.x ? BLOCK_FROM_MAXNTID
                                             : BLOCK_FROM_DEFAULT;
    const uint64_t threads[] = {[BLOCK_FROM_REQNTID] = threads_of(bounds->required),
                                [BLOCK_FROM_OPTION] = threads_of(given),
                                [BLOCK_FROM_MAXNTID] = threads_of(bounds->maximum),
                                [BLOCK_FROM_DEFAULT] = DEFAULT_THREADS};
    function->metrics[METRIC_BLOCK_THREADS_SOURCE] = source;
    return MAX(1, is_assumed_block(source) && largest ? MIN(threads[source], largest) : threads[source]);
}

/* Finds how far `*resource`, a field of `*demand`, must fall for `blocks` to fit. They must fit when it is 0.
 */
static uint64_t least_cut(const Multiprocessor *multiprocessor, const BlockDemand *demand, uint64_t *resource,
                          uint32_t blocks)
{
    uint64_t present = *resource;
    uint64_t fits = 0;
    for (uint64_t too_much = present + 1; too_much - fits > 1;) {
        *resource = fits + (too_much - fits) / 2;
        if (multiprocessor_fit(multiprocessor, *demand).blocks >= blocks)
            fits = *resource;
        else
            too_much = *resource;
    }
    return present - fits;
}

static double warps_of(BlockDemand demand, uint32_t blocks)
{
    return ceil((double)demand.threads / WARP_SIZE) * blocks;
}

/* Registers and shared memory limit the blocks independently, so each is searched with the other at 0. */
static void advise(double *metrics, const Multiprocessor *multiprocessor, BlockDemand demand, uint32_t blocks)
{
    BlockDemand bare = {
        .threads = demand.threads, .barriers = demand.barriers, .tensor_columns = demand.tensor_columns};
    if (multiprocessor_fit(multiprocessor, bare).blocks < blocks)
        return;
    BlockDemand trial = bare;
    trial.registers = demand.registers;
    uint64_t registers = least_cut(multiprocessor, &trial, &trial.registers, blocks);
    trial = bare;
    trial.shared_bytes = demand.shared_bytes;
    uint64_t shared_bytes = least_cut(multiprocessor, &trial, &trial.shared_bytes, blocks);
    demand.registers -= registers;
    demand.shared_bytes -= shared_bytes;
    metrics[METRIC_REGISTERS_TO_FREE] = (double)registers;
    metrics[METRIC_SHARED_BYTES_TO_FREE] = (double)shared_bytes;
    metrics[METRIC_NEXT_OCCUPANCY] =
        warps_of(demand, multiprocessor_fit(multiprocessor, demand).blocks) / multiprocessor->warps;
}

static void fit_kernel(FunctionResult *function, const char *target, BlockDemand demand, BlockShape given)
{
    const Multiprocessor *multiprocessor = multiprocessor_find(target);
    double *metrics = function->metrics;
    bool is_refused = static_shared_is_refused(function, target);
    uint64_t limit = declared_limit(&function->bounds);
    uint64_t largest = is_refused ? 0 : largest_block(multiprocessor, demand, limit);
    demand.threads = choose_threads(function, given, largest);
    Residency residency = is_refused               ? (Residency){0, LIMITER_SHARED}
                          : demand.threads > limit ? (Residency){0, LIMITER_LAUNCH_BOUNDS}
                                                   : multiprocessor_fit(multiprocessor, demand);
    bool partial = is_partial(function, target);
    metrics[METRIC_BLOCK_THREADS] = (double)demand.threads;
    metrics[METRIC_MAX_BLOCK_THREADS] = (double)largest;
    metrics[METRIC_RESIDENT_BLOCKS] = residency.blocks;
    metrics[METRIC_RESIDENT_WARPS] = warps_of(demand, residency.blocks);
    metrics[METRIC_OCCUPANCY] = metrics[METRIC_RESIDENT_WARPS] / multiprocessor->warps;
    metrics[METRIC_OCCUPANCY_LIMITER] = residency.limiter;
    metrics[METRIC_OCCUPANCY_IS_PARTIAL] = partial;
    metrics[METRIC_OCCUPANCY_IS_UPPER_BOUND] = partial && metrics[METRIC_OCCUPANCY_BASIS] == BASIS_MEASURED;
    if (!partial && !is_refused && !function->is_debug && residency.limiter != LIMITER_LAUNCH_BOUNDS)
        advise(metrics, multiprocessor, demand, residency.blocks + 1);
}

void occupancy_compute(FunctionResult *function, const char *target, Launch launch)
{
    double *metrics = function->metrics;
    METRIC_EACH_IN (metric, GROUP_OCCUPANCY)
        metrics[metric] = UNKNOWN;
    if (!function->is_entry)
        return;
    if (launch.dynamic_shared_source)
        metrics[METRIC_DYNAMIC_SHARED_BYTES] = (double)launch.dynamic_shared_bytes;
    bool is_measured = is_known(metrics[METRIC_REGISTERS]);
    double registers = metrics[is_measured ? METRIC_REGISTERS : METRIC_REGISTERS_ESTIMATED];
    if (!multiprocessor_find(target) || !is_known(registers))
        return;
    metrics[METRIC_OCCUPANCY_BASIS] = is_measured ? BASIS_MEASURED : BASIS_ESTIMATED;
    BlockDemand demand = {.registers = amount(registers),
                          .shared_bytes = amount(kernel_static_shared(function)) +
                                          amount(metrics[METRIC_DYNAMIC_SHARED_BYTES]),
                          .barriers = amount(metrics[METRIC_BARRIERS_USED]),
                          .tensor_columns = amount(metrics[METRIC_TENSOR_MEMORY_COLUMNS])};
    fit_kernel(function, target, demand, launch.block);
}
