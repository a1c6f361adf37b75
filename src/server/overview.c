/* The routes of the Overview: what the database holds, and a page of its functions. */
#include "render/query.h"
#include "server/columns.h"
#include "server/selection.h"
#include "server/visit.h"

enum {
    DEFAULT_ROWS = 100,
    MOST_ROWS = 10000,
};

static json_t *visit_list(Visit *visit, const char *sql)
{
    g_autoptr(json_t) rows = visit_rows(visit, sql);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(list, json_array_get(json_array_get(rows, i), 0));
    return list;
}

Reply route_info(Visit *visit)
{
    g_autofree char *title = g_path_get_basename(visit->site->options.database);
    g_autoptr(json_t) count = visit_list(visit, "SELECT count(*) FROM errors");
    json_t *info = json_of_info(
        title, visit_rows(visit, "SELECT source, line, message FROM errors LIMIT " G_STRINGIFY(MOST_ERRORS)),
        json_integer_value(json_array_get(count, 0)));
    json_object_set_new(
        info, "labels",
        visit_list(visit, "SELECT DISTINCT label FROM modules WHERE label NOT NULL ORDER BY 1 LIMIT 1000"));
    json_object_set_new(
        info, "sources",
        visit_list(visit, "SELECT DISTINCT " FILE_SQL " FROM modules f ORDER BY 1 LIMIT 1000"));
    return reply_json(info);
}

static bool read_count(const Request *request, const char *name, guint64 most, guint64 *count)
{
    const char *text = request_argument(request, name);
    return !text || g_ascii_string_to_unsigned(text, 10, 0, most, count, NULL);
}

typedef struct {
    const char *condition, *key, *direction, *ties;
} Order;

static const char *order_sql(Arena *arena, Order order)
{
    return arena_format(arena, "SELECT f.id FROM functions f WHERE %s ORDER BY %s %s NULLS LAST, %sf.id",
                        order.condition, order.key, order.direction, order.ties);
}

static GArray *sorted_ids(Visit *visit, const char *sql)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_auto(Query) query = {0};
    if (query_open(&query, &visit->database, sql))
        while (query_next(&query))
            g_array_append_vals(ids, (int64_t[]){query_value(&query, 0).integer}, 1);
    visit_check(visit, &query);
    return ids;
}

/* The site keeps just one order. NULL for both forgets it. */
static void remember_order(Site *site, const char *sql, GArray *ids)
{
    pthread_mutex_lock(&site->ordering);
    g_free(site->order_sql);
    g_clear_pointer(&site->order, g_array_unref);
    site->order_sql = g_strdup(sql);
    site->order = ids ? g_array_ref(ids) : NULL;
    pthread_mutex_unlock(&site->ordering);
}

static GArray *whole_order(Visit *visit, const char *sql)
{
    Site *site = visit->site;
    pthread_mutex_lock(&site->ordering);
    GArray *ids = g_strcmp0(site->order_sql, sql) == 0 ? g_array_ref(site->order) : NULL;
    pthread_mutex_unlock(&site->ordering);
    if (ids)
        return ids;
    ids = sorted_ids(visit, sql);
    if (!visit->database.error)
        remember_order(site, sql, ids);
    return ids;
}

static json_t *json_of_page(Visit *visit, const GArray *ids, guint64 offset, guint64 limit)
{
    g_auto(Query) query = {0};
    json_t *rows = json_array();
    bool is_open = query_open(&query, &visit->database, "SELECT * FROM functions WHERE id = :id");
    for (guint64 at = offset; is_open && at < MIN(offset + limit, ids->len); at++) {
        query_bind(&query, "id",
                   arena_format(&query.arena, "%" G_GINT64_FORMAT, g_array_index(ids, int64_t, at)));
        if (query_next(&query))
            json_array_append_new(rows, json_of_query_row(&query));
        sqlite3_reset(query.statement);
    }
    visit_check(visit, &query);
    return json_pack("{sI so so}", "total", (json_int_t)ids->len, "columns", json_of_column_names(&query),
                     "rows", rows);
}

static void tally(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    ++*(json_int_t *)sqlite3_user_data(context);
    sqlite3_result_value(context, values[0]);
}

/* Finding the first few takes a quarter of the time of a whole sort. The sort needs each row's key once, so
   counting the keys spares a second pass. This also starts a new visit to the table, by when the database may
   have changed. */
static json_t *first_page(Visit *visit, Order order, guint64 limit)
{
    Arena *arena = &visit->request->arena;
    json_int_t *total = ARENA_ZEROED(arena, json_int_t, 1);
    remember_order(visit->site, NULL, NULL);
    sqlite3_create_function(visit->database.handle, "tally", 1, SQLITE_UTF8, total, tally, NULL, NULL);
    order.key = arena_format(arena, "tally(%s)", order.key);
    g_autoptr(GArray) ids = sorted_ids(
        visit, arena_format(arena, "%s LIMIT %u", order_sql(arena, order), (unsigned)MAX(limit, 1)));
    json_t *page = json_of_page(visit, ids, 0, limit);
    json_object_set_new(page, "total", json_integer(*total));
    return page;
}

Reply route_functions(Visit *visit)
{
    Request *request = visit->request;
    const char *refused;
    const char *condition = selection_condition(request, &refused);
    if (!condition)
        return reply_bad_filter(refused);
    const char *sort = request_argument(request, "sort");
    bool descends = sort && *sort == '-';
    const char *column = selection_column(&request->arena, sort ? sort + descends : "id");
    if (!column)
        return reply_error(HTTP_BAD_REQUEST, "there is no column '%s' to sort by", sort + descends);
    guint64 offset = 0, limit = DEFAULT_ROWS;
    if (!read_count(request, "offset", G_MAXUINT32, &offset) ||
        !read_count(request, "limit", MOST_ROWS, &limit))
        return reply_error(HTTP_BAD_REQUEST, "offset and limit are whole numbers, and limit is at most %d",
                           MOST_ROWS);
    /* Thousands stand at 255 registers, and those with PTX have the most to show. */
    const char *ties = g_strcmp0(sort, "-regs") == 0 ? "f.live_peak DESC, " : "";
    Order order = {condition, column, descends ? "DESC" : "ASC", ties};
    if (!offset)
        return reply_json(first_page(visit, order, limit));
    g_autoptr(GArray) ids = whole_order(visit, order_sql(&request->arena, order));
    return reply_json(json_of_page(visit, ids, offset, limit));
}
