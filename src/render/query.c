#include "render/query.h"

#include <unistd.h>

#include "render/escape.h"
#include "render/json.h"
#include "render/table.h"

/* A longer answer is printed as several tables, so that memory stays bounded. */
enum {
    ROWS_IN_A_TABLE = 100000
};

static const char *hexadecimal(Arena *arena, Text bytes)
{
    char *digits = ARENA_ZEROED(arena, char, 2 * bytes.length + 1);
    for (size_t i = 0; i < bytes.length; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)bytes.data[i]);
    return digits;
}

/* NULL for NULL. */
static const char *spell(Arena *arena, SqlValue value)
{
    switch (value.type) {
    case SQL_INTEGER:
        return arena_format(arena, "%" G_GINT64_FORMAT, value.integer);
    case SQL_REAL:
        return arena_format(arena, "%.15g", value.real);
    case SQL_TEXT:
        return value.text.data;
    case SQL_BLOB:
        return hexadecimal(arena, value.text);
    default:
        return NULL;
    }
}

static bool next_row(Query *query, FILE *stream, Arena *scratch)
{
    arena_reset(scratch);
    return !ferror(stream) && query_next(query);
}

/* Cells are cut only to fit a real terminal: a pipe gets whole values. */
static void add_text_row(Table *table, const Query *query, bool may_cut, Arena *scratch)
{
    for (unsigned i = 0; i < table->columns.count; i++) {
        SqlValue value = query_value(query, i);
        if (value.type == SQL_TEXT || value.type == SQL_BLOB) {
            table->columns.items[i].alignment = ALIGN_LEFT;
            table->columns.items[i].elision = may_cut ? ELIDE_MIDDLE : ELIDE_NEVER;
        }
        table_add(table, value.type == SQL_NULL ? STYLE_DIM : STYLE_PLAIN,
                  value.type == SQL_NULL ? "-" : spell(scratch, value));
    }
}

/* The digits after the point of a plain number, or -1 for any other cell. */
static int decimals_of(const char *cell)
{
    if (cell[strspn(cell, "-." G_CSET_DIGITS)] || !strpbrk(cell, G_CSET_DIGITS))
        return -1;
    const char *point = strchr(cell, '.');
    return point ? (int)strlen(point + 1) : 0;
}

/* Pads a column of numbers with zeros, so that their points stand under one another. */
static void align_points(Table *table, uint32_t column)
{
    int most = 0;
    for (uint32_t i = column; i < table->cells.count; i += table->columns.count)
        most = MAX(most, decimals_of(table->cells.items[i].text));
    size_t *width = &table->columns.items[column].width;
    for (uint32_t i = column; most && i < table->cells.count; i += table->columns.count) {
        const char **text = &table->cells.items[i].text;
        int decimals = decimals_of(*text);
        if (decimals >= 0 && decimals < most)
            *text = arena_format(&table->arena, "%s%s%0*d", *text, decimals ? "" : ".", most - decimals, 0);
        *width = MAX(*width, strlen(*text));
    }
}

static void write_text(Query *query, const Terminal *terminal, bool has_row, Arena *scratch)
{
    bool may_cut = isatty(fileno(terminal->stream));
    do {
        g_auto(Table) table = {0};
        for (unsigned i = 0; i < query_column_count(query); i++)
            table_add_column(&table, query_column_name(query, i), ALIGN_RIGHT, ELIDE_NEVER);
        for (unsigned rows = 0; has_row && rows < ROWS_IN_A_TABLE; rows++) {
            add_text_row(&table, query, may_cut, scratch);
            has_row = next_row(query, terminal->stream, scratch);
        }
        for (uint32_t i = 0; i < table.columns.count; i++)
            if (table.columns.items[i].alignment == ALIGN_RIGHT)
                align_points(&table, i);
        table_print(&table, terminal);
    } while (has_row && fputc('\n', terminal->stream) != EOF);
}

static void write_csv(Query *query, FILE *stream, bool has_row, Arena *scratch)
{
    unsigned count = query_column_count(query);
    for (unsigned i = 0; i < count; i++) {
        csv_write_field(stream, query_column_name(query, i));
        fputc(i + 1 < count ? ',' : '\n', stream);
    }
    for (; has_row; has_row = next_row(query, stream, scratch))
        for (unsigned i = 0; i < count; i++) {
            const char *field = spell(scratch, query_value(query, i));
            /* Readers skip a blank line, which would lose the row. */
            if (count == 1 && (!field || !*field))
                fputs("\"\"", stream);
            csv_write_field(stream, field);
            fputc(i + 1 < count ? ',' : '\n', stream);
        }
}

/* A join often repeats a column's name, and an object cannot: the second "line" becomes "line:1". */
static GPtrArray *distinct_keys(const Query *query)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < query_column_count(query); i++) {
        g_autofree char *name = g_utf8_make_valid(query_column_name(query, i), -1);
        char *key = g_strdup(name);
        for (unsigned repeat = 1; g_hash_table_contains(taken, key); repeat++) {
            g_free(key);
            key = g_strdup_printf("%s:%u", name, repeat);
        }
        g_hash_table_add(taken, key);
        g_ptr_array_add(keys, key);
    }
    return keys;
}

static json_t *json_of_value(Arena *arena, SqlValue value)
{
    if (value.type == SQL_INTEGER)
        return json_integer(value.integer);
    return value.type == SQL_REAL ? json_of_number(value.real) : json_of_string(spell(arena, value));
}

json_t *json_of_query_row(const Query *query)
{
    g_auto(Arena) scratch = {0};
    json_t *row = json_array();
    for (unsigned i = 0; i < query_column_count(query); i++)
        json_array_append_new(row, json_of_value(&scratch, query_value(query, i)));
    return row;
}

static void write_json(Query *query, FILE *stream, bool has_row, Arena *scratch)
{
    g_autoptr(GPtrArray) keys = distinct_keys(query);
    fputc('[', stream);
    for (const char *separator = ""; has_row;
         has_row = next_row(query, stream, scratch), separator = ",\n ") {
        json_t *row = json_object();
        for (unsigned i = 0; i < keys->len; i++)
            json_object_set_new_nocheck(row, keys->pdata[i], json_of_value(scratch, query_value(query, i)));
        fputs(separator, stream);
        json_write(stream, row);
    }
    fputs("]\n", stream);
}

void write_query_rows(Query *query, RowFormat format, const Terminal *terminal)
{
    g_auto(Arena) scratch = {0};
    bool has_row = query_next(query);
    if (query->diagnostics.count)
        return;
    if (format == ROWS_AS_JSON)
        write_json(query, terminal->stream, has_row, &scratch);
    else if (format == ROWS_AS_CSV)
        write_csv(query, terminal->stream, has_row, &scratch);
    else
        write_text(query, terminal, has_row, &scratch);
}

static void write_list_as_text(Arena *arena, const Terminal *terminal)
{
    g_auto(Table) table = {0};
    for (int column = 0; column < 3; column++)
        table_add_column(&table, "", ALIGN_LEFT, ELIDE_NEVER);
    for (unsigned i = 0; i < named_query_count(); i++) {
        NamedQuery query = named_query_at(i);
        table_add(&table, STYLE_BOLD, query.name);
        table_add(&table, STYLE_PLAIN, arena_text(arena, query.summary));
        table_add(&table, STYLE_DIM, query_synopsis(arena, query.sql));
    }
    table_print(&table, terminal);
}

static void write_list_as_csv(Arena *arena, FILE *stream)
{
    fputs("name,summary,parameters\n", stream);
    for (unsigned i = 0; i < named_query_count(); i++) {
        NamedQuery query = named_query_at(i);
        fprintf(stream, "%s,", query.name);
        csv_write_field(stream, arena_text(arena, query.summary));
        fprintf(stream, ",%s\n", query_synopsis(arena, query.sql));
    }
}

static json_t *json_of_query(Arena *arena, NamedQuery query)
{
    QueryParameters parameters = query_parameters(arena, query.sql);
    json_t *list = json_array();
    VECTOR_EACH (parameter, parameters)
        json_array_append_new(list,
                              json_pack("{ss ss ss? sb}", "name", parameter->name, "help", parameter->help,
                                        "default", parameter->fallback, "required", parameter->is_required));
    return json_pack("{ss ss so ss}", "name", query.name, "summary", arena_text(arena, query.summary),
                     "parameters", list, "sql", query.sql);
}

static void write_list_as_json(Arena *arena, FILE *stream)
{
    for (unsigned i = 0; i < named_query_count(); i++) {
        fputs(i ? ",\n " : "[", stream);
        json_write(stream, json_of_query(arena, named_query_at(i)));
    }
    fputs("]\n", stream);
}

void write_query_list(RowFormat format, const Terminal *terminal)
{
    g_auto(Arena) arena = {0};
    if (format == ROWS_AS_JSON)
        write_list_as_json(&arena, terminal->stream);
    else if (format == ROWS_AS_CSV)
        write_list_as_csv(&arena, terminal->stream);
    else
        write_list_as_text(&arena, terminal);
}
