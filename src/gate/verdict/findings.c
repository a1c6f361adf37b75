#include "gate/verdict/verdict.h"

#include "gate/verdict/verdict.h"

/* These follow from ptxas's counts and the launch too, and so can appear in code that is unchanged. */
static bool follows_from_build(Rule rule)
{
    return rule == RULE_UNLAUNCHABLE || rule == RULE_REGISTER_SPILL || rule == RULE_WGMMA_SERIALIZED;
}

/* Metrics weigh what these find, and take tolerances. */
static bool is_gated_by_metrics(Rule rule)
{
    return rule == RULE_REGISTER_SPILL || memory_of_rule(rule) != MEMORY_COUNT;
}

static bool can_be_new(const Verdict *verdict, Rule rule)
{
    const Record *old = verdict->before;
    const Record *new = verdict->after;
    if (!follows_from_build(rule))
        return !verdict->has_same_code && has_ptx(old) && has_ptx(new);
    return !is_built_the_same(verdict) &&
           is_known(old->metrics[METRIC_REGISTERS]) == is_known(new->metrics[METRIC_REGISTERS]) &&
           (rule == RULE_UNLAUNCHABLE || has_ptx(old) == has_ptx(new));
}

/* A rule that the baseline did not run has no old findings to tell new ones from. */
RuleSet gated_rules(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria)
{
    RuleSet rules = criteria->is_ignored ? 0 : comparison->new->rules;
    if (!verdict->before)
        return rules & criteria->denied;
    rules &= comparison->old->rules & (criteria->denied | ~criteria->allowed);
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (rules & rule_bit(rule) && !can_be_new(verdict, rule))
            rules &= ~rule_bit(rule);
    return rules;
}

static void add_change(Arena *arena, Verdict *verdict, Rule rule, double old, double new, Breach breach)
{
    VECTOR_PUSH(arena, verdict->changes,
                (Change){METRIC_COUNT, old, new, true, breach, 0, .what = rule_table[rule].name});
}

/* Two mild conflicts in place of one bad one are more findings, and a gain. */
static bool judge_count(Arena *arena, Verdict *verdict, Rule rule)
{
    uint32_t old = verdict->old ? verdict->before->found[FOUND_ANY][rule] : 0;
    uint32_t new = verdict->after->found[FOUND_ANY][rule];
    Memory memory = memory_of_rule(rule);
    bool is_cheaper =
        verdict->old && memory != MEMORY_COUNT && compare_waste(verdict->before, verdict->after, memory) < 0;
    if (new > old && !is_cheaper)
        add_change(arena, verdict, rule, old, new, BREACH_FINDINGS);
    return new > old;
}

/* Format 1 has no severities, nor any measure of waste, so only a rule that had no finding can be judged. */
static void judge_warnings(Arena *arena, Verdict *verdict, Rule rule)
{
    const Record *old = verdict->before;
    const Record *new = verdict->after;
    uint32_t before = old->found[FOUND_WARNINGS][rule];
    uint32_t now = new->found[FOUND_WARNINGS][rule];
    bool is_worse = now > before || new->found[FOUND_ERRORS][rule] > old->found[FOUND_ERRORS][rule];
    /* Without line information, each copy of a warning counts. */
    if (before && now && !(has_lines(old) && has_lines(new)) && has_other_loops(old, new))
        return;
    if (old->is_format_1 ? old->found[FOUND_ANY][rule] || rule == RULE_REGISTER_SPILL
                         : is_gated_by_metrics(rule))
        return;
    if (is_worse || (verdict->old && now != before))
        add_change(arena, verdict, rule, before, now, is_worse ? BREACH_WARNINGS : BREACH_NONE);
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
