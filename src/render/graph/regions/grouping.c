/* Adds the regions that group a parent's parts: repeats for runs of copies, and then spans wherever a parent
   still has too many parts. */
#include "base/hash.h"
#include "render/graph/regions/stages.h"

enum {
    FEWEST_COPIES = 3,
    LONGEST_COPY = 24, /* in parts */
    SPANS_PER_SPLIT = 5,
    MIX_BUCKETS = 61,
    MOST_DIFFERENT_PERCENT = 12,
    FEWEST_BYSTANDERS = 3, /* in parts */
};

/* Returns, for each region, the positions at which its parts start, followed by its end. */
static IdVector *part_bounds(RegionBuilder *builder)
{
    const Region *regions = builder->regions.items;
    IdVector *bounds = ARENA_ZEROED(builder->arena, IdVector, builder->regions.count);
    uint32_t inside = 0;
    for (uint32_t position = 0, next = 1; position < regions[0].end; position++) {
        while (regions[inside].end <= position)
            inside = regions[inside].parent;
        VECTOR_PUSH(builder->arena, bounds[inside], position);
        while (next < builder->regions.count && regions[next].begin == position) {
            inside = next++;
            VECTOR_PUSH(builder->arena, bounds[inside], position);
        }
    }
    for (uint32_t region = 0; region < builder->regions.count; region++)
        VECTOR_PUSH(builder->arena, bounds[region], regions[region].end);
    return bounds;
}

/* Counts instructions by a hash of their mnemonic. */
typedef struct {
    uint32_t counts[MIX_BUCKETS];
} MnemonicMix;

static Text mnemonic_of(const char *instruction)
{
    if (*instruction == '@') {
        instruction += strspn(instruction, "@! ");
        instruction += strcspn(instruction, " ");
        instruction += strspn(instruction, " ");
    }
    return (Text){instruction, strcspn(instruction, " ;")};
}

/* Returns, for each position, the mix of all blocks before it. The mix of a range is then a difference. */
static MnemonicMix *sum_mixes(const RegionBuilder *builder)
{
    const Listing *listing = builder->listing;
    MnemonicMix *sums = ARENA_ZEROED(builder->arena, MnemonicMix, listing->blocks.count + 1);
    for (uint32_t position = 0; position < listing->blocks.count; position++) {
        const ListedBlock *block = &listing->blocks.items[builder->order[position]];
        sums[position + 1] = sums[position];
        for (uint32_t at = block->begin; at < block->end; at++)
            sums[position + 1]
                .counts[hash_text(HASH_START, mnemonic_of(listing->instructions.items[at].text)) %
                        MIX_BUCKETS]++;
    }
    return sums;
}

/* `a` and `b` each point at the two bounds of a part. Unrolled copies differ a little in their indexing, so a
   small difference is allowed. */
static bool are_copies(const MnemonicMix *sums, const uint32_t *a, const uint32_t *b)
{
    if (a[1] - a[0] != b[1] - b[0])
        return false;
    uint64_t different = 0;
    uint64_t both = 0;
    for (uint32_t bucket = 0; bucket < MIX_BUCKETS; bucket++) {
        uint32_t in_a = sums[a[1]].counts[bucket] - sums[a[0]].counts[bucket];
        uint32_t in_b = sums[b[1]].counts[bucket] - sums[b[0]].counts[bucket];
        different += MAX(in_a, in_b) - MIN(in_a, in_b);
        both += in_a + in_b;
    }
    return 100 * different <= MOST_DIFFERENT_PERCENT * both;
}

typedef struct {
    uint32_t period, copies;
} Repetition;

/* Returns the repetition that starts at `bounds` and covers the most parts. */
static Repetition longest_repetition(const MnemonicMix *sums, const uint32_t *bounds, uint32_t parts)
{
    Repetition best = {1, 1};
    for (uint32_t period = 1; period <= LONGEST_COPY && period * FEWEST_COPIES <= parts; period++) {
        uint32_t end = period;
        while (end < parts && are_copies(sums, &bounds[end], &bounds[end - period]))
            end++;
        uint32_t copies = end / period;
        if (copies >= FEWEST_COPIES && copies * period > best.copies * best.period)
            best = (Repetition){period, copies};
    }
    return best;
}

static void add_copies(RegionBuilder *builder, uint32_t begin, uint32_t end, uint32_t copies)
{
    add_region(builder, REGION_REPEAT, begin, end);
    VECTOR_LAST(builder->regions).copies = copies;
}

static bool holds_any(IdSpan positions, uint32_t begin, uint32_t end)
{
    VECTOR_EACH (position, positions)
        if (begin <= *position && *position < end)
            return true;
    return false;
}

/* Adds a repeat for each run of copies, and returns how many parts then remain. */
static uint32_t add_runs(RegionBuilder *builder, const MnemonicMix *sums, const uint32_t *bounds,
                         uint32_t parts)
{
    uint32_t left = 0;
    for (uint32_t at = 0; at < parts; left++) {
        Repetition run = longest_repetition(sums, bounds + at, parts - at);
        uint32_t end = at + run.period * run.copies;
        if (run.copies > 1)
            add_copies(builder, bounds[at], bounds[end], run.copies);
        at = end;
    }
    return left;
}

void add_repeats(RegionBuilder *builder, IdSpan landmarks)
{
    nest_regions(builder);
    const IdVector *all_bounds = part_bounds(builder);
    const MnemonicMix *sums = sum_mixes(builder);
    for (uint32_t region = builder->regions.count; region-- > 0;) {
        const uint32_t *bounds = all_bounds[region].items;
        uint32_t parts = all_bounds[region].count - 1;
        for (uint32_t at = 0, from = 0; at <= parts; at++) {
            if (at < parts && !holds_any(landmarks, bounds[at], bounds[at + 1]))
                continue;
            if (add_runs(builder, sums, bounds + from, at - from) >= FEWEST_BYSTANDERS && at - from < parts)
                add_region(builder, REGION_SPAN, bounds[from], bounds[at]);
            from = at + 1;
        }
    }
}

/* Returns, for each position, how many edges pass between the block there and the one before it. */
static uint32_t *count_crossings(const RegionBuilder *builder)
{
    uint32_t count = builder->listing->blocks.count;
    uint32_t *crossings = ARENA_ZEROED(builder->arena, uint32_t, count + 1);
    for (uint32_t block = 0; block < count; block++)
        VECTOR_EACH (edge, builder->listing->blocks.items[block].edges)
            if (edge->target != NONE) {
                crossings[MIN(builder->position[block], builder->position[edge->target]) + 1]++;
                crossings[MAX(builder->position[block], builder->position[edge->target]) + 1]--;
            }
    for (uint32_t position = 1; position <= count; position++)
        crossings[position] += crossings[position - 1];
    return crossings;
}

/* Parts that are to be grouped. In a repeat, `period` is the number of parts in one copy, and a copy is never
   split. Elsewhere it is 0. */
typedef struct {
    const uint32_t *bounds;
    uint32_t parts, period;
} PartList;

/* Chooses the next cut after `from`, so that each of `shares` groups gets about as many blocks. Among the
   cuts that come close to that, it takes the one that the fewest edges cross. */
static uint32_t choose_cut(PartList list, const uint32_t *crossings, uint32_t from, uint32_t shares)
{
    uint32_t step = MAX(list.period, 1);
    uint32_t share = (list.bounds[list.parts] - list.bounds[from]) / shares;
    uint32_t best = from + step;
    uint64_t best_cost = UINT64_MAX;
    for (uint32_t cut = best; cut < list.parts; cut += step) {
        uint32_t size = list.bounds[cut] - list.bounds[from];
        uint32_t miss = size > share ? size - share : share - size;
        uint64_t crossed = miss > share / 2 ? UINT32_MAX : list.period ? 0 : crossings[list.bounds[cut]];
        uint64_t cost = crossed << 32 | miss;
        if (cost < best_cost)
            best = cut, best_cost = cost;
    }
    return best;
}

typedef VECTOR(PartList) PartLists;

static void split_list(RegionBuilder *builder, PartList list, const uint32_t *crossings, PartLists *work)
{
    if (list.period == list.parts)
        list.period = 0;
    uint32_t shares = MIN(SPANS_PER_SPLIT, 1 + list.parts / (MOST_PARTS - 2));
    for (uint32_t from = 0; from < list.parts; shares--) {
        uint32_t cut = shares <= 1 ? list.parts : choose_cut(list, crossings, from, shares);
        if (list.period && cut - from > list.period)
            add_copies(builder, list.bounds[from], list.bounds[cut], (cut - from) / list.period);
        else if (cut - from > 1)
            add_region(builder, REGION_SPAN, list.bounds[from], list.bounds[cut]);
        VECTOR_PUSH(builder->arena, *work, (PartList){list.bounds + from, cut - from, list.period});
        from = cut;
    }
}

void add_spans(RegionBuilder *builder)
{
    nest_regions(builder);
    const IdVector *bounds = part_bounds(builder);
    const uint32_t *crossings = count_crossings(builder);
    PartLists work = {0};
    for (uint32_t region = 0; region < builder->regions.count; region++) {
        uint32_t parts = bounds[region].count - 1;
        uint32_t copies = builder->regions.items[region].copies;
        VECTOR_PUSH(builder->arena, work,
                    (PartList){bounds[region].items, parts, copies ? parts / copies : 0});
    }
    while (work.count) {
        PartList list = VECTOR_POP(work);
        if (list.parts > MOST_PARTS)
            split_list(builder, list, crossings, &work);
    }
}
