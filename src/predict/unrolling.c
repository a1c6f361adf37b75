/* Shares the trips of each loop of the PTX among what ptxas made of it. That is often a loop of four copies
   of the body, then a straight piece of two copies, and then a piece or a loop of one. */
#include "predict/workload.h"

enum {
    MOST_BLOCKS_BEFORE_PIECE = 3,
    LOOP_OVERHEAD = 3, /* the instructions that count, test and jump */
};

/* A loop or a piece. */
typedef struct {
    uint32_t region, copies; /* of the PTX */
    uint32_t loop;           /* NONE for a piece */
    uint32_t block;
    double *trips;
} Variant;

typedef VECTOR(Variant) Variants;

/* Only a body with no landmark is judged by its length. */
static bool does_share_of(const Schedule *machine, uint32_t block, uint32_t body, double share)
{
    double own[LANDMARK_COUNT] = {0}, whole[LANDMARK_COUNT] = {0}, landmarks = 0;
    add_landmark_sizes(machine, block, own);
    add_landmark_sizes(machine, body, whole);
    for (Landmark kind = 0; kind < FIRST_LOOSE_LANDMARK; kind++) {
        if (own[kind] != share * whole[kind])
            return false;
        landmarks += whole[kind];
    }
    double expected = share * (whole[FIRST_LOOSE_LANDMARK] - LOOP_OVERHEAD);
    return landmarks ||
           (own[FIRST_LOOSE_LANDMARK] >= expected && own[FIRST_LOOSE_LANDMARK] <= 1.5 * expected);
}

/* Each piece has half the copies of the one before it, and a test that skips it. */
static void find_pieces(const Schedule *machine, uint32_t loop, uint32_t copies, Piece *pieces)
{
    const Region *region = &machine->regions.items[loop], *around = &machine->regions.items[region->parent];
    uint32_t previous = region->begin, left = region->end == region->begin + 1 ? copies : 1;
    for (uint32_t block = region->end; left % 2 == 0 && block < around->end; block++) {
        const FlowBlock *flow = &machine->blocks.items[block];
        if (flow->region != region->parent || block - previous > MOST_BLOCKS_BEFORE_PIECE + 1)
            return;
        if (flow->follows_dominator || !does_share_of(machine, block, region->begin, 0.5 * left / copies))
            continue;
        left /= 2;
        pieces[block] = (Piece){loop, left, 0};
        previous = block;
    }
}

static int compare_variants(const void *left, const void *right)
{
    const Variant *a = left;
    const Variant *b = right;
    if (a->region != b->region)
        return COMPARE(a->region, b->region);
    return a->copies != b->copies ? COMPARE(b->copies, a->copies) : COMPARE(a->block, b->block);
}

/* Those of one loop of the PTX are together, the most unrolled first. */
static Variants list_variants(Arena *arena, const Schedule *machine, const Match *matches,
                              SharedTrips *shared)
{
    Variants variants = {0};
    for (uint32_t at = 0; at < machine->regions.count; at++) {
        const Region *loop = &machine->regions.items[at];
        bool is_variant = matches[at].region != NONE && loop->parent != NONE;
        shared->trips[at] = !is_variant;
        if (!is_variant)
            continue;
        VECTOR_PUSH(arena, variants,
                    (Variant){matches[at].region, matches[at].copies, at, loop->begin, &shared->trips[at]});
        find_pieces(machine, at, matches[at].copies, shared->pieces);
    }
    for (uint32_t block = 0; block < machine->blocks.count; block++) {
        Piece *piece = &shared->pieces[block];
        shared->is_remainder[block] = piece->copies;
        if (piece->copies)
            VECTOR_PUSH(arena, variants,
                        (Variant){matches[piece->loop].region, piece->copies, NONE, block, &piece->trips});
    }
    VECTOR_SORT(variants, compare_variants);
    return variants;
}

/* Each takes what trips it can, and leaves the rest to the next. One with as many copies as the one before it
   is in another copy of the code around them. */
static void add_trips(const Variant *first, const Variant *end, double left, double weight)
{
    double trips = 0;
    for (const Variant *variant = first; variant < end; variant++) {
        if (variant == first || variant[-1].copies != variant->copies) {
            bool takes_rest = variant->copies == end[-1].copies && variant->loop != NONE;
            trips = takes_rest ? left / variant->copies : floor(left / variant->copies);
            left -= trips * variant->copies;
        }
        *variant->trips += weight * trips;
    }
}

static void mark_between(const Schedule *machine, const Region *one, const Region *other, bool *is_remainder)
{
    for (uint32_t block = MIN(one->end, other->end);
         one->parent == other->parent && block < MAX(one->begin, other->begin); block++)
        is_remainder[block] = machine->blocks.items[block].region == one->parent;
}

static void mark_remainders(const Schedule *machine, const Variant *first, const Variant *end,
                            bool *is_remainder)
{
    const Region *loops = machine->regions.items;
    for (const Variant *previous = first, *variant = first + 1; variant < end; variant++) {
        if (variant->loop == NONE)
            continue;
        if (variant->copies != previous->copies)
            mark_between(machine, &loops[previous->loop], &loops[variant->loop], is_remainder);
        previous = variant;
    }
}

SharedTrips share_out_trips(Arena *arena, const Schedule *machine, const Match *matches, const Schedule *ptx,
                            const Visits *visits)
{
    SharedTrips shared = {ARENA_ARRAY(arena, double, machine->regions.count),
                          ARENA_ZEROED(arena, Piece, machine->blocks.count),
                          ARENA_ARRAY(arena, bool, machine->blocks.count)};
    Variants variants = list_variants(arena, machine, matches, &shared);
    for (uint32_t begin = 0, end = 0; begin < variants.count; begin = end) {
        const Variant *first = &variants.items[begin];
        while (end < variants.count && variants.items[end].region == first->region)
            end++;
        /* A mean is taken as a mix of the two whole numbers beside it. */
        double mean = trips_of(ptx, visits, first->region), below = floor(mean + 1e-6);
        double above = mean - below > 1e-6 ? mean - below : 0;
        add_trips(first, variants.items + end, below, 1 - above);
        add_trips(first, variants.items + end, below + 1, above);
        mark_remainders(machine, first, variants.items + end, shared.is_remainder);
    }
    return shared;
}
