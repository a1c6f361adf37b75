/* Judges how a function's machine code changed. Its counts move with every unrolling and every ptxas, so only
   a change of kind is gated: something is gone, or is there for the first time. */
#include "gate/verdict/verdict.h"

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

/* Rolling up one loop adds a loop, but less unrolling of another may remove one, with some of its accesses.
 */
static bool have_same_loops(const Record *from, const Record *to)
{
    return from->metrics[METRIC_SASS_LOOPS] == to->metrics[METRIC_SASS_LOOPS] &&
           memcmp(from->machine.widths[FLOWS_IN_LOOPS], to->machine.widths[FLOWS_IN_LOOPS],
                  ACCESS_FLOW_COUNT * sizeof *to->machine.widths) == 0;
}

/* A loop that is no longer fully unrolled brings its instructions into a loop, but leaves fewer of them. */
static bool is_new_in_loops(const Record *from, const Record *to, Metric in_loops)
{
    double growth = count_anywhere(to, in_loops) - count_anywhere(from, in_loops);
    return from->metrics[in_loops] == 0 && to->metrics[in_loops] > 0 &&
           (growth > 0 || have_same_loops(from, to) ||
            (growth == 0 && to->metrics[METRIC_SASS_LOOPS] <= from->metrics[METRIC_SASS_LOOPS]));
}

static bool has_new_conversion(const Record *from, const Record *to, unsigned width)
{
    return !from->machine.widths[FLOWS_IN_LOOPS + FLOW_CONVERSIONS][width] &&
           to->machine.widths[FLOWS_IN_LOOPS + FLOW_CONVERSIONS][width] &&
           to->machine.widths[FLOW_CONVERSIONS][width] > from->machine.widths[FLOW_CONVERSIONS][width];
}

/* Work that moved from doubles to floats brings conversions too, but leaves less double precision. */
bool has_new_conversions_in_loops(const Record *from, const Record *to)
{
    Metric metric = METRIC_SASS_F64_OPS_IN_LOOPS;
    double scale = fmin(unrolling_scale(from, to, FLOWS_IN_LOOPS + FLOW_ARITHMETIC), 1);
    return to->metrics[metric] > scale * from->metrics[metric] &&
           (has_new_conversion(from, to, WORD_WIDTH) || has_new_conversion(from, to, DOUBLE_WIDTH));
}

static bool has_new_kind_in_loops(const Record *from, const Record *to, Metric in_loops)
{
    return is_new_in_loops(from, to, in_loops) ||
           (in_loops == METRIC_SASS_F64_OPS_IN_LOOPS && has_new_conversions_in_loops(from, to));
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
           (has_new_kind_in_loops(old, new, metric) ||
            (new->metrics[metric] < old->metrics[metric] && has_new_kind_in_loops(new, old, metric)));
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
