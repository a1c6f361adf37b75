/* Sums a profile by line and by loop, and finds what its wasteful accesses cost. */
#include "predict/workload.h"

enum {
    MOST_GAINS = 32 /* of the most wasteful groups, since each is timed afresh */
};

typedef struct {
    Arena *scratch, *kept;
    const Profile *profile;
    const Workload *workload;
    const double *shares; /* by site */
    uint32_t *loop_ids;   /* by region: its place among the prediction's loops, or NONE */
    Prediction *prediction;
} Lister;

static double visits_of(const Lister *lister, const WorkSite *site)
{
    return site->block == NONE ? 0 : lister->profile->run->visits[site->block].warps;
}

static const SourceLocation *line_of(const WorkSite *site)
{
    const SourceLocation *source = site->source ? location_own(site->source) : NULL;
    return source && source->file ? source : NULL;
}

/* Equal for the sites of one source line or, with no line information, of one PTX line. */
static uint64_t key_of_line(const WorkSite *site)
{
    const SourceLocation *source = line_of(site);
    return source ? mix(g_str_hash(source->file), source->line) : site->line;
}

/* A loop's place in the source is that of its test, since its header may start with code from anywhere. */
static const SourceLocation *source_of_loop(const Lister *lister, uint32_t region)
{
    const Schedule *schedule = &lister->workload->schedule;
    const Region *loop = &schedule->regions.items[region];
    for (uint32_t block = loop->end; block-- > loop->begin;) {
        const FlowBlock *flow = &schedule->blocks.items[block];
        VECTOR_EACH (next, flow->successors)
            if (!region_has(loop, *next) && flow->region == region && flow->begin < flow->end)
                return line_of(&lister->workload->sites.items[schedule->issues.items[flow->end - 1].site]);
    }
    return line_of(&lister->workload->sites.items[lister->workload->header_sites.items[region]]);
}

static void list_loops(Lister *lister)
{
    const Schedule *schedule = &lister->workload->schedule;
    const Visits *visits = lister->profile->run->visits;
    const char *function = NULL;
    for (uint32_t at = 0; at < schedule->regions.count; at++) {
        const Region *region = &schedule->regions.items[at];
        function = region->parent == NONE ? region->name : function;
        if (region->parent == NONE || !visits[region->begin].warps)
            continue;
        lister->loop_ids[at] = lister->prediction->loops.count;
        const WorkSite *header = &lister->workload->sites.items[lister->workload->header_sites.items[at]];
        VECTOR_PUSH(lister->kept, lister->prediction->loops,
                    (LoopProfile){function, source_of_loop(lister, at), header->line,
                                  lister->loop_ids[region->parent], region->depth,
                                  .trips = trips_of(schedule, visits, at)});
    }
}

static void sum_loops(const Lister *lister)
{
    LoopProfile *loops = lister->prediction->loops.items;
    for (uint32_t at = 0; at < lister->workload->sites.count; at++) {
        const WorkSite *site = &lister->workload->sites.items[at];
        uint32_t loop =
            visits_of(lister, site) ? lister->loop_ids[region_of_site(lister->workload, site)] : NONE;
        if (loop == NONE)
            continue;
        counts_add(&loops[loop].counts, &lister->profile->sites[at].counts, 1);
        loops[loop].share = loops[loop].own_share += lister->shares[at];
    }
    for (uint32_t loop = lister->prediction->loops.count; loop-- > 0;)
        if (loops[loop].parent != NONE) {
            counts_add(&loops[loops[loop].parent].counts, &loops[loop].counts, 1);
            loops[loops[loop].parent].share += loops[loop].share;
        }
}

static int compare_lines(const void *left, const void *right)
{
    const LineProfile *a = left;
    const LineProfile *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->line, b->line);
}

static void list_lines(const Lister *lister)
{
    Prediction *prediction = lister->prediction;
    IdMap ids = {0};
    VECTOR(double) highest = {0};
    for (uint32_t at = 0; at < lister->workload->sites.count; at++) {
        const WorkSite *site = &lister->workload->sites.items[at];
        const Counts *counts = &lister->profile->sites[at].counts;
        if (!visits_of(lister, site) || (!counts->of[COUNT_WARP_INSTRUCTIONS] && !counts_flops(counts)))
            continue;
        uint32_t *id = id_map_at(&ids, lister->scratch, key_of_line(site));
        if (*id == NONE) {
            *id = prediction->lines.count;
            VECTOR_PUSH(lister->kept, prediction->lines, (LineProfile){.source = line_of(site)});
            VECTOR_PUSH(lister->scratch, highest, -1);
        }
        LineProfile *line = &prediction->lines.items[*id];
        counts_add(&line->counts, counts, 1);
        line->share += lister->shares[at];
        if (lister->shares[at] <= highest.items[*id])
            continue;
        highest.items[*id] = lister->shares[at];
        line->line = site->line;
        line->loop = lister->loop_ids[region_of_site(lister->workload, site)];
        line->mnemonic = site->mnemonic;
    }
    VECTOR_SORT(prediction->lines, compare_lines);
}

/* Accesses that one change would mend. */
typedef struct {
    Gain gain;
    IdVector sites;
    Requests sum;
} Waste;

typedef VECTOR(Waste) Wastes;

/* Where the scenarios disagree on what a request costs, its addresses were made up. */
static bool rests_on_data(const Lister *lister, const WorkSite *site, bool is_conflict, const Requests *usual)
{
    if (!lister->prediction->has_range)
        return false;
    const Tally *tally = &lister->workload->runs[SCENARIO_LEAST].tallies[site->tally];
    const Requests *least = is_conflict ? &tally->shared : &tally->global;
    return least->requests && least->units / least->requests < 0.9 * usual->units / usual->requests;
}

/* With no line information, the copies of an unrolled access are those of one loop that waste as much. */
static void add_waste(const Lister *lister, uint32_t at, bool is_conflict, IdMap *ids, Wastes *wastes)
{
    const WorkSite *site = &lister->workload->sites.items[at];
    const Tally *tally = lister->profile->sites[at].tally;
    const Requests *requests = is_conflict ? &tally->shared : &tally->global;
    /* The one sector that a row's misalignment costs is not for the kernel to mend. */
    double allowed = is_conflict ? 1.05 * requests->needed
                                 : fmax(1.25 * requests->needed, requests->needed + requests->requests);
    if (requests->units <= allowed)
        return;
    uint64_t place = line_of(site) ? key_of_line(site)
                                   : mix(region_of_site(lister->workload, site),
                                         (uint64_t)round(requests->units / requests->needed));
    uint32_t *id = id_map_at(ids, lister->scratch, mix(place, site->effect << 1 | is_conflict));
    if (*id == NONE) {
        *id = wastes->count;
        VECTOR_PUSH(lister->scratch, *wastes,
                    (Waste){.gain = {is_conflict, line_of(site), site->line, .mnemonic = site->mnemonic}});
    }
    Waste *waste = &wastes->items[*id];
    VECTOR_PUSH(lister->scratch, waste->sites, at);
    waste->gain.is_guessed |= rests_on_data(lister, site, is_conflict, requests);
    waste->sum = (Requests){waste->sum.requests + requests->requests, waste->sum.units + requests->units,
                            waste->sum.needed + requests->needed};
}

static int compare_wastes(const void *left, const void *right)
{
    const Waste *a = left;
    const Waste *b = right;
    int order = COMPARE(b->sum.units - b->sum.needed, a->sum.units - a->sum.needed);
    return order ? order : COMPARE(a->sites.items[0], b->sites.items[0]);
}

static int compare_gains(const void *left, const void *right)
{
    const Gain *a = left;
    const Gain *b = right;
    if (a->time_us != b->time_us)
        return COMPARE(a->time_us, b->time_us);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->is_conflict, b->is_conflict);
}

static void list_gains(const Lister *lister, const Clockwork *clockwork)
{
    IdMap ids = {0};
    Wastes wastes = {0};
    for (uint32_t at = 0; at < lister->workload->sites.count; at++) {
        add_waste(lister, at, true, &ids, &wastes);
        add_waste(lister, at, false, &ids, &wastes);
    }
    VECTOR_SORT(wastes, compare_wastes);
    wastes.count = MIN(wastes.count, MOST_GAINS);
    VECTOR_EACH (waste, wastes) {
        waste->gain.copies = waste->sites.count;
        waste->gain.each = waste->sum.units / waste->sum.requests;
        waste->gain.needed = waste->sum.needed / waste->sum.requests;
        waste->gain.time_us = time_without_waste(clockwork, (IdSpan){waste->sites.items, waste->sites.count});
        VECTOR_PUSH(lister->kept, lister->prediction->gains, waste->gain);
    }
    VECTOR_SORT(lister->prediction->gains, compare_gains);
}

static const double *share_out_instructions(Arena *arena, const Profile *profile)
{
    double *shares = ARENA_ARRAY(arena, double, profile->workload->sites.count);
    for (uint32_t at = 0; at < profile->workload->sites.count; at++)
        shares[at] = profile->sites[at].counts.of[COUNT_WARP_INSTRUCTIONS] /
                     fmax(profile->total.of[COUNT_WARP_INSTRUCTIONS], 1);
    return shares;
}

void list_costs(const Profile *profile, const Clockwork *clockwork, Prediction *prediction, Arena *kept)
{
    g_auto(Arena) scratch = {0};
    const Workload *workload = profile->workload;
    Lister lister = {&scratch,
                     kept,
                     profile,
                     workload,
                     clockwork ? share_out_time(&scratch, clockwork)
                               : share_out_instructions(&scratch, profile),
                     ARENA_NONES(&scratch, workload->schedule.regions.count),
                     prediction};
    list_loops(&lister);
    sum_loops(&lister);
    list_lines(&lister);
    if (clockwork)
        list_gains(&lister, clockwork);
    prediction->instructions.count = workload->kernel_sites;
    prediction->instructions.items = ARENA_ARRAY(kept, InstructionProfile, workload->kernel_sites);
    for (uint32_t at = 0; at < workload->kernel_sites; at++)
        prediction->instructions.items[at] =
            (InstructionProfile){visits_of(&lister, &workload->sites.items[at]), lister.shares[at]};
}
