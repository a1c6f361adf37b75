#include "gate/acceptance.h"

#include "analyses/summary/summary.h"
#include "results/unchecked.h"

/* A function, and the [kernel] sections that match it. */
typedef struct {
    const ModuleResult *module;
    const FunctionResult *function;
    const bool *sections;
} Scope;

static Scope scope_of(Arena *arena, const Policy *policy, const ModuleResult *module,
                      const FunctionResult *function)
{
    bool *sections = ARENA_ZEROED(arena, bool, policy->sections.count + 1);
    policy_criteria(policy, function->name, module->target, sections);
    return (Scope){module, function, sections};
}

static bool applies_to(const Acceptance *acceptance, Scope scope)
{
    return acceptance->section == NONE || scope.sections[acceptance->section];
}

/* The config may name less of the path than was compiled. A relative path that was compiled may have less
   too. */
static bool names_line(const Acceptance *acceptance, const char *file, uint32_t line)
{
    if (!file || line < acceptance->first_line || line > acceptance->last_line)
        return false;
    g_autofree char *slashed = g_strdelimit(g_strdup(file), "\\", '/');
    g_autofree char *path = g_canonicalize_filename(slashed, "/");
    return g_str_has_suffix(path, acceptance->file) ||
           (!g_path_is_absolute(slashed) && g_str_has_suffix(acceptance->file, path));
}

/* A line covers the code that was inlined at it. */
static bool covers(const Acceptance *acceptance, Scope scope, const SourceLocation *source, uint32_t ptx_line)
{
    if (!acceptance->file)
        return applies_to(acceptance, scope);
    for (; source; source = source->inlined_at)
        if (names_line(acceptance, source->file, source->line))
            return true;
    return module_is_ptx_text(scope.module) && names_line(acceptance, scope.module->source, ptx_line);
}

static bool covers_finding(const Acceptance *acceptance, Scope scope, const Finding *finding)
{
    const SourceLocation *other = finding->story ? finding->story->actors[1].source : NULL;
    return covers(acceptance, scope, finding_frames(scope.function, finding), finding->line) ||
           covers(acceptance, scope, other, finding->other_line);
}

/* The gate neither lints nor runs code that is as its baseline has it. */
static RuleSet rules_skipped(const FunctionResult *function)
{
    return (function->is_ptx_skipped ? ALL_RULES : 0) | (function->is_run_skipped ? VERIFY_RULES : 0);
}

static void apply(Acceptance *acceptance, Scope scope)
{
    if (!applies_to(acceptance, scope))
        return;
    RuleSet skipped = acceptance->rules & rules_skipped(scope.function);
    acceptance->matched |= skipped;
    acceptance->may_cover_skipped |= skipped != 0;
    VECTOR_EACH (finding, scope.function->findings) {
        RuleSet rule = acceptance->rules & rule_bit(rule_find(finding->rule));
        if (rule && covers_finding(acceptance, scope, finding)) {
            finding->is_accepted = true;
            acceptance->matched |= rule;
        }
    }
}

void accept_findings(Policy *policy, ModuleResult *module)
{
    if (!policy->acceptances.count)
        return;
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (function, module->functions) {
        if (!function->findings.count && !rules_skipped(function))
            continue;
        Scope scope = scope_of(&scratch, policy, module, function);
        VECTOR_EACH (acceptance, policy->acceptances)
            apply(acceptance, scope);
    }
}

static RuleSet rules_accepted_at(const Policy *policy, Scope scope, const SourceLocation *source,
                                 uint32_t ptx_line)
{
    RuleSet rules = 0;
    VECTOR_EACH (acceptance, policy->acceptances)
        rules |= covers(acceptance, scope, source, ptx_line) ? acceptance->rules : 0;
    return rules;
}

/* The line's tally falls too, so that a regression elsewhere is not blamed on it. */
static void discount(FunctionResult *function, BodySummary *summary, AccessSite *site, Memory memory)
{
    uint8_t *waste = memory == MEMORY_GLOBAL ? &site->wasted_sectors : &site->wasted_wavefronts;
    double *total =
        &function->metrics[memory == MEMORY_GLOBAL ? METRIC_WASTED_SECTORS : METRIC_WASTED_WAVEFRONTS];
    double amount = (double)site->weight * *waste;
    *total -= amount;
    *waste = 0;
    const SourceLocation *own = location_own(site->source);
    VECTOR_EACH (line, summary->lines) {
        uint32_t *tally = &line->tallies[memory == MEMORY_GLOBAL ? TALLY_SECTORS : TALLY_WAVEFRONTS];
        if (own && line->line == own->line && g_strcmp0(line->path, own->file) == 0)
            *tally -= (uint32_t)fmin(amount, *tally);
    }
}

static void discount_function(Arena *scratch, const Policy *policy, ModuleResult *module,
                              FunctionResult *function)
{
    Scope scope = scope_of(scratch, policy, module, function);
    BodySummary *summary = arena_copy(&module->arena, function->summary, sizeof *summary);
    VECTOR_EACH (site, function->accesses) {
        bool wastes = site->wasted_sectors || site->wasted_wavefronts;
        RuleSet rules = wastes ? rules_accepted_at(policy, scope, site->source, site->line) : 0;
        if (rules & rule_bit(RULE_UNCOALESCED_ACCESS))
            discount(function, summary, site, MEMORY_GLOBAL);
        if (rules & rule_bit(RULE_BANK_CONFLICT))
            discount(function, summary, site, MEMORY_SHARED);
    }
    measure_patterns(scratch, function, summary);
    function->summary = summary;
}

void discount_accepted_waste(const Policy *policy, ModuleResult *module)
{
    if (!(accepted_rules(policy) & (rule_bit(RULE_UNCOALESCED_ACCESS) | rule_bit(RULE_BANK_CONFLICT))))
        return;
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (function, module->functions)
        if (function->summary && function->accesses.count)
            discount_function(&scratch, policy, module, function);
}

RuleSet accepted_rules(const Policy *policy)
{
    RuleSet rules = 0;
    VECTOR_EACH (acceptance, policy->acceptances)
        rules |= acceptance->rules;
    return rules;
}

bool may_accept_uncounted(const Policy *policy)
{
    VECTOR_EACH (acceptance, policy->acceptances)
        if (acceptance->may_cover_skipped)
            return true;
    return false;
}

static RuleSet unmatched_rules(const Acceptance *acceptance, RuleSet checked)
{
    if (acceptance->rules == ALL_RULES)
        return acceptance->matched ? 0 : checked;
    return acceptance->rules & checked & ~acceptance->matched;
}

Diagnostics find_unmatched_acceptances(Arena *arena, const Policy *policy, RuleSet checked)
{
    Diagnostics notes = {0};
    VECTOR_EACH (acceptance, policy->acceptances) {
        RuleSet rules = unmatched_rules(acceptance, checked);
        if (!rules)
            continue;
        diagnose(&notes, arena, SEVERITY_NOTE, "[%s] accepts %s, but no such finding is there",
                 acceptance->title,
                 acceptance->rules != ALL_RULES ? rule_set_names(arena, rules)
                 : rules == ALL_RULES           ? "all rules"
                 : rules == LINT_RULES          ? "all rules of lint"
                                                : "all rules of verify");
        VECTOR_LAST(notes).line = acceptance->config_line;
    }
    return notes;
}
