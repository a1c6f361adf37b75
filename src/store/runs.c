#include "store/readings.h"

void run_begin(Store *store, const char *label, const char *const *inputs, Digest scope)
{
    for (; *inputs; inputs++) {
        g_autofree char *path = path_absolute(store, *inputs);
        DATABASE_RUN(&store->database, "INSERT OR REPLACE INTO run VALUES (?, ?, ?, false, ?)",
                     sql_bytes(path), sql_string(label), sql_digest(&scope), sql_integer(g_get_real_time()));
    }
    store_commit(store);
}

/* The set holds each input both as it is spelt and with its links followed. */
static GHashTable *paths_of_inputs(const Store *store, const char *const *inputs)
{
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *inputs; inputs++) {
        char *real = realpath(*inputs, NULL);
        g_hash_table_add(paths, path_absolute(store, *inputs));
        if (real)
            g_hash_table_add(paths, real);
    }
    return paths;
}

static bool was_read(GHashTable *inputs, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return path_is_within(inputs, path) || (real && path_is_within(inputs, real));
}

void run_finish(Store *store, const char *label, const char *const *inputs, const Digest *scope, bool prunes)
{
    g_autoptr(GHashTable) read = paths_of_inputs(store, inputs);
    g_auto(Rows) row =
        DATABASE_ROWS(&store->database, "SELECT path, scope FROM run WHERE label = ? AND NOT is_finished",
                      sql_string(label));
    while (row_next(&row)) {
        g_autofree char *path = g_strdup(row_string(&row, 0));
        Digest own_scope = row_digest(&row, 1);
        if ((!scope || digest_equal(*scope, own_scope)) &&
            (was_read(read, path) || (prunes && path_is_gone(path))))
            DATABASE_RUN(&store->database,
                         "UPDATE run SET is_finished = true, changed_at = max(changed_at + 1, ?) "
                         "WHERE (path, label, scope) = (?, ?, ?)",
                         sql_integer(g_get_real_time()), sql_bytes(path), sql_string(label),
                         sql_digest(&own_scope));
    }
}
