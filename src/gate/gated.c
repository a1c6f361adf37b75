#include "gate/gated.h"

#include "gate/memory.h"

bool counts_multiplies(Metric metric)
{
    return metric == METRIC_TENSOR_OPS || metric == METRIC_TOTAL_TENSOR_OPS;
}

bool depends_on_linking(Metric metric)
{
    return metric == METRIC_REGISTERS || metric == METRIC_STACK_BYTES ||
           metric == METRIC_STATIC_SHARED_BYTES || metric == METRIC_BARRIERS_USED ||
           is_occupancy_metric(metric);
}

bool are_comparable(const Record *old, const Record *new, Metric metric)
{
    if (!is_known(old->metrics[metric]) || !is_known(new->metrics[metric]))
        return false;
    if (new->is_skimmed && !is_measured_metric(metric))
        return false;
    if (is_occupancy_metric(metric) &&
        old->metrics[METRIC_OCCUPANCY_BASIS] != new->metrics[METRIC_OCCUPANCY_BASIS])
        return false;
    return !depends_on_linking(metric) ||
           (old->linkage == LINKAGE_PENDING) == (new->linkage == LINKAGE_PENDING);
}

/* It is no loss if the multiplies only moved into a callee. */
static bool multiplies(const Record *record)
{
    return record->metrics[METRIC_TENSOR_OPS] > 0 || record->metrics[METRIC_TOTAL_TENSOR_OPS] > 0;
}

/* A cubin shows that by every byte. A log has only its counts, which most edits leave alone, so the estimate
   must also expect others. */
bool may_be_stale(const Record *old, const Record *new)
{
    if (!new->counts_are_unconfirmed || old->body.profile.hash == new->body.profile.hash)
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

/* Where no count is measured: a spill is newly predicted, or one that was has fewer registers to do with. So
   has a kernel whose cap falls to half of its estimate, which the prediction now and then lets through. */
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

static bool is_gated_by_default(const Terms *terms, const Record *old, const Record *new, Metric metric)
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
        return !are_measured(old, new) || old->body.uses_setmaxnreg || new->body.uses_setmaxnreg;
    case METRIC_LOCAL_BYTES:
        return !are_measured(old, new);
    case METRIC_TOTAL_LOCAL_BYTES:
        return local_bytes_of_callees(old) != local_bytes_of_callees(new) &&
               (!are_measured(old, new) ||
                (has_unbounded_stack(new) && !are_comparable(old, new, METRIC_TOTAL_FRAME_BYTES)));
    case METRIC_SPILL_PREDICTED:
    case METRIC_REGISTER_CAP:
        return !terms_allow(terms, RULE_REGISTER_SPILL) && predicts_more_spills(old, new, metric);
    case METRIC_WASTED_SECTORS:
    case METRIC_WASTED_WAVEFRONTS:
        return !terms_allow(terms, memory_table[memory_of_metric(metric)].rule);
    default:
        return false;
    }
}

Bound tolerance_of(const Terms *terms, Metric metric)
{
    if (terms->tolerances[metric].kind != BOUND_UNSET)
        return terms->tolerances[metric];
    if (metric == METRIC_LIVE_PEAK && terms->tolerances[METRIC_REGISTERS].kind == BOUND_STEP)
        return terms->tolerances[METRIC_REGISTERS];
    Bound stack = terms->tolerances[METRIC_STACK_BYTES];
    if (metric == METRIC_TOTAL_FRAME_BYTES || metric == METRIC_FRAME_BYTES ||
        (metric == METRIC_STACK_IS_UNBOUNDED && stack.kind == BOUND_OFF))
        return stack;
    return terms->tolerances[metric == METRIC_TOTAL_LOCAL_BYTES ? METRIC_LOCAL_BYTES : metric];
}

bool is_gated(const Terms *terms, const Record *old, const Record *new, Metric metric)
{
    if (terms->is_ignored || bound_is_set(terms->tolerances[metric]))
        return !terms->is_ignored;
    return is_gated_by_default(terms, old, new, metric) && tolerance_of(terms, metric).kind != BOUND_OFF;
}

/* A figure that the baseline lacks may always have been so. The stack is left out, since releases
   differ on which have a bound. */
bool is_built_the_same(const Entry *entry)
{
    if (!entry->has_same_code)
        return false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool counts = (is_measured_metric(metric) && metric != METRIC_STACK_BYTES) ||
                      metric == METRIC_BLOCK_THREADS || metric == METRIC_DYNAMIC_SHARED_BYTES;
        double old = entry->old->metrics[metric];
        double new = entry->new->metrics[metric];
        bool is_new_size = metric == METRIC_DYNAMIC_SHARED_BYTES && !entry->old->is_format_1 && new > 0;
        if (counts && old != new &&is_known(new) && (is_known(old) || is_new_size))
            return false;
    }
    return g_strcmp0(entry->old->build.options, entry->new->build.options) == 0;
}

static bool is_of_other_analyser(const Comparison *comparison, const Entry *entry)
{
    const char *old = comparison->old->analyser;
    const char *new = comparison->new->analyser;
    return entry->old->is_format_1 || (old && new &&strcmp(old, new) != 0);
}

bool is_excused(const Comparison *comparison, const Entry *entry, const Terms *terms, Metric metric)
{
    /* Callees make these, and may be out of sight under --kernel. */
    bool is_of_callees = metric == METRIC_STACK_IS_UNBOUNDED || metric == METRIC_TOTAL_FRAME_BYTES ||
                         metric == METRIC_TOTAL_LOCAL_BYTES;
    if (!entry->has_same_code || is_measured_metric(metric) || is_of_callees)
        return false;
    bool is_named = bound_is_set(terms->tolerances[metric]);
    if (!is_named &&
        (has_same_machine_code(entry->old, entry->new) || memory_of_metric(metric) != MEMORY_COUNT))
        return true;
    return is_of_other_analyser(comparison, entry) && is_built_the_same(entry);
}

static bool is_less_certain(const Record *old, const Record *new, Metric metric)
{
    if (is_occupancy_metric(metric) && old->metrics[METRIC_OCCUPANCY_BASIS] == BASIS_MEASURED &&
        new->metrics[METRIC_OCCUPANCY_BASIS] != BASIS_MEASURED)
        return true;
    return depends_on_linking(metric) && old->linkage == LINKAGE_DONE && new->linkage == LINKAGE_PENDING;
}

/* Other figures then say whether the stack grew. Format 1 has a figure for some stacks with no bound. */
static bool is_stack_judged_otherwise(const Entry *entry)
{
    const Record *old = entry->old;
    return has_unbounded_stack(entry->new) &&
           (is_known(old->metrics[METRIC_STACK_IS_UNBOUNDED]) || is_built_the_same(entry) ||
            (old->metrics[METRIC_RECURSIVE] == 1 && has_ptx(entry->new)));
}

bool is_lost(const Comparison *comparison, const Entry *entry, const Terms *terms, Metric metric)
{
    const Record *old = entry->old;
    const Record *new = entry->new;
    if (!is_known(old->metrics[metric]) ||
        (is_known(new->metrics[metric]) && !is_less_certain(old, new, metric)))
        return false;
    bool is_named = bound_is_set(terms->tolerances[metric]) || bound_is_set(terms->limits[metric]);
    bool is_of_memory = memory_of_metric(metric) != MEMORY_COUNT;
    if (metric == METRIC_STACK_BYTES && is_stack_judged_otherwise(entry))
        return false;
    /* These two come and go with stack_bytes, which speaks for them. */
    if (!is_named && (metric == METRIC_STACK_IS_UNBOUNDED || metric == METRIC_TOTAL_FRAME_BYTES))
        return metric == METRIC_TOTAL_FRAME_BYTES && !entry->has_same_code && has_unbounded_stack(new) &&
               is_gated(terms, old, new, metric);
    if (!is_named && !is_measured_metric(metric) &&
        (has_same_machine_code(old, new) || (is_of_memory && comparison->new->is_measured_only)))
        return false;
    /* What stands in for measured counts is not missed where those are what was lost. */
    const Record *now = is_known(old->metrics[METRIC_REGISTERS]) && !counts_multiplies(metric) ? old : new;
    return is_gated(terms, old, now, metric) || (!terms->is_ignored && bound_is_set(terms->limits[metric]));
}
