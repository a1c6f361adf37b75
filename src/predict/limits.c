/* How near a launch comes to each limit of the GPU, and which of those is its bottleneck. */
#include "predict/clockwork.h"

static void find_usage(const Clockwork *clockwork, const Summary *summary, Timing *timing)
{
    const Placement *placement = clockwork->placement;
    const double *total = summary->total.of;
    double sms = placement->gpu->multiprocessors, cycles = timing->us * summary->hertz / 1e6;
    double waves = ceil(placement->blocks / wave_blocks(placement)), each = placement->blocks / sms;
    const double busy[LIMIT_COUNT] = {
        [LIMIT_ISSUE] = each * total[ON_ISSUE],
        [LIMIT_FP32] = each * total[ON_FP32],
        [LIMIT_INTEGER] = each * fmax(total[ON_IMAD], total[ON_ALU]),
        [LIMIT_FP16] = each * total[ON_FP16],
        [LIMIT_FP64] = each * total[ON_FP64],
        [LIMIT_SPECIAL] = each * total[ON_SPECIAL],
        [LIMIT_TENSOR] = each * total[ON_TENSOR],
        [LIMIT_CONSTANT] = each * total[ON_CONSTANT],
        [LIMIT_SHARED] = each * fmax(total[ON_SHARED_REQUESTS], total[ON_SHARED_DATA]),
        [LIMIT_L1] = each * fmax(total[ON_L1_REQUESTS], total[ON_L1_DATA]),
        [LIMIT_L2] = each * l2_cycles(placement, summary, sms),
        [LIMIT_DRAM] = each * dram_cycles(placement, summary, sms),
        [LIMIT_ATOMICS] = clockwork->caches.hot_atomics * ATOMIC_CYCLES,
        [LIMIT_LATENCY] = fmax(waves, clockwork->profile->run->heaviest) * total[ON_LATENCY],
        [LIMIT_LAUNCH] = LAUNCH_US * summary->hertz / 1e6 +
                         fmax(placement->blocks / BLOCKS_PER_CYCLE, waves * BLOCK_START_CYCLES),
    };
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        timing->usage[limit] = fmin(busy[limit] / cycles, 1);
}

/* The SMs that have work are what counts, so a launch that leaves some idle is judged by the others. Shared
   memory and L1 fill one unit between them. A pipe that is nearly as busy as the issue says more than that
   does. */
static Limit find_bottleneck(const Clockwork *clockwork, const Summary *summary, const Timing *timing)
{
    const Placement *placement = clockwork->placement;
    double sms = placement->gpu->multiprocessors,
           crowding = ceil(placement->blocks / sms) * sms / placement->blocks;
    double scores[LIMIT_COUNT];
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        scores[limit] = timing->usage[limit] * (limit < LIMIT_L2 ? crowding : 1);
    Limit larger = scores[LIMIT_SHARED] > scores[LIMIT_L1] ? LIMIT_SHARED : LIMIT_L1;
    scores[larger] = crowding * placement->blocks / sms * memory_cycles(&summary->total) * 1e6 /
                     summary->hertz / timing->us;
    scores[LIMIT_ISSUE] *= 0.8;
    /* One warp's time takes in its own issue, so it is near the whole wherever few warps keep a unit full. */
    scores[LIMIT_LATENCY] *= 0.7;
    Limit most = 0;
    for (Limit limit = 1; limit < LIMIT_COUNT; limit++)
        most = scores[limit] > scores[most] ? limit : most;
    return most;
}

/* The seconds that the FLOPs would take at each precision's peak. */
static double seconds_at_peak(const Clockwork *clockwork)
{
    const Placement *placement = clockwork->placement;
    const Architecture *architecture = placement->architecture;
    const Profile *profile = clockwork->profile;
    const double *total = profile->total.of;
    double cycles = total[COUNT_FP32_FLOPS] / (2 * architecture->fp32) +
                    total[COUNT_FP64_FLOPS] / (2 * architecture->fp64) +
                    total[COUNT_FP16_FLOPS] / (4 * architecture->fp16_pairs);
    for (uint32_t at = 0; at < profile->workload->sites.count; at++) {
        WorkSite site = profile->workload->sites.items[at];
        site.is_warp_multiply = false;
        cycles += profile->sites[at].multiplies ? profile->sites[at].counts.of[COUNT_EXECUTED_TENSOR_FLOPS] /
                                                      tensor_rate(placement, &site)
                                                : 0;
    }
    return cycles / placement->gpu->multiprocessors / (placement->gpu->megahertz * 1e6);
}

static void add_roofline(const Clockwork *clockwork, Timing *timing)
{
    const Gpu *gpu = timing->gpu;
    double seconds = seconds_at_peak(clockwork);
    timing->peak_flops =
        seconds ? counts_flops(&clockwork->profile->total) / seconds : peak_of_pipe(gpu, COUNT_FP32_FLOPS);
    timing->roofline_us = fmax(seconds * 1e6, timing->dram_bytes / gpu->dram_gigabytes / 1e3);
}

static double l1_hit_rate(const Clockwork *clockwork)
{
    const Profile *profile = clockwork->profile;
    double missed = 0, asked = profile->total.of[COUNT_GLOBAL_LOAD_SECTORS];
    for (const SiteWork *work = profile->sites; work < profile->sites + profile->workload->sites.count;
         work++)
        missed += work->counts.of[COUNT_GLOBAL_LOAD_SECTORS] ? missed_sectors(&clockwork->caches, work) : 0;
    return asked ? fmax(1 - missed / asked, 0) : UNKNOWN;
}

void time_launch(const Clockwork *clockwork, Timing *timing)
{
    const Placement *placement = clockwork->placement;
    Summary summary = summarise(clockwork, clockwork->sums.items);
    timing->gpu = placement->gpu;
    timing->us = microseconds(clockwork, &summary);
    timing->l2_bytes = round(summary.total.of[ON_L2] * placement->blocks);
    timing->dram_bytes = round(summary.total.of[ON_DRAM] * placement->blocks);
    timing->l1_hit_rate = l1_hit_rate(clockwork);
    double wave = wave_blocks(placement), rest = fmod(placement->blocks, wave);
    timing->waves = placement->blocks / wave;
    double wasted =
        cycles_of_wave(placement, &summary, rest) - rest / wave * cycles_of_wave(placement, &summary, wave);
    timing->tail = fmax(1e6 * wasted / summary.hertz / timing->us, 0);
    find_usage(clockwork, &summary, timing);
    timing->bottleneck = find_bottleneck(clockwork, &summary, timing);
    add_roofline(clockwork, timing);
}
