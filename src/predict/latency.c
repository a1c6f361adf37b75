/* How long one warp would take if it had the SM to itself. It issues in order, and stops wherever a result
   that it needs has not come. Each loop is gone round once before it is timed, so that a load which one
   iteration starts can be waited for in the next. */
#include "predict/workload.h"

enum {
    BRANCH_CYCLES = 8,
    BARRIER_CYCLES = 25,
    SPECIAL_CYCLES = 18,
    MULTIPLY_CYCLES = 30,
    /* Deeper loops start cold, so that the time grows no faster than the code. */
    MOST_WARMED_DEPTH = 6,
};

/* The chances that a request misses L1, by PTX region. */
typedef struct {
    double global, local, copy;
} Misses;

typedef struct {
    const Schedule *schedule;
    const Visits *visits;
    const uint32_t *owners; /* NULL for the PTX's own schedule */
    const Architecture *architecture;
    const Caches *caches;
    const Misses *misses;

    double now;
    double ready[SCOREBOARD_COUNT];
    uint32_t far, of_copies; /* the scoreboards that wait for memory beyond the SM, and for cp.async */
    double missed;           /* the chance that some load since the last such wait has missed L1 */
    double period;           /* of the loop at hand, if it never waited for its copies */
    bool is_warming;
} Walk;

/* Loads that overlap take as long as the slowest, so their chances of a miss add up. */
static double latency_of_load(Walk *walk, double miss)
{
    const Architecture *architecture = walk->architecture;
    walk->missed += miss;
    return architecture->l1_latency +
           fmin(walk->missed, 1) * (architecture->l2_latency - architecture->l1_latency) +
           fmin(walk->missed * walk->caches->l2_miss_share, 1) *
               (architecture->dram_latency - architecture->l2_latency);
}

static double latency_of(Walk *walk, const Issue *issue, const Misses *misses)
{
    bool is_far = issue->is_commit || issue->pipe == PIPE_TEX || issue->landmark == LANDMARK_GLOBAL_LOAD ||
                  issue->landmark == LANDMARK_LOCAL_LOAD || issue->landmark == LANDMARK_ATOMIC;
    uint32_t bit = 1u << issue->scoreboard;
    walk->far = is_far ? walk->far | bit : walk->far & ~bit;
    walk->of_copies = issue->is_commit ? walk->of_copies | bit : walk->of_copies & ~bit;
    if (is_far)
        return latency_of_load(walk, issue->is_commit                         ? misses->copy
                                     : issue->landmark == LANDMARK_LOCAL_LOAD ? misses->local
                                                                              : misses->global);
    if (issue->pipe == PIPE_FP64)
        return walk->architecture->fp64_latency;
    return issue->pipe == PIPE_LSU      ? walk->architecture->shared_latency
           : issue->pipe == PIPE_TENSOR ? MULTIPLY_CYCLES
                                        : SPECIAL_CYCLES;
}

/* With n groups of copies left pending, n + 1 iterations share the wait for one. Any other counted wait is
   for results that are long since back. */
static void wait_for(Walk *walk, const Issue *issue)
{
    double start = walk->now;
    for (uint32_t rest = issue->awaited; rest; rest &= rest - 1) {
        unsigned board = __builtin_ctz(rest);
        double wait = walk->ready[board] - start;
        if (issue->pending)
            wait = walk->is_warming || !(walk->of_copies >> board & 1)
                       ? 0
                       : (wait - issue->pending * walk->period) / (issue->pending + 1);
        walk->now = fmax(walk->now, start + wait);
    }
    if (issue->awaited & walk->far && walk->now > start)
        walk->missed = 0;
}

/* Returns the cycles that it takes. */
static double issue_one(Walk *walk, const Issue *issue, uint32_t block)
{
    double start = walk->now;
    wait_for(walk, issue);
    walk->now += issue->stall + (issue->landmark == LANDMARK_BARRIER ? BARRIER_CYCLES : 0);
    const Misses *misses =
        &walk->misses[walk->owners ? walk->owners[block] : walk->schedule->blocks.items[block].region];
    if (issue->scoreboard < SCOREBOARD_COUNT)
        walk->ready[issue->scoreboard] =
            fmax(walk->ready[issue->scoreboard], walk->now + latency_of(walk, issue, misses));
    const FlowBlock *flow = &walk->schedule->blocks.items[block];
    walk->now += issue == &walk->schedule->issues.items[flow->end - 1] && flow->successors.count > 1
                     ? BRANCH_CYCLES
                     : 0;
    return walk->now - start;
}

/* Returns the cycles that the first iteration takes. */
static double warm_up(Walk *walk, const Region *loop)
{
    double start = walk->now;
    walk->is_warming = true;
    for (uint32_t block = loop->begin; block < loop->end; block++)
        ISSUE_EACH (issue, walk->schedule, block)
            if (walk->visits[block].busiest)
                issue_one(walk, issue, block);
    walk->is_warming = false;
    return walk->now - start;
}

/* The loop at hand, and how its first iteration differed. */
typedef struct {
    uint32_t region;
    double start, first, outer_period;
} OpenLoop;

/* A wait for what was started before the loop comes only in the first iteration, and goes to the header. The
   other iterations hide what was started before them all. */
static void close_loop(Walk *walk, OpenLoop loop, double *cycles)
{
    const Region *region = &walk->schedule->regions.items[loop.region];
    double trips = trips_of(walk->schedule, walk->visits, loop.region), steady = walk->now - loop.start;
    const FlowBlock *header = &walk->schedule->blocks.items[region->begin];
    if (header->begin < header->end)
        cycles[header->begin] += fmax(loop.first - steady, 0) * walk->visits[region->begin].busiest / trips;
    double hidden = steady * fmax(trips - 2, 0);
    walk->now += hidden;
    for (unsigned board = 0; board < SCOREBOARD_COUNT; board++)
        walk->ready[board] +=
            walk->ready[board] > walk->now - hidden && walk->of_copies >> board & 1 ? hidden : 0;
    walk->period = loop.outer_period;
}

/* By issue, for all its visits. */
static const double *walk_schedule(Arena *arena, Walk *walk)
{
    const Schedule *schedule = walk->schedule;
    double *cycles = ARENA_ZEROED(arena, double, schedule->issues.count);
    VECTOR(OpenLoop) open = {0};
    for (uint32_t block = 0; block <= schedule->blocks.count; block++) {
        while (open.count && schedule->regions.items[VECTOR_LAST(open).region].end <= block)
            close_loop(walk, VECTOR_POP(open), cycles);
        if (block == schedule->blocks.count || !walk->visits[block].busiest)
            continue;
        uint32_t region = schedule->blocks.items[block].region;
        const Region *loop = &schedule->regions.items[region];
        if (loop->begin == block && loop->depth && loop->depth <= MOST_WARMED_DEPTH &&
            trips_of(schedule, walk->visits, region) > 1) {
            double first = warm_up(walk, loop);
            VECTOR_PUSH(arena, open, (OpenLoop){region, walk->now, first, walk->period});
            walk->period = first;
        }
        ISSUE_EACH (issue, schedule, block)
            cycles[issue - schedule->issues.items] +=
                issue_one(walk, issue, block) * walk->visits[block].busiest;
    }
    return cycles;
}

/* A request misses if any of its sectors does. Those of one line mostly miss together. */
static const Misses *find_misses(Arena *arena, const Profile *profile, const Caches *caches,
                                 const uint32_t *stand_ins)
{
    const Workload *workload = profile->workload;
    uint32_t count = workload->schedule.regions.count;
    Misses *misses = ARENA_ZEROED(arena, Misses, count);
    double *requests = ARENA_ZEROED(arena, double, count);
    for (uint32_t at = 0; at < workload->sites.count; at++) {
        const SiteWork *work = &profile->sites[at];
        const Requests *global = &work->tally->global;
        if (!global->requests || workload->sites.items[at].effect == EFFECT_STORE)
            continue;
        uint32_t region = region_of_site(workload, &workload->sites.items[at]);
        region = stand_ins && stand_ins[region] != NONE ? stand_ins[region] : region;
        requests[region] += global->requests;
        misses[region].global +=
            global->requests *
            fmin(missed_sectors(caches, work) / fmin(global->units, 4 * global->requests), 1);
    }
    for (uint32_t region = 0; region < count; region++)
        misses[region] = (Misses){requests[region] ? misses[region].global / requests[region] : 0,
                                  caches->local_miss_share, 1};
    return misses;
}

/* The machine code's cycles in each region replace the model's, which says only how they fall within it. */
static void take_machine_cycles(Arena *arena, const Profile *profile, Walk walk, double *by_site)
{
    const Workload *workload = profile->workload;
    const MachineRun *machine = &profile->machine;
    double *modelled = ARENA_ZEROED(arena, double, workload->schedule.regions.count);
    double *made = ARENA_ZEROED(arena, double, workload->schedule.regions.count);
    walk.schedule = machine->schedule;
    walk.visits = machine->visits;
    walk.owners = machine->owners;
    walk.misses = find_misses(arena, profile, walk.caches, profile->stand_ins);
    const double *cycles = walk_schedule(arena, &walk);
    for (uint32_t block = 0; block < machine->schedule->blocks.count; block++)
        ISSUE_EACH (issue, machine->schedule, block)
            made[machine->owners[block]] += cycles[issue - machine->schedule->issues.items];
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t at = 0; at < workload->sites.count; at++) {
            uint32_t region =
                by_site[at] ? profile->stand_ins[region_of_site(workload, &workload->sites.items[at])] : NONE;
            if (region != NONE && pass == 0)
                modelled[region] += by_site[at];
            else if (region != NONE)
                by_site[at] *= made[region] / modelled[region];
        }
}

double *time_lone_warp(Arena *arena, const Profile *profile, const Architecture *architecture,
                       const Caches *caches)
{
    const Workload *workload = profile->workload;
    const Walk start = {&workload->schedule,
                        profile->run->visits,
                        NULL,
                        architecture,
                        caches,
                        .misses = find_misses(arena, profile, caches, NULL)};
    Walk walk = start;
    const double *cycles = walk_schedule(arena, &walk);
    double *by_site = ARENA_ZEROED(arena, double, workload->sites.count);
    for (uint32_t at = 0; at < workload->schedule.issues.count; at++)
        by_site[workload->schedule.issues.items[at].site] += cycles[at];
    if (profile->machine.schedule)
        take_machine_cycles(arena, profile, start, by_site);
    return by_site;
}
