#include "store/runs.h"

#include "store/paths.h"

void runs_begin(Store *store, const IndexRun *run)
{
    for (const char *const *input = run->inputs; *input; input++) {
        g_autofree char *path = path_absolute(*input);
        DATABASE_RUN(&store->database, "INSERT OR REPLACE INTO run VALUES (?, ?, ?, false, ?)",
                     sql_bytes(path), sql_string(run->label), sql_digest(&run->scope),
                     sql_integer(g_get_real_time()));
    }
    store_commit(store);
}

/* Each as it is spelt, and with its links followed. */
static GHashTable *paths_of_inputs(const IndexRun *run)
{
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *input = run->inputs; *input; input++) {
        g_autofree char *real = realpath(*input, NULL);
        g_hash_table_add(paths, path_absolute(*input));
        if (real)
            g_hash_table_add(paths, g_steal_pointer(&real));
    }
    return paths;
}

static bool was_read(GHashTable *inputs, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return path_is_within(inputs, path) || (real && path_is_within(inputs, real));
}

void runs_finish(Store *store, const IndexRun *run)
{
    g_autoptr(GHashTable) inputs = paths_of_inputs(run);
    g_auto(Rows) row =
        DATABASE_ROWS(&store->database, "SELECT path, scope FROM run WHERE label = ? AND NOT is_finished",
                      sql_string(run->label));
    while (row_next(&row)) {
        g_autofree char *path = g_strdup(row_string(&row, 0));
        Digest scope = row_digest(&row, 1);
        if ((run->is_unlimited || digest_equal(scope, run->scope)) &&
            (was_read(inputs, path) || (run->prunes && path_is_gone(path))))
            DATABASE_RUN(&store->database,
                         "UPDATE run SET is_finished = true, changed_at = max(changed_at + 1, ?) "
                         "WHERE (path, label, scope) = (?, ?, ?)",
                         sql_integer(g_get_real_time()), sql_bytes(path), sql_string(run->label),
                         sql_digest(&scope));
    }
}

void runs_merge(Store *store, bool finished)
{
    if (database_number(&store->database, "SELECT 1 FROM other.sqlite_schema WHERE name = 'run'"))
        DATABASE_RUN(
            &store->database,
            "INSERT INTO main.run SELECT * FROM other.run WHERE is_finished = ? ON CONFLICT DO UPDATE SET "
            "is_finished = excluded.is_finished, changed_at = excluded.changed_at "
            "WHERE excluded.changed_at > changed_at",
            sql_integer(finished));
}
