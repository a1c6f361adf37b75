#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/schema.h"

enum {
    /* Small files share a transaction, since a commit costs more than indexing one. */
    COMMIT_INTERVAL_MICROSECONDS = G_USEC_PER_SEC,
    DEFAULT_WAIT_SECONDS = 30,
};

/* SQLite's locks end with each transaction, but a writer remembers ids for its whole run. So writers also
   lock the file's first byte, which SQLite never locks. A path that is not a file is reported later, on
   opening. */
static bool take_lock(Store *store)
{
    struct flock first_byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    store->lock = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (store->lock < 0 && (errno == EACCES || errno == EROFS || errno == ENOSPC))
        return database_fail(&store->database, "cannot write the database: %s", g_strerror(errno));
    for (int attempts = 0; store->lock >= 0 && fcntl(store->lock, F_OFD_SETLK, &first_byte) != 0;
         attempts++) {
        if (errno != EAGAIN && errno != EACCES)
            return database_fail(&store->database, "cannot lock the database: %s", g_strerror(errno));
        if (!database_wait(&store->database, attempts))
            return database_fail_as_locked(&store->database);
    }
    return true;
}

static void begin(Store *store)
{
    database_script(&store->database, "BEGIN IMMEDIATE");
    store->transaction_began = g_get_monotonic_time();
}

Store *store_open(const char *path, double wait_seconds)
{
    /* Without statistics, SQLite takes no mutex to allocate. This has no effect once SQLite is in use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
    g_autofree char *working_directory = g_get_current_dir();
    Store *store = g_new(Store, 1);
    Database *database = &store->database;
    *store = (Store){.database.wait_seconds = wait_seconds ? wait_seconds : DEFAULT_WAIT_SECONDS,
                     .path = path,
                     .lock = -1,
                     .commit_interval = COMMIT_INTERVAL_MICROSECONDS};
    store->working_directory = arena_string(&store->arena, working_directory);
    if (schema_create_if_missing(database, path) && take_lock(store))
        schema_open_to_write(database, path, database->wait_seconds);
    database_script(
        database, "PRAGMA cache_size = -32768; PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 4096");
    begin(store);
    return store;
}

char *store_close(Store *store)
{
    database_script(&store->database, "COMMIT");
    database_leave_write_ahead(&store->database);
    database_close(&store->database);
    if (store->lock >= 0)
        close(store->lock);
    char *error = store->database.error;
    g_clear_pointer(&store->known_files, g_hash_table_unref);
    arena_free(&store->arena);
    g_free(store);
    return error;
}

const char *const *store_files(Store *store)
{
    /* SQLite keeps its log beside the file that a link leads to. */
    g_autofree char *real = realpath(store->path, NULL);
    Arena *arena = &store->arena;
    const char *database = arena_string(arena, real ? real : store->path);
    const char *files[] = {database, arena_format(arena, "%s-wal", database),
                           arena_format(arena, "%s-shm", database), NULL};
    return arena_copy(arena, files, sizeof files);
}

void store_commit(Store *store)
{
    database_script(&store->database, "COMMIT");
    begin(store);
}

void store_commit_if_due(Store *store)
{
    if (g_get_monotonic_time() - store->transaction_began >= store->commit_interval)
        store_commit(store);
}

void store_delete_unused(Store *store)
{
    Database *database = &store->database;
    database_script(
        database,
        "DELETE FROM folder WHERE NOT (held_database AND EXISTS (SELECT 1 FROM file)) AND identity NOT IN "
        "(SELECT identity FROM folder f WHERE EXISTS (SELECT 1 FROM file WHERE path > f.path AND "
        "path < CAST(f.path || x'ff' AS BLOB)));"
        "DELETE FROM analysis WHERE NOT EXISTS (SELECT 1 FROM placement WHERE analysis_id = analysis.id)");
    if (!store_failed(store) && sqlite3_changes(database->handle))
        database_script(database, "DELETE FROM remark WHERE id NOT IN (SELECT remark_id FROM finding)");
}
