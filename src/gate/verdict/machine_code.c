/* Judges how a function's machine code changed. Its counts move with every unrolling and every ptxas, so only
   a change of kind is gated: something is gone, or is there for the first time. */
#include "gate/verdict/verdict.h"

enum {
    VECTOR_WIDTH = 4, /* the logarithm of 16 bytes, which no scalar has */
    WORD_WIDTH = 2,
};

/* Versions of ptxas merge a few accesses differently, so the mean width must fall to this share. */
#define NARROWER_MEAN 0.85
/* Wide accesses were split if narrow ones gained the bytes that they lost, to within this share. */
#define SPLIT_SLACK 0.25

const FlowInfo flow_table[FLOW_COUNT] = {{"global loads", METRIC_SASS_GLOBAL_LOADS, MEMORY_GLOBAL},
                                         {"global stores", METRIC_SASS_GLOBAL_STORES, MEMORY_GLOBAL},
                                         {"shared loads", METRIC_SASS_SHARED_LOADS, MEMORY_SHARED},
                                         {"shared stores", METRIC_SASS_SHARED_STORES, MEMORY_SHARED}};

Flow flow_of_metric(Metric metric)
{
    Flow flow = 0;
    while (flow < FLOW_COUNT && metric != flow_table[flow].metric)
        flow++;
    return flow;
}

typedef struct {
    double count, bytes;
} Accesses;

static Accesses sum_widths(const uint32_t *counts, unsigned begin, unsigned end)
{
    Accesses sum = {0};
    for (unsigned width = begin; width < end; width++)
        sum = (Accesses){sum.count + counts[width], sum.bytes + (double)counts[width] * (1u << width)};
    return sum;
}

static double mean_width(const uint32_t *counts)
{
    Accesses all = sum_widths(counts, 0, WIDTH_COUNT);
    return all.bytes / all.count;
}

static Accesses growth_of(const uint32_t *old, const uint32_t *new, unsigned begin, unsigned end)
{
    Accesses before = sum_widths(old, begin, end);
    Accesses now = sum_widths(new, begin, end);
    return (Accesses){now.count - before.count, now.bytes - before.bytes};
}

static bool have_same_widths(const uint32_t *old, const uint32_t *new)
{
    for (unsigned width = 0; width < WIDTH_COUNT; width++)
        if (!old[width] != !new[width])
            return false;
    return true;
}

/* As in PTX, wide accesses must have become fewer and narrow ones more. That is not enough, unless they were
   split: unrolling one loop less and another more does it too, though it leaves the same widths, and so does
   a scalar of a smaller type. */
bool has_flow_narrowed(const Record *old, const Record *new, Flow flow)
{
    const uint32_t *before = old->machine.widths[flow];
    const uint32_t *now = new->machine.widths[flow];
    if (!(mean_width(now) <= NARROWER_MEAN * mean_width(before)))
        return false;
    for (unsigned width = WORD_WIDTH; width <= VECTOR_WIDTH; width++) {
        Accesses wide = growth_of(before, now, width, WIDTH_COUNT);
        Accesses narrow = growth_of(before, now, 0, width);
        bool is_split = fabs(wide.bytes + narrow.bytes) <= SPLIT_SLACK * -wide.bytes;
        if (wide.count < 0 && narrow.count > 0 &&
            (is_split || (width == VECTOR_WIDTH && !have_same_widths(before, now))))
            return true;
    }
    return false;
}

bool has_any_flow_narrowed(const Record *old, const Record *new)
{
    for (Flow flow = 0; flow < FLOW_COUNT; flow++)
        if (has_flow_narrowed(old, new, flow))
            return true;
    return false;
}

/* PTX that changed is the better judge, since it shows what narrowing saves in conflicts. */
bool is_narrowing_gated(const Verdict *verdict, const Criteria *criteria, Metric metric)
{
    const Record *old = verdict->before;
    const Record *new = verdict->after;
    Flow flow = flow_of_metric(metric);
    if (flow == FLOW_COUNT || criteria->is_ignored ||
        (has_summary(old) && has_summary(new) && old->summary.hash != new->summary.hash))
        return false;
    return criteria->tolerances[metric].kind == BOUND_UNSET &&
           criteria->tolerances[memory_table[flow_table[flow].memory].requests].kind == BOUND_UNSET &&
           has_flow_narrowed(old, new, flow);
}

static bool has_lost_multiplies(const Record *old, const Record *new)
{
    return old->metrics[METRIC_SASS_TENSOR_OPS] > 0 && new->metrics[METRIC_SASS_TENSOR_OPS] == 0;
}

bool may_hide_multiplies(const Record *old, const Record *new)
{
    return has_lost_multiplies(old, new) &&
           (new->machine.may_call_multiplies ||
            new->metrics[METRIC_TOTAL_TENSOR_OPS] > new->metrics[METRIC_TENSOR_OPS] ||
            new->metrics[METRIC_SASS_UNKNOWN_INSTRUCTIONS] > old->metrics[METRIC_SASS_UNKNOWN_INSTRUCTIONS]);
}

static double count_anywhere(const Record *record, Metric in_loops)
{
    const double *metrics = record->metrics;
    return in_loops == METRIC_SASS_F64_OPS_IN_LOOPS
               ? metrics[METRIC_SASS_F64_OPS]
               : metrics[METRIC_SASS_LOCAL_LOADS] + metrics[METRIC_SASS_LOCAL_STORES];
}

/* A loop that is no longer fully unrolled brings its instructions into a loop, but leaves fewer of them. */
static bool is_new_in_loops(const Record *from, const Record *to, Metric in_loops)
{
    double growth = count_anywhere(to, in_loops) - count_anywhere(from, in_loops);
    return from->metrics[in_loops] == 0 && to->metrics[in_loops] > 0 &&
           (growth > 0 ||
            (growth == 0 && to->metrics[METRIC_SASS_LOOPS] <= from->metrics[METRIC_SASS_LOOPS]));
}

/* The lint rule that finds the same in PTX. */
static Rule rule_of(Metric in_loops)
{
    return in_loops == METRIC_SASS_F64_OPS_IN_LOOPS ? RULE_ACCIDENTAL_F64 : RULE_LOCAL_DYNAMIC_INDEX;
}

static bool counts_in_loops(Metric metric)
{
    return metric == METRIC_SASS_F64_OPS_IN_LOOPS || metric == METRIC_SASS_LOCAL_ACCESSES_IN_LOOPS;
}

/* The reverse change is gated too, so that it counts as a gain. */
bool is_gated_in_machine_code(const Criteria *criteria, const Record *old, const Record *new, Metric metric)
{
    if (metric == METRIC_SASS_TENSOR_OPS)
        return has_lost_multiplies(old, new) && !may_hide_multiplies(old, new);
    return counts_in_loops(metric) && !criteria_allow(criteria, rule_of(metric)) &&
           (is_new_in_loops(old, new, metric) || is_new_in_loops(new, old, metric));
}

static bool is_of_local_memory(Metric metric)
{
    return metric == METRIC_STACK_BYTES || metric == METRIC_SPILL_INSTRUCTIONS ||
           metric == METRIC_SPILL_LOAD_BYTES || metric == METRIC_SPILL_STORE_BYTES ||
           metric == METRIC_LOCAL_BYTES || metric == METRIC_TOTAL_LOCAL_BYTES;
}

/* True if `other` reports what a breach of the sass_ metric would. */
static bool says_the_same(const Change *other, Metric metric)
{
    Flow flow = flow_of_metric(metric);
    if (flow != FLOW_COUNT)
        return other->metric == memory_table[flow_table[flow].memory].requests;
    if (!counts_in_loops(metric))
        return other->metric != metric && counts_multiplies(other->metric);
    if (other->metric == METRIC_COUNT)
        return rule_find(other->what) == rule_of(metric);
    return metric == METRIC_SASS_LOCAL_ACCESSES_IN_LOOPS && is_of_local_memory(other->metric);
}

void drop_repeated_breaches(Verdict *verdict, const Criteria *criteria)
{
    if (!verdict->before || !has_ptx(verdict->before) || !has_ptx(verdict->after))
        return;
    VECTOR_EACH (change, verdict->changes) {
        if (!change->is_gated || change->metric == METRIC_COUNT || !is_sass_metric(change->metric) ||
            change->breach == BREACH_LIMIT || bound_is_set(criteria->tolerances[change->metric]))
            continue;
        VECTOR_EACH (other, verdict->changes) {
            if (other->is_gated && is_worse(other) == is_worse(change) &&
                says_the_same(other, change->metric)) {
                change->breach = BREACH_NONE;
                change->is_gated = false;
            }
        }
    }
}
