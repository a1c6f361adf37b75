#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/folders.h"
#include "store/schema.h"

/* Small files share a transaction, since a commit costs more than they do. */
enum {
    COMMIT_INTERVAL_MICROSECONDS = G_USEC_PER_SEC
};

enum {
    DEFAULT_WAIT_SECONDS = 30
};

/* SQLite's locks last for a transaction, but a writer relies on ids for its whole run. So writers also lock
   the file's first byte, which SQLite never does. What is no file is for the check of the format to report.
 */
static bool take_lock(Store *store, const char *path)
{
    struct flock first_byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    store->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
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

static void commit(Store *store)
{
    rows_flush(&store->rows);
    database_script(&store->database, "COMMIT");
}

Store *store_open(const char *path, double wait_seconds)
{
    Store *store = g_new0(Store, 1);
    Database *database = &store->database;
    database->wait_seconds = wait_seconds ? wait_seconds : DEFAULT_WAIT_SECONDS;
    store->commit_interval = COMMIT_INTERVAL_MICROSECONDS;
    rows_init(&store->rows, database);
    if (schema_create_if_missing(database, path) && take_lock(store, path))
        schema_open_to_write(database, path, database->wait_seconds);
    /* With a write-ahead log, NORMAL may lose the last commits to a power cut, but never the database. */
    database_script(database, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768;"
                              "PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 8192");
    begin(store);
    rows_resume(&store->rows);
    return store;
}

const char *const *store_files(Arena *arena, const char *path)
{
    /* SQLite keeps its log beside the file that a link leads to. */
    g_autofree char *real = realpath(path, NULL);
    const char *database = arena_string(arena, real ? real : path);
    const char *files[] = {database, arena_format(arena, "%s-wal", database),
                           arena_format(arena, "%s-shm", database), NULL};
    return arena_copy(arena, files, sizeof files);
}

int64_t store_find_analysis(Store *store, Digest key, const char *analyser)
{
    return DATABASE_RUN(&store->database, "SELECT id FROM analysis WHERE key = ? AND analyser = ?",
                        sql_digest(&key), sql_string(analyser));
}

int64_t store_begin_analysis(Store *store, const char *analyser, BlockShape block,
                             const char *recorded_options)
{
    return DATABASE_INSERT(
        &store->database,
        "INSERT INTO analysis (analyser, block_x, block_y, block_z, recorded_options) VALUES (?, ?, ?, ?, ?)",
        sql_string(analyser), sql_nonzero(block.x), sql_nonzero(block.y), sql_nonzero(block.z),
        sql_string(recorded_options));
}

void store_end_analysis(Store *store, int64_t analysis, Digest key)
{
    DATABASE_RUN(&store->database, "UPDATE analysis SET key = ? WHERE id = ?", sql_digest(&key),
                 sql_integer(analysis));
    store_pause(store);
}

void store_commit(Store *store)
{
    commit(store);
    begin(store);
}

void store_pause(Store *store)
{
    if (g_get_monotonic_time() - store->transaction_began >= store->commit_interval)
        store_commit(store);
}

void store_sweep(Store *store)
{
    rows_flush(&store->rows);
    folders_sweep(store);
    database_script(&store->database, "DELETE FROM analysis WHERE NOT EXISTS "
                                      "(SELECT 1 FROM placement WHERE analysis_id = analysis.id)");
    if (!store_failed(store) && sqlite3_changes(store->database.handle))
        database_script(&store->database,
                        "DELETE FROM remark WHERE id NOT IN (SELECT remark_id FROM finding)");
}

char *store_close(Store *store)
{
    commit(store);
    database_leave_write_ahead(&store->database);
    database_close(&store->database);
    if (store->lock >= 0)
        close(store->lock);
    char *error = store->database.error;
    rows_clear(&store->rows);
    g_free(store);
    return error;
}
