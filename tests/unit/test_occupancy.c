/* Occupancy against the toolkit's cuda_occupancy.h, and against figures taken from it for when it is absent.
 */
#include "analyses/occupancy/multiprocessor.h"
#include "analyses/occupancy/occupancy.h"
#include "testing.h"

#define NO_LAUNCH ((Launch){0})

static FunctionResult kernel(double registers, double shared_bytes)
{
    FunctionResult function = {.is_entry = true, .is_free_of_dynamic_shared = true};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        function.metrics[metric] = UNKNOWN;
    function.metrics[METRIC_REGISTERS] = registers;
    function.metrics[METRIC_STATIC_SHARED_BYTES] = shared_bytes;
    return function;
}

static FunctionResult launched(FunctionResult function, const char *target, uint32_t threads)
{
    occupancy_compute(&function, target, launch_of_block((BlockShape){threads, 1, 1}, LAUNCH_FROM_OPTION));
    return function;
}

#define assert_metric(function, id, expected) assert_true((function).metrics[METRIC_##id] == (expected))
#define assert_unknown(function, id) assert_false(is_known((function).metrics[METRIC_##id]))

/* Blocks are the header's, and so is the limiter wherever it names only one. */
static const struct {
    const char *target;
    uint32_t threads, registers, shared_bytes, barriers, blocks;
    Limiter limiter;
} samples[] = {
    {"sm_50", 128, 32, 20000, 1, 3, LIMITER_SHARED},  {"sm_52", 128, 32, 49153, 1, 0, LIMITER_SHARED},
    {"sm_53", 256, 129, 0, 1, 0, LIMITER_REGISTERS},  {"sm_60", 64, 48, 0, 1, 21, LIMITER_REGISTERS},
    {"sm_61", 64, 48, 0, 1, 20, LIMITER_REGISTERS},   {"sm_70", 128, 32, 98304, 1, 1, LIMITER_SHARED},
    {"sm_75", 32, 16, 0, 1, 16, LIMITER_BLOCKS},      {"sm_80", 256, 65, 0, 1, 3, LIMITER_REGISTERS},
    {"sm_80", 128, 32, 40960, 1, 4, LIMITER_SHARED},  {"sm_80", 128, 32, 40961, 1, 3, LIMITER_SHARED},
    {"sm_86", 1024, 16, 0, 1, 1, LIMITER_WARPS},      {"sm_89", 32, 32, 0, 16, 24, LIMITER_BLOCKS},
    {"sm_90a", 512, 162, 0, 1, 0, LIMITER_REGISTERS}, {"sm_90", 128, 32, 232448, 1, 1, LIMITER_SHARED},
    {"sm_90", 128, 32, 232449, 1, 0, LIMITER_SHARED}, {"sm_100f", 128, 32, 0, 16, 4, LIMITER_BARRIERS},
    {"sm_110", 96, 40, 30000, 1, 7, LIMITER_SHARED},  {"sm_121", 128, 32, 0, 5, 4, LIMITER_BARRIERS},
};

TEST(samples_from_the_header)
{
    for (size_t at = 0; at < G_N_ELEMENTS(samples); at++) {
        FunctionResult function = kernel(samples[at].registers, samples[at].shared_bytes);
        function.metrics[METRIC_BARRIERS_USED] = samples[at].barriers;
        function = launched(function, samples[at].target, samples[at].threads);
        assert_metric(function, RESIDENT_BLOCKS, samples[at].blocks);
        assert_metric(function, OCCUPANCY_LIMITER, samples[at].limiter);
    }
}

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>

/* The header's inputs, from the programming guide and libcu++'s architecture traits. */
typedef struct {
    int major, minor, threads, shared_kilobytes, opt_in_kilobytes, block_registers;
} Device;

static const Device devices[] = {
    {5, 0, 2048, 64, 48, 65536},    {5, 2, 2048, 96, 48, 65536},    {5, 3, 2048, 64, 48, 32768},
    {6, 0, 2048, 64, 48, 65536},    {6, 1, 2048, 96, 48, 65536},    {6, 2, 2048, 64, 48, 32768},
    {7, 0, 2048, 96, 96, 65536},    {7, 2, 2048, 96, 96, 65536},    {7, 5, 1024, 64, 64, 65536},
    {8, 0, 2048, 164, 163, 65536},  {8, 6, 1536, 100, 99, 65536},   {8, 7, 1536, 164, 163, 65536},
    {8, 8, 1536, 100, 99, 65536},   {8, 9, 1536, 100, 99, 65536},   {9, 0, 2048, 228, 227, 65536},
    {10, 0, 2048, 228, 227, 65536}, {10, 1, 1536, 228, 227, 65536}, {10, 3, 2048, 228, 227, 65536},
    {11, 0, 1536, 228, 227, 65536}, {12, 0, 1536, 100, 99, 65536},  {12, 1, 1536, 100, 99, 65536},
};

static cudaOccResult ask_header(const Device *device, BlockDemand demand)
{
    cudaOccDeviceProp properties = {.computeMajor = device->major,
                                    .computeMinor = device->minor,
                                    .maxThreadsPerBlock = 1024,
                                    .maxThreadsPerMultiprocessor = device->threads,
                                    .regsPerBlock = device->block_registers,
                                    .regsPerMultiprocessor = 65536,
                                    .warpSize = 32,
                                    .sharedMemPerBlock = 48 << 10,
                                    .sharedMemPerMultiprocessor = device->shared_kilobytes << 10,
                                    .numSms = 1,
                                    .sharedMemPerBlockOptin = device->opt_in_kilobytes << 10,
                                    .reservedSharedMemPerBlock = device->major >= 8 ? 1024 : 0};
    cudaOccFuncAttributes attributes = {.maxThreadsPerBlock = 1024,
                                        .numRegs = (int)demand.registers,
                                        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                        .maxDynamicSharedSizeBytes = demand.shared_bytes,
                                        .numBlockBarriers = (int)demand.barriers};
    cudaOccDeviceState device_state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
    assert_int_equal(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &device_state,
                                                             (int)demand.threads, demand.shared_bytes),
                     CUDA_OCC_SUCCESS);
    return result;
}

static int header_blocks(const Device *device, BlockDemand demand)
{
    return ask_header(device, demand).activeBlocksPerMultiprocessor;
}

/* The advice must reach the next step, and one register or byte less of it must not. */
static void check_advice(const Device *device, BlockDemand demand, const double *metrics)
{
    int blocks = (int)metrics[METRIC_RESIDENT_BLOCKS];
    if (!is_known(metrics[METRIC_NEXT_OCCUPANCY])) {
        demand.registers = demand.shared_bytes = 0;
        assert_int_equal(header_blocks(device, demand), blocks);
        return;
    }
    demand.registers -= (uint64_t)metrics[METRIC_REGISTERS_TO_FREE];
    demand.shared_bytes -= (uint64_t)metrics[METRIC_SHARED_BYTES_TO_FREE];
    int next = header_blocks(device, demand);
    assert_true(next > blocks);
    assert_true(metrics[METRIC_NEXT_OCCUPANCY] ==
                next * ceil((double)demand.threads / 32) * 32 / device->threads);
    BlockDemand more_registers = demand, more_shared = demand;
    more_registers.registers++;
    more_shared.shared_bytes++;
    assert_true(metrics[METRIC_REGISTERS_TO_FREE] == 0 || header_blocks(device, more_registers) <= blocks);
    assert_true(metrics[METRIC_SHARED_BYTES_TO_FREE] == 0 || header_blocks(device, more_shared) <= blocks);
}

static void check_point(const Device *device, const char *target, BlockDemand demand)
{
    static const unsigned factors[] = {
        [LIMITER_WARPS] = OCC_LIMIT_WARPS,          [LIMITER_BLOCKS] = OCC_LIMIT_BLOCKS,
        [LIMITER_BARRIERS] = OCC_LIMIT_BARRIERS,    [LIMITER_REGISTERS] = OCC_LIMIT_REGISTERS,
        [LIMITER_SHARED] = OCC_LIMIT_SHARED_MEMORY,
    };
    FunctionResult function = kernel((double)demand.registers, (double)demand.shared_bytes);
    function.metrics[METRIC_BARRIERS_USED] = (double)demand.barriers;
    function = launched(function, target, demand.threads);
    cudaOccResult expected = ask_header(device, demand);
    assert_metric(function, RESIDENT_BLOCKS, expected.activeBlocksPerMultiprocessor);
    assert_metric(function, OCCUPANCY,
                  expected.activeBlocksPerMultiprocessor * ceil((double)demand.threads / 32) * 32 /
                      device->threads);
    assert_true(expected.limitingFactors & factors[(int)function.metrics[METRIC_OCCUPANCY_LIMITER]]);
    check_advice(device, demand, function.metrics);
    demand.threads = (uint64_t)function.metrics[METRIC_MAX_BLOCK_THREADS];
    assert_true(!demand.threads || header_blocks(device, demand) > 0);
    demand.threads++;
    assert_int_equal(header_blocks(device, demand), 0);
}

static void sweep_device(const Device *device, GRand *random)
{
    g_autofree char *target = g_strdup_printf("sm_%d%d", device->major, device->minor);
    for (uint64_t threads = 32; threads <= 1024; threads += 32)
        for (uint64_t registers = 1; registers <= 255; registers++)
            check_point(device, target, (BlockDemand){threads, registers, 0, 1, 0});
    for (uint64_t bytes = 0; bytes <= 230 << 10; bytes += 128)
        for (uint64_t beyond = 0; beyond <= 1; beyond++)
            check_point(device, target, (BlockDemand){32, 16, bytes + beyond, 0, 0});
    for (int round = 0; round < 10000; round++) {
        BlockDemand demand = {.threads = g_rand_int_range(random, 1, round % 2 ? 257 : 1100)};
        demand.registers = g_rand_int_range(random, 0, 256);
        demand.shared_bytes = g_rand_int_range(random, 0, 1024 << round % 9);
        demand.barriers = g_rand_int_range(random, 0, 17);
        check_point(device, target, demand);
    }
}

TEST(sweep_equals_the_header)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    /* An older header knows fewer targets. */
    for (size_t at = 0; at < G_N_ELEMENTS(devices); at++)
        if (__CUDA_OCC_MAJOR__ >= 12 || devices[at].major <= MIN(__CUDA_OCC_MAJOR__, 9))
            sweep_device(&devices[at], random);
}
#else
TEST(sweep_equals_the_header)
{
    print_message("needs the CUDA toolkit's cuda_occupancy.h\n");
    skip();
}
#endif

TEST(block_is_reqntid_then_option_then_maxntid_then_default)
{
    FunctionResult function = kernel(32, 0);
    occupancy_compute(&function, "sm_80", NO_LAUNCH);
    assert_metric(function, BLOCK_THREADS, 256);
    assert_metric(function, BLOCK_THREADS_SOURCE, BLOCK_FROM_DEFAULT);
    function.bounds.maximum = (BlockShape){64, 2, 1};
    occupancy_compute(&function, "sm_80", NO_LAUNCH);
    assert_metric(function, BLOCK_THREADS, 128);
    assert_metric(function, MAX_BLOCK_THREADS, 128);
    assert_metric(launched(function, "sm_80", 96), BLOCK_THREADS, 96);
    assert_metric(launched(function, "sm_80", 160), OCCUPANCY, 0);
    assert_metric(launched(function, "sm_80", 160), OCCUPANCY_LIMITER, LIMITER_LAUNCH_BOUNDS);
    function.bounds = (LaunchBounds){.required = {8, 8, 1}};
    assert_metric(launched(function, "sm_80", 96), BLOCK_THREADS, 64);
    assert_metric(launched(function, "sm_80", 96), BLOCK_THREADS_SOURCE, BLOCK_FROM_REQNTID);
}

TEST(default_block_shrinks_to_one_that_launches)
{
    FunctionResult function = kernel(200, 0);
    occupancy_compute(&function, "sm_53", NO_LAUNCH);
    assert_metric(function, BLOCK_THREADS, 128);
}

TEST(unknown_dynamic_shared_gives_a_bound_and_no_advice)
{
    FunctionResult function = kernel(65, 960);
    function.is_free_of_dynamic_shared = false;
    occupancy_compute(&function, "sm_80", NO_LAUNCH);
    assert_metric(function, OCCUPANCY_IS_UPPER_BOUND, 1);
    /* Blocks of 128 would hold 28 warps, and the assumed 256 hold 24. */
    FunctionResult smaller = launched(function, "sm_80", 128);
    assert_metric(smaller, RESIDENT_WARPS, 28);
    assert_true(occupancy_bounds_every_launch(&smaller) && !occupancy_bounds_every_launch(&function));
    assert_unknown(function, REGISTERS_TO_FREE);
    occupancy_compute(&function, "sm_80",
                      (Launch){.dynamic_shared_bytes = 40001, .dynamic_shared_source = LAUNCH_FROM_OPTION});
    assert_metric(function, OCCUPANCY_IS_UPPER_BOUND, 0);
    assert_metric(function, REGISTERS_TO_FREE, 1);
    assert_metric(function, SHARED_BYTES_TO_FREE, 1);
    assert_metric(function, NEXT_OCCUPANCY, 0.5);
}

TEST(unknown_without_a_count_a_known_target_or_a_kernel)
{
    FunctionResult known = launched(kernel(32, 0), "sm_80", 256);
    assert_metric(known, OCCUPANCY_BASIS, BASIS_MEASURED);
    assert_unknown(launched(known, "sm_35", 256), OCCUPANCY);
    assert_unknown(launched(known, NULL, 256), OCCUPANCY_BASIS);
    assert_unknown(launched(kernel(UNKNOWN, 0), "sm_80", 256), OCCUPANCY);
    known.is_entry = false;
    assert_unknown(launched(known, "sm_80", 256), OCCUPANCY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_from_the_header),
        cmocka_unit_test(sweep_equals_the_header),
        cmocka_unit_test(block_is_reqntid_then_option_then_maxntid_then_default),
        cmocka_unit_test(default_block_shrinks_to_one_that_launches),
        cmocka_unit_test(unknown_dynamic_shared_gives_a_bound_and_no_advice),
        cmocka_unit_test(unknown_without_a_count_a_known_target_or_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
