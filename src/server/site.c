#include "server/site.h"

#include <stdlib.h>

#include "render/query.h"
#include "server/document.h"
#include "server/visit.h"
#include "store/schema.h"

enum {
    WAIT_SECONDS = 10,
    STEPS_BETWEEN_CHECKS = 100,
    SQLITE_HEAP_BYTES = 1 << 30,
};

static const struct {
    const char *method, *path;
    Route *route;
} routes[] = {
    {"GET", "/api/info", route_info},       {"GET", "/api/functions", route_functions},
    {"GET", "/api/summary", route_summary}, {"GET", "/api/kernel", route_kernel},
    {"GET", "/api/compare", route_compare}, {"GET", "/api/queries", route_queries},
    {"POST", "/api/query", route_query},
};

void site_init(Site *site, SiteOptions options)
{
    *site = (Site){.options = options};
    pthread_mutex_init(&site->opening, NULL);
    pthread_mutex_init(&site->analysis, NULL);
    pthread_mutex_init(&site->ordering, NULL);
    sqlite3_hard_heap_limit64(SQLITE_HEAP_BYTES);
}

void site_clear(Site *site)
{
    pthread_mutex_destroy(&site->opening);
    pthread_mutex_destroy(&site->analysis);
    pthread_mutex_destroy(&site->ordering);
    g_free(site->order_sql);
    g_clear_pointer(&site->order, g_array_unref);
}

void visit_check(Visit *visit, const Query *query)
{
    if (query->diagnostics.count)
        database_fail(&visit->database, "%s", query->diagnostics.items->message);
}

json_t *visit_rows(Visit *visit, const char *sql)
{
    json_t *rows = json_array();
    g_auto(Query) query = {0};
    if (query_open(&query, &visit->database, sql))
        while (query_next(&query))
            json_array_append_new(rows, json_of_query_row(&query));
    visit_check(visit, &query);
    return rows;
}

json_t *json_of_column_names(const Query *query)
{
    json_t *names = json_array();
    for (unsigned i = 0; i < query_column_count(query); i++)
        json_array_append_new(names, json_of_string(query_column_name(query, i)));
    return names;
}

static int should_stop(void *context)
{
    Visit *visit = context;
    visit->is_timed_out = visit->deadline && g_get_monotonic_time() > visit->deadline;
    return visit->is_timed_out || visit->site->is_closing;
}

/* schema_open_to_read() opens and closes the file by itself to see its header, and POSIX then drops every
   lock that this process has on it. So that is done only while no other request is reading. */
static bool begin_visit(Visit *visit)
{
    Site *site = visit->site;
    const char *path = site->options.database;
    pthread_mutex_lock(&site->opening);
    bool is_open = site->visits++ ? schema_reopen_to_read(&visit->database, path, WAIT_SECONDS)
                                  : schema_open_to_read(&visit->database, path, WAIT_SECONDS);
    pthread_mutex_unlock(&site->opening);
    return is_open;
}

/* The database is opened for each request, so one that is being indexed, or was replaced, shows as it is now.
   Sorting stays in memory, where the limit on the heap bounds it. */
static Reply visit_route(Site *site, Request *request, Route *route)
{
    Visit visit = {.site = site, .request = request};
    Reply reply = {0};
    if (begin_visit(&visit) &&
        database_script(&visit.database, "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384; BEGIN")) {
        sqlite3_progress_handler(visit.database.handle, STEPS_BETWEEN_CHECKS, should_stop, &visit);
        reply = route(&visit);
    }
    database_close(&visit.database);
    site->visits--;
    g_autofree char *error = visit.database.error;
    if (!error)
        return reply;
    free(reply.body);
    return reply_error(HTTP_FAILED, "%s: %s", site->options.database, error);
}

static Reply reply_document(void)
{
    Reply reply = {HTTP_OK, .type = "text/html; charset=utf-8"};
    FILE *stream = open_memstream(&reply.body, &reply.length);
    document_begin(stream, true);
    document_end(stream);
    fclose(stream);
    return reply;
}

static bool has_method(const Request *request, const char *method)
{
    return g_str_equal(g_str_equal(request->method, "HEAD") ? "GET" : request->method, method);
}

Reply site_answer(Request *request, void *context)
{
    if (g_str_equal(request->path, "/"))
        return has_method(request, "GET") ? reply_document() : reply_error(HTTP_WRONG_METHOD, "use GET");
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (g_str_equal(request->path, routes[i].path))
            return has_method(request, routes[i].method)
                       ? visit_route(context, request, routes[i].route)
                       : reply_error(HTTP_WRONG_METHOD, "use %s", routes[i].method);
    return reply_error(HTTP_NOT_FOUND, "there is nothing at this path");
}
