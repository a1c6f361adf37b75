/* Says why each regression came about: what changed, and what it costs. blame.c says where. */
#include "gate/reasons/reasons.h"
#include "gate/verdict/verdict.h"
#include "results/figures.h"

enum {
    MOST_TARGETS = 64
};

static bool differ(const char *old, const char *new)
{
    return old && new &&strcmp(old, new) != 0;
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

/* A fatbin often has PTX for its newest target alone. The targets of one name are neighbours. */
static void borrow_ptx(Inquiry *inquiry)
{
    const Verdict *verdicts = inquiry->comparison->verdicts.items;
    uint32_t own = (uint32_t)(inquiry->verdict - verdicts);
    uint32_t end = MIN(own + MOST_TARGETS, inquiry->comparison->verdicts.count);
    for (uint32_t at = own - MIN(own, MOST_TARGETS); at < end && !has_ptx(inquiry->new); at++) {
        const Verdict *other = &verdicts[at];
        if (has_profile(other->old) && has_profile(other->new) &&
            g_strcmp0(file_of(other->new), file_of(inquiry->new)) == 0 &&
            strcmp(other->new->name, inquiry->new->name) == 0) {
            inquiry->old = other->old;
            inquiry->new = other->new;
        }
    }
}

static bool explain_toolchain(Inquiry *inquiry)
{
    BuildTools old = inquiry->verdict->old->build;
    BuildTools new = inquiry->verdict->new->build;
    uint32_t given = inquiry->verdict->reasons.count;
    if (differ(old.ptxas, new.ptxas))
        GIVE(inquiry, "toolchain", "The toolchain changed: ptxas %s → %s.", old.ptxas, new.ptxas);
    else if (differ(old.isa, new.isa))
        GIVE(inquiry, "toolchain", "The toolchain changed: PTX version %s → %s.", old.isa, new.isa);
    if (old.ptxas && new.ptxas && g_strcmp0(old.options, new.options) != 0)
        GIVE(inquiry, "options", "The options of ptxas changed: %s → %s.", or_none(old.options),
             or_none(new.options));
    return inquiry->verdict->reasons.count > given;
}

static void explain_ptx(Inquiry *inquiry, bool has_other_cause, Reason *reason)
{
    const Record *old = inquiry->old;
    const Record *new = inquiry->new;
    Arena *arena = inquiry->arena;
    const char *whose =
        new == inquiry->verdict->new
            ? "The PTX"
            : arena_format(arena, "There is no PTX for this target. That for %s", or_unknown(new->target));
    if (!has_profile(old) || !has_profile(new))
        *reason = (Reason){
            "ptx_unknown",
            .text = !has_ptx(old) || !has_ptx(new)
                        ? "Without PTX on both sides, the cause cannot be traced: build with -lineinfo, "
                          "which keeps it, and update the baseline."
                        : "Whether the PTX changed is not known, since a database keeps no profile of it."};
    else if (old->body.profile.hash == new->body.profile.hash)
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

static const char *list_multiplies(Arena *arena, const Record *record)
{
    const char *list = NULL;
    for (uint32_t at = 0; at < MIN(record->body.tensor.count, MOST_NAMED); at++) {
        const NamedCount *kind = &record->body.tensor.items[at];
        list =
            arena_format(arena, "%s%s%u × %s", list ? list : "", list ? ", " : "", kind->count, kind->name);
    }
    return or_none(list);
}

static void explain_unrolling(Inquiry *inquiry)
{
    const Record *old = inquiry->old;
    const Record *new = inquiry->new;
    uint32_t before = old->body.profile.loop_body;
    if (before && new->body.profile.loop_body >= 1.5 * before)
        GIVE(inquiry, "unrolling", "Its largest inner loop grew, as by unrolling: %u → %u instructions.",
             before, new->body.profile.loop_body);
    else if (new->metrics[METRIC_LOOPS] < old->metrics[METRIC_LOOPS] && grew(old, new, METRIC_INSTRUCTIONS))
        GIVE(inquiry, "unrolling", "A loop is gone, as by full unrolling: loops %s.",
             step_of(inquiry->arena, old, new, METRIC_LOOPS));
}

static void explain_body(Inquiry *inquiry)
{
    const Record *old = inquiry->old;
    const Record *new = inquiry->new;
    Arena *arena = inquiry->arena;
    if (grew(old, new, METRIC_LOCAL_BYTES))
        GIVE(inquiry, "local_array",
             "%s: local_bytes %s. An array lives there if it is indexed at run time, or its address is "
             "passed on.",
             old->metrics[METRIC_LOCAL_BYTES] > 0 ? "More is in local memory"
                                                  : "There is a new array in local memory",
             step_of(arena, old, new, METRIC_LOCAL_BYTES));
    if (old->metrics[METRIC_F64_OPS] == 0 && grew(old, new, METRIC_F64_OPS))
        GIVE(inquiry, "f64", "It now computes in double precision, at two registers a value: f64_ops %s.",
             step_of(arena, old, new, METRIC_F64_OPS));
    if (!has_profile(old) || !has_profile(new))
        return;
    if (strcmp(list_multiplies(arena, old), list_multiplies(arena, new)) != 0)
        GIVE(inquiry, "tensor", "Its tensor instructions changed: %s → %s.", list_multiplies(arena, old),
             list_multiplies(arena, new));
    explain_calls(inquiry);
    explain_unrolling(inquiry);
}

static void explain_change(Inquiry *inquiry)
{
    const Record *old = inquiry->verdict->old;
    const Record *new = inquiry->verdict->new;
    VECTOR_PUSH(inquiry->arena, inquiry->verdict->reasons, (Reason){0});
    bool has_other_cause = explain_toolchain(inquiry);
    if (g_strcmp0(old->bounds, new->bounds) != 0 && has_ptx(old) == has_ptx(new)) {
        GIVE(inquiry, "bounds", "Its launch bounds or register cap changed: %s → %s.", or_none(old->bounds),
             or_none(new->bounds));
        has_other_cause = true;
    }
    if (shapes_differ(old->block, new->block)) {
        GIVE(inquiry, "block", "The shape of its block changed: %u,%u,%u → %u,%u,%u.", old->block.x,
             old->block.y, old->block.z, new->block.x, new->block.y, new->block.z);
        has_other_cause = true;
    }
    has_other_cause |= explain_callees(inquiry);
    if (may_be_stale(old, new))
        GIVE(inquiry, "stale_counts",
             "Its %s did not change with it, and may be stale, so the PTX is gated too.",
             new->code ? "cubin" : "log");
    if (inquiry->verdict->after != new)
        GIVE(inquiry, "callee", "Its calls changed, so each side's figures count in those of its callees.");
    uint32_t position = inquiry->verdict->reasons.count;
    explain_ptx(inquiry, has_other_cause, inquiry->verdict->reasons.items);
    if (inquiry->old->body.profile.hash != inquiry->new->body.profile.hash) {
        explain_body(inquiry);
        blame_lines_of(inquiry, inquiry->old, inquiry->new);
        if (!has_lines(inquiry->old))
            find_costliest(inquiry->arena, inquiry->new, &inquiry->culprits);
        explain_missing_lines(inquiry);
    }
    explain_lines(inquiry, position);
}

/* For a limit that a new or unchanged function is over. */
static void explain_cost(Inquiry *inquiry)
{
    find_costliest(inquiry->arena, inquiry->new, &inquiry->culprits);
    explain_lines(inquiry, 0);
    if (has_profile(inquiry->new) && !has_lines(inquiry->new))
        GIVE(inquiry, "no_line_information",
             "To see which source lines cost most, build with -lineinfo (clang: -gline-tables-only).");
}

/* The findings of a rule, weightiest first. */
static void give_examples(Inquiry *inquiry, Rule rule, bool with_notes)
{
    unsigned given = 0;
    VECTOR_EACH (example, inquiry->verdict->after->examples)
        if (example->rule == rule && (with_notes || example->severity != SEVERITY_NOTE) &&
            given++ < MOST_NAMED)
            GIVE(inquiry, "finding", "%s [%s]", example->text, rule_table[rule].name);
}

static void explain_breach(Inquiry *inquiry, const Change *change)
{
    Memory memory = memory_of_metric(change->metric);
    if (change->metric == METRIC_COUNT)
        give_examples(inquiry, rule_find(change->what), change->breach == BREACH_FINDINGS);
    else if (change->metric == METRIC_SPILL_PREDICTED || change->metric == METRIC_REGISTER_CAP)
        give_examples(inquiry, RULE_REGISTER_SPILL, true);
    else if (memory != MEMORY_COUNT && change->metric == memory_table[memory].waste)
        give_examples(inquiry, memory_table[memory].rule, true);
    else if (change->breach == BREACH_TENSOR)
        GIVE(inquiry, "tensor", "Its tensor instructions: %s.",
             list_multiplies(inquiry->arena, inquiry->verdict->new));
}

static void explain_breaches(Inquiry *inquiry)
{
    const Verdict *verdict = inquiry->verdict;
    bool is_of_memory = false;
    VECTOR_EACH (change, verdict->changes) {
        if (change->breach)
            explain_breach(inquiry, change);
        is_of_memory |= change->breach && memory_of_metric(change->metric) != MEMORY_COUNT;
        if (change->breach == BREACH_WARNINGS && verdict->before->is_format_1)
            GIVE(inquiry, "older_analysis",
                 "The baseline is from an older ptxstat, whose %s rule may have overlooked the same in the "
                 "old code.",
                 change->what);
    }
    if (is_of_memory && verdict->new->rests_on_guessed_shape)
        GIVE(inquiry, "guessed_shape",
             "The block's shape is not known, and was taken to be at least 32 wide; give it to baseline and "
             "check "
             "with --block, or as block in the config.");
}

static void explain_occupancy(Inquiry *inquiry)
{
    const Record *old = inquiry->verdict->old;
    const double *now = inquiry->verdict->new->metrics;
    Arena *arena = inquiry->arena;
    if (!old || !are_comparable(old, inquiry->verdict->new, METRIC_OCCUPANCY))
        return;
    const char *subject =
        now[METRIC_OCCUPANCY_BASIS] == BASIS_ESTIMATED ? "Estimated occupancy" : "Occupancy";
    const char *step = step_of(arena, old, inquiry->verdict->new, METRIC_OCCUPANCY);
    const char *threads = step_of(arena, old, inquiry->verdict->new, METRIC_BLOCK_THREADS);
    if (now[METRIC_BLOCK_THREADS_SOURCE] == BLOCK_FROM_DEFAULT)
        threads = arena_format(arena, "an assumed %s", threads);
    if (now[METRIC_OCCUPANCY] >= old->metrics[METRIC_OCCUPANCY])
        GIVE(inquiry, "occupancy_kept", "%s did not drop: %s at %s threads a block.", subject, step, threads);
    else
        GIVE(inquiry, "occupancy_dropped", "%s dropped: %s at %s threads a block, limited by %s.", subject,
             step, threads, format_metric(arena, METRIC_OCCUPANCY_LIMITER, now[METRIC_OCCUPANCY_LIMITER]));
}

static bool has_worsened(const Verdict *verdict)
{
    VECTOR_EACH (change, verdict->changes)
        if (verdict->old && change->breach && change->metric != METRIC_COUNT &&
            (change->breach > BREACH_TENSOR || worsening(change->metric, change->old, change->new) > 0))
            return true;
    return false;
}

static bool is_over_limit(const Verdict *verdict)
{
    VECTOR_EACH (change, verdict->changes)
        if (change->breach == BREACH_LIMIT)
            return true;
    return false;
}

static void explain_verdict(Inquiry *inquiry)
{
    const Verdict *verdict = inquiry->verdict;
    if (has_worsened(verdict)) {
        borrow_ptx(inquiry);
        explain_change(inquiry);
    } else if (is_over_limit(verdict) || (!verdict->old && verdict->before)) {
        explain_cost(inquiry);
    }
    if (!verdict->old && verdict->before)
        GIVE(inquiry, "replaces_removed",
             "It is new, and is compared with the worst figures of the functions that were removed, such as "
             "%s.",
             label_of(inquiry->arena, verdict->before));
    explain_breaches(inquiry);
    if (verdict->new->spill_site.name)
        GIVE(inquiry, "spills", "It spills most at %s: %s.", verdict->new->spill_site.name,
             format_count(inquiry->arena, verdict->new->spill_site.count, "instruction"));
    if (has_worsened(verdict))
        explain_occupancy(inquiry);
    if (verdict->old && compare_identities(verdict->old, verdict->new) != 0)
        GIVE(inquiry, "renamed", "In the baseline it is %s.",
             label_with_target(inquiry->arena, verdict->old));
}

void comparison_explain(Comparison *comparison, SourceReader *sources)
{
    g_autoptr(GHashTable) caveats_given = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (verdict, comparison->regressions)
        explain_verdict(&(Inquiry){comparison, &comparison->arena, sources, caveats_given, *verdict,
                                   (*verdict)->old, .new = (*verdict)->new});
}
