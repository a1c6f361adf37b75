#include "gate/verdict.h"

#include "gate/findings.h"
#include "gate/memory.h"

/* Less than the step of any figure, and more than the error of a product. */
#define SLACK 1e-9

static bool counts_multiplies(Metric metric)
{
    return metric == METRIC_TENSOR_OPS || metric == METRIC_TOTAL_TENSOR_OPS;
}

static bool depends_on_linking(Metric metric)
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

/* A figure that stands in for another, where that is not known, is held as tightly. */
static Bound tolerance_of(const Terms *terms, Metric metric)
{
    if (terms->tolerances[metric].kind != BOUND_UNSET)
        return terms->tolerances[metric];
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

/* A launch's figure that the baseline lacks may always have been so. The stack is left out, since releases
   differ on which have a bound. */
bool is_built_the_same(const Entry *entry)
{
    if (!entry->has_same_code)
        return false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool counts = (is_measured_metric(metric) && metric != METRIC_STACK_BYTES) ||
                      metric == METRIC_BLOCK_THREADS || metric == METRIC_DYNAMIC_SHARED_BYTES;
        if (counts && are_comparable(entry->old, entry->new, metric) &&
            entry->old->metrics[metric] != entry->new->metrics[metric])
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

/* True if a change in the figure would say nothing of the user's code. It comes from our own analyses, or is
   in PTX that made the same machine code. */
static bool is_excused(const Comparison *comparison, const Entry *entry, const Terms *terms, Metric metric)
{
    if (!entry->has_same_code || is_measured_metric(metric))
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

static bool exceeds_limit(const Terms *terms, const Record *record, Metric metric)
{
    Bound limit = terms->limits[metric];
    double value =
        metric == METRIC_STACK_BYTES && has_unbounded_stack(record) ? INFINITY : record->metrics[metric];
    /* A ratio is rounded, and so may be just short of a limit such as 2/3 that it meets. */
    double slack = metric_table[metric].type == METRIC_TYPE_RATIO ? 0.5e-4 : SLACK;
    return bound_is_set(limit) && !terms->is_ignored &&
           (metric_table[metric].worse == WORSE_IF_LESS ? limit.amount - value : value - limit.amount) >
               slack;
}

/* For a function with no occupancy of its own: that of a kernel with its registers. */
static double occupancy_with(const Record *record)
{
    FunctionResult kernel = function_result_of(record->name, record->name, true);
    kernel.metrics[METRIC_REGISTERS] = record->metrics[METRIC_REGISTERS];
    occupancy_compute(&kernel, record->target, (Launch){.dynamic_shared_bytes = UNKNOWN});
    return kernel.metrics[METRIC_OCCUPANCY];
}

/* False too where the target is not known, so that nothing passes unjudged. */
static bool keeps_occupancy(const Record *old, const Record *new)
{
    if (are_comparable(old, new, METRIC_OCCUPANCY) && new->metrics[METRIC_OCCUPANCY] > 0)
        return new->metrics[METRIC_OCCUPANCY] >= old->metrics[METRIC_OCCUPANCY];
    return !new->is_entry &&occupancy_with(new) >= occupancy_with(old);
}

static void judge_growth(Change *change, const Entry *entry, Bound tolerance)
{
    double growth = worsening(change->metric, change->old, change->new);
    change->allowed = tolerance.kind == BOUND_RELATIVE ? tolerance.amount * change->old : tolerance.amount;
    if (tolerance.kind == BOUND_STEP && keeps_occupancy(entry->before, entry->after))
        change->allowed = fmax(growth, 0);
    if (change->is_gated && growth > change->allowed + SLACK)
        change->breach = BREACH_TOLERANCE;
}

/* The total alone is not the verdict: more copies of an access are no worse a pattern, and fewer no better.
 */
static void judge_waste(Change *change, const Entry *entry, Memory memory)
{
    int verdict = compare_waste(entry->before, entry->after, memory);
    if (verdict > 0 && change->is_gated && !change->breach && change->allowed == 0)
        change->breach = BREACH_PATTERN;
    if (verdict <= 0)
        change->breach = BREACH_NONE;
    change->is_gated &= change->breach || verdict == COMPARE(change->new, change->old);
}

static void judge_memory(Change *change, const Entry *entry, const Terms *terms)
{
    Memory memory = memory_of_metric(change->metric);
    if (memory == MEMORY_COUNT || terms->is_ignored)
        return;
    if (change->metric == memory_table[memory].waste) {
        judge_waste(change, entry, memory);
    } else if (terms->tolerances[change->metric].kind == BOUND_UNSET &&
               has_narrowed(entry->before, entry->after, memory)) {
        change->is_gated = true;
        change->breach = BREACH_NARROWER;
    }
}

static void judge_metric(Comparison *comparison, Entry *entry, const Terms *terms, Metric metric)
{
    bool has_old = entry->before && are_comparable(entry->before, entry->after, metric);
    Change change = {metric, has_old ? entry->before->metrics[metric] : UNKNOWN,
                     .new = entry->after->metrics[metric],
                     .is_estimate = rests_on_estimate(entry->new, metric)};
    bool has_changed = has_old && change.old != change.new;
    if ((has_changed || (has_old && memory_of_metric(metric) != MEMORY_COUNT)) &&
        !is_excused(comparison, entry, terms, metric)) {
        change.is_gated = is_gated(terms, entry->before, entry->after, metric);
        judge_growth(&change, entry, tolerance_of(terms, metric));
        judge_memory(&change, entry, terms);
    }
    if (exceeds_limit(terms, entry->new, metric)) {
        change.breach = BREACH_LIMIT;
        change.new = entry->new->metrics[metric];
        change.allowed = terms->limits[metric].amount;
    }
    if (change.breach || (has_changed && entry->old && is_recorded_metric(metric)))
        VECTOR_PUSH(&comparison->arena, entry->changes, change);
}

/* `kind` is FAMILY.SHAPE. */
static bool is_of_kind(const char *kind, const char *required)
{
    const char *shape = kind + strcspn(kind, ".");
    return strcmp(required, "any") == 0 || strcmp(required, kind) == 0 ||
           text_is((Text){kind, (size_t)(shape - kind)}, required) ||
           (*shape && strcmp(required, shape + 1) == 0);
}

static double count_of_kind(const Record *record, const char *required)
{
    if (!record || !has_ptx(record))
        return UNKNOWN;
    double count = 0;
    VECTOR_EACH (kind, record->body.tensor)
        count += is_of_kind(kind->name, required) ? kind->count : 0;
    /* Another copy may have none. */
    return fmin(count, record->metrics[METRIC_TENSOR_OPS]);
}

static void judge_tensor(Arena *arena, Entry *entry, const char *required)
{
    if (entry->new->is_entry && count_of_kind(entry->new, required) == 0)
        VECTOR_PUSH(arena, entry->changes,
                    (Change){METRIC_TENSOR_OPS, count_of_kind(entry->old, required), 0, true, BREACH_TENSOR,
                             1, .what = required});
}

/* A lost tensor path costs most. Otherwise it is the share of the new figure that is new, or of warps lost.
 */
static double severity_of(const Change *change)
{
    if (change->breach > BREACH_TENSOR)
        return change->breach == BREACH_FINDINGS ? 0.01 : 0.5;
    double before = change->breach == BREACH_LIMIT ? change->allowed : change->old;
    double share = is_known(before) && is_known(change->new)
                       ? fabs(change->new - before) / fmax(fmax(change->new, before), SLACK)
                       : 1;
    if (counts_multiplies(change->metric) && change->new == 0)
        return 8;
    if (change->metric == METRIC_OCCUPANCY)
        return is_worse(change) ? share : 0;
    return change->breach ? share : 0;
}

/* Accesses whose cost went out of sight may have got worse, and so no gain beside them is called one. */
static void sum_up(Entry *entry)
{
    bool has_loss = entry->old && !entry->has_same_code && has_grown_opaque(entry->before, entry->after);
    VECTOR_EACH (change, entry->changes) {
        entry->is_regression |= change->breach != BREACH_NONE;
        entry->has_gain |= change->is_gated && is_better(change);
        has_loss |= change->is_gated && is_worse(change);
        if (change->breach || change->metric == METRIC_OCCUPANCY)
            entry->severity += severity_of(change);
    }
    entry->has_gain &= entry->old && !entry->is_regression;
    entry->is_improvement = entry->has_gain && !has_loss;
}

void judge(Comparison *comparison, Entry *entry, const Terms *terms)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if ((is_known(entry->after->metrics[metric]) || metric == METRIC_STACK_BYTES) &&
            is_numeric_metric(metric))
            judge_metric(comparison, entry, terms, metric);
    if (terms_require_tensor(terms) && !terms->is_ignored)
        judge_tensor(&comparison->arena, entry, terms->required_tensor);
    judge_findings(comparison, entry, terms);
    sum_up(entry);
}

bool passes_on_code_alone(const Terms *terms, const Record *old)
{
    if (terms_require_tensor(terms) || terms->denied)
        return false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool is_named = bound_is_set(terms->tolerances[metric]) || bound_is_set(terms->limits[metric]);
        if (is_named && (!is_measured_metric(metric) || exceeds_limit(terms, old, metric)))
            return false;
    }
    return true;
}
