/* Says why each regression came about: what changed in the build, the body and the callees, and what it
   costs. */
#include "gate/reasons/reasons.h"

#include "base/shorten.h"
#include "results/figures.h"
#include "results/names.h"

enum {
    MOST_TARGETS = 64, /* how far to look for another target's PTX */
    MOST_CALLS = 1024, /* how many calls are followed in search of a callee that grew */
    MOST_CALLEES = 64, /* and how many different callees */
    MOST_NAMED = 3,    /* how many callees, findings or kinds of multiply are named */
};

void add_reason(ReasonFinder *finder, const char *kind, const char *format, ...)
{
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    VECTOR_PUSH(finder->arena, finder->verdict->reasons,
                (Reason){kind, .text = arena_string(finder->arena, text)});
}

static bool grew(const Record *old, const Record *new, Metric metric)
{
    return are_comparable(old, new, metric) && new->metrics[metric] > old->metrics[metric];
}

static const char *step_of(Arena *arena, const Record *old, const Record *new, Metric metric)
{
    return format_step(arena, metric, old->metrics[metric], new->metrics[metric]);
}

static bool differ(const char *before, const char *now)
{
    return before && now && strcmp(before, now) != 0;
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

/* A fatbin often has PTX only for its newest target, so this borrows that. The records for the targets of one
   name are adjacent. */
static void borrow_ptx(ReasonFinder *finder)
{
    if (has_lines(finder->new))
        return;
    const Verdict *verdicts = finder->comparison->verdicts.items;
    uint32_t own = (uint32_t)(finder->verdict - verdicts);
    uint32_t end = MIN(own + MOST_TARGETS, finder->comparison->verdicts.count);
    for (uint32_t at = own - MIN(own, MOST_TARGETS); at < end && !has_ptx(finder->new); at++) {
        const Verdict *other = &verdicts[at];
        if (has_summary(other->old) && has_summary(other->new) &&
            g_strcmp0(file_of(other->new), file_of(finder->new)) == 0 &&
            strcmp(other->new->name, finder->new->name) == 0) {
            finder->old = other->old;
            finder->new = other->new;
        }
    }
}

static bool explain_toolchain(ReasonFinder *finder)
{
    BuildTools old = finder->verdict->old->build;
    BuildTools new = finder->verdict->new->build;
    uint32_t given = finder->verdict->reasons.count;
    if (differ(old.ptxas, new.ptxas))
        add_reason(finder, "toolchain", "The toolchain changed: ptxas %s → %s.", old.ptxas, new.ptxas);
    else if (differ(old.isa, new.isa))
        add_reason(finder, "toolchain", "The toolchain changed: PTX version %s → %s.", old.isa, new.isa);
    if (old.ptxas && new.ptxas && g_strcmp0(old.options, new.options) != 0)
        add_reason(finder, "options", "The options of ptxas changed: %s → %s.", or_none(old.options),
                   or_none(new.options));
    return finder->verdict->reasons.count > given;
}

static Reason describe_machine_code(Arena *arena, const Record *old, const Record *new)
{
    if (has_same_machine_code(old, new))
        return (Reason){"machine_code_unchanged",
                        .text =
                            "The machine code is unchanged, so the cause lies outside this function: in a "
                            "callee, the launch, or how it is linked."};
    bool is_as_long = old->metrics[METRIC_SASS_INSTRUCTIONS] == new->metrics[METRIC_SASS_INSTRUCTIONS];
    return (Reason){"machine_code_changed",
                    .text = arena_format(arena, "The machine code changed: sass_instructions %s%s.",
                                         is_as_long ? "still " : "",
                                         step_of(arena, old, new, METRIC_SASS_INSTRUCTIONS))};
}

static void explain_ptx(ReasonFinder *finder, bool has_other_cause, Reason *reason)
{
    const Record *old = finder->old;
    const Record *new = finder->new;
    Arena *arena = finder->arena;
    const char *whose =
        new == finder->verdict->new
            ? "The PTX"
            : arena_format(arena, "There is no PTX for this target. That for %s", or_unknown(new->target));
    if ((!has_ptx(old) || !has_ptx(new)) && has_machine_code(old) && has_machine_code(new))
        *reason = describe_machine_code(arena, old, new);
    else if (!has_summary(old) || !has_summary(new))
        *reason = (Reason){
            "ptx_unknown",
            .text = !has_ptx(old) || !has_ptx(new)
                        ? "Without PTX on both sides, the cause cannot be traced: build with -lineinfo, "
                          "which keeps it" OR_NAME_THE_SOURCE ", and update the baseline."
                        : "Whether the PTX changed is not known, since a database keeps no profile of it."};
    else if (old->summary.hash == new->summary.hash)
        *reason =
            (Reason){"ptx_unchanged",
                     .text = arena_format(arena, "%s is unchanged%s.", whose,
                                          has_other_cause ? ""
                                                          : ", so the cause lies outside this function: in a "
                                                            "callee, the launch, or how it is built")};
    else
        *reason =
            (Reason){"ptx_changed", .text = arena_format(arena, "%s changed: instructions %s, live_peak %s.",
                                                         whose, step_of(arena, old, new, METRIC_INSTRUCTIONS),
                                                         step_of(arena, old, new, METRIC_LIVE_PEAK))};
}

static Metric grown_metric(const Verdict *callee)
{
    static const Metric costs[] = {METRIC_REGISTERS, METRIC_STACK_BYTES, METRIC_LIVE_PEAK, METRIC_LOCAL_BYTES,
                                   METRIC_FRAME_BYTES};
    for (size_t at = 0; callee->old && at < G_N_ELEMENTS(costs); at++)
        if (grew(callee->old, callee->new, costs[at]))
            return costs[at];
    return METRIC_COUNT;
}

static void explain_calls(ReasonFinder *finder)
{
    unsigned named = 0;
    VECTOR_EACH (call, finder->new->callees) {
        const Verdict *callee = find_callee(finder->comparison, finder->new, call->name);
        const char *old_name = callee && callee->old ? callee->old->name : call->name;
        if (named_counts_find(finder->old->callees, old_name) || named++ >= MOST_NAMED)
            continue;
        if (strcmp(call->name, INDIRECT_CALLEE) == 0)
            add_reason(finder, "call", "There is a new call through a pointer.");
        else
            add_reason(finder, "call", "There is a new call to %s.",
                       shorten_name(finder->arena, name_demangle(finder->arena, call->name), LABEL_WIDTH));
    }
}

static void explain_missing_lines(ReasonFinder *finder)
{
    const Record *new = finder->new;
    if (has_lines(new) && finder->old && !has_lines(finder->old))
        add_reason(
            finder, "no_line_information",
            "The baseline has no line information, so these are the costliest lines, changed or not; update "
            "it.");
    else if (has_lines(new) && finder->old && has_ptx(finder->old) != has_ptx(new))
        add_reason(finder, "no_line_information",
                   "Only one side has PTX, so these are the costliest lines, changed or not.");
    else if ((has_summary(new) || (!has_ptx(new) && new->machine.has_hot_loop)) && !has_lines(new))
        add_reason(finder, "no_line_information",
                   "To see which source lines are the cause, build with -lineinfo (clang: "
                   "-gline-tables-only)" OR_NAME_THE_SOURCE ", and "
                   "update the baseline.");
}

/* The functions that the regressed one reaches, nearest first. */
static Verdicts list_callees(const ReasonFinder *finder)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Verdicts callees = {0};
    unsigned calls = 0;
    for (uint32_t done = 0; done <= callees.count; done++) {
        const Record *caller = done ? callees.items[done - 1]->new : finder->new;
        VECTOR_EACH (call, caller->callees) {
            if (callees.count == MOST_CALLEES || calls++ == MOST_CALLS)
                return callees;
            Verdict *callee = find_callee(finder->comparison, caller, call->name);
            if (callee && g_hash_table_add(seen, callee) && callee->new != finder->new)
                VECTOR_PUSH(finder->arena, callees, callee);
        }
    }
    return callees;
}

/* A caller gets as many registers as the neediest function that it reaches, so a callee may be the cause.
   Returns true if one grew. */
static bool explain_callees(ReasonFinder *finder)
{
    Verdicts callees = list_callees(finder);
    unsigned grown = 0;
    VECTOR_EACH (each, callees) {
        const Verdict *callee = *each;
        Metric metric = grown_metric(callee);
        if (metric != METRIC_COUNT || !callee->old)
            blame_lines(finder, callee->old, callee->new);
        if (metric != METRIC_COUNT && grown++ < MOST_NAMED)
            add_reason(finder, "callee", "Its callee %s grew: %s %s.", label_of(finder->arena, callee->new),
                       metric_table[metric].name, step_of(finder->arena, callee->old, callee->new, metric));
    }
    return grown;
}

static const char *list_multiplies(Arena *arena, const Record *record)
{
    const char *list = NULL;
    for (uint32_t at = 0; at < MIN(record->tensor.count, MOST_NAMED); at++) {
        const NamedCount *kind = &record->tensor.items[at];
        list =
            arena_format(arena, "%s%s%u × %s", list ? list : "", list ? ", " : "", kind->count, kind->name);
    }
    return or_none(list);
}

static void explain_unrolling(ReasonFinder *finder)
{
    const Record *old = finder->old;
    const Record *new = finder->new;
    uint32_t before = old->summary.loop_body;
    if (before && new->summary.loop_body >= 1.5 * before)
        add_reason(finder, "unrolling",
                   "Its largest inner loop grew, by unrolling or new work: %u → %u instructions.", before,
                   new->summary.loop_body);
    else if (new->metrics[METRIC_LOOPS] < old->metrics[METRIC_LOOPS] && grew(old, new, METRIC_INSTRUCTIONS))
        add_reason(finder, "unrolling", "A loop is gone, as by full unrolling: loops %s.",
                   step_of(finder->arena, old, new, METRIC_LOOPS));
}

/* PTX and machine code name the same multiply differently. */
static bool can_compare_multiplies(const Record *old, const Record *new)
{
    if (has_ptx(old) && has_ptx(new))
        return has_summary(old) && has_summary(new);
    return has_machine_code(old) && has_machine_code(new) &&
           (has_ptx(old) == has_ptx(new) || !new->tensor.count);
}

static void explain_body(ReasonFinder *finder)
{
    const Record *old = finder->old;
    const Record *new = finder->new;
    Arena *arena = finder->arena;
    if (grew(old, new, METRIC_LOCAL_BYTES))
        add_reason(finder, "local_array",
                   "%s: local_bytes %s. An array lives there if it is indexed at run time, or its address is "
                   "passed on.",
                   old->metrics[METRIC_LOCAL_BYTES] > 0 ? "More is in local memory"
                                                        : "There is a new array in local memory",
                   step_of(arena, old, new, METRIC_LOCAL_BYTES));
    if (old->metrics[METRIC_F64_OPS] == 0 && grew(old, new, METRIC_F64_OPS))
        add_reason(finder, "f64",
                   "It now computes in double precision, at two registers a value: f64_ops %s.",
                   step_of(arena, old, new, METRIC_F64_OPS));
    if (can_compare_multiplies(old, new) &&
        strcmp(list_multiplies(arena, old), list_multiplies(arena, new)) != 0)
        add_reason(finder, "tensor", "Its tensor instructions changed: %s → %s.", list_multiplies(arena, old),
                   list_multiplies(arena, new));
    if (!has_summary(old) || !has_summary(new))
        return;
    explain_calls(finder);
    explain_unrolling(finder);
}

static void explain_code(ReasonFinder *finder)
{
    const Record *old = finder->old;
    const Record *new = finder->new;
    bool has_other_body =
        has_ptx(old) && has_ptx(new)
            ? old->summary.hash != new->summary.hash
            : (has_ptx(old) || has_ptx(new) || has_machine_code(new)) && !has_same_machine_code(old, new);
    if (has_other_body)
        blame_lines(finder, has_lines(old) && has_ptx(old) == has_ptx(new) ? old : NULL, new);
    add_line_reasons(finder);
    if (has_other_body)
        explain_body(finder);
    explain_machine_code(finder);
    if (has_other_body)
        explain_missing_lines(finder);
}

static void explain_change(ReasonFinder *finder)
{
    const Record *old = finder->verdict->old;
    const Record *new = finder->verdict->new;
    /* The reason about the PTX comes first, but its wording depends on the others. */
    VECTOR_PUSH(finder->arena, finder->verdict->reasons, (Reason){0});
    bool has_other_cause = explain_toolchain(finder);
    if (g_strcmp0(old->bounds, new->bounds) != 0 && has_ptx(old) == has_ptx(new)) {
        add_reason(finder, "bounds", "Its launch bounds or register cap changed: %s → %s.",
                   or_none(old->bounds), or_none(new->bounds));
        has_other_cause = true;
    }
    if (shapes_differ(old->block, new->block)) {
        add_reason(finder, "block", "The shape of its block changed: %u,%u,%u → %u,%u,%u.", old->block.x,
                   old->block.y, old->block.z, new->block.x, new->block.y, new->block.z);
        has_other_cause = true;
    }
    has_other_cause |= explain_callees(finder);
    if (may_be_stale(old, new))
        add_reason(finder, "stale_counts",
                   "Its %s did not change with it, and may be stale, so the PTX is gated too.",
                   new->code ? "cubin" : "log");
    if (finder->verdict->after != new && !finder->verdict->is_called_in_loop)
        add_reason(finder, "callee",
                   "Its calls changed, so each side's figures count in those of its callees.");

    explain_ptx(finder, has_other_cause, finder->verdict->reasons.items);
    explain_code(finder);
}

/* Explains why a new or unchanged function is over a limit. */
static void explain_cost(ReasonFinder *finder)
{
    blame_lines(finder, NULL, finder->new);
    add_line_reasons(finder);
    if (has_summary(finder->new) && !has_lines(finder->new))
        add_reason(finder, "no_line_information",
                   "To see which source lines cost most, build with -lineinfo (clang: "
                   "-gline-tables-only)" OR_NAME_THE_SOURCE ".");
}

/* Quotes the costliest findings of a rule. */
static void quote_findings(ReasonFinder *finder, Rule rule, bool with_notes)
{
    unsigned given = 0;
    VECTOR_EACH (example, finder->verdict->after->examples)
        if (example->rule == rule && (with_notes || example->severity != SEVERITY_NOTE) &&
            given++ < MOST_NAMED)
            quote_finding(finder, example);
}

static void explain_breach(ReasonFinder *finder, const Change *change)
{
    Memory memory = memory_of_metric(change->metric);
    if (change->breach == BREACH_VERIFY)
        tell_stories(finder, change);
    else if (change->metric == METRIC_COUNT)
        quote_findings(finder, rule_find(change->what), change->breach == BREACH_FINDINGS);
    else if (change->metric == METRIC_SPILL_PREDICTED || change->metric == METRIC_REGISTER_CAP)
        quote_findings(finder, RULE_REGISTER_SPILL, true);
    else if (memory != MEMORY_COUNT && change->metric == memory_table[memory].waste)
        quote_findings(finder, memory_table[memory].rule, true);
    else if (change->breach == BREACH_TENSOR)
        add_reason(finder, "tensor", "Its tensor instructions: %s.",
                   list_multiplies(finder->arena, finder->verdict->new));
}

static void explain_breaches(ReasonFinder *finder)
{
    const Verdict *verdict = finder->verdict;
    bool is_of_memory = false, is_of_counts = false;
    VECTOR_EACH (change, verdict->changes) {
        is_of_counts |=
            change->breach && change->metric != METRIC_COUNT && is_executed_metric(change->metric);
        if (change->breach)
            explain_breach(finder, change);
        is_of_memory |= change->breach && memory_of_metric(change->metric) != MEMORY_COUNT;
        if (change->breach == BREACH_WARNINGS && verdict->before->is_format_1)
            add_reason(
                finder, "older_analysis",
                "The baseline is from an older ptxstat, whose %s rule may have overlooked the same in the "
                "old code.",
                change->what);
    }
    explain_launch(finder);
    if (is_of_counts)
        add_reason(finder, "counted_launch",
                   "It was counted for %s; 'ptxstat predict' gives the counts by line.",
                   verdict->new->counted_launch);
    if (is_of_memory && verdict->new->rests_on_guessed_shape)
        add_reason(
            finder, "guessed_shape",
            "The block's shape is not known, and was taken to be at least 32 wide; give it to baseline and "
            "check with --block, or as block in the config.");
}

static void explain_occupancy(ReasonFinder *finder)
{
    const Record *old = finder->verdict->old;
    const double *now = finder->verdict->new->metrics;
    Arena *arena = finder->arena;
    if (!old || !are_comparable(old, finder->verdict->new, METRIC_OCCUPANCY))
        return;
    const char *subject =
        now[METRIC_OCCUPANCY_BASIS] == BASIS_ESTIMATED ? "Estimated occupancy" : "Occupancy";
    const char *step = step_of(arena, old, finder->verdict->new, METRIC_OCCUPANCY);
    const char *threads = step_of(arena, old, finder->verdict->new, METRIC_BLOCK_THREADS);
    if (now[METRIC_BLOCK_THREADS_SOURCE] == BLOCK_FROM_DEFAULT)
        threads = arena_format(arena, "an assumed %s", threads);
    if (now[METRIC_OCCUPANCY] >= old->metrics[METRIC_OCCUPANCY])
        add_reason(finder, "occupancy_kept", "%s did not drop: %s at %s threads a block.", subject, step,
                   threads);
    else
        add_reason(finder, "occupancy_dropped", "%s dropped: %s at %s threads a block, limited by %s.",
                   subject, step, threads,
                   format_metric(arena, METRIC_OCCUPANCY_LIMITER, now[METRIC_OCCUPANCY_LIMITER]));
}

static void explain_verdict(ReasonFinder *finder)
{
    const Verdict *verdict = finder->verdict;
    if (verdict->has_worsened) {
        borrow_ptx(finder);
        explain_change(finder);
    } else if (verdict->is_over_limit || (!verdict->old && verdict->before)) {
        explain_cost(finder);
    }
    if (!verdict->has_worsened)
        explain_machine_code(finder);
    if (!verdict->old && verdict->before)
        add_reason(
            finder, "replaces_removed",
            "It is new, and is compared with the worst figures of the functions that were removed, such as "
            "%s.",
            label_of(finder->arena, verdict->before));
    explain_breaches(finder);
    if (verdict->new->spill_site.name)
        add_reason(finder, "spills", "It spills most at %s: %s.", verdict->new->spill_site.name,
                   format_count(finder->arena, verdict->new->spill_site.count, "instruction"));
    if (verdict->has_worsened)
        explain_occupancy(finder);
    if (verdict->old && compare_identities(verdict->old, verdict->new) != 0)
        add_reason(finder, "renamed", "In the baseline it is %s.",
                   label_with_target(finder->arena, verdict->old));
}

void comparison_explain(Comparison *comparison, SourceReader *sources)
{
    g_autoptr(GHashTable) noted_files = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (verdict, comparison->regressions)
        explain_verdict(&(ReasonFinder){comparison, &comparison->arena, sources, noted_files, *verdict,
                                        (*verdict)->old, .new = (*verdict)->new});
}
