/* Decides which metrics of a function are gated, and with what tolerance. */
#include "gate/verdict/verdict.h"

bool counts_multiplies(Metric metric)
{
    return metric == METRIC_TENSOR_OPS || metric == METRIC_TOTAL_TENSOR_OPS ||
           metric == METRIC_SASS_TENSOR_OPS;
}

/* Multiplies that only moved into a callee are not lost. */
static bool multiplies(const Record *record)
{
    return record->metrics[METRIC_TENSOR_OPS] > 0 || record->metrics[METRIC_TOTAL_TENSOR_OPS] > 0;
}

/* A stale cubin is identical to the old one. A log holds only counts, which most edits leave alone, so it is
   suspect only if the estimate expects higher ones. */
bool may_be_stale(const Record *old, const Record *new)
{
    if (!new->counts_are_unconfirmed || old->summary.hash == new->summary.hash)
        return false;
    if (new->code)
        return old->code == new->code;
    double expected_before = fmax(old->metrics[METRIC_REGISTERS], old->metrics[METRIC_REGISTERS_ESTIMATED]);
    return have_same_counts(old->metrics, new->metrics) &&
           (new->metrics[METRIC_REGISTERS_ESTIMATED_LOW] > expected_before ||
            new->metrics[METRIC_SPILL_PREDICTED] > old->metrics[METRIC_SPILL_PREDICTED]);
}

static bool are_measured(const Record *old, const Record *new)
{
    return (are_comparable(old, new, METRIC_REGISTERS) || are_folded(old, new)) && !may_be_stale(old, new);
}

static double local_bytes_of_callees(const Record *record)
{
    return record->metrics[METRIC_TOTAL_LOCAL_BYTES] - record->metrics[METRIC_LOCAL_BYTES];
}

/* Applies where no count is measured. It is true if a spill is newly predicted, or if a kernel that was
   predicted to spill has a lower cap. It is also true if the cap falls to half of the old estimate, since the
   prediction sometimes misses that case. */
static bool predicts_more_spills(const Record *old, const Record *new, Metric metric)
{
    bool was_predicted = old->metrics[METRIC_SPILL_PREDICTED] == 1;
    bool is_predicted = new->metrics[METRIC_SPILL_PREDICTED] == 1;
    double cap = new->metrics[METRIC_REGISTER_CAP];
    if (are_measured(old, new))
        return false;
    if (metric == METRIC_SPILL_PREDICTED)
        return is_predicted && !was_predicted;
    if (is_predicted)
        return was_predicted && cap < old->metrics[metric];
    return 2 * cap <= old->metrics[METRIC_REGISTERS_ESTIMATED] &&
           new->metrics[METRIC_LIVE_PEAK] >= old->metrics[METRIC_LIVE_PEAK];
}

static bool is_gated_by_default(const Criteria *criteria, const Record *old, const Record *new, Metric metric)
{
    switch (metric) {
    case METRIC_REGISTERS:
    case METRIC_STACK_BYTES:
    case METRIC_STACK_IS_UNBOUNDED:
    case METRIC_TOTAL_FRAME_BYTES:
    case METRIC_SPILL_STORE_BYTES:
    case METRIC_SPILL_LOAD_BYTES:
    case METRIC_SPILL_INSTRUCTIONS:
        return true;
    case METRIC_FRAME_BYTES:
        return has_unbounded_stack(new) && !are_comparable(old, new, METRIC_TOTAL_FRAME_BYTES);
    case METRIC_TENSOR_OPS:
        return old->metrics[metric] > 0 && !multiplies(new);
    case METRIC_TOTAL_TENSOR_OPS:
        return old->metrics[METRIC_TENSOR_OPS] == 0 && multiplies(old) && !multiplies(new);
    case METRIC_LIVE_PEAK:
        return !are_measured(old, new) || old->uses_setmaxnreg || new->uses_setmaxnreg;
    case METRIC_LOCAL_BYTES:
        return !are_measured(old, new);
    case METRIC_TOTAL_LOCAL_BYTES:
        return local_bytes_of_callees(old) != local_bytes_of_callees(new) &&
               (!are_measured(old, new) ||
                (has_unbounded_stack(new) && !are_comparable(old, new, METRIC_TOTAL_FRAME_BYTES)));
    case METRIC_SPILL_PREDICTED:
    case METRIC_REGISTER_CAP:
        return !criteria_allow(criteria, RULE_REGISTER_SPILL) && predicts_more_spills(old, new, metric);
    case METRIC_WASTED_SECTORS:
    case METRIC_WASTED_WAVEFRONTS:
        return !criteria_allow(criteria, memory_table[memory_of_metric(metric)].rule);
    default:
        return is_sass_metric(metric) && is_gated_in_machine_code(criteria, old, new, metric);
    }
}

Bound tolerance_of(const Criteria *criteria, Metric metric)
{
    if (criteria->tolerances[metric].kind != BOUND_UNSET)
        return criteria->tolerances[metric];
    if (metric == METRIC_LIVE_PEAK && criteria->tolerances[METRIC_REGISTERS].kind == BOUND_STEP)
        return criteria->tolerances[METRIC_REGISTERS];
    if (metric == METRIC_SASS_TENSOR_OPS && criteria->tolerances[METRIC_TENSOR_OPS].kind == BOUND_OFF)
        return criteria->tolerances[METRIC_TENSOR_OPS];
    Bound stack = criteria->tolerances[METRIC_STACK_BYTES];
    if (metric == METRIC_TOTAL_FRAME_BYTES || metric == METRIC_FRAME_BYTES ||
        (metric == METRIC_STACK_IS_UNBOUNDED && stack.kind == BOUND_OFF))
        return stack;
    return criteria->tolerances[metric == METRIC_TOTAL_LOCAL_BYTES ? METRIC_LOCAL_BYTES : metric];
}

bool is_gated(const Criteria *criteria, const Record *old, const Record *new, Metric metric)
{
    if (criteria->is_ignored || bound_is_set(criteria->tolerances[metric]))
        return !criteria->is_ignored;
    return is_gated_by_default(criteria, old, new, metric) &&
           tolerance_of(criteria, metric).kind != BOUND_OFF;
}

/* A figure that the baseline lacks is not taken as a change. The stack is ignored, since releases disagree on
   which stacks have a bound. */
bool is_built_the_same(const Verdict *verdict)
{
    if (!verdict->has_same_code)
        return false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool counts = (is_measured_metric(metric) && metric != METRIC_STACK_BYTES) ||
                      metric == METRIC_BLOCK_THREADS || metric == METRIC_DYNAMIC_SHARED_BYTES;
        double old = verdict->old->metrics[metric];
        double new = verdict->new->metrics[metric];
        bool is_new_size = metric == METRIC_DYNAMIC_SHARED_BYTES && !verdict->old->is_format_1 && new > 0;
        if (counts && is_known(new) && new != old && (is_known(old) || is_new_size))
            return false;
    }
    return g_strcmp0(verdict->old->build.options, verdict->new->build.options) == 0;
}

static bool is_of_other_analyser(const Comparison *comparison, const Verdict *verdict)
{
    const char *before = comparison->old->analyser;
    const char *now = comparison->new->analyser;
    return verdict->old->is_format_1 || (before && now && strcmp(before, now) != 0);
}

bool is_excused(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria, Metric metric)
{
    /* These metrics depend on callees, which --kernel may have left out. */
    bool is_of_callees = metric == METRIC_STACK_IS_UNBOUNDED || metric == METRIC_TOTAL_FRAME_BYTES ||
                         metric == METRIC_TOTAL_LOCAL_BYTES;
    if (!verdict->has_same_code || is_measured_metric(metric) || is_of_callees)
        return false;
    bool is_named = bound_is_set(criteria->tolerances[metric]);
    if (!is_named &&
        (has_same_machine_code(verdict->old, verdict->new) || memory_of_metric(metric) != MEMORY_COUNT))
        return true;
    return is_of_other_analyser(comparison, verdict) && is_built_the_same(verdict);
}

static bool is_less_certain(const Record *old, const Record *new, Metric metric)
{
    if (is_occupancy_metric(metric) && old->metrics[METRIC_OCCUPANCY_BASIS] == BASIS_MEASURED &&
        new->metrics[METRIC_OCCUPANCY_BASIS] != BASIS_MEASURED)
        return true;
    return depends_on_linking(metric) && old->linkage == LINKAGE_DONE && new->linkage == LINKAGE_PENDING;
}

/* True if the stack is now unbounded, and other figures show whether it grew. Format 1 gives a size to some
   unbounded stacks. */
static bool is_stack_judged_otherwise(const Verdict *verdict)
{
    const Record *old = verdict->old;
    return has_unbounded_stack(verdict->new) &&
           (is_known(old->metrics[METRIC_STACK_IS_UNBOUNDED]) || is_built_the_same(verdict) ||
            (old->metrics[METRIC_RECURSIVE] == 1 && has_ptx(verdict->new)));
}

bool is_lost(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria, Metric metric)
{
    const Record *old = verdict->old;
    const Record *new = verdict->new;
    if (!is_known(old->metrics[metric]) ||
        (is_known(new->metrics[metric]) && !is_less_certain(old, new, metric)))
        return false;
    bool is_named = bound_is_set(criteria->tolerances[metric]) || bound_is_set(criteria->limits[metric]);
    bool is_of_memory = memory_of_metric(metric) != MEMORY_COUNT;
    if (metric == METRIC_STACK_BYTES && is_stack_judged_otherwise(verdict))
        return false;
    /* These two are lost together with stack_bytes, and the error about that covers them. */
    if (!is_named && (metric == METRIC_STACK_IS_UNBOUNDED || metric == METRIC_TOTAL_FRAME_BYTES))
        return metric == METRIC_TOTAL_FRAME_BYTES && !verdict->has_same_code && has_unbounded_stack(new) &&
               is_gated(criteria, old, new, metric);
    if (!is_named && !is_measured_metric(metric) &&
        (has_same_machine_code(old, new) || (is_of_memory && comparison->new->is_measured_only)))
        return false;
    if (!is_named && counts_multiplies(metric) && are_comparable(old, new, METRIC_SASS_TENSOR_OPS))
        return false;
    /* If the baseline had measured counts, the metrics that only stand in for those were not gated, and are
       not missed. */
    const Record *now = is_known(old->metrics[METRIC_REGISTERS]) && !counts_multiplies(metric) ? old : new;
    return is_gated(criteria, old, now, metric) ||
           (!criteria->is_ignored && bound_is_set(criteria->limits[metric]));
}
