/* Turns a run into counts for each PTX instruction. With machine code, the instructions of each region are
   then scaled to those that ptxas made of it, and its spills are shared out among them. */
#include "predict/workload.h"

enum {
    SECTORS_PER_WORD = WARP_SIZE * WORD_BYTES / SECTOR_BYTES
};

static void add_requests(Counts *counts, Count first, const Requests *requests)
{
    counts->of[first] += requests->requests;
    counts->of[first + 1] += requests->units;
}

static void count_accesses(const WorkSite *site, const Tally *tally, Counts *counts)
{
    static const Count globals[] = {COUNT_GLOBAL_LOAD_REQUESTS, COUNT_GLOBAL_STORE_REQUESTS,
                                    COUNT_GLOBAL_ATOMIC_REQUESTS, COUNT_GLOBAL_LOAD_REQUESTS};
    static const Count shareds[] = {COUNT_SHARED_LOAD_REQUESTS, COUNT_SHARED_STORE_REQUESTS,
                                    COUNT_SHARED_ATOMIC_REQUESTS, COUNT_SHARED_COPY_REQUESTS};
    add_requests(counts, globals[site->effect - EFFECT_LOAD], &tally->global);
    add_requests(counts, shareds[site->effect - EFFECT_LOAD], &tally->shared);
    add_requests(counts, site->effect == EFFECT_LOAD ? COUNT_LOCAL_LOAD_REQUESTS : COUNT_LOCAL_STORE_REQUESTS,
                 &tally->local);
    counts->of[site->is_bulk_store ? COUNT_BULK_STORE_BYTES : COUNT_BULK_LOAD_BYTES] = tally->bulk_bytes;
    counts->of[COUNT_EXCESS_SECTORS] = tally->global.units - tally->global.needed;
    counts->of[COUNT_EXCESS_WAVEFRONTS] = tally->shared.units - tally->shared.needed;
}

static SiteWork count_site(const WorkSite *site, const RunCounts *run)
{
    static const Tally nothing;
    SiteWork work = {.tally = site->tally == NONE ? &nothing : &run->tallies[site->tally]};
    const Visits *visits = site->block == NONE ? NULL : &run->visits[site->block];
    if (!visits || !visits->warps)
        return work;
    double *counts = work.counts.of, lanes = site->is_guarded ? work.tally->lanes : visits->lanes;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        counts[COUNT_PIPE_FP32 + pipe] = visits->warps * site->counts[pipe];
    counts[site->flop_count] = lanes * site->flops;
    if (site->effect == EFFECT_MULTIPLY && lanes) {
        work.multiplies = site->is_thread_multiply ? lanes
                          : site->is_guarded       ? lanes / WARP_SIZE
                                                   : visits->warps;
        counts[COUNT_EXECUTED_TENSOR_FLOPS] = work.multiplies * site->tensor_flops;
    }
    counts[COUNT_EXECUTED_BRANCHES] = site->is_branch ? visits->warps : 0;
    counts[COUNT_EXECUTED_DIVERGENT_BRANCHES] = work.tally->splits;
    counts[COUNT_EXECUTED_BARRIERS] = site->effect == EFFECT_BARRIER ? visits->warps : 0;
    if (site->effect >= EFFECT_LOAD && site->effect <= EFFECT_COPY)
        count_accesses(site, work.tally, &work.counts);
    work.passes = work.tally->passes;
    return work;
}

/* What one region of the PTX runs, as modelled or as ptxas made it. */
typedef struct {
    double pipes[PIPE_COUNT], instructions;
    double requests[LANDMARK_COUNT], sizes[LANDMARK_COUNT];
} RegionWork;

static void sum_block(const Schedule *schedule, uint32_t block, double visits, RegionWork *sum)
{
    ISSUE_EACH (issue, schedule, block) {
        sum->pipes[issue->pipe] += visits * issue->count;
        sum->instructions += visits * issue->count;
        sum->requests[issue->landmark] += visits * issue->count;
        sum->sizes[issue->landmark] += visits * issue->size;
    }
}

static const uint32_t *find_stand_ins(Arena *arena, const Profile *profile)
{
    const Schedule *ptx = &profile->workload->schedule;
    uint32_t *stand_ins = ARENA_NONES(arena, ptx->regions.count);
    for (uint32_t block = 0; block < profile->machine.schedule->blocks.count; block++)
        stand_ins[profile->machine.owners[block]] = profile->machine.owners[block];
    for (uint32_t region = 0; region < ptx->regions.count; region++) {
        uint32_t parent = ptx->regions.items[region].parent;
        stand_ins[region] = stand_ins[region] != NONE ? region : parent == NONE ? NONE : stand_ins[parent];
    }
    return stand_ins;
}

/* The local accesses that the PTX lacks are spills, in which every lane moves the same place of its frame. */
static void add_spills(SiteWork *work, const RegionWork *modelled, const RegionWork *made, double share)
{
    for (Landmark kind = LANDMARK_LOCAL_LOAD; kind <= LANDMARK_LOCAL_STORE; kind++) {
        Count first = kind == LANDMARK_LOCAL_LOAD ? COUNT_LOCAL_LOAD_REQUESTS : COUNT_LOCAL_STORE_REQUESTS;
        double words = made->sizes[kind] - modelled->sizes[kind];
        if (words < 0) {
            double kept = made->sizes[kind] / modelled->sizes[kind];
            work->passes *= work->counts.of[first] ? kept : 1;
            work->counts.of[first] *= kept;
            work->counts.of[first + 1] *= kept;
        } else if (words > 0) {
            work->counts.of[first] += share * made->requests[kind] * words / made->sizes[kind];
            work->counts.of[first + 1] += share * words * SECTORS_PER_WORD;
            work->passes += share * words;
        }
    }
}

static void scale_site(SiteWork *work, const RegionWork *modelled, const RegionWork *made)
{
    double *pipes = &work->counts.of[COUNT_PIPE_FP32], instructions = 0;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        instructions += pipes[pipe];
    double share = instructions ? instructions / modelled->instructions : 0;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        /* Beyond twice what was expected, a pipe's work is no longer that of the same instructions. */
        double own = fmin(made->pipes[pipe], 2 * modelled->pipes[pipe]);
        pipes[pipe] =
            (own ? pipes[pipe] * own / modelled->pipes[pipe] : 0) + share * (made->pipes[pipe] - own);
    }
    add_spills(work, modelled, made, share);
}

static void take_machine_counts(Arena *arena, Profile *profile)
{
    const Workload *workload = profile->workload;
    const Schedule *ptx = &workload->schedule;
    const MachineRun *machine = &profile->machine;
    const uint32_t *stand_ins = profile->stand_ins = find_stand_ins(arena, profile);
    RegionWork *modelled = ARENA_ZEROED(arena, RegionWork, ptx->regions.count);
    RegionWork *made = ARENA_ZEROED(arena, RegionWork, ptx->regions.count);
    for (uint32_t block = 0; block < ptx->blocks.count; block++)
        if (stand_ins[ptx->blocks.items[block].region] != NONE)
            sum_block(ptx, block, profile->run->visits[block].warps,
                      &modelled[stand_ins[ptx->blocks.items[block].region]]);
    for (uint32_t block = 0; block < machine->schedule->blocks.count; block++)
        sum_block(machine->schedule, block, machine->visits[block].warps, &made[machine->owners[block]]);
    for (uint32_t at = 0; at < workload->sites.count; at++) {
        const WorkSite *site = &workload->sites.items[at];
        uint32_t region = site->block == NONE ? NONE : stand_ins[region_of_site(workload, site)];
        if (region != NONE)
            scale_site(&profile->sites[at], &modelled[region], &made[region]);
    }
}

Profile make_profile(Arena *arena, const Workload *workload, Scenario scenario, MachineRun machine)
{
    Profile profile = {workload, &workload->runs[scenario], machine,
                       .sites = ARENA_ARRAY(arena, SiteWork, workload->sites.count)};
    for (uint32_t at = 0; at < workload->sites.count; at++)
        profile.sites[at] = count_site(&workload->sites.items[at], profile.run);
    if (machine.schedule)
        take_machine_counts(arena, &profile);
    for (SiteWork *work = profile.sites; work < profile.sites + workload->sites.count; work++) {
        for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
            work->counts.of[COUNT_WARP_INSTRUCTIONS] += work->counts.of[COUNT_PIPE_FP32 + pipe];
        counts_add(&profile.total, &work->counts, 1);
    }
    return profile;
}
