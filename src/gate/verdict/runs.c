/* Judges the findings of verify in a kernel against those in the baseline. */
#include "gate/verdict/verdict.h"

static bool has_other_launch(const Record *old, const Record *new)
{
    return g_strcmp0(old->run.launch, new->run.launch) != 0;
}

/* True if the launches differ at most in their values. Otherwise one run has had to guess what the other
   knew, and their findings may differ for that alone. */
static bool give_same_parts(const Record *old, const Record *new)
{
    const char *a = old->run.launch ? old->run.launch : "", *b = new->run.launch ? new->run.launch : "";
    while (*a && *b) {
        size_t key = strcspn(a, "=");
        if (key != strcspn(b, "=") || strncmp(a, b, key) != 0)
            return false;
        a += key + strcspn(a + key, " ");
        b += key + strcspn(b + key, " ");
    }
    return *a == *b;
}

/* A smaller shared array leaves the machine code as it was, but not the counts. */
static bool has_other_code(const Record *old, const Record *new)
{
    return old->run.hash != new->run.hash &&
           !(has_same_machine_code(old, new) && have_same_counts(old->metrics, new->metrics));
}

static bool is_only_renamed(const Comparison *comparison, const Record *added)
{
    VECTOR_EACH (removed, comparison->removed)
        if ((*removed)->run.hash == added->run.hash)
            return true;
    return false;
}

static bool is_judged(const Verdict *verdict)
{
    const Record *old = verdict->before, *new = verdict->new;
    return is_verified(old) && is_verified(new) &&
           (has_other_code(old, new) || (has_other_launch(old, new) && give_same_parts(old, new)));
}

static bool is_newly_incomplete(const Record *old, const Record *new)
{
    return new->run.is_incomplete &&is_verified(old) && !old->run.is_incomplete;
}

/* Source lines help to tell one bug from two, so counts with and without them do not compare. A finding that
   is gone is no gain if the run no longer gets to its end. */
static void judge_rule(Arena *arena, Verdict *verdict, Rule rule)
{
    const Record *old = verdict->before, *new = verdict->new;
    uint32_t before = old->findings[SEVERITY_NOTE][rule], now = new->findings[SEVERITY_NOTE][rule];
    bool are_counted_alike = !before || !now || has_lines(old) == has_lines(new);
    uint32_t definite_before = old->findings[SEVERITY_ERROR][rule];
    bool is_surer = give_same_parts(old, new) && new->findings[SEVERITY_ERROR][rule] > definite_before &&
                    (are_counted_alike || !definite_before);
    if (is_surer || (are_counted_alike && now > before))
        add_rule_change(arena, verdict, rule, before, now, BREACH_VERIFY);
    else if (are_counted_alike && now < before && verdict->old && !is_newly_incomplete(old, new))
        add_rule_change(arena, verdict, rule, before, now, BREACH_NONE);
}

/* The least severity at which a rule's findings fail a kernel that is new; SEVERITY_COUNT if they never do. A
   baseline that did not verify may be older than the kernel. */
static unsigned failing_severity(const Comparison *comparison, const Criteria *criteria, Rule rule)
{
    if (criteria->denied & rule_bit(rule))
        return SEVERITY_NOTE;
    return comparison->old && comparison->old->rules & rule_bit(rule) ? SEVERITY_ERROR : SEVERITY_COUNT;
}

static void judge_added(Comparison *comparison, Verdict *verdict, const Criteria *criteria, Rule rule)
{
    const Record *new = verdict->new;
    unsigned severity = failing_severity(comparison, criteria, rule);
    if (severity < SEVERITY_COUNT && new->findings[severity][rule] &&
        (criteria->denied & rule_bit(rule) || !is_only_renamed(comparison, new)))
        add_rule_change(&comparison->arena, verdict, rule, 0, new->findings[SEVERITY_NOTE][rule],
                        BREACH_VERIFY);
}

void judge_run(Comparison *comparison, Verdict *verdict, const Criteria *criteria)
{
    bool is_compared = is_judged(verdict);
    if (!is_verified(verdict->new) || (verdict->old && !is_compared))
        return;
    RULE_EACH (info, criteria_verify(criteria)) {
        Rule rule = (Rule)(info - rule_table);
        if (is_compared && (verdict->old || !(criteria->denied & rule_bit(rule))))
            judge_rule(&comparison->arena, verdict, rule);
        else
            judge_added(comparison, verdict, criteria, rule);
    }
}

static bool has_more_findings(const Record *old, const Record *new, RuleSet rules)
{
    RULE_EACH (rule, rules)
        if (new->findings[SEVERITY_NOTE][rule - rule_table] > old->findings[SEVERITY_NOTE][rule - rule_table])
            return true;
    return false;
}

/* Other notes speak for a kernel without PTX. Where neither side was meant to verify, nothing is missing. */
static RunGap gap_without_run(const Comparison *comparison, const Verdict *verdict)
{
    if (verdict->has_same_code || !has_ptx(verdict->new) || !comparison->old)
        return RUN_GAP_NONE;
    if (is_verified(verdict->old))
        return RUN_GAP_NOT_RUN;
    return is_verified(verdict->new) || comparison->new->rules &VERIFY_RULES ? RUN_GAP_NO_OLD_RUN
                                                                             : RUN_GAP_NONE;
}

RunGap find_run_gap(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria)
{
    const Record *new = verdict->new;
    RuleSet rules = criteria_verify(criteria);
    if (!rules || !new->is_entry || has_breach(verdict, BREACH_VERIFY))
        return RUN_GAP_NONE;
    if (!is_verified(new) || (verdict->old && !is_verified(verdict->old)))
        return gap_without_run(comparison, verdict);
    if (verdict->old && !is_judged(verdict))
        return has_other_launch(verdict->old, new) && has_more_findings(verdict->old, new, rules)
                   ? RUN_GAP_OTHER_LAUNCH
                   : RUN_GAP_NONE;
    if (!verdict->old && !is_judged(verdict) && count_findings(new, rules, SEVERITY_NOTE))
        return is_only_renamed(comparison, new) ? RUN_GAP_NONE : RUN_GAP_SUSPECT_ADDED;
    if (is_newly_incomplete(verdict->old, new))
        return RUN_GAP_NEWLY_INCOMPLETE;
    return new->run.is_incomplete ? RUN_GAP_INCOMPLETE : RUN_GAP_NONE;
}

void note_run_gap(Comparison *comparison, RunGap gap, const char *kernels, const Record *first,
                  Severity severity)
{
    static const char *const notes[RUN_GAP_COUNT][2] = {
        [RUN_GAP_NOT_RUN] = {"verify did not run ",
                             ", so races and bad addresses are not judged there, though the code changed"},
        [RUN_GAP_NO_OLD_RUN] = {"the baseline has no verdict of verify for ",
                                ", so races and bad addresses are not judged there; update it"},
        [RUN_GAP_OTHER_LAUNCH] = {"verify finds more in the unchanged code of ",
                                  ", since other parts of the launch are given; 'ptxstat verify' shows what"},
        [RUN_GAP_SUSPECT_ADDED] = {"verify has findings in ",
                                   ", which the baseline lacks; in a new kernel only definite ones fail, and "
                                   "'ptxstat verify' shows the rest"},
        [RUN_GAP_NEWLY_INCOMPLETE] = {"verify can no longer finish ", ", and may have missed a new finding"},
        [RUN_GAP_INCOMPLETE] = {"verify could not finish ", ", and may have missed a new finding"},
    };
    const char *reason = gap >= RUN_GAP_NEWLY_INCOMPLETE ? first->run.reason : NULL;
    comparison_say(comparison, severity, "%s%s%s%s%s", notes[gap][0], kernels, notes[gap][1],
                   reason ? ": " : "", reason ? reason : "");
}
