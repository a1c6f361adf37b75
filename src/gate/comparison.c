#include "gate/pairing/pairing.h"
#include "gate/verdict/verdict.h"

void comparison_say(Comparison *comparison, Severity severity, const char *format, ...)
{
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    StringVector *list = severity == SEVERITY_ERROR ? &comparison->errors : &comparison->notes;
    VECTOR_PUSH(&comparison->arena, *list, arena_string(&comparison->arena, text));
}

static void pair_functions(Comparison *comparison)
{
    Arena *arena = &comparison->arena;
    Records old = comparison->old ? comparison->old->records : (Records){0};
    Records new = comparison->new->records;
    index_namesakes(comparison, old);
    index_namesakes(comparison, new);
    Pairing pairing = pair_records(arena, old, new);
    comparison->verdicts.items = ARENA_ARRAY(arena, Verdict, new.count);
    comparison->verdicts.count = new.count;
    for (uint32_t at = 0; at < new.count; at++) {
        Verdict *verdict = &comparison->verdicts.items[at];
        const Record *partner = pairing.partners[at] < old.count ? old.items[pairing.partners[at]] : NULL;
        *verdict = (Verdict){.old = partner, .new = new.items[at], .before = partner, .after = new.items[at]};
        if (verdict->old)
            comparison->paired++;
        else if (comparison->old)
            VECTOR_PUSH(arena, comparison->added, verdict);
    }
    for (uint32_t at = 0; at < old.count; at++)
        if (!bitset_has(pairing.survivors, at))
            VECTOR_PUSH(arena, comparison->removed, old.items[at]);
}

static int compare_severities(const void *left, const void *right)
{
    const Verdict *a = *(Verdict *const *)left;
    const Verdict *b = *(Verdict *const *)right;
    return a->severity != b->severity ? COMPARE(b->severity, a->severity) : COMPARE(a, b);
}

static Comparison start_comparison(const Snapshot *old, const Snapshot *new)
{
    Comparison comparison = {.old = old,
                             .namesakes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    comparison.new = old ? merge_as_format_1(&comparison.arena, old, new) : new;
    pair_functions(&comparison);

    if (old)
        find_same_code(&comparison);
    return comparison;
}

/* `coverage` may be NULL. */
static void judge_all(Comparison *comparison, const Policy *policy, Coverage *coverage)
{
    Arena *arena = &comparison->arena;
    bool *used = ARENA_ZEROED(arena, bool, policy->sections.count);
    VECTOR_EACH (verdict, comparison->verdicts) {
        Criteria criteria = policy_criteria(policy, verdict->new->symbol, verdict->new->target, used);
        /* This spares it the metrics of machine code that stand for those rules. */
        criteria.allowed |= verdict->new->accepted;
        criteria.denied &= ~verdict->new->accepted;
        judge(comparison, verdict, &criteria);
        if (coverage)
            coverage_add(coverage, verdict, &criteria);
        if (verdict->is_regression)
            VECTOR_PUSH(arena, comparison->regressions, verdict);
        if (verdict->is_improvement)
            VECTOR_PUSH(arena, comparison->improvements, verdict);
    }
    VECTOR_SORT(comparison->regressions, compare_severities);
    if (coverage)
        coverage_report(coverage, policy, used);
}

Comparison comparison_new(const Snapshot *old, const Snapshot *new, const Policy *policy)
{
    Comparison comparison = start_comparison(old, new);

    if (old) {
        add_changed_callees(&comparison);
        add_calling_loops(&comparison);
        account_for_removals(&comparison);
    }
    judge_all(&comparison, policy, coverage_new(&comparison));
    return comparison;
}

static void note_one_sided(Comparison *comparison, Metric metric)
{
    uint32_t count = 0;
    VECTOR_EACH (verdict, comparison->verdicts)
        count += verdict->old && !are_comparable(verdict->old, verdict->new, metric) &&
                 (is_known(verdict->old->metrics[metric]) || is_known(verdict->new->metrics[metric]));
    if (count)
        comparison_say(comparison, SEVERITY_NOTE,
                       "%s is known or final on only one side for %u of them, and is left out there",
                       metric_table[metric].name, count);
}

static void note_one_sided_runs(Comparison *comparison)
{
    uint32_t count = 0;
    VECTOR_EACH (verdict, comparison->verdicts)
        count +=
            verdict->old && !verdict->has_same_code && is_verified(verdict->old) != is_verified(verdict->new);
    if (count)
        comparison_say(comparison, SEVERITY_NOTE,
                       "verify has run only one side of %u that changed, and is left out there; --verify "
                       "runs the inputs",
                       count);
}

static void note_other_counts(Comparison *comparison)
{
    uint32_t one_sided = 0, other_launch = 0, other_basis = 0;
    VECTOR_EACH (verdict, comparison->verdicts) {
        const Record *old = verdict->old, *new = verdict->new;
        if (!old || (!old->counted_launch && !new->counted_launch))
            continue;
        if (!old->counted_launch || !new->counted_launch)
            one_sided++;
        else if (has_other_counted_launch(old, new))
            other_launch++;
        else
            other_basis += !are_comparable(old, new, METRIC_WARP_INSTRUCTIONS);
    }
    if (one_sided)
        comparison_say(comparison, SEVERITY_NOTE,
                       "only one side has executed counts for %u of them, and they are left out there",
                       one_sided);
    if (other_launch)
        comparison_say(comparison, SEVERITY_NOTE,
                       "the executed counts of %u of them are for different launches, and are left out",
                       other_launch);
    if (other_basis)
        comparison_say(
            comparison, SEVERITY_NOTE,
            "executed instructions are modelled on only one side for %u of them, and are left out there",
            other_basis);
}

Comparison comparison_of_diff(const Snapshot *old, const Snapshot *new)
{
    Comparison comparison = start_comparison(old, new);
    judge_all(&comparison, &(Policy){0}, NULL);
    note_one_sided(&comparison, METRIC_REGISTERS);
    note_one_sided(&comparison, METRIC_LIVE_PEAK);
    note_one_sided(&comparison, METRIC_SASS_INSTRUCTIONS);
    note_one_sided_runs(&comparison);
    note_other_counts(&comparison);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    g_hash_table_unref(comparison->namesakes);
    arena_free(&comparison->arena);
}
