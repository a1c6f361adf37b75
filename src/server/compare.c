/* The route of the Compare view: two labels, or two sets of sources, of the database. */
#include "render/page/data.h"
#include "server/routes.h"
#include "store/load.h"

static const char *select_modules(Arena *arena, bool is_by_source, const char *side)
{
    const char *quoted = sql_quoted(arena, side);
    if (!is_by_source)
        return arena_format(arena, "SELECT id FROM modules WHERE label = %s", quoted);
    return arena_format(
        arena, "SELECT id FROM modules f WHERE %s IN (f.source, " FILE_SQL ") OR " FILE_SQL " GLOB %s",
        quoted, quoted);
}

static bool read_side(ApiCall *call, bool is_by_source, const char *side, Snapshot *snapshot)
{
    g_auto(Query) query = {0};
    bool is_open = query_open(&query, &call->database, select_modules(&snapshot->arena, is_by_source, side));
    while (is_open && query_next(&query)) {
        g_autoptr(ModuleResult) module = load_module(&call->database, query_value(&query, 0).integer);
        if (module)
            snapshot_add_module(snapshot, module);
    }
    call_check(call, &query);
    snapshot_finish(snapshot);
    return snapshot->records.count > 0;
}

static Reply compare(ApiCall *call, const char *by, const char *old_name, const char *new_name)
{
    g_auto(Snapshot) old = {0};
    g_auto(Snapshot) new = {0};
    bool is_by_source = g_str_equal(by, "source");
    if (!read_side(call, is_by_source, old_name, &old) || !read_side(call, is_by_source, new_name, &new))
        return reply_error(HTTP_NOT_FOUND, "no function has the %s '%s'", by,
                           old.records.count ? new_name : old_name);
    write_compare_view(&call->json, old_name, &old, new_name, &new);
    return reply_json(&call->json);
}

Reply route_compare(ApiCall *call)
{
    const char *by = request_argument(call->request, "by");
    const char *old = request_argument(call->request, "old");
    const char *new = request_argument(call->request, "new");
    if (!old || !new || !by || !(g_str_equal(by, "label") || g_str_equal(by, "source")))
        return reply_error(HTTP_BAD_REQUEST, "old and new are needed, and by=label or by=source");
    pthread_mutex_lock(&call->site->analysis);
    Reply reply = compare(call, by, old, new);
    pthread_mutex_unlock(&call->site->analysis);
    return reply;
}
