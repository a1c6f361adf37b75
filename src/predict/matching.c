/* Pairs each loop of machine code with the PTX loop that it came from, with no line table. ptxas keeps loops
   in their order, but it may unroll one, split it into a long and a short one, or flatten it. So this aligns
   the two lists, as diff does, by the landmarks in each body. */
#include "predict/workload.h"

enum {
    MOST_PAIRS = 1 << 20,
    SMALL_LOOP = 12, /* such as a wait, which ptxas makes and moves freely */
};

/* What each choice costs. A landmark whose size is off by a factor of e costs 1. */
static const double SKIPPING = 1, REPEATING = 0.8, GOING_BACK = 2, LEAVING_OUT = 6, OTHER_DEPTH = 0.4,
                    UNROLLING = 0.15, LOOSE_WEIGHT = 0.4;

typedef struct {
    double sizes[LANDMARK_COUNT];
} Signature;

/* The largest of the loops directly inside a loop of machine code. */
typedef struct {
    const Signature *signature; /* NULL if none has a landmark */
    double landmarks;
    uint32_t count; /* of those that are as large */
} InnerLoop;

typedef struct {
    Arena *arena;
    const Schedule *machine, *ptx;
    const Signature *own, *bodies; /* by region: of the machine code, and of the PTX */
    const Signature *flattened;    /* of the PTX, with all the trips of the loops inside */
    const InnerLoop *inner;        /* by region of the machine code */
    Match *matches;
} Matcher;

static Signature *sum_regions(Arena *arena, const Schedule *schedule)
{
    Signature *sums = ARENA_ZEROED(arena, Signature, schedule->regions.count);
    for (uint32_t block = 0; block < schedule->blocks.count; block++)
        add_landmark_sizes(schedule, block, sums[schedule->blocks.items[block].region].sizes);
    return sums;
}

static const Signature *flatten(Arena *arena, const Schedule *ptx, const Visits *visits)
{
    Signature *sums = sum_regions(arena, ptx);
    for (uint32_t region = ptx->regions.count; region-- > 0;) {
        uint32_t parent = ptx->regions.items[region].parent;
        for (Landmark kind = 0; parent != NONE && kind <= FIRST_LOOSE_LANDMARK; kind++)
            sums[parent].sizes[kind] += trips_of(ptx, visits, region) * sums[region].sizes[kind];
    }
    return sums;
}

static const InnerLoop *find_inner_loops(Arena *arena, const Schedule *machine, const Signature *own)
{
    InnerLoop *inner = ARENA_ZEROED(arena, InnerLoop, machine->regions.count);
    for (uint32_t region = 0; region < machine->regions.count; region++) {
        uint32_t parent = machine->regions.items[region].parent;
        double landmarks = 0;
        for (Landmark kind = 0; kind < FIRST_LOOSE_LANDMARK; kind++)
            landmarks += own[region].sizes[kind];
        if (parent == NONE || !landmarks || landmarks < inner[parent].landmarks)
            continue;
        uint32_t count = landmarks == inner[parent].landmarks ? inner[parent].count : 0;
        inner[parent] = (InnerLoop){&own[region], landmarks, count + 1};
    }
    return inner;
}

static double distance_at(const Signature *machine, const Signature *ptx, double copies)
{
    double distance = UNROLLING * log(copies);
    for (Landmark kind = 0; kind <= FIRST_LOOSE_LANDMARK; kind++)
        if (machine->sizes[kind] + ptx->sizes[kind] > 0)
            distance += (kind < FIRST_LOOSE_LANDMARK ? 1 : LOOSE_WEIGHT) *
                        fabs(log((machine->sizes[kind] + 1) / (copies * ptx->sizes[kind] + 1)));
    return distance;
}

/* The length of a body is only a rough guide, and ptxas mostly unrolls by a power of two. */
static double suggest_copies(Landmark kind, double ratio)
{
    return kind < FIRST_LOOSE_LANDMARK ? round(ratio) : exp2(round(log2(ratio)));
}

/* Tries the number of copies that each landmark suggests, up to `most`. */
static double distance_of(const Signature *machine, const Signature *ptx, uint32_t most, uint32_t *copies)
{
    double least = distance_at(machine, ptx, *copies = 1);
    for (Landmark kind = 0; kind <= FIRST_LOOSE_LANDMARK; kind++) {
        double ratio =
            ptx->sizes[kind] ? fmin(suggest_copies(kind, machine->sizes[kind] / ptx->sizes[kind]), most) : 1;
        double distance = ratio > 1 && ratio != *copies ? distance_at(machine, ptx, ratio) : INFINITY;
        if (distance < least) {
            least = distance;
            *copies = (uint32_t)ratio;
        }
    }
    return least;
}

/* ptxas leaves up to one iteration of a loop that it unrolled as straight code, in the loop around that. */
static Signature without_remainder(const Signature *own, const Signature *inner, const Signature *ptx)
{
    Signature rest;
    for (Landmark kind = 0; kind < LANDMARK_COUNT; kind++)
        rest.sizes[kind] =
            fmax(own->sizes[kind] - inner->sizes[kind], fmin(own->sizes[kind], ptx->sizes[kind]));
    return rest;
}

static bool has_inner_loop(const Schedule *schedule, uint32_t region)
{
    return region + 1 < schedule->regions.count && schedule->regions.items[region + 1].parent == region;
}

/* To unroll a loop is to copy the loops inside it too. */
static double cost_of_pair(const Matcher *matcher, uint32_t loop, uint32_t other, uint32_t *copies)
{
    const Signature *own = &matcher->own[loop], *body = &matcher->bodies[other];
    InnerLoop inner = matcher->inner[loop];
    uint32_t most = inner.signature ? inner.count : UINT32_MAX;
    Signature rest = inner.count == 1 ? without_remainder(own, inner.signature, body) : *own;
    double cost = distance_of(&rest, body, most, copies);
    bool is_nest = has_inner_loop(matcher->machine, loop);
    if (has_inner_loop(matcher->ptx, other)) {
        uint32_t flat_copies;
        double flat = distance_of(own, &matcher->flattened[other], most, &flat_copies);
        *copies = flat < cost ? flat_copies : *copies;
        cost = fmin(cost, flat);
    } else if (is_nest) {
        cost += OTHER_DEPTH;
    }
    return cost + OTHER_DEPTH * fabs((double)matcher->machine->regions.items[loop].depth -
                                     matcher->ptx->regions.items[other].depth);
}

static double cost_of_leaving_out(const Signature *signature)
{
    double landmarks = 0;
    for (Landmark kind = 0; kind < FIRST_LOOSE_LANDMARK; kind++)
        landmarks += kind == LANDMARK_ATOMIC ? 0 : signature->sizes[kind];
    return landmarks < 3 && signature->sizes[FIRST_LOOSE_LANDMARK] <= SMALL_LOOP
               ? SKIPPING
               : LEAVING_OUT + log1p(landmarks);
}

static uint32_t count_loops(const Schedule *schedule, uint32_t routine)
{
    uint32_t end = routine + 1;
    while (end < schedule->regions.count && schedule->regions.items[end].parent != NONE)
        end++;
    return end - routine - 1;
}

/* The cheapest way to have placed some loops, the last match being this one. Column 0 stands for none yet. */
typedef struct {
    double cost;
    uint32_t from;   /* the column in the row before */
    uint32_t copies; /* 0 if this row's loop is left out */
} Cell;

static uint32_t cheapest(const Cell *row, uint32_t columns, double skipping)
{
    uint32_t best = 0;
    for (uint32_t column = 1; column < columns; column++)
        best = row[column].cost - skipping * column < row[best].cost - skipping * best ? column : best;
    return best;
}

static void fill_row(const Matcher *matcher, uint32_t loop, uint32_t routine, const Cell *above, Cell *row,
                     uint32_t columns)
{
    double leaving_out = cost_of_leaving_out(&matcher->own[loop]);
    uint32_t anywhere = cheapest(above, columns, 0), before = 0;
    for (uint32_t column = 0; column < columns; column++) {
        row[column] = (Cell){above[column].cost + leaving_out, column, 0};
        if (!column)
            continue;
        const Cell ways[] = {{above[before].cost + SKIPPING * (column - before - 1), before, 0},
                             {above[column].cost + REPEATING, column, 0},
                             {above[anywhere].cost + GOING_BACK, anywhere, 0}};
        uint32_t copies;
        double cost = cost_of_pair(matcher, loop, routine + column, &copies);
        for (size_t at = 0; at < G_N_ELEMENTS(ways); at++)
            if (ways[at].cost + cost < row[column].cost)
                row[column] = (Cell){ways[at].cost + cost, ways[at].from, copies};
        before = above[column].cost < above[before].cost + SKIPPING * (column - before) ? column : before;
    }
}

static bool align_loops(const Matcher *matcher, uint32_t routine, uint32_t other)
{
    size_t rows = count_loops(matcher->machine, routine) + 1, columns = count_loops(matcher->ptx, other) + 1;
    if (rows * columns > MOST_PAIRS)
        return false;
    Cell *cells = ARENA_ARRAY(matcher->arena, Cell, rows * columns);
    for (uint32_t column = 0; column < columns; column++)
        cells[column] = (Cell){.cost = column ? INFINITY : 0};
    for (uint32_t row = 1; row < rows; row++)
        fill_row(matcher, routine + row, other, &cells[(row - 1) * columns], &cells[row * columns], columns);
    uint32_t column = cheapest(&cells[(rows - 1) * columns], columns, SKIPPING / 2);
    for (uint32_t row = rows - 1; row > 0; row--) {
        Cell cell = cells[row * columns + column];
        matcher->matches[routine + row] = (Match){cell.copies ? other + column : NONE, cell.copies};
        column = cell.from;
    }
    return true;
}

/* ptxas names its copy of a callee $kernel$callee. */
static uint32_t find_routine(const Schedule *ptx, const char *name)
{
    const char *last = name ? strrchr(name, '$') : NULL;
    for (uint32_t at = 0; at < ptx->regions.count; at++) {
        const Region *region = &ptx->regions.items[at];
        if (region->parent == NONE && !g_strcmp0(region->name, last ? last + 1 : name))
            return at;
    }
    return NONE;
}

/* A loop must come from inside what the loop around it came from. */
static void drop_misplaced(const Matcher *matcher)
{
    const Region *loops = matcher->machine->regions.items, *others = matcher->ptx->regions.items;
    uint32_t *arounds = ARENA_ARRAY(matcher->arena, uint32_t, matcher->machine->regions.count);
    for (uint32_t at = 0; at < matcher->machine->regions.count; at++) {
        Match *match = &matcher->matches[at];
        uint32_t around = loops[at].parent == NONE ? NONE : arounds[loops[at].parent];
        if (around != NONE && match->region != NONE &&
            (match->region <= around || !region_has(&others[around], others[match->region].begin)))
            match->region = NONE;
        arounds[at] = match->region == NONE ? around : match->region;
    }
}

const Match *match_regions(Arena *arena, const Schedule *machine, const Schedule *ptx, const Visits *visits)
{
    const Signature *own = sum_regions(arena, machine);
    Matcher matcher = {arena,
                       machine,
                       ptx,
                       own,
                       sum_regions(arena, ptx),
                       flatten(arena, ptx, visits),
                       find_inner_loops(arena, machine, own),
                       ARENA_ARRAY(arena, Match, machine->regions.count)};
    for (uint32_t at = 0; at < machine->regions.count; at++)
        matcher.matches[at] = (Match){NONE, 1};
    for (uint32_t at = 0; at < machine->regions.count; at++) {
        const Region *routine = &machine->regions.items[at];
        uint32_t other = routine->parent == NONE ? find_routine(ptx, routine->name) : NONE;
        if (other == NONE)
            continue;
        matcher.matches[at].region = other;
        if (!align_loops(&matcher, at, other))
            return NULL;
    }
    drop_misplaced(&matcher);
    return matcher.matches;
}
