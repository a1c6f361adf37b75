/* Parses tolerances and limits, and finds the criteria that apply to a function. */
#include "gate/policy.h"

#include <fnmatch.h>

#include "results/identity.h"
#include "results/names.h"

static const char *parse_bound(Metric metric, const char *value, Bound *bound)
{
    if (!is_numeric_metric(metric))
        return "this metric is not a number";
    if (strcmp(value, "off") == 0) {
        *bound = (Bound){BOUND_OFF, 0};
        return NULL;
    }
    char *end;
    double amount = g_ascii_strtod(value, &end);
    bool is_share = strcmp(end, "%") == 0;
    *bound = is_share ? (Bound){BOUND_RELATIVE, amount / 100} : (Bound){BOUND_ABSOLUTE, amount};
    bool is_plain = end > value && strspn(value, "0123456789.") == (size_t)(end - value) && isfinite(amount);
    return is_plain && (is_share || !*end) ? NULL : "the value must be a number from 0, a percentage, or off";
}

const char *bound_parse_tolerance(Metric metric, const char *value, Bound *bound)
{
    if (metric == METRIC_TIME_US || metric == METRIC_DRAM_BYTES)
        return "baselines hold no estimate for a GPU; give the tolerance to a count, such as "
               "warp_instructions";
    if (!is_recorded_metric(metric))
        return "baselines do not hold this metric; it can only have a limit";
    if (strcmp(value, "step") == 0) {
        *bound = (Bound){BOUND_STEP, 0};
        return metric == METRIC_REGISTERS ? NULL : "only registers can have the tolerance 'step'";
    }
    const char *problem = parse_bound(metric, value, bound);
    bool allows_all = metric_table[metric].type == METRIC_TYPE_RATIO && bound->amount > 1;
    return !problem && allows_all ? "the tolerance of a ratio is 0 to 1, or a percentage" : problem;
}

const char *bound_parse_limit(Metric metric, const char *value, Bound *bound)
{
    const char *problem = parse_bound(metric, value, bound);
    bool is_ratio = metric_table[metric].type == METRIC_TYPE_RATIO;
    if (problem || bound->kind == BOUND_OFF)
        return problem;
    if (bound->kind == BOUND_RELATIVE && !is_ratio)
        return "the limit of a count cannot be a percentage";
    bound->kind = BOUND_ABSOLUTE;
    return is_ratio && bound->amount > 1 ? "the limit of a ratio is 0 to 1, or a percentage" : NULL;
}

void criteria_override(Criteria *criteria, const Criteria *later)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (later->tolerances[metric].kind != BOUND_UNSET)
            criteria->tolerances[metric] = later->tolerances[metric];
        if (later->limits[metric].kind != BOUND_UNSET)
            criteria->limits[metric] = later->limits[metric];
    }
    if (later->required_tensor)
        criteria->required_tensor = later->required_tensor;
    if (later->sets_denied)
        criteria->denied = later->denied;
    else if (later->sets_allowed)
        criteria->denied &= ~later->allowed;
    if (later->sets_allowed)
        criteria->allowed = later->allowed;
    if (later->sets_ignored)
        criteria->is_ignored = later->is_ignored;
}

/* Each name that a person may write for a function, with and without its scope. */
static StringVector names_of(Arena *arena, const char *symbol)
{
    const char *stable = name_stable(arena, symbol), *demangled = name_demangle(arena, stable);
    const char *bare = name_without_arguments(arena, demangled),
               *instance = name_without_signature(arena, demangled);
    size_t scope = strlen(bare) - strlen(name_without_scope(arena, demangled));
    const char *forms[] = {
        symbol, stable, demangled, name_without_void(demangled), instance, name_tightened(arena, instance),
        bare};
    StringVector names = {0};
    for (size_t at = 0; at < G_N_ELEMENTS(forms); at++) {
        VECTOR_PUSH(arena, names, forms[at]);
        if (scope && strncmp(forms[at], bare, scope) == 0)
            VECTOR_PUSH(arena, names, forms[at] + scope);
    }
    return names;
}

/* A pattern must match a whole name, so that a section for "scan" never loosens "scan_large". */
Criteria policy_criteria(const Policy *policy, const char *symbol, const char *target, bool *used)
{
    Criteria criteria = policy->general;
    if (!policy->sections.count)
        return criteria;
    g_auto(Arena) arena = {0};
    StringVector names = names_of(&arena, symbol);
    VECTOR_EACH (section, policy->sections) {
        bool matches = false;
        VECTOR_EACH (name, names)
            matches =
                matches || strcmp(section->pattern, *name) == 0 || fnmatch(section->pattern, *name, 0) == 0;
        if (!matches || (section->target && g_strcmp0(section->target, target) != 0))
            continue;
        criteria_override(&criteria, &section->criteria);
        if (used)
            used[section - policy->sections.items] = true;
    }
    return criteria;
}

void policy_excuse_sections(Policy *policy, Records left_out)
{
    g_autofree bool *used = g_new0(bool, policy->sections.count + 1);
    VECTOR_EACH (record, left_out)
        policy_criteria(policy, (*record)->symbol, (*record)->target, used);
    VECTOR_EACH (section, policy->sections)
        section->is_excused = used[section - policy->sections.items];
}

bool policy_any_criteria(const Policy *policy, bool (*holds)(const Criteria *))
{
    VECTOR_EACH (section, policy->sections)
        if (holds(&section->criteria))
            return true;
    return holds(&policy->general);
}

bool criteria_name_count(const Criteria *criteria)
{
    METRIC_EACH_IN (metric, GROUP_EXECUTED)
        if (bound_is_set(criteria->tolerances[metric]) || bound_is_set(criteria->limits[metric]))
            return true;
    return false;
}

static Launch find_launch(const void *context, Arena *arena, const char *name, const char *target)
{
    const Policy *policy = context;
    g_autofree bool *matches = g_new0(bool, policy->sections.count + 1);
    policy_criteria(policy, name, target, matches);
    Launch launch = policy->launch;
    VECTOR_EACH (section, policy->sections)
        if (matches[section - policy->sections.items])
            launch_override(&launch, arena, &section->launch);
    return launch;
}

static void add_launch(KernelLaunches *launches, const char *title, const Launch *launch)
{
    if (!launch_is_given(launch))
        return;
    g_auto(Arena) scratch = {0};
    launches->find = find_launch;
    digest_add_string(&launches->digest, title);
    digest_add_string(&launches->digest, launch_to_text(&scratch, launch));
}

KernelLaunches policy_launches(const Policy *policy)
{
    KernelLaunches launches = {.context = policy};
    add_launch(&launches, "all", &policy->launch);
    VECTOR_EACH (section, policy->sections)
        add_launch(&launches, section->title, &section->launch);
    return launches;
}

void apply_rule_levels(RuleLevels levels, ModuleResult *module)
{
    VECTOR_EACH (function, module->functions) {
        uint32_t kept = 0;
        VECTOR_EACH (finding, function->findings) {
            Rule rule = rule_find(finding->rule);
            g_assert(rule < RULE_COUNT);
            if (levels.denied & rule_bit(rule) && !finding->is_accepted)
                finding->severity = SEVERITY_ERROR;
            if (!(levels.allowed & rule_bit(rule)))
                function->findings.items[kept++] = *finding;
        }
        function->findings.count = kept;
    }
}
