/* Suggests the view or column that a query probably meant, after SQLite has refused a name. */
#include "store/query.h"

#include "base/suggest.h"

enum {
    MOST_NEAR_NAMES = 4,
    SHORTEST_SUBSTRING = 3,
    SUBSTRING_DISTANCE = 3, /* a name that contains the typed word counts as this many typos */
};

/* The first column of all rows. A failure gives no names, and does not fail the database. */
static StringVector select_names(Arena *arena, sqlite3 *handle, const char *sql, const char *argument)
{
    StringVector names = {0};
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(handle, sql, -1, &statement, NULL) != SQLITE_OK)
        return names;
    if (argument)
        sqlite3_bind_text(statement, 1, argument, -1, SQLITE_STATIC);
    while (sqlite3_step(statement) == SQLITE_ROW)
        VECTOR_PUSH(arena, names, arena_string(arena, (const char *)sqlite3_column_text(statement, 0)));
    sqlite3_finalize(statement);
    return names;
}

static bool has_name(StringVector names, const char *wanted)
{
    VECTOR_EACH (name, names)
        if (g_ascii_strcasecmp(*name, wanted) == 0)
            return true;
    return false;
}

/* Makes a list such as "a, b or c". */
static const char *join(Arena *arena, StringVector names, const char *quote, const char *last)
{
    const char *list = "";
    for (uint32_t i = 0; i < names.count; i++) {
        const char *separator = i == 0 ? "" : i + 1 == names.count ? last : ", ";
        list = arena_format(arena, "%s%s%s%s%s", list, separator, quote, names.items[i], quote);
    }
    return list;
}

static size_t distance_to(const char *typed, const char *name)
{
    Suggestion suggestion = {.typed = text_of(typed)};
    suggestion_offer(&suggestion, name);
    size_t as_substring =
        strlen(typed) >= SHORTEST_SUBSTRING && strcasestr(name, typed) ? SUBSTRING_DISTANCE : SIZE_MAX;
    return suggestion.best ? MIN(suggestion.distance, as_substring) : as_substring;
}

/* Returns NULL if no known name is near the typed one. */
static const char *did_you_mean(Arena *arena, const char *typed, StringVector known)
{
    StringVector near = {0};
    for (size_t distance = 1; distance <= SUBSTRING_DISTANCE + 1; distance++)
        VECTOR_EACH (name, known)
            if (near.count < MOST_NEAR_NAMES && distance_to(typed, *name) == distance &&
                !has_name(near, *name))
                VECTOR_PUSH(arena, near, *name);
    return near.count ? arena_format(arena, "did you mean %s?", join(arena, near, "'", " or ")) : NULL;
}

static bool mentions(const char *sql, const char *word)
{
    g_autofree char *literal = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", literal);
    return g_regex_match_simple(pattern, sql, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Looks for similar columns in the views that the SQL names, and for the exact column in all views. */
static const char *advise_on_column(Arena *arena, sqlite3 *handle, const char *sql, StringVector views,
                                    const char *typed)
{
    StringVector owners = {0}, in_scope = {0};
    VECTOR_EACH (view, views) {
        StringVector columns = select_names(arena, handle, "SELECT name FROM pragma_table_info(?)", *view);
        if (has_name(columns, typed))
            VECTOR_PUSH(arena, owners, *view);
        if (mentions(sql, *view))
            VECTOR_EACH (column, columns)
                VECTOR_PUSH(arena, in_scope, *column);
    }
    const char *near = did_you_mean(arena, typed, in_scope);
    if (owners.count)
        return arena_format(arena, "it is a column of %s%s%s", join(arena, owners, "", " and "),
                            near ? "; " : "", near ? near : "");
    return near ? near : "PRAGMA table_info(VIEW) lists the columns of a view";
}

const char *query_error_with_advice(Arena *arena, sqlite3 *handle, const char *sql)
{
    /* The next statement frees SQLite's text. */
    const char *message = arena_string(arena, sqlite3_errmsg(handle));
    bool is_view = g_str_has_prefix(message, "no such table: ");
    if (!is_view && !g_str_has_prefix(message, "no such column: "))
        return message;
    const char *dot = strrchr(message, '.');
    const char *typed = dot ? dot + 1 : strchr(message, ':') + 2;
    StringVector views =
        select_names(arena, handle, "SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name", NULL);
    const char *advice =
        is_view ? did_you_mean(arena, typed, views) : advise_on_column(arena, handle, sql, views, typed);
    return advice ? arena_format(arena, "%s; %s", message, advice)
                  : arena_format(arena, "%s; the views are %s", message, join(arena, views, "", " and "));
}
