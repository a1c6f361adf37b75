/* What each instruction of a launch asks of each part of the GPU, and the phase that it is in. */
#include "predict/clockwork.h"

enum {
    INTEGER_LANES = 64,
    SPECIAL_LANES = 16,
    TEXTURE_CYCLES = 8,
    CONSTANT_CYCLES = 2,
};

static void demand_arithmetic(const Architecture *architecture, const double *counts, Demand *demand)
{
    demand->of[ON_ISSUE] = counts[COUNT_WARP_INSTRUCTIONS] / SCHEDULERS;
    demand->of[ON_FP32] =
        (counts[COUNT_PIPE_FP32] + counts[COUNT_PIPE_IMAD]) * WARP_SIZE / architecture->fp32;
    demand->of[ON_IMAD] = counts[COUNT_PIPE_IMAD] * WARP_SIZE / INTEGER_LANES;
    demand->of[ON_ALU] = counts[COUNT_PIPE_ALU] * WARP_SIZE / INTEGER_LANES;
    demand->of[ON_FP16] = counts[COUNT_PIPE_FP16] * WARP_SIZE / architecture->fp16_pairs;
    demand->of[ON_FP64] = counts[COUNT_PIPE_FP64] * WARP_SIZE / architecture->fp64;
    demand->of[ON_SPECIAL] = counts[COUNT_PIPE_XU] * WARP_SIZE / SPECIAL_LANES;
}

double tensor_rate(const Placement *placement, const WorkSite *site)
{
    double rate = placement->gpu->tensor_rates[site->tensor_kind];
    /* The narrowest integers run no slower than bytes where a GPU does not list them. */
    rate = rate || site->tensor_kind != TENSOR_F4 ? rate : 2 * placement->gpu->tensor_rates[TENSOR_I8];
    return rate * (site->is_sparse ? 2 : 1) *
           (site->is_warp_multiply ? placement->architecture->warp_multiplies : 1);
}

static void demand_memory(const Clockwork *clockwork, const WorkSite *site, const SiteWork *work,
                          Demand *demand)
{
    const Architecture *architecture = clockwork->placement->architecture;
    const Caches *caches = &clockwork->caches;
    const double *counts = work->counts.of;
    bool is_shared =
        site->landmark == LANDMARK_SHUFFLE || (work->tally->shared.requests && !work->tally->global.requests);
    double missed = missed_sectors(caches, work) * SECTOR_BYTES;
    double stored = (counts[COUNT_GLOBAL_STORE_SECTORS] + counts[COUNT_LOCAL_STORE_SECTORS]) * SECTOR_BYTES;
    double bulk = counts[COUNT_BULK_LOAD_BYTES] + counts[COUNT_BULK_STORE_BYTES];
    double wavefronts = counts[COUNT_SHARED_LOAD_WAVEFRONTS] + counts[COUNT_SHARED_STORE_WAVEFRONTS] +
                        2 * counts[COUNT_SHARED_ATOMIC_WAVEFRONTS] + counts[COUNT_SHARED_COPY_WAVEFRONTS] +
                        (site->landmark == LANDMARK_SHUFFLE ? counts[COUNT_PIPE_LSU] : 0) +
                        work->multiplies * site->shared_reads + bulk / WAVEFRONT_BYTES;
    bool is_constant = !work->tally->global.requests && !work->tally->local.requests && work->tally->passes;
    double passes = is_constant                   ? 0
                    : site->effect == EFFECT_COPY ? 0
                                                  : work->passes + missed / WAVEFRONT_BYTES;
    demand->of[ON_CONSTANT] =
        (counts[COUNT_PIPE_CONSTANT] + (is_constant ? work->passes : 0)) * CONSTANT_CYCLES;
    demand->of[is_shared ? ON_SHARED_REQUESTS : ON_L1_REQUESTS] =
        counts[COUNT_PIPE_LSU] * architecture->request_cycles;
    demand->of[ON_SHARED_DATA] = wavefronts * architecture->wavefront_cycles;
    demand->of[ON_L1_DATA] =
        passes * architecture->wavefront_cycles + counts[COUNT_PIPE_TEX] * TEXTURE_CYCLES;
    demand->of[ON_PORT] = site->effect == EFFECT_COPY ? 0 : fmax(missed, stored) / PORT_BYTES;
    demand->of[ON_L2] = missed + stored + bulk;
    double lone = work->tally->global.units ? counts[COUNT_EXCESS_SECTORS] / work->tally->global.units : 0;
    demand->of[ON_L2_AGAIN] = stored + counts[COUNT_BULK_STORE_BYTES] + lone * (missed + stored);
}

/* DRAM's bytes are shared out among the sites as L2's are. */
static void demand_dram(Clockwork *clockwork)
{
    const Profile *profile = clockwork->profile;
    const Caches *caches = &clockwork->caches;
    const double *total = profile->total.of;
    double stored = (total[COUNT_GLOBAL_STORE_SECTORS] + total[COUNT_GLOBAL_ATOMIC_SECTORS]) * SECTOR_BYTES +
                    total[COUNT_BULK_STORE_BYTES];
    for (uint32_t at = 0; at < profile->workload->sites.count; at++) {
        const SiteWork *work = &profile->sites[at];
        const double *counts = work->counts.of;
        double own =
            (counts[COUNT_GLOBAL_STORE_SECTORS] + counts[COUNT_GLOBAL_ATOMIC_SECTORS]) * SECTOR_BYTES +
            counts[COUNT_BULK_STORE_BYTES];
        double local = (counts[COUNT_LOCAL_LOAD_SECTORS] * caches->local_miss_share +
                        counts[COUNT_LOCAL_STORE_SECTORS]) *
                       SECTOR_BYTES;
        clockwork->demands[at].of[ON_DRAM] =
            (missed_sectors(caches, work) * SECTOR_BYTES + counts[COUNT_BULK_LOAD_BYTES]) *
                caches->l2_miss_share +
            (own ? caches->dram_written * own / stored : 0) + local * caches->local_dram_share;
    }
}

static bool holds_back_warps(const WorkSite *site)
{
    return site->block != NONE &&
           (site->effect == EFFECT_BARRIER || site->waits_for_phase || site->effect == EFFECT_MULTIPLY);
}

/* A phase also ends at each edge of an outermost loop that keeps the warps in step. */
static void find_phases(Arena *arena, Clockwork *clockwork)
{
    const Workload *workload = clockwork->profile->workload;
    const Schedule *schedule = &workload->schedule;
    bool *is_edge = ARENA_ZEROED(arena, bool, schedule->blocks.count + 1);
    VECTOR_EACH (site, workload->sites) {
        const Region *loop =
            holds_back_warps(site) ? &schedule->regions.items[region_of_site(workload, site)] : NULL;
        while (loop && loop->depth > 1)
            loop = &schedule->regions.items[loop->parent];
        if (loop)
            is_edge[loop->begin] = is_edge[loop->end] = true;
    }
    clockwork->phases = ARENA_ZEROED(arena, uint32_t, workload->sites.count);
    uint32_t phase = 0;
    for (uint32_t block = 0; block < schedule->blocks.count; block++) {
        phase += is_edge[block];
        ISSUE_EACH (issue, schedule, block) {
            clockwork->phases[issue->site] = phase;
            phase += issue->landmark == LANDMARK_BARRIER;
        }
    }
    clockwork->sums.items = ARENA_ZEROED(arena, Demand, phase + 1);
    clockwork->sums.count = phase + 1;
}

void add_demand(Demand *sum, const Demand *more, double times)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        sum->of[resource] += times * more->of[resource];
}

Clockwork *start_timing(Arena *arena, const Profile *profile, const Placement *placement)
{
    const Workload *workload = profile->workload;
    Clockwork *clockwork = ARENA_ARRAY(arena, Clockwork, 1);
    *clockwork = (Clockwork){profile, placement, model_caches(profile, placement),
                             .demands = ARENA_ZEROED(arena, Demand, workload->sites.count)};
    const double *latencies = time_lone_warp(arena, profile, placement->architecture, &clockwork->caches);
    for (uint32_t at = 0; at < workload->sites.count; at++) {
        const WorkSite *site = &workload->sites.items[at];
        const SiteWork *work = &profile->sites[at];
        Demand *demand = &clockwork->demands[at];
        demand_arithmetic(placement->architecture, work->counts.of, demand);
        demand_memory(clockwork, site, work, demand);
        demand->of[ON_TENSOR] =
            work->multiplies ? work->counts.of[COUNT_EXECUTED_TENSOR_FLOPS] / tensor_rate(placement, site)
                             : 0;
        demand->of[ON_LATENCY] = latencies[at];
    }
    demand_dram(clockwork);
    find_phases(arena, clockwork);
    for (uint32_t at = 0; at < workload->sites.count; at++)
        add_demand(&clockwork->sums.items[clockwork->phases[at]], &clockwork->demands[at], 1);
    return clockwork;
}
