/* Turns the Overview's filters into SQL. web/src/data/embedded_filter.ts gives them the same meanings in a
   page that has no server. */
#include "server/page.h"
#include "server/routes.h"

const char *sql_quoted(Arena *arena, const char *text)
{
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "'", "''", 0);
    return arena_format(arena, "'%s'", quoted->str);
}

/* LIKE ignores the case of ASCII letters. */
static const char *holds(Arena *arena, const char *column, const char *part)
{
    g_autoptr(GString) pattern = g_string_new("%");
    for (; *part; part++)
        g_string_append_printf(pattern, strchr("%_\\", *part) ? "\\%c" : "%c", *part);
    g_string_append_c(pattern, '%');
    return arena_format(arena, "%s LIKE %s ESCAPE '\\'", column, sql_quoted(arena, pattern->str));
}

const char *column_sql(Arena *arena, const char *name)
{
    static const char *const identity[] = {IDENTITY_COLUMNS, NULL};
    if (g_str_equal(name, "regs"))
        return REGS_SQL;
    bool exists = g_strv_contains(identity, name) || metric_find(text_of(name)) != METRIC_COUNT;
    return exists ? arena_format(arena, "f.%s", name) : NULL;
}

static bool is_numeric(const char *name)
{
    Metric metric = metric_find(text_of(name));
    return metric == METRIC_COUNT ? g_str_equal(name, "regs") || g_str_equal(name, "id")
                                  : metric_table[metric].type != METRIC_TYPE_CHOICE;
}

typedef struct {
    const char *name, *relation, *value;
} Filter;

static const char *text_condition(Arena *arena, const char *column, Filter filter)
{
    if (g_str_equal(filter.relation, ":"))
        return holds(arena, column, filter.value);
    if (strpbrk(filter.relation, "<>"))
        return NULL;
    return arena_format(arena, "%s %s %s", column, filter.relation, sql_quoted(arena, filter.value));
}

/* A ratio is compared as it is shown, in whole per cent. */
static const char *number_condition(Arena *arena, const char *column, Filter filter)
{
    if (!g_regex_match_simple("^[0-9]{1,15}(\\.[0-9]{1,15})?%?$", filter.value,
                              G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return NULL;
    Metric metric = metric_find(text_of(filter.name));
    const char *relation = g_str_equal(filter.relation, ":") ? "=" : filter.relation;
    int digits = (int)strcspn(filter.value, "%");
    if (metric == METRIC_COUNT || metric_table[metric].type != METRIC_TYPE_RATIO)
        return arena_format(arena, "%s %s %.*s", column, relation, digits, filter.value);
    return arena_format(arena, "round(%s * 100) %s round(%.*s * %d)", column, relation, digits, filter.value,
                        filter.value[digits] ? 1 : 100);
}

static const char *tensor_condition(Arena *arena, Filter filter)
{
    bool is_negated = g_str_equal(filter.relation, "!=");
    filter.relation = is_negated ? "=" : filter.relation;
    const char *inner = text_condition(arena, filter.name, filter);
    return inner ? arena_format(arena, "f.id %sIN (SELECT function_id FROM " MULTIPLIES_SQL " WHERE %s)",
                                is_negated ? "NOT " : "", inner)
                 : NULL;
}

static const char *space_condition(Arena *arena, Filter filter)
{
    const char *loads = column_sql(arena, arena_format(arena, "%s_loads", filter.value));
    const char *stores = column_sql(arena, arena_format(arena, "%s_stores", filter.value));
    if (!loads || !stores || strpbrk(filter.relation, "<>"))
        return NULL;
    return arena_format(arena, "%s + %s %s 0", loads, stores, g_str_equal(filter.relation, "!=") ? "=" : ">");
}

static bool parse_filter(Arena *arena, const char *text, Filter *filter)
{
    static const char *const relations[] = {"<=", ">=", "!=", "<", ">", "=", ":"};
    size_t length = strcspn(text, "<>!=:");
    for (size_t i = 0; i < G_N_ELEMENTS(relations); i++)
        if (g_str_has_prefix(text + length, relations[i])) {
            *filter = (Filter){arena_text(arena, (Text){text, length}), relations[i],
                               text + length + strlen(relations[i])};
            return true;
        }
    return false;
}

static const char *where_condition(Arena *arena, const char *text)
{
    Filter filter;
    if (!parse_filter(arena, text, &filter))
        return NULL;
    if (g_str_equal(filter.name, "shape") || g_str_equal(filter.name, "family"))
        return tensor_condition(arena, filter);
    if (g_str_equal(filter.name, "space"))
        return space_condition(arena, filter);
    const char *column = column_sql(arena, filter.name);
    if (!column)
        return NULL;
    return is_numeric(filter.name) ? number_condition(arena, column, filter)
                                   : text_condition(arena, column, filter);
}

const char *filters_sql(Request *request, Reply *refusal)
{
    Arena *arena = &request->arena;
    g_autoptr(GString) sql = g_string_new("true");
    VECTOR_EACH (argument, request->arguments) {
        if (g_str_equal(argument->name, "match"))
            g_string_append_printf(sql, " AND (%s OR %s)", holds(arena, "f.demangled", argument->value),
                                   holds(arena, "f.name", argument->value));
        if (!g_str_equal(argument->name, "where"))
            continue;
        const char *condition = where_condition(arena, argument->value);
        if (!condition) {
            *refusal = reply_error(HTTP_BAD_REQUEST, "'%s' is no filter", argument->value);
            return NULL;
        }
        g_string_append_printf(sql, " AND %s", condition);
    }
    return arena_string(arena, sql->str);
}
