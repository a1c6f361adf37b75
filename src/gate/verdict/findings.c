/* Judges a function's lint findings against those in the baseline. */
#include "gate/verdict/verdict.h"
#include "results/unchecked.h"

/* These rules also depend on ptxas's counts and on the launch, so they can fire in unchanged code. */
static bool follows_from_build(Rule rule)
{
    return rule == RULE_UNLAUNCHABLE || rule == RULE_REGISTER_SPILL || rule == RULE_WGMMA_SERIALIZED;
}

/* Metrics measure what these rules find, and those metrics are gated with their tolerances. */
static bool is_gated_by_metrics(Rule rule)
{
    return rule == RULE_REGISTER_SPILL || memory_of_rule(rule) != MEMORY_COUNT;
}

static bool can_be_new(const Verdict *verdict, Rule rule)
{
    const Record *old = verdict->before;
    const Record *new = verdict->after;
    if (!has_ptx(old) && !has_ptx(new) && rules_of_machine_code & rule_bit(rule))
        return !verdict->has_same_code && has_machine_code(old) && has_machine_code(new);
    if (!follows_from_build(rule))
        return !verdict->has_same_code && has_ptx(old) && has_ptx(new);
    return !is_built_the_same(verdict) &&
           is_known(old->metrics[METRIC_REGISTERS]) == is_known(new->metrics[METRIC_REGISTERS]) &&
           (rule == RULE_UNLAUNCHABLE || has_ptx(old) == has_ptx(new));
}

/* A rule that the baseline did not run is not gated, since all its findings would look new. */
RuleSet gated_rules(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria)
{
    RuleSet rules = criteria->is_ignored ? 0 : comparison->new->rules &LINT_RULES;
    if (!verdict->before)
        return rules & criteria->denied;
    rules &= comparison->old->rules & (criteria->denied | ~criteria->allowed);
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (rules & rule_bit(rule) && !can_be_new(verdict, rule))
            rules &= ~rule_bit(rule);
    return rules;
}

void add_rule_change(Arena *arena, Verdict *verdict, Rule rule, double old, double new, Breach breach)
{
    VECTOR_PUSH(arena, verdict->changes,
                (Change){METRIC_COUNT, old, new, true, breach, 0, .what = rule_table[rule].name});
}

/* Returns true if there are more findings. That is no breach if the waste fell, as when two mild conflicts
   replace a bad one. */
static bool judge_count(Arena *arena, Verdict *verdict, Rule rule)
{
    uint32_t old = verdict->old ? verdict->before->findings[SEVERITY_NOTE][rule] : 0;
    uint32_t new = verdict->after->findings[SEVERITY_NOTE][rule];
    Memory memory = memory_of_rule(rule);
    bool is_cheaper =
        verdict->old && memory != MEMORY_COUNT && compare_waste(verdict->before, verdict->after, memory) < 0;
    if (new > old && !is_cheaper)
        add_rule_change(arena, verdict, rule, old, new, BREACH_FINDINGS);
    return new > old;
}

/* Format 1 records neither severities nor waste, so against it only a rule that had no finding is judged. */
static void judge_warnings(Arena *arena, Verdict *verdict, Rule rule)
{
    const Record *old = verdict->before;
    const Record *new = verdict->after;
    uint32_t before = old->findings[SEVERITY_WARNING][rule];
    uint32_t now = new->findings[SEVERITY_WARNING][rule];
    bool is_worse = now > before || new->findings[SEVERITY_ERROR][rule] > old->findings[SEVERITY_ERROR][rule];
    /* Without line information each copy of a warning counts, so unrolling changes the count. */
    if (before && now && !(has_lines(old) && has_lines(new)) && has_other_loops(old, new))
        return;
    /* In machine code, ptxas's own unrolling and scheduling change it too. */
    if (before && now && !has_ptx(new) && rules_of_machine_code & rule_bit(rule))
        return;
    if (old->is_format_1 ? old->findings[SEVERITY_NOTE][rule] || rule == RULE_REGISTER_SPILL
                         : is_gated_by_metrics(rule))
        return;
    if (is_worse || (verdict->old && now != before))
        add_rule_change(arena, verdict, rule, before, now, is_worse ? BREACH_WARNINGS : BREACH_NONE);
}

void judge_findings(Comparison *comparison, Verdict *verdict, const Criteria *criteria)
{
    RuleSet rules = gated_rules(comparison, verdict, criteria);
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        if (!(rules & rule_bit(rule)))
            continue;
        bool has_more = criteria->denied & rule_bit(rule) && judge_count(&comparison->arena, verdict, rule);
        if (!has_more && verdict->before)
            judge_warnings(&comparison->arena, verdict, rule);
    }
}
