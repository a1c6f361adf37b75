/* Infers how often each block of machine code runs, from the visits of the PTX's blocks.

   Within a pair of matched regions, the landmarks of each kind are laid side by side, so that each one in the
   machine code has a counterpart. That *votes* for how often its block runs in an iteration. Blocks with no
   votes get what the flow of control leaves them. */
#include "predict/workload.h"

/* A block needs this much weight of votes. A landmark has 1 where both sides have as many of its kind. */
static const double ENOUGH_VOTES = 0.5, LOOSE_VOTE = 0.03;

typedef struct {
    uint32_t block;
    bool is_lower_bound; /* it is guarded, so its block may run more often than its counterpart */
    double rate;         /* visits for each iteration */
    double weight;
} Vote;

/* A landmark that ends there, in the running sum of the sizes of its kind. */
typedef struct {
    double end, rate;
    bool is_guarded;
} Counterpart;

typedef struct {
    Arena *arena;
    const Schedule *machine, *ptx;
    const Match *matches;
    const Visits *visits; /* of the PTX */
    bool of_busiest;

    uint32_t *hosts; /* by machine region: itself if it is matched, else the nearest around it that is */
    bool *is_kept;   /* by PTX region: some machine region came from it */
    SharedTrips shared;
    VECTOR(Counterpart) counterparts[LANDMARK_COUNT];
    VECTOR(Vote) votes;
    double *rates, *floors; /* by block: as voted or else UNKNOWN, and the least */
    double *inflows, *entries, *counts;
} Inference;

static double visits_at(const Inference *inference, uint32_t block)
{
    return inference->of_busiest ? inference->visits[block].busiest : inference->visits[block].warps;
}

static const Region *loop_at(const Inference *inference, uint32_t block)
{
    return &inference->machine->regions.items[inference->machine->blocks.items[block].region];
}

/* A loop that ptxas has flattened stands for as many copies as it has trips. 0 for one that it kept. */
static double copies_within(const Inference *inference, uint32_t block, uint32_t around)
{
    double copies = 1;
    for (uint32_t region = inference->ptx->blocks.items[block].region; region != around && copies;
         region = inference->ptx->regions.items[region].parent)
        copies *= inference->is_kept[region] ? 0 : trips_of(inference->ptx, inference->visits, region);
    return copies;
}

/* A routine that starts with a loop has the loop's header for its own. */
static double iterations_of_region(const Inference *inference, uint32_t region)
{
    const Schedule *ptx = inference->ptx;
    uint32_t header = ptx->regions.items[region].begin, innermost = ptx->blocks.items[header].region;
    return visits_at(inference, header) /
           (innermost == region ? 1 : trips_of(ptx, inference->visits, innermost));
}

static void list_counterparts(Inference *inference, uint32_t region)
{
    const Region *around = &inference->ptx->regions.items[region];
    double ends[LANDMARK_COUNT] = {0}, iterations = iterations_of_region(inference, region);
    for (Landmark kind = 0; kind < LANDMARK_COUNT; kind++)
        inference->counterparts[kind].count = 0;
    for (uint32_t block = around->begin; block < around->end; block++) {
        double copies = copies_within(inference, block, region);
        double rate = iterations && copies ? visits_at(inference, block) / copies / iterations : 0;
        ISSUE_EACH (issue, inference->ptx, block)
            if (copies)
                VECTOR_PUSH(
                    inference->arena, inference->counterparts[issue->landmark],
                    (Counterpart){ends[issue->landmark] += copies * issue->size, rate, issue->is_guarded});
    }
}

static const Counterpart *counterpart_at(const Inference *inference, Landmark kind, double share)
{
    const Counterpart *all = inference->counterparts[kind].items;
    uint32_t low = 0, high = inference->counterparts[kind].count - 1;
    for (double place = share * all[high].end; low < high;)
        if (all[(low + high) / 2].end <= place)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return &all[low];
}

static bool belongs_to(const Inference *inference, uint32_t block, uint32_t region)
{
    return inference->hosts[inference->machine->blocks.items[block].region] == region &&
           !inference->shared.is_remainder[block];
}

static double weight_of_kind(const Inference *inference, Landmark kind, double size)
{
    double expected =
        inference->counterparts[kind].count ? VECTOR_LAST(inference->counterparts[kind]).end : 0;
    if (!expected || !size)
        return 0;
    double agreement = fmin(size, expected) / fmax(size, expected);
    return kind >= FIRST_LOOSE_LANDMARK ? LOOSE_VOTE * agreement
           : agreement > 0.999          ? 1
                                        : 0.5 * pow(agreement, 4);
}

static void cast_votes(Inference *inference, uint32_t region)
{
    const Region *loop = &inference->machine->regions.items[region];
    Match match = inference->matches[region];
    list_counterparts(inference, match.region);
    double sizes[LANDMARK_COUNT] = {0}, places[LANDMARK_COUNT] = {0}, weights[LANDMARK_COUNT];
    for (uint32_t block = loop->begin; block < loop->end; block++)
        ISSUE_EACH (issue, inference->machine, block)
            sizes[issue->landmark] +=
                belongs_to(inference, block, region) ? issue->size / (double)match.copies : 0;
    for (Landmark kind = 0; kind < LANDMARK_COUNT; kind++)
        weights[kind] = weight_of_kind(inference, kind, sizes[kind]);
    for (uint32_t block = loop->begin; block < loop->end; block++)
        ISSUE_EACH (issue, inference->machine, block) {
            Landmark kind = issue->landmark;
            if (!weights[kind] || !belongs_to(inference, block, region))
                continue;
            const Counterpart *other =
                counterpart_at(inference, kind, fmod((places[kind] + issue->size / 2) / sizes[kind], 1));
            places[kind] += issue->size;
            VECTOR_PUSH(inference->arena, inference->votes,
                        (Vote){block, issue->is_guarded && !other->is_guarded, other->rate, weights[kind]});
        }
}

static int compare_votes(const void *left, const void *right)
{
    const Vote *a = left;
    const Vote *b = right;
    return a->block != b->block ? COMPARE(a->block, b->block) : COMPARE(a->rate, b->rate);
}

/* Each block takes the weighted median of its votes. */
static void count_votes(Inference *inference)
{
    VECTOR_SORT(inference->votes, compare_votes);
    const Vote *votes = inference->votes.items;
    for (uint32_t begin = 0, end = 0; begin < inference->votes.count; begin = end) {
        uint32_t block = votes[begin].block;
        double total = 0, below = 0;
        for (; end < inference->votes.count && votes[end].block == block; end++) {
            total += votes[end].is_lower_bound ? 0 : votes[end].weight;
            if (votes[end].is_lower_bound && votes[end].weight >= ENOUGH_VOTES)
                inference->floors[block] = votes[end].rate;
        }
        for (uint32_t at = begin; total >= ENOUGH_VOTES && below <= total / 2; at++) {
            below += votes[at].is_lower_bound ? 0 : votes[at].weight;
            inference->rates[block] = votes[at].rate;
        }
    }
}

/* How often what a loop came from is entered, for each iteration of what is around it. */
static double entry_rate(const Inference *inference, uint32_t loop)
{
    const Schedule *ptx = inference->ptx;
    uint32_t region = inference->matches[loop].region;
    uint32_t around =
        inference->matches[inference->hosts[inference->machine->regions.items[loop].parent]].region;
    double iterations = iterations_of_region(inference, around);
    for (uint32_t outer = region; outer != around; outer = ptx->regions.items[outer].parent)
        iterations *= trips_of(ptx, inference->visits, outer);
    return iterations ? visits_at(inference, ptx->regions.items[region].begin) / iterations : 0;
}

static bool is_matched_header(const Inference *inference, uint32_t block)
{
    return is_header(inference->machine, block) && loop_at(inference, block)->parent != NONE &&
           inference->matches[inference->machine->blocks.items[block].region].region != NONE;
}

/* The block that stands for a dominator in the block's own region: itself, or the header of its loop. */
static uint32_t dominator_beside(const Inference *inference, uint32_t block)
{
    const Schedule *machine = inference->machine;
    uint32_t dominator = machine->blocks.items[block].dominator;
    if (dominator == NONE)
        return NONE;
    for (const Region *loop = loop_at(inference, dominator); loop->parent != NONE && !region_has(loop, block);
         loop = &machine->regions.items[loop->parent])
        dominator = loop->begin;
    return dominator;
}

/* ptxas's own routines are the slow paths of division and its kin, unless every path calls them. */
static bool is_slow_path(const Inference *inference, uint32_t block)
{
    const Schedule *machine = inference->machine;
    ISSUE_EACH (issue, machine, block)
        if (issue->callee != NONE && inference->hosts[machine->blocks.items[issue->callee].region] == NONE)
            return true;
    return false;
}

/* A block with no votes runs at least as often as those that it dominates, and as often as one that always
   follows it. A matched loop's header gives the rate of its entries. */
static void pass_rates_up(Inference *inference)
{
    double *highest = inference->inflows;
    for (uint32_t block = 0; block < inference->machine->blocks.count; block++)
        highest[block] = UNKNOWN;
    for (uint32_t block = inference->machine->blocks.count; block-- > 0;) {
        double *rate = &inference->rates[block];
        uint32_t region = inference->machine->blocks.items[block].region;
        Piece piece = inference->shared.pieces[block];
        /* The test before a piece runs whether or not the piece does. */
        double tests = piece.copies ? entry_rate(inference, piece.loop) : UNKNOWN;
        if (is_matched_header(inference, block))
            *rate = inference->shared.trips[region] ? entry_rate(inference, region) : 0;
        else if (piece.copies)
            *rate = piece.trips * tests;
        else if (inference->shared.is_remainder[block] && is_known(highest[block]))
            *rate = highest[block];
        else if (inference->shared.is_remainder[block] ||
                 (!is_known(*rate) && is_slow_path(inference, block)))
            *rate = 0;
        else
            *rate = fmax(*rate, highest[block]);
        uint32_t dominator = dominator_beside(inference, block);
        if (dominator == NONE)
            continue;
        const Region *loop = loop_at(inference, dominator);
        /* What follows a loop says nothing of how often it is entered. */
        if (!is_matched_header(inference, dominator) || !region_has(loop, block))
            highest[dominator] = fmax(highest[dominator], fmax(*rate, tests));
    }
}

static double iterations_around(const Inference *inference, uint32_t block)
{
    uint32_t region = inference->machine->blocks.items[block].region;
    region = is_matched_header(inference, block) ? inference->machine->regions.items[region].parent : region;
    uint32_t host = inference->hosts[region];
    const Region *loop = host == NONE ? NULL : &inference->machine->regions.items[host];
    return !loop                  ? 0
           : loop->parent == NONE ? inference->entries[loop->begin]
                                  : inference->counts[loop->begin];
}

static double voted_entries(const Inference *inference, uint32_t block)
{
    return block == NONE ? UNKNOWN : inference->rates[block] * iterations_around(inference, block);
}

static double entries_of(const Inference *inference, uint32_t block)
{
    uint32_t dominator = dominator_beside(inference, block);
    if (dominator == NONE)
        return inference->inflows[block];
    bool is_after_loop = !region_has(loop_at(inference, dominator), block);
    double most = is_after_loop ? inference->entries[dominator] : inference->counts[dominator];
    if (inference->machine->blocks.items[block].follows_dominator && !is_header(inference->machine, block))
        return most;
    double voted = voted_entries(inference, block);
    double least = inference->floors[block] * iterations_around(inference, block);
    return fmin(most, is_known(voted) ? voted : fmax(least, inference->inflows[block]));
}

/* What a block's voted successors do not take goes to the others. An exit takes its loop's entries at most.
 */
static void pass_flow_on(Inference *inference, uint32_t block)
{
    const FlowBlock *flow = &inference->machine->blocks.items[block];
    const Region *loop = loop_at(inference, block);
    double left = inference->counts[block], open = 0;
    VECTOR_EACH (next, flow->successors) {
        bool is_own = *next != NONE && *next > block &&
                      inference->machine->blocks.items[*next].dominator == block &&
                      !inference->machine->blocks.items[*next].follows_dominator;
        bool leaves = loop->parent != NONE && !region_has(loop, *next);
        double taken = leaves   ? fmin(inference->entries[loop->begin], left)
                       : is_own ? voted_entries(inference, *next)
                                : UNKNOWN;
        if (leaves && *next != NONE)
            inference->inflows[*next] += taken;
        left -= is_known(taken) && (!leaves || inference->shared.trips[flow->region] > 1) ? taken : 0;
        open += !is_known(taken);
    }
    VECTOR_EACH (next, flow->successors)
        if (*next != NONE && *next > block && region_has(loop, *next))
            inference->inflows[*next] += fmax(left, 0) / fmax(open, 1);
    ISSUE_EACH (issue, inference->machine, block)
        if (issue->callee != NONE && issue->callee > block)
            inference->inflows[issue->callee] += inference->counts[block];
}

static void infer_counts(Inference *inference)
{
    const Schedule *machine = inference->machine;
    inference->votes.count = 0;
    for (uint32_t block = 0; block < machine->blocks.count; block++) {
        inference->rates[block] = UNKNOWN;
        inference->floors[block] = 0;
    }
    for (uint32_t region = 0; region < machine->regions.count; region++)
        if (inference->hosts[region] == region)
            cast_votes(inference, region);
    count_votes(inference);
    pass_rates_up(inference);
    memset(inference->inflows, 0, machine->blocks.count * sizeof(double));
    inference->inflows[0] = iterations_of_region(inference, 0);
    for (uint32_t block = 0; block < machine->blocks.count; block++) {
        inference->entries[block] = entries_of(inference, block);
        inference->counts[block] =
            inference->entries[block] *
            (is_header(machine, block) ? inference->shared.trips[machine->blocks.items[block].region] : 1);
        pass_flow_on(inference, block);
    }
}

static Inference start_inference(Arena *arena, const Schedule *machine, const Match *matches,
                                 const Schedule *ptx, const Visits *visits)
{
    uint32_t regions = machine->regions.count, blocks = machine->blocks.count;
    Inference inference = {arena,
                           machine,
                           ptx,
                           matches,
                           visits,
                           .hosts = ARENA_ARRAY(arena, uint32_t, regions),
                           ARENA_ZEROED(arena, bool, ptx->regions.count),
                           share_out_trips(arena, machine, matches, ptx, visits),
                           .rates = ARENA_ARRAY(arena, double, blocks),
                           ARENA_ARRAY(arena, double, blocks),
                           ARENA_ARRAY(arena, double, blocks),
                           ARENA_ZEROED(arena, double, blocks),
                           ARENA_ZEROED(arena, double, blocks)};
    for (uint32_t at = 0; at < regions; at++) {
        uint32_t parent = machine->regions.items[at].parent;
        inference.hosts[at] = matches[at].region != NONE ? at
                              : parent == NONE           ? NONE
                                                         : inference.hosts[parent];
        if (matches[at].region != NONE)
            inference.is_kept[matches[at].region] = true;
    }
    return inference;
}

/* The work of ptxas's own routines belongs to the region that calls them most. */
static const uint32_t *find_owners(const Inference *inference)
{
    const Schedule *machine = inference->machine;
    uint32_t *owners = ARENA_ZEROED(inference->arena, uint32_t, machine->blocks.count);
    double *most_calls = ARENA_ZEROED(inference->arena, double, machine->blocks.count);
    for (uint32_t block = 0; block < machine->blocks.count; block++) {
        const FlowBlock *flow = &machine->blocks.items[block];
        uint32_t host = inference->hosts[flow->region];
        if (host != NONE || flow->dominator != NONE)
            owners[block] = host != NONE ? inference->matches[host].region : owners[flow->dominator];
        ISSUE_EACH (issue, machine, block)
            if (issue->callee != NONE && issue->callee > block &&
                inference->counts[block] > most_calls[issue->callee]) {
                most_calls[issue->callee] = inference->counts[block];
                owners[issue->callee] = owners[block];
            }
    }
    return owners;
}

MachineRun infer_visits(Arena *arena, const Schedule *machine, const Match *matches, const Schedule *ptx,
                        const Visits *visits)
{
    Inference inference = start_inference(arena, machine, matches, ptx, visits);
    Visits *inferred = ARENA_ZEROED(arena, Visits, machine->blocks.count);
    inference.of_busiest = true;
    infer_counts(&inference);
    for (uint32_t block = 0; block < machine->blocks.count; block++)
        inferred[block].busiest = inference.counts[block];
    inference.of_busiest = false;
    infer_counts(&inference);
    for (uint32_t block = 0; block < machine->blocks.count; block++) {
        inferred[block].warps = inference.counts[block];
        inferred[block].entries = inference.entries[block];
    }
    return (MachineRun){machine, inferred, find_owners(&inference)};
}

static void sum_landmarks(const Schedule *schedule, const Visits *visits, double all[], double unguarded[])
{
    for (uint32_t block = 0; block < schedule->blocks.count; block++)
        ISSUE_EACH (issue, schedule, block) {
            all[issue->landmark] += visits[block].warps * issue->size;
            unguarded[issue->landmark] += issue->is_guarded ? 0 : visits[block].warps * issue->size;
        }
}

/* ptxas does take some work away, as when it moves a load out of a loop. */
bool does_same_work(const MachineRun *run, const Schedule *ptx, const Visits *visits)
{
    double most[LANDMARK_COUNT] = {0}, least[LANDMARK_COUNT] = {0}, expected[LANDMARK_COUNT] = {0},
           unused[LANDMARK_COUNT] = {0};
    sum_landmarks(run->schedule, run->visits, most, least);
    sum_landmarks(ptx, visits, expected, unused);
    double total = expected[LANDMARK_OTHER] / 10, difference = 0;
    for (Landmark kind = 0; kind < FIRST_LOOSE_LANDMARK; kind++) {
        total += expected[kind];
        difference += fmax(0, fmax(expected[kind] - most[kind], least[kind] - expected[kind]));
    }
    return difference <= total / 2 && most[LANDMARK_OTHER] >= expected[LANDMARK_OTHER] / 10;
}
