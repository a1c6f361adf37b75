/* Reads the config file. An unknown key is an error, since a mistyped one would gate nothing. */
#include "base/suggest.h"
#include "gate/policy.h"

#define TARGET_WORD " on sm_"

static const char *unknown(Arena *arena, const char *what, const char *name, const char *nearest)
{
    const char *problem = arena_format(arena, "there is no %s '%s'", what, name);
    return nearest ? arena_format(arena, "%s; did you mean '%s'?", problem, nearest) : problem;
}

static const char *read_bound(Arena *arena, Criteria *criteria, const char *key, const char *value)
{
    Suggestion meant = {.typed = text_of(strchr(key, '.') + 1)};
    Metric metric = metric_find(meant.typed);
    if (metric != METRIC_COUNT)
        return g_str_has_prefix(key, "limit.")
                   ? bound_parse_limit(metric, value, &criteria->limits[metric])
                   : bound_parse_tolerance(metric, value, &criteria->tolerances[metric]);
    for (metric = 0; metric < METRIC_COUNT; metric++)
        suggestion_offer(&meant, metric_table[metric].name);
    return unknown(arena, "metric", meant.typed.data, meant.best);
}

static const char *read_required_tensor(Arena *arena, Criteria *criteria, const char *value)
{
    static const char form[] = "^(off|any|(wmma|mma|wgmma|tcgen05)([ .]m\\d+n\\d+k\\d+)?|m\\d+n\\d+k\\d+)$";
    criteria->required_tensor =
        strcmp(value, "off") == 0 ? "" : g_strdelimit(arena_string(arena, value), " ", '.');
    return g_regex_match_simple(form, value, G_REGEX_RAW, 0)
               ? NULL
               : "the value must be a family (wmma, mma, wgmma, tcgen05), a shape (m16n8k16), both, any, or "
                 "off";
}

RuleSet rules_named(const char *name, const char **nearest)
{
    Suggestion meant = {.typed = text_of(name)};
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        if (strcmp(name, rule_table[rule].name) == 0)
            return rule_bit(rule);
        suggestion_offer(&meant, rule_table[rule].name);
    }
    *nearest = meant.best;
    return strcmp(name, "all") == 0 ? ALL_RULES : 0;
}

static const char *read_rules(Arena *arena, const char *value, RuleSet *rules)
{
    g_auto(GStrv) names = g_strsplit_set(value, ",; \t", 0);
    for (char **name = names; *name; name++) {
        const char *nearest = NULL;
        RuleSet named = rules_named(*name, &nearest);
        if (!named && **name && strcmp(*name, "off") != 0)
            return unknown(arena, "rule", *name, nearest);
        *rules |= named;
    }
    return *value ? NULL : "the value must be rules of lint or verify, all, or off";
}

/* Returns NULL, or what is wrong with the key or its value. */
static const char *read_key(Arena *arena, Criteria *criteria, const char *key, const char *value)
{
    static const char *const keys[] = {"block",
                                       "grid",
                                       "cluster",
                                       "dynamic_shared",
                                       "require_tensor",
                                       "deny_new_findings",
                                       "allow_new_findings",
                                       "ignore",
                                       NULL};
    if (g_str_has_prefix(key, "limit.") || g_str_has_prefix(key, "tolerance."))
        return read_bound(arena, criteria, key, value);
    if (g_str_equal(key, "require_tensor"))
        return read_required_tensor(arena, criteria, value);
    if (g_str_equal(key, "deny_new_findings")) {
        criteria->sets_denied = true;
        return read_rules(arena, value, &criteria->denied);
    }
    if (g_str_equal(key, "allow_new_findings")) {
        criteria->sets_allowed = true;
        return read_rules(arena, value, &criteria->allowed);
    }
    if (!g_str_equal(key, "ignore"))
        return unknown(arena, "key", key, suggest(text_of(key), keys));
    criteria->sets_ignored = true;
    criteria->is_ignored = g_str_equal(value, "true");
    return criteria->is_ignored || g_str_equal(value, "false") ? NULL : "the value must be true or false";
}

/* The key is in the section that was opened last, unless it is in [all]. */
static const char *read_launch_key(Policy *policy, Arena *arena, bool is_general, const char *key,
                                   const char *value)
{
    Launch *launch = is_general ? &policy->launch : &VECTOR_LAST(policy->sections).launch;
    const char *form =
        launch_set(launch, arena, key, value, is_general ? LAUNCH_FROM_CONFIG_ALL : LAUNCH_FROM_CONFIG);
    return form ? arena_format(arena, "the value must be %s", form) : NULL;
}

/* NULL if the title is neither "all" nor "kernel PATTERN [on TARGET]". */
static Criteria *open_section(Policy *policy, Arena *arena, const char *title)
{
    if (strcmp(title, "all") == 0)
        return &policy->general;
    if (!g_str_has_prefix(title, "kernel "))
        return NULL;
    char *pattern = g_strstrip(arena_string(arena, title + strlen("kernel ")));
    char *on = g_strrstr(pattern, TARGET_WORD);
    if (on)
        *on = '\0';
    ConfigSection section = {
        .title = arena_string(arena, title), .pattern = pattern, .target = on ? on + strlen(" on ") : NULL};
    VECTOR_PUSH(arena, policy->sections, section);
    return &VECTOR_LAST(policy->sections).criteria;
}

static const char *read_section(Policy *policy, Arena *arena, GKeyFile *file, const char *title)
{
    Criteria *criteria = open_section(policy, arena, title);
    if (!criteria)
        return arena_format(arena, "[%s]: a section is [all], [kernel PATTERN] or [kernel PATTERN on sm_XX]",
                            title);
    g_auto(GStrv) keys = g_key_file_get_keys(file, title, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_key_file_get_value(file, title, *key, NULL);
        value[strcspn(value, "#")] = '\0';
        g_strstrip(value);
        const char *problem = is_launch_key(*key)
                                  ? read_launch_key(policy, arena, criteria == &policy->general, *key, value)
                                  : read_key(arena, criteria, *key, value);
        if (problem)
            return arena_format(arena, "[%s] %s: %s", title, *key, problem);
    }
    return NULL;
}

/* GKeyFile silently lets a repeated section or key replace the first, which could drop a limit. */
static const char *find_repeat(Arena *arena, Text text)
{
    g_auto(GStrv) lines = g_strsplit(arena_text(arena, text), "\n", 0);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GRegex) spare_space = g_regex_new("\\s+(?=[\\s\\]])", G_REGEX_RAW, 0, NULL);
    const char *section = "";
    for (unsigned number = 1; lines[number - 1]; number++) {
        char *line = g_strstrip(lines[number - 1]);
        if (!*line || *line == '#')
            continue;
        g_autofree char *tidy = g_regex_replace_literal(spare_space, line, -1, 0, "", 0, NULL);
        const char *name = *line == '['
                               ? (section = arena_string(arena, tidy))
                               : arena_format(arena, "%s %s", section, g_strchomp(strsep(&line, "=")));
        unsigned first = GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
        if (first)
            return arena_format(arena, "%s stands on line %u and again on line %u; keep one of them", name,
                                first, number);
        g_hash_table_insert(seen, (char *)name, GUINT_TO_POINTER(number));
    }
    return NULL;
}

const char *policy_read_config(Policy *policy, Arena *arena, Text text)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    /* Without this flag, GKeyFile silently drops a key such as limit.registers[x]. */
    if (text.length &&
        !g_key_file_load_from_data(file, text.data, text.length, G_KEY_FILE_KEEP_TRANSLATIONS, &error))
        return arena_string(arena, error->message);
    g_auto(GStrv) titles = g_key_file_get_groups(file, NULL);
    const char *problem = find_repeat(arena, text);
    for (char **title = titles; *title && !problem; title++)
        problem = read_section(policy, arena, file, *title);
    return problem;
}
