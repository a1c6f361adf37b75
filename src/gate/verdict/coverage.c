#include "gate/verdict/verdict.h"

#include "gate/labels.h"
#include "gate/verdict/verdict.h"
#include "results/figures.h"
#include "results/unchecked.h"

#define SAY(comparison, list, ...) \
    VECTOR_PUSH(&(comparison)->arena, (comparison)->list, arena_format(&(comparison)->arena, __VA_ARGS__))

static void count_if(Sample *sample, bool holds, const Record *record)
{
    if (holds && !sample->count++)
        sample->first = record;
}

static void count_demand(Demand *demand, bool is_judged, const Record *record)
{
    demand->judged += is_judged;
    count_if(&demand->unjudged, !is_judged && record->is_entry, record);
}

/* Only code that changed can have got worse out of sight. */
static void add_changed(Doubts *doubts, const Verdict *verdict)
{
    const Record *new = verdict->new;
    count_if(&doubts->opaque, has_grown_opaque(verdict->before, verdict->after), new);
    count_if(&doubts->changed_since_format_1, verdict->old->is_format_1 && has_ptx(new), new);
    count_if(&doubts->without_ptx, !has_ptx(new) || !has_ptx(verdict->old), new);
}

static void add_pair(Doubts *doubts, const Comparison *comparison, const Verdict *verdict,
                     const Criteria *criteria)
{
    const Record *old = verdict->old;
    const Record *new = verdict->new;
    bool has_gate = false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool is_comparable = are_comparable(old, new, metric);
        count_if(&doubts->lost[metric], !is_comparable && is_lost(comparison, verdict, criteria, metric),
                 new);
        has_gate = has_gate || (is_comparable && is_gated(criteria, old, new, metric));
        if (bound_is_set(criteria->tolerances[metric]))
            count_demand(&doubts->tolerances[metric], is_comparable, new);
    }
    bool needs_ptx = criteria->denied || (criteria_require_tensor(criteria) && new->is_entry);
    bool is_newly_linked = old->linkage == LINKAGE_PENDING && new->linkage == LINKAGE_DONE;
    doubts->gated += has_gate;
    count_if(&doubts->ungated, !has_gate && !are_folded(old, new), new);
    count_if(&doubts->lost_ptx, needs_ptx && has_ptx(old) && !has_ptx(new), new);
    count_if(&doubts->newly_linked, is_newly_linked, new);
    count_if(are_folded(old, new) ? &doubts->folded : &doubts->unmeasured,
             !is_known(old->metrics[METRIC_REGISTERS]) && are_comparable(old, new, METRIC_LIVE_PEAK), new);
    if (!verdict->has_same_code)
        add_changed(doubts, verdict);
    count_if(&doubts->unknown_frames, has_unbounded_stack(new) && !has_ptx(new) && old->is_format_1, new);
}

/* A figure from before linking can break a limit, but cannot meet it. */
static bool is_limit_judged(const Verdict *verdict, Metric metric)
{
    VECTOR_EACH (change, verdict->changes)
        if (change->metric == metric && change->breach == BREACH_LIMIT)
            return true;
    return is_known(verdict->new->metrics[metric]) &&
           !(verdict->new->linkage == LINKAGE_PENDING &&depends_on_linking(metric));
}

void doubts_add(Doubts *doubts, const Comparison *comparison, const Verdict *verdict,
                const Criteria *criteria)
{
    const Record *new = verdict->new;
    doubts->paired_kernels += verdict->old && new->is_entry;
    if (criteria->is_ignored)
        return;
    bool bounds_estimate = false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool is_limited = bound_is_set(criteria->limits[metric]);
        if (is_limited)
            count_demand(&doubts->limits[metric], is_limit_judged(verdict, metric), new);
        bounds_estimate |=
            (is_limited || bound_is_set(criteria->tolerances[metric])) && rests_on_estimate(new, metric);
    }
    count_if(&doubts->estimated, bounds_estimate, new);
    if (criteria_require_tensor(criteria) && new->is_entry)
        count_demand(&doubts->tensor, has_ptx(new), new);
    if (criteria->denied)
        count_demand(&doubts->findings, has_ptx(new) && (!verdict->old || has_ptx(verdict->old)), new);
    count_if(&doubts->unlinked, new->linkage == LINKAGE_PENDING &&new->is_entry, new);
    RuleSet over_budget = verdict->after->over_budget
                              ? verdict->after->over_budget & gated_rules(comparison, verdict, criteria)
                              : 0;
    doubts->rules_over_budget |= over_budget;
    count_if(&doubts->over_budget, over_budget, new);
    if (verdict->old)
        add_pair(doubts, comparison, verdict, criteria);
}

static const char *describe(Arena *arena, Sample sample)
{
    const char *first = label_with_target(arena, sample.first);
    return sample.count == 1 ? first : arena_format(arena, "%u functions, such as %s", sample.count, first);
}

static const char *blame_toolkit(Arena *arena, const Record *record, Metric metric)
{
    const char *name = metric_table[metric].name;
    return arena_format(
        arena,
        "the toolkit%s%s is too old to record it for this target; build with CUDA 13 or later, or "
        "pass --tolerance %s=off, or write the baseline afresh with this toolkit",
        record->build.ptxas ? ", with ptxas " : "",
        record->build.ptxas ? arena_format(arena, "%s,", record->build.ptxas) : "", name);
}

static const char *how_to_know(Arena *arena, const Record *record, Metric metric)
{
    if (!is_measured_metric(metric) && !is_occupancy_metric(metric))
        return has_ptx(record) ? "its PTX does not tell"
                               : "it takes PTX, which nvcc keeps under -lineinfo or code=compute_XX";
    if (metric == METRIC_SPILL_LOAD_BYTES || metric == METRIC_SPILL_STORE_BYTES)
        return "it takes --ptxas, or a log of ptxas";
    if (record->linkage == LINKAGE_UNKNOWN)
        return "it takes a cubin, or --ptxas";
    if (metric == METRIC_SPILL_INSTRUCTIONS && is_known(record->metrics[METRIC_CODE_BYTES]))
        return blame_toolkit(arena, record, metric);
    if (record->linkage == LINKAGE_PENDING)
        return "the code is not linked, so its callees are not counted";
    if (metric == METRIC_STACK_BYTES)
        return "recursion or alloca leaves the stack without a bound; if that is intended, write the "
               "baseline afresh";
    return is_known(record->metrics[METRIC_CODE_BYTES]) ? "the cubin does not record it"
                                                        : "it takes a cubin, or --ptxas";
}

static void report_lost(const Doubts *doubts, Comparison *comparison)
{
    Arena *arena = &comparison->arena;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (doubts->lost[metric].count)
            SAY(comparison, errors, "the baseline has %s, which is no longer known for %s: %s",
                metric_table[metric].name, describe(arena, doubts->lost[metric]),
                how_to_know(arena, doubts->lost[metric].first, metric));
    if (doubts->lost_ptx.count)
        SAY(comparison, errors, "the config needs PTX, which there no longer is for %s",
            describe(arena, doubts->lost_ptx));
    if (doubts->over_budget.count)
        SAY(comparison, errors,
            "%s ran out of steps in %s, and may have missed a new warning; --allow stops gating a rule",
            rule_set_names(arena, doubts->rules_over_budget), describe(arena, doubts->over_budget));
}

static void report_demand(Comparison *comparison, const Demand *demand, bool is_vital, const char *what,
                          const char *why)
{
    if (!demand->unjudged.count)
        return;
    if (!demand->judged && is_vital)
        SAY(comparison, errors, "%s can be checked for no function: %s", what, why);
    else
        SAY(comparison, notes, "%s is not checked for %s: %s", what,
            describe(&comparison->arena, demand->unjudged), why);
}

/* A tolerance on what is gated anyway only loosens the gate, so one command line may serve all kinds of
   input. */
static bool only_loosens(Metric metric)
{
    return (metric >= METRIC_REGISTERS && metric <= METRIC_SPILL_INSTRUCTIONS) ||
           metric == METRIC_LIVE_PEAK || metric == METRIC_LOCAL_BYTES || metric == METRIC_WASTED_SECTORS ||
           metric == METRIC_WASTED_WAVEFRONTS;
}

static void report_bounds(const Doubts *doubts, Comparison *comparison, Metric metric)
{
    Arena *arena = &comparison->arena;
    const char *name = metric_table[metric].name;
    const Record *unlimited = doubts->limits[metric].unjudged.first;
    const Record *ungated = doubts->tolerances[metric].unjudged.first;
    if (doubts->lost[metric].count)
        return;
    if (unlimited)
        report_demand(comparison, &doubts->limits[metric], true, arena_format(arena, "the limit on %s", name),
                      how_to_know(arena, unlimited, metric));
    if (ungated)
        report_demand(comparison, &doubts->tolerances[metric], !only_loosens(metric),
                      arena_format(arena, "the tolerance of %s", name),
                      is_known(ungated->metrics[metric])
                          ? "the baseline has no figure of the same kind; update it"
                          : how_to_know(arena, ungated, metric));
}

static void report_demands(const Doubts *doubts, const Policy *policy, Comparison *comparison)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        report_bounds(doubts, comparison, metric);
    report_demand(comparison, &doubts->tensor, true, "require_tensor", "it takes PTX");
    report_demand(comparison, &doubts->findings, true, "deny_new_findings",
                  "it takes PTX, now and in the baseline");
    VECTOR_EACH (section, policy->sections)
        if (!section->is_excused && !doubts->used_sections[section - policy->sections.items])
            SAY(comparison, errors, "the config's [%s] matches no function", section->title);
}

static const Record *first_kernel(const Snapshot *snapshot)
{
    VECTOR_EACH (record, snapshot->records)
        if ((*record)->is_entry)
            return *record;
    return NULL;
}

static const char *describe_side(Arena *arena, const Snapshot *snapshot)
{
    const Record *first = first_kernel(snapshot);
    if (!snapshot->records.count)
        return "no functions";
    return describe(arena, (Sample){snapshot->records.count, first ? first : snapshot->records.items[0]});
}

static void report_coverage(const Doubts *doubts, Comparison *comparison)
{
    Arena *arena = &comparison->arena;
    if (!comparison->old) {
        if (!comparison->new->records.count)
            SAY(comparison, errors, "the inputs hold no function to check");
    } else if (!(first_kernel(comparison->old) ? doubts->paired_kernels : comparison->paired)) {
        SAY(comparison, errors, "no kernel matches the baseline: it has %s, and the inputs have %s",
            describe_side(arena, comparison->old), describe_side(arena, comparison->new));
    } else if (!doubts->gated && !comparison->errors.count) {
        SAY(comparison, errors,
            "nothing was compared: every function is ignored, or has no gated metric on both sides");
    } else if (doubts->ungated.count && !comparison->errors.count) {
        SAY(comparison, notes, "no gated metric is known both now and in the baseline for %s",
            describe(arena, doubts->ungated));
    }
}

static void note_measures(const Doubts *doubts, Comparison *comparison)
{
    Arena *arena = &comparison->arena;
    if (doubts->unmeasured.count)
        SAY(comparison, notes,
            "the baseline has no measured register count for %s, so live_peak, local memory and predicted "
            "spills are gated there; cubins or --ptxas give true counts",
            describe(arena, doubts->unmeasured));
    if (doubts->folded.count)
        SAY(comparison, notes,
            "ptxas counts device functions only within their kernels, so those are gated in place of %s",
            describe(arena, doubts->folded));
    if (doubts->estimated.count)
        SAY(comparison, notes, "occupancy is only an estimate for %s; cubins or --ptxas give the true figure",
            describe(arena, doubts->estimated));
    if (doubts->unlinked.count)
        SAY(comparison, notes,
            "the counts of %s lack callees that are yet to be linked; the linked binary has them",
            describe(arena, doubts->unlinked));
    if (doubts->newly_linked.count)
        SAY(comparison, notes, "the baseline has only lower bounds, from before linking, for %s; update it",
            describe(arena, doubts->newly_linked));
}

static void note_memory(const Doubts *doubts, Comparison *comparison)
{
    Arena *arena = &comparison->arena;
    if (doubts->opaque.count)
        SAY(comparison, notes,
            "%s gained accesses whose addresses could not be followed, so their cost is not judged",
            describe(arena, doubts->opaque));
    if (doubts->changed_since_format_1.count)
        SAY(comparison, notes,
            "the baseline has no memory costs for %s, so only a warning of a rule that had no finding fails "
            "there; update it",
            describe(arena, doubts->changed_since_format_1));
    if (doubts->unknown_frames.count)
        SAY(comparison, notes,
            "the baseline lacks the frames of the recursive callees of %s, so they are not judged; update it",
            describe(arena, doubts->unknown_frames));
    if (doubts->without_ptx.count)
        SAY(comparison, notes,
            "the memory patterns and warnings of %s are unjudged, though the code changed: %s",
            describe(arena, doubts->without_ptx),
            comparison->new->is_measured_only
                ? "--measured-only reads no PTX"
                : "that takes PTX on both sides, which nvcc keeps under -lineinfo");
    if (comparison->new->is_of_some_sources && comparison->removed.count && comparison->added.count)
        SAY(comparison, notes, "under --source, new functions are not compared with those that were removed");
}

static void note_settings(Comparison *comparison)
{
    const Snapshot *old = comparison->old;
    const Snapshot *new = comparison->new;
    if (!old->analyser || !new->analyser)
        return;
    if (strcmp(old->analyser, new->analyser) != 0)
        SAY(comparison, notes, "the baseline was written by ptxstat %s, and this is %s", old->analyser,
            new->analyser);
    if (g_strcmp0(old->flags, new->flags) != 0)
        SAY(comparison, notes, "the baseline was made with %s, and this run has %s",
            old->flags ? old->flags : "no flags", new->flags ? new->flags : "none");
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (new->rules & ~old->rules & rule_bit(rule) && rule_table[rule].severity != SEVERITY_NOTE)
            SAY(comparison, notes, "the baseline is older than the rule %s; update it to gate that rule",
                rule_table[rule].name);
}

void doubts_report(const Doubts *doubts, const Policy *policy, Comparison *comparison)
{
    report_lost(doubts, comparison);
    report_demands(doubts, policy, comparison);
    report_coverage(doubts, comparison);
    note_measures(doubts, comparison);
    note_memory(doubts, comparison);
    if (comparison->old)
        note_settings(comparison);
}
