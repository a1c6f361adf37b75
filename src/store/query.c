#include "store/query.h"

#include "base/suggest.h"
#include "store/load.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names && g_ascii_strcasecmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* Denies three things that SQLite counts as read-only: ATTACH reaches other files, a PRAGMA may change the
   whole process, and two functions load code. */
static int authorize(G_GNUC_UNUSED void *context, int action, const char *first, const char *second,
                     G_GNUC_UNUSED const char *database, G_GNUC_UNUSED const char *view)
{
    static const char *const describing[] = {
        "table_info", "table_xinfo",      "table_list",  "index_info",      "index_xinfo",
        "index_list", "foreign_key_list", "quick_check", "integrity_check", NULL};
    static const char *const loading[] = {"load_extension", "fts3_tokenizer", NULL};
    bool is_denied = action == SQLITE_ATTACH ||
                     (action == SQLITE_PRAGMA && second && !is_among(first, describing)) ||
                     (action == SQLITE_FUNCTION && is_among(second, loading));
    return is_denied ? SQLITE_DENY : SQLITE_OK;
}

/* Adds an error at an offset in the SQL or, for a negative offset, about the whole statement. */
static bool refuse(Query *query, const char *sql, ptrdiff_t offset, const char *message)
{
    Text text = text_of(sql);
    if (offset < 0 || (size_t)offset > text.length) {
        diagnose(&query->diagnostics, &query->arena, SEVERITY_ERROR, "%s", message);
        return false;
    }
    Place place = {(uint32_t)offset, (uint32_t)text_count_newlines(text_slice(text, 0, offset)) + 1};
    diagnose_at(&query->diagnostics, &query->arena, SEVERITY_ERROR, text, place, "%s", message);
    return false;
}

static bool refuse_as_sqlite_says(Query *query, const char *sql)
{
    sqlite3 *handle = query->database->handle;
    if (sqlite3_errcode(handle) == SQLITE_AUTH)
        return refuse(
            query, sql, -1,
            "the database is opened read-only: a query may not attach other databases, nor change a setting");
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(handle);
#else
    int offset = -1;
#endif
    return refuse(query, sql, offset, query_error_with_advice(&query->arena, handle, sql));
}

/* True if there is nothing but white space, comments and semicolons. */
static bool is_blank(sqlite3 *handle, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    bool blank = sqlite3_prepare_v2(handle, sql, -1, &statement, NULL) == SQLITE_OK && !statement;
    sqlite3_finalize(statement);
    return blank;
}

/* The name has no prefix. A bare "?" is named by its position. */
static const char *parameter_name(Query *query, int position)
{
    const char *name = sqlite3_bind_parameter_name(query->statement, position);
    return name ? name + 1 : arena_format(&query->arena, "%d", position);
}

static const QueryParameter *declaration_of(const Query *query, const char *name)
{
    VECTOR_EACH (parameter, query->declared)
        if (g_str_equal(parameter->name, name))
            return parameter;
    return NULL;
}

/* A value with a leading zero, such as 007, is text. */
static bool is_number(const char *text)
{
    return g_regex_match_simple("^-?(0|[1-9][0-9]*|[0-9]*\\.[0-9]+)$", text,
                                G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static void bind_number(sqlite3_stmt *statement, int position, const char *text)
{
    gint64 integer;
    if (g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
        sqlite3_bind_int64(statement, position, integer);
    else
        sqlite3_bind_double(statement, position, g_ascii_strtod(text, NULL));
}

static bool bind_value(Query *query, int position, const QueryParameter *declared, const char *value)
{
    bool wants_number = declared ? declared->fallback && is_number(declared->fallback) : is_number(value);
    if (wants_number && !is_number(value))
        return refuse(query, "", -1,
                      arena_format(&query->arena, "the parameter '%s' takes a number, not '%s'",
                                   parameter_name(query, position), value));
    Text text = text_of(value);
    if (!declared && text.length >= 2 && value[0] == '\'' && value[text.length - 1] == '\'')
        text = text_slice(text, 1, text.length - 1);
    if (wants_number)
        bind_number(query->statement, position, value);
    else
        sqlite3_bind_text(query->statement, position, g_utf8_make_valid(text.data, (gssize)text.length), -1,
                          g_free);
    query->is_bound[position] = true;
    return true;
}

static void bind_defaults(Query *query, const char *sql)
{
    int count = sqlite3_bind_parameter_count(query->statement);
    query->declared = query_parameters(&query->arena, sql);
    query->is_bound = ARENA_ZEROED(&query->arena, bool, (size_t)count + 1);
    for (int position = 1; position <= count; position++) {
        const QueryParameter *declared = declaration_of(query, parameter_name(query, position));
        query->is_bound[position] = declared && !declared->is_required;
        if (declared && declared->fallback)
            bind_value(query, position, declared, declared->fallback);
    }
}

static bool refuse_parameter(Query *query, const char *name)
{
    Suggestion suggestion = {.typed = text_of(name)};
    const char *known = NULL;
    for (int position = 1; position <= sqlite3_bind_parameter_count(query->statement); position++) {
        const char *other = parameter_name(query, position);
        suggestion_offer(&suggestion, other);
        known = known ? arena_format(&query->arena, "%s, %s", known, other) : other;
    }
    diagnose(&query->diagnostics, &query->arena, SEVERITY_ERROR,
             suggestion.best ? "the query has no parameter '%s'; did you mean '%s'?"
                             : "the query has no parameter '%s'; it takes %s",
             name,
             suggestion.best ? suggestion.best
             : known         ? known
                             : "none");
    return false;
}

/* Refuses a mistyped label, for which a query would wrongly answer that nothing exists or all is new. */
static bool check_label(Query *query, const char *name, const char *label)
{
    static const char *const labelling[] = {"label", "old", "new", NULL};
    bool names_label = query->is_ready_made && g_strv_contains(labelling, name);
    g_autofree char *problem = names_label ? describe_missing_label(query->database, label) : NULL;
    return !problem || refuse(query, "", -1, problem);
}

/* Any other basis would match no row. */
static bool check_basis(Query *query, const char *name, const char *basis)
{
    return !query->is_ready_made || !g_str_equal(name, "basis") || g_str_equal(basis, "ptx") ||
           g_str_equal(basis, "sass") || refuse(query, "", -1, "the parameter 'basis' takes ptx or sass");
}

bool query_bind(Query *query, const char *name, const char *value)
{
    bool is_known = false;
    for (int position = 1; position <= sqlite3_bind_parameter_count(query->statement); position++) {
        if (!g_str_equal(parameter_name(query, position), name))
            continue;
        if (!bind_value(query, position, declaration_of(query, name), value))
            return false;
        is_known = true;
    }
    return is_known ? check_label(query, name, value) && check_basis(query, name, value)
                    : refuse_parameter(query, name);
}

/* SQLite treats a parameter with no value as NULL, so the query would silently return no rows. */
static bool check_bound(Query *query)
{
    for (int position = 1; position <= sqlite3_bind_parameter_count(query->statement); position++) {
        const char *name = parameter_name(query, position);
        const QueryParameter *declared = declaration_of(query, name);
        const char *help = declared ? declared->help : "";
        if (!query->is_bound[position])
            diagnose(&query->diagnostics, &query->arena, SEVERITY_ERROR,
                     "the parameter '%s' needs a value%s%s", name, *help ? ": " : "", help);
    }
    return !query->diagnostics.count;
}

static bool begins_as_ready_made(const char *sql)
{
    sql += strspn(sql, " \t\r\n");
    for (unsigned i = 0; i < named_query_count(); i++) {
        const char *known = named_query_at(i).sql;
        if (strncmp(known, sql, strcspn(known, "\n")) == 0)
            return true;
    }
    return false;
}

static bool is_unedited(const char *sql)
{
    g_autofree char *given = g_strstrip(g_strdup(sql));
    for (unsigned i = 0; i < named_query_count(); i++) {
        g_autofree char *known = g_strstrip(g_strdup(named_query_at(i).sql));
        if (g_str_equal(known, given))
            return true;
    }
    return false;
}

static bool ends_in_link(sqlite3_stmt *statement)
{
    int count = sqlite3_column_count(statement);
    return count > 1 && g_strcmp0(sqlite3_column_name(statement, count - 1), "link_id") == 0;
}

bool query_open(Query *query, Database *database, const char *sql)
{
    *query = (Query){.database = database, .is_ready_made = begins_as_ready_made(sql)};
    const char *rest;
    sqlite3_set_authorizer(database->handle, authorize, NULL);
    if (sqlite3_prepare_v2(database->handle, sql, -1, &query->statement, &rest) != SQLITE_OK)
        return refuse_as_sqlite_says(query, sql);
    if (!query->statement)
        return refuse(query, sql, -1, "the query is empty");
    if (!sqlite3_stmt_readonly(query->statement))
        return refuse(query, sql, -1, "the database is opened read-only: a query may not write");
    if (!is_blank(database->handle, rest))
        return refuse(query, sql, rest + strspn(rest, " \t\r\n") - sql, "a query is one statement");
    query->has_link = ends_in_link(query->statement) && is_unedited(sql);
    bind_defaults(query, sql);
    return true;
}

void query_close(Query *query)
{
    sqlite3_finalize(query->statement);
    arena_free(&query->arena);
}

bool query_next(Query *query)
{
    if (!sqlite3_stmt_busy(query->statement) && !check_bound(query))
        return false;
    int status = sqlite3_step(query->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        refuse_as_sqlite_says(query, sqlite3_sql(query->statement));
    return status == SQLITE_ROW;
}

unsigned query_column_count(const Query *query)
{
    return (unsigned)sqlite3_column_count(query->statement) - query->has_link;
}

const char *query_column_name(const Query *query, unsigned column)
{
    return sqlite3_column_name(query->statement, (int)column);
}

SqlValue query_value(const Query *query, unsigned column)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, (int)column);
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return (SqlValue){0};
    if (type == SQLITE_INTEGER)
        return sql_integer(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return sql_real(sqlite3_value_double(value));
    const char *data = (const char *)sqlite3_value_text(value);
    Text text = {data ? data : "", (size_t)sqlite3_value_bytes(value)};
    return (SqlValue){type == SQLITE_BLOB ? SQL_BLOB : SQL_TEXT, .text = text};
}

SqlValue query_link(const Query *query)
{
    return query->has_link ? query_value(query, query_column_count(query)) : (SqlValue){0};
}
