/* The limits are those of the CUDA programming guide's table of compute capabilities. The tests hold the
   arithmetic to the toolkit's cuda_occupancy.h. */
#include "analyses/occupancy/multiprocessor.h"

#include "base/launch.h"
#include "base/target.h"

enum {
    KILO = 1024,
    REGISTER_FILE = 64 * KILO,
    PARTITIONS = 4, /* each has a part of the register file, and a warp lives in one */
};

#define UNLIMITED UINT32_MAX

static const Multiprocessor multiprocessors[] = {
    /* clang-format off */
    /* sm  warps blocks shared  block registers, barriers */
    {  50,  64,   32,     64,   64 * KILO,  0},
    {  52,  64,   32,     96,   64 * KILO,  0},
    {  53,  64,   32,     64,   32 * KILO,  0},
    {  60,  64,   32,     64,   64 * KILO,  0},
    {  61,  64,   32,     96,   64 * KILO,  0},
    {  62,  64,   32,     64,   32 * KILO,  0},
    {  70,  64,   32,     96,   64 * KILO,  0},
    {  72,  64,   32,     96,   64 * KILO,  0},
    {  75,  32,   16,     64,   64 * KILO,  0},
    {  80,  64,   32,    164,   64 * KILO,  0},
    {  86,  48,   16,    100,   64 * KILO,  0},
    {  87,  48,   16,    164,   64 * KILO,  0},
    {  88,  48,   16,    100,   64 * KILO,  0},
    {  89,  48,   24,    100,   64 * KILO,  0},
    {  90,  64,   32,    228,   64 * KILO, 64},
    { 100,  64,   32,    228,   64 * KILO, 64},
    { 101,  48,   24,    228,   64 * KILO, 24},
    { 103,  64,   32,    228,   64 * KILO, 64},
    { 110,  48,   24,    228,   64 * KILO, 24},
    { 120,  48,   24,    100,   64 * KILO, 24},
    { 121,  48,   24,    100,   64 * KILO, 24},
    /* clang-format on */
};

const Multiprocessor *multiprocessor_find(const char *target)
{
    uint64_t sm = target_number(target);
    for (size_t at = 0; at < G_N_ELEMENTS(multiprocessors); at++)
        if (multiprocessors[at].sm == sm)
            return &multiprocessors[at];
    return NULL;
}

/* Only a target with the suffix `a` may pass 48 KB, up to all but the kilobyte that the system reserves. */
uint64_t static_shared_limit(const char *target)
{
    uint64_t kilobytes =
        g_str_has_suffix(target, "a") ? multiprocessor_find(target)->shared_kilobytes - 1 : 48;
    return kilobytes * KILO;
}

bool has_tensor_memory(const char *target)
{
    uint64_t sm = target_number(target);
    return sm >= 100 && sm < 120 && target_has_suffix(target);
}

static uint32_t fit_registers(const Multiprocessor *multiprocessor, uint64_t registers, uint64_t warps)
{
    if (!registers)
        return UNLIMITED;
    uint64_t per_warp = round_up(registers, REGISTER_UNIT) * WARP_SIZE;
    /* A launch is checked as if the block took as many warps from every partition. */
    if (registers > MOST_THREAD_REGISTERS ||
        per_warp * round_up(warps, PARTITIONS) > multiprocessor->block_registers)
        return 0;
    /* sm_60 has two partitions, but launches only what the rest of its family can. */
    uint64_t partitions = multiprocessor->sm == 60 ? 2 : PARTITIONS;
    return REGISTER_FILE / partitions / per_warp * partitions / warps;
}

static uint32_t fit_shared(const Multiprocessor *multiprocessor, uint64_t bytes)
{
    uint64_t taken =
        multiprocessor->sm >= 80 ? round_up(bytes + RESERVED_SHARED_BYTES, 128) : round_up(bytes, 256);
    if (multiprocessor->sm < 70 && taken > (uint64_t)48 * KILO)
        return 0;
    return taken ? (uint64_t)multiprocessor->shared_kilobytes * KILO / taken : UNLIMITED;
}

/* Columns are allocated while the kernel runs, so a further block may start, but it waits for its share. */
static uint32_t fit_tensor_memory(uint64_t columns)
{
    return columns ? MAX(1, TENSOR_MEMORY_COLUMNS / columns) : UNLIMITED;
}

Residency multiprocessor_fit(const Multiprocessor *multiprocessor, BlockDemand demand)
{
    if (demand.threads > MOST_THREADS_PER_BLOCK)
        return (Residency){0, LIMITER_WARPS};
    uint64_t warps = round_up(demand.threads, WARP_SIZE) / WARP_SIZE;
    bool counts_barriers = multiprocessor->barriers && demand.barriers;
    /* Of equal limits the first is named, since easing a later one alone would gain nothing. */
    const Residency limits[] = {
        {multiprocessor->warps / warps, LIMITER_WARPS},
        {multiprocessor->blocks, LIMITER_BLOCKS},
        {counts_barriers ? multiprocessor->barriers / demand.barriers : UNLIMITED, LIMITER_BARRIERS},
        {fit_tensor_memory(demand.tensor_columns), LIMITER_TENSOR_MEMORY},
        {fit_registers(multiprocessor, demand.registers, warps), LIMITER_REGISTERS},
        {fit_shared(multiprocessor, demand.shared_bytes), LIMITER_SHARED},
    };
    Residency tightest = limits[0];
    for (size_t at = 1; at < G_N_ELEMENTS(limits); at++)
        if (limits[at].blocks < tightest.blocks)
            tightest = limits[at];
    return tightest;
}
