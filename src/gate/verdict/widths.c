/* Tells narrower accesses in machine code from other unrolling. Unrolling multiplies all the counts of a
   loop, and moves instructions into and out of loops, but it leaves a function the widths that it had. */
#include "gate/verdict/verdict.h"

/* Versions of ptxas merge a few accesses differently, so the mean width must fall to this share. */
#define NARROWER_MEAN 0.85
/* Wide accesses were split if narrow ones gained the bytes that they lost, to within this share. */
#define SPLIT_SLACK 0.25

const FlowInfo flow_table[ACCESS_FLOW_COUNT] = {{"global loads", METRIC_SASS_GLOBAL_LOADS, MEMORY_GLOBAL},
                                                {"global stores", METRIC_SASS_GLOBAL_STORES, MEMORY_GLOBAL},
                                                {"shared loads", METRIC_SASS_SHARED_LOADS, MEMORY_SHARED},
                                                {"shared stores", METRIC_SASS_SHARED_STORES, MEMORY_SHARED}};

Flow flow_of_metric(Metric metric)
{
    for (Flow flow = 0; flow < ACCESS_FLOW_COUNT; flow++)
        if (metric == flow_table[flow].metric)
            return flow;
    return FLOW_COUNT;
}

/* One flow's counts by width, on both sides. */
typedef struct {
    const uint32_t *old, *new;
} Sides;

typedef struct {
    double count, bytes;
} Accesses;

static Sides sides_of(const Record *old, const Record *new, Flow flow)
{
    return (Sides){old->machine.widths[flow], new->machine.widths[flow]};
}

static Accesses sum_widths(const uint32_t *counts, unsigned begin, unsigned end)
{
    Accesses sum = {0};
    for (unsigned width = begin; width < end; width++)
        sum = (Accesses){sum.count + counts[width], sum.bytes + (double)counts[width] * (1u << width)};
    return sum;
}

static Accesses sum_all(const uint32_t *counts)
{
    return sum_widths(counts, 0, WIDTH_COUNT);
}

static bool has_narrower_mean(Sides sides)
{
    Accesses old = sum_all(sides.old), new = sum_all(sides.new);
    return new.bytes / new.count <= NARROWER_MEAN *old.bytes / old.count;
}

/* Against `scale` copies of the old code. */
static Accesses growth_of(Sides sides, double scale, unsigned begin, unsigned end)
{
    Accesses before = sum_widths(sides.old, begin, end);
    Accesses now = sum_widths(sides.new, begin, end);
    return (Accesses){now.count - scale * before.count, now.bytes - scale * before.bytes};
}

static bool have_same_widths(Sides sides)
{
    for (unsigned width = 0; width < WIDTH_COUNT; width++)
        if (!sides.old[width] != !sides.new[width])
            return false;
    return true;
}

/* True if accesses of at least this width became fewer, and narrower ones more. */
static bool has_given_way(Sides sides, double scale, unsigned width)
{
    return growth_of(sides, scale, width, WIDTH_COUNT).count < 0 &&
           growth_of(sides, scale, 0, width).count > 0;
}

static bool is_split(Sides sides, double scale, unsigned width)
{
    return has_given_way(sides, scale, width) &&
           fabs(growth_of(sides, scale, 0, WIDTH_COUNT).bytes) <=
               SPLIT_SLACK * -growth_of(sides, scale, width, WIDTH_COUNT).bytes;
}

/* Giving way is not enough, unless the accesses were split: unrolling one loop less and another more does it
   too, though it leaves the same widths, and so does a scalar of a smaller type. */
static bool have_counts_narrowed(Sides sides)
{
    if (!has_narrower_mean(sides))
        return false;
    for (unsigned width = WORD_WIDTH; width <= VECTOR_WIDTH; width++)
        if (is_split(sides, 1, width))
            return true;
    return has_given_way(sides, 1, VECTOR_WIDTH) && !have_same_widths(sides);
}

double unrolling_scale(const Record *old, const Record *new, Flow judged)
{
    Flow first = judged < FLOWS_IN_LOOPS ? 0 : FLOWS_IN_LOOPS;
    for (Flow flow = first; flow <= first + FLOW_ARITHMETIC; flow++) {
        Sides sides = sides_of(old, new, flow);
        if (flow != judged && sum_all(sides.old).count > 0 && have_same_widths(sides))
            return sum_all(sides.new).bytes / sum_all(sides.old).bytes;
    }
    return UNKNOWN;
}

/* A width that came into the loops or left them does not count if it only moved, as in full unrolling. */
static bool have_loops_other_widths(Sides all, Sides looped)
{
    for (unsigned width = 0; width < WIDTH_COUNT; width++) {
        double inside = (double)looped.new[width] - looped.old[width];
        double outside = (double)all.new[width] - all.old[width] - inside;
        if (!looped.old[width] != !looped.new[width] && inside * outside >= 0)
            return true;
    }
    return false;
}

static bool has_only_lost_accesses(Sides sides, unsigned width)
{
    return memcmp(sides.old, sides.new, width * sizeof *sides.old) == 0;
}

/* For a flow in which a width came or went. That is no effect of unrolling, so the counts are compared as if
   both sides were unrolled alike. */
static bool has_split_in_any_unrolling(const Record *old, const Record *new, Flow flow)
{
    Sides sides = sides_of(old, new, flow);
    double scale = unrolling_scale(old, new, flow);
    bool has_as_many_loops = old->metrics[METRIC_SASS_LOOPS] == new->metrics[METRIC_SASS_LOOPS];
    /* ptxas merges the shared accesses of neighbouring iterations, so less unrolling does narrow those. */
    if (flow_table[flow % FLOWS_IN_LOOPS].memory == MEMORY_SHARED &&
        !(scale >= 1 && has_narrower_mean(sides)))
        return false;
    if (!is_known(scale) && sum_widths(sides.new, VECTOR_WIDTH, WIDTH_COUNT).count == 0 &&
        sides.old[VECTOR_WIDTH] && !has_as_many_loops)
        scale = sum_all(sides.new).bytes / sum_all(sides.old).bytes;
    for (unsigned width = WORD_WIDTH; width <= VECTOR_WIDTH; width++) {
        bool could_be_split = sum_widths(sides.new, 0, width).bytes >= 1u << width &&
                              !(has_as_many_loops && has_only_lost_accesses(sides, width));
        if (could_be_split && (is_split(sides, 1, width) || is_split(sides, scale, width)))
            return true;
    }
    return false;
}

bool has_flow_narrowed(const Record *old, const Record *new, Flow flow)
{
    Sides all = sides_of(old, new, flow);
    return have_counts_narrowed(all) ||
           (!have_same_widths(all) && has_split_in_any_unrolling(old, new, flow)) ||
           (have_loops_other_widths(all, sides_of(old, new, FLOWS_IN_LOOPS + flow)) &&
            has_split_in_any_unrolling(old, new, FLOWS_IN_LOOPS + flow));
}

bool has_any_flow_narrowed(const Record *old, const Record *new)
{
    for (Flow flow = 0; flow < ACCESS_FLOW_COUNT; flow++)
        if (has_flow_narrowed(old, new, flow))
            return true;
    return false;
}
