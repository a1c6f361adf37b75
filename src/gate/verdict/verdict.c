/* Judges one function. */
#include "gate/verdict/verdict.h"

#include "analyses/occupancy/occupancy.h"
/* This is smaller than the step of any figure, and larger than the rounding error of a product. */
#define SLACK 1e-9

static bool exceeds_limit(const Criteria *criteria, const Record *record, Metric metric)
{
    Bound limit = criteria->limits[metric];
    double value =
        metric == METRIC_STACK_BYTES && has_unbounded_stack(record) ? INFINITY : record->metrics[metric];
    /* A ratio is rounded, so it may fall just short of a limit, such as 2/3, that it really meets. */
    double slack = metric_table[metric].type == METRIC_TYPE_RATIO ? 0.5e-4 : SLACK;
    return bound_is_set(limit) && !criteria->is_ignored &&
           (metric_table[metric].worse == WORSE_IF_LESS ? limit.amount - value : value - limit.amount) >
               slack;
}

/* A device function has no occupancy, so this gives that of a kernel with as many registers. */
static double occupancy_with(const Record *record, Metric registers)
{
    FunctionResult kernel = function_result_of(record->name, record->name, true);
    kernel.metrics[METRIC_REGISTERS] = fmin(record->metrics[registers], MOST_THREAD_REGISTERS);
    occupancy_compute(&kernel, record->target, (Launch){0});
    return kernel.metrics[METRIC_OCCUPANCY];
}

/* Also false if the occupancy is unknown, so that nothing passes unjudged. A measured occupancy does not
   depend on live_peak, so it cannot excuse that. */
static bool keeps_occupancy(const Record *old, const Record *new, Metric registers)
{
    if (!new->is_entry)
        return occupancy_with(new, registers) >= occupancy_with(old, registers);
    return are_comparable(old, new, METRIC_OCCUPANCY) && new->metrics[METRIC_OCCUPANCY] > 0 &&
           new->metrics[METRIC_OCCUPANCY] >= old->metrics[METRIC_OCCUPANCY] &&
           (registers == METRIC_REGISTERS ||
            (rests_on_estimate(new, METRIC_OCCUPANCY) && new->metrics[METRIC_SPILL_PREDICTED] != 1 &&
             !new->uses_setmaxnreg));
}

static void judge_growth(Change *change, const Verdict *verdict, Bound tolerance)
{
    double growth = worsening(change->metric, change->old, change->new);
    change->allowed = tolerance.kind == BOUND_RELATIVE ? tolerance.amount * change->old : tolerance.amount;
    if (tolerance.kind == BOUND_STEP && keeps_occupancy(verdict->before, verdict->after, change->metric))
        change->allowed = fmax(growth, 0);
    if (change->is_gated && growth > change->allowed + SLACK)
        change->breach = BREACH_TOLERANCE;
}

/* The total waste does not decide alone, since more copies of the same access are not a worse pattern. But a
   tolerance that names the metric does apply to the total. */
static void judge_waste(Change *change, const Verdict *verdict, const Criteria *criteria, Memory memory)
{
    int trend = compare_waste(verdict->before, verdict->after, memory);
    if (trend > 0 && change->is_gated && !change->breach && change->allowed == 0)
        change->breach = BREACH_PATTERN;
    if (trend <= 0 && !bound_is_set(criteria->tolerances[change->metric]))
        change->breach = BREACH_NONE;
    change->is_gated &= change->breach || trend == COMPARE(change->new, change->old);
}

static void judge_memory(Change *change, const Verdict *verdict, const Criteria *criteria)
{
    Memory memory = memory_of_metric(change->metric);
    if (criteria->is_ignored)
        return;
    if (memory != MEMORY_COUNT && change->metric == memory_table[memory].waste) {
        judge_waste(change, verdict, criteria, memory);
    } else if (memory == MEMORY_COUNT ? is_narrowing_gated(verdict, criteria, change->metric)
                                      : criteria->tolerances[change->metric].kind == BOUND_UNSET &&
                                            has_narrowed(verdict->before, verdict->after, memory)) {
        change->is_gated = true;
        change->breach = BREACH_NARROWER;
    }
}

/* Less unrolling can hide new double precision from the count. */
static void judge_conversions(Change *change, const Verdict *verdict, const Criteria *criteria)
{
    if (change->is_gated && !change->breach && !bound_is_set(criteria->tolerances[change->metric]) &&
        has_new_conversions_in_loops(verdict->before, verdict->after))
        change->breach = BREACH_PATTERN;
}

static void judge_metric(Comparison *comparison, Verdict *verdict, const Criteria *criteria, Metric metric)
{
    bool has_old = verdict->before && are_comparable(verdict->before, verdict->after, metric);
    Change change = {metric, has_old ? verdict->before->metrics[metric] : UNKNOWN,
                     .new = verdict->after->metrics[metric],
                     .is_estimate = rests_on_estimate(verdict->new, metric)};
    bool has_changed = has_old && change.old != change.new;
    bool is_of_doubles = metric == METRIC_SASS_F64_OPS_IN_LOOPS;
    /* A pattern can get worse while its count stays. */
    bool is_of_pattern =
        is_of_doubles || memory_of_metric(metric) != MEMORY_COUNT || flow_of_metric(metric) != FLOW_COUNT;
    if ((has_changed || (has_old && is_of_pattern)) && !is_excused(comparison, verdict, criteria, metric)) {
        change.is_gated = is_gated(criteria, verdict->before, verdict->after, metric);
        judge_growth(&change, verdict, tolerance_of(criteria, metric));
        judge_memory(&change, verdict, criteria);
        if (is_of_doubles)
            judge_conversions(&change, verdict, criteria);
    }
    if (exceeds_limit(criteria, verdict->new, metric)) {
        change.breach = BREACH_LIMIT;
        change.new = verdict->new->metrics[metric];
        change.allowed = criteria->limits[metric].amount;
    }
    if (change.breach || (has_changed && verdict->old && is_recorded_metric(metric)))
        VECTOR_PUSH(&comparison->arena, verdict->changes, change);
}

/* `kind` is FAMILY.SHAPE. */
static bool is_of_kind(const char *kind, const char *required)
{
    const char *shape = kind + strcspn(kind, ".");
    return strcmp(required, "any") == 0 || strcmp(required, kind) == 0 ||
           text_is((Text){kind, (size_t)(shape - kind)}, required) ||
           (*shape && strcmp(required, shape + 1) == 0);
}

/* ptxas turns wmma into mma of other shapes. */
static bool is_wmma_shape(const char *required)
{
    static const char *const shapes[] = {"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", NULL};
    return g_str_has_prefix(required, "wmma.") || g_strv_contains(shapes, required);
}

/* True if this kind of multiply in machine code may have been the required one in PTX. */
static bool may_be_of_kind(const char *kind, const char *required)
{
    if (g_str_has_prefix(kind, "mma."))
        return is_wmma_shape(required);
    size_t family = strcspn(kind, ".") + 1;
    bool is_bare_shape = required[0] == 'm' && g_ascii_isdigit(required[1]);
    return g_str_has_suffix(kind, ".?") && (is_bare_shape || strncmp(kind, required, family) == 0);
}

static double count_in_machine_code(const Record *record, const char *required)
{
    double count = 0;
    bool is_open = record->metrics[METRIC_SASS_UNKNOWN_INSTRUCTIONS] > 0;
    VECTOR_EACH (kind, record->tensor) {
        count += is_of_kind(kind->name, strcmp(required, "wmma") == 0 ? "mma" : required) ? kind->count : 0;
        is_open |= may_be_of_kind(kind->name, required);
    }
    return count == 0 && is_open ? UNKNOWN : fmin(count, record->metrics[METRIC_SASS_TENSOR_OPS]);
}

static double count_of_kind(const Record *record, const char *required)
{
    if (!record || !has_ptx(record))
        return record && has_machine_code(record) ? count_in_machine_code(record, required) : UNKNOWN;
    double count = 0;
    VECTOR_EACH (kind, record->tensor)
        count += is_of_kind(kind->name, required) ? kind->count : 0;
    /* The metric is the lowest among merged copies, and may be 0. */
    return fmin(count, record->metrics[METRIC_TENSOR_OPS]);
}

/* Code that only lost its PTX still meets what that PTX met. */
double count_required(const Verdict *verdict, const char *required)
{
    double count = count_of_kind(verdict->new, required);
    bool has_lost_ptx = verdict->old && has_ptx(verdict->old) && !has_ptx(verdict->new) &&
                        has_same_machine_code(verdict->old, verdict->new);
    return has_lost_ptx ? fmax(count, count_of_kind(verdict->old, required)) : count;
}

static void judge_tensor(Arena *arena, Verdict *verdict, const char *required)
{
    Metric metric = has_ptx(verdict->new) ? METRIC_TENSOR_OPS : METRIC_SASS_TENSOR_OPS;
    if (verdict->new->is_entry && count_required(verdict, required) == 0)
        VECTOR_PUSH(arena, verdict->changes,
                    (Change){metric, count_of_kind(verdict->old, required), 0, true, BREACH_TENSOR, 1,
                             .what = required});
}

/* A finding of verify is the most severe, and then losing every tensor instruction. Otherwise the severity is
   the share of the figure that changed. */
static double severity_of(const Change *change)
{
    if (change->breach == BREACH_VERIFY)
        return 64;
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

/* Accesses whose cost is no longer known may have got worse, so a gain beside them is not an improvement. */
static void conclude(Comparison *comparison, Verdict *verdict)
{
    bool has_loss =
        verdict->old && !verdict->has_same_code && has_more_unknown_accesses(verdict->before, verdict->after);
    VECTOR_EACH (change, verdict->changes) {
        verdict->is_regression |= change->breach != BREACH_NONE;
        verdict->is_over_limit |= change->breach == BREACH_LIMIT;
        verdict->has_worsened |=
            verdict->old && change->breach && change->metric != METRIC_COUNT &&
            (change->breach > BREACH_TENSOR || worsening(change->metric, change->old, change->new) > 0);
        verdict->has_gain |= change->is_gated && is_better(change);
        has_loss |= change->is_gated && is_worse(change);
        comparison->breaks_requirement |= change->breach == BREACH_LIMIT || change->breach == BREACH_TENSOR;
        if (change->breach || change->metric == METRIC_OCCUPANCY)
            verdict->severity += severity_of(change);
    }
    verdict->has_gain &= verdict->old && !verdict->is_regression;
    verdict->is_improvement = verdict->has_gain && !has_loss;
    comparison->has_gain |= verdict->has_gain;
}

void judge(Comparison *comparison, Verdict *verdict, const Criteria *criteria)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if ((is_known(verdict->after->metrics[metric]) || metric == METRIC_STACK_BYTES) &&
            is_numeric_metric(metric))
            judge_metric(comparison, verdict, criteria, metric);
    if (criteria_require_tensor(criteria) && !criteria->is_ignored)
        judge_tensor(&comparison->arena, verdict, criteria->required_tensor);
    judge_findings(comparison, verdict, criteria);
    judge_run(comparison, verdict, criteria);
    drop_repeated_breaches(verdict, criteria);
    conclude(comparison, verdict);
}

bool passes_on_code_alone(const Criteria *criteria, const Record *old)
{
    if (criteria_require_tensor(criteria) || criteria->denied || has_unbounded_stack(old))
        return false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool is_named = bound_is_set(criteria->tolerances[metric]) || bound_is_set(criteria->limits[metric]);
        if (is_named && (!is_measured_metric(metric) || exceeds_limit(criteria, old, metric)))
            return false;
    }
    return true;
}
