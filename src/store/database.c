#include "store/database.h"

#include <stdarg.h>

enum {
    LOCK_POLL_MICROSECONDS = 10000,
    CHECKPOINT_WAIT_SECONDS = 1,
};

bool database_fail(Database *database, const char *format, ...)
{
    if (database->error)
        return false;
    FORMAT_ARGUMENTS(database->error, format);
    return false;
}

bool database_fail_as_locked(Database *database)
{
    return database_fail(database, "the database is locked: another process is using it (waited %g s)",
                         database->wait_seconds);
}

static bool fail_as_sqlite_says(Database *database)
{
    int code = sqlite3_errcode(database->handle);
    int system_error = sqlite3_system_errno(database->handle);
    const char *message = sqlite3_errmsg(database->handle);
    if (code == SQLITE_BUSY)
        return database_fail_as_locked(database);
    if ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system_error)
        return database_fail(database, "%s: %s", message, g_strerror(system_error));
    return database_fail(database, "%s", message);
}

int database_wait(void *context, int attempts)
{
    Database *database = context;
    if (attempts == 0)
        database->wait_began = g_get_monotonic_time();
    if ((double)(g_get_monotonic_time() - database->wait_began) >= database->wait_seconds * G_USEC_PER_SEC)
        return false;
    g_usleep(LOCK_POLL_MICROSECONDS);
    return true;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

bool database_open(Database *database, const char *path, int flags, double wait_seconds)
{
    /* "./" keeps SQLite from giving "file:x" or ":memory:" a special meaning. ATTACH needs URIs enabled. */
    g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    database->wait_seconds = wait_seconds;
    if (sqlite3_open_v2(plain, &database->handle, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, NULL) !=
        SQLITE_OK)
        return fail_as_sqlite_says(database);
    sqlite3_busy_handler(database->handle, database_wait, database);
    return true;
}

void database_forget_statements(Database *database)
{
    g_hash_table_remove_all(database->statements);
}

void database_close(Database *database)
{
    g_clear_pointer(&database->statements, g_hash_table_unref);
    sqlite3_close(database->handle);
    database->handle = NULL;
}

bool database_script(Database *database, const char *sql)
{
    if (!database->error && sqlite3_exec(database->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_as_sqlite_says(database);
    return !database->error;
}

static sqlite3_stmt *prepare(Database *database, const char *sql)
{
    if (database->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
    if (statement)
        return statement;
    if (sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) ==
        SQLITE_OK)
        g_hash_table_insert(database->statements, (void *)sql, statement);
    else
        fail_as_sqlite_says(database);
    return statement;
}

static int bind_text(sqlite3_stmt *statement, int position, Text text)
{
    if (g_utf8_validate_len(text.data, text.length, NULL))
        return sqlite3_bind_text64(statement, position, text.data, text.length, SQLITE_STATIC, SQLITE_UTF8);
    return sqlite3_bind_text(statement, position, g_utf8_make_valid(text.data, (gssize)text.length), -1,
                             g_free);
}

static int bind(sqlite3_stmt *statement, int position, SqlValue value)
{
    switch (value.type) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, position, value.integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, position, value.real);
    case SQL_TEXT:
        return bind_text(statement, position, value.text);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, position, value.text.data, value.text.length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

Rows database_rows(Database *database, const char *sql, const SqlValue *arguments, size_t count)
{
    sqlite3_stmt *statement = prepare(database, sql);
    for (size_t i = 0; i < count && !database->error; i++)
        if (bind(statement, (int)i + 1, arguments[i]) != SQLITE_OK)
            fail_as_sqlite_says(database);
    return (Rows){database, database->error ? NULL : statement};
}

int64_t database_run(Database *database, const char *sql, const SqlValue *arguments, size_t count)
{
    g_auto(Rows) row = database_rows(database, sql, arguments, count);
    return row_next(&row) ? row_integer(&row, 0) : 0;
}

bool row_next(Rows *rows)
{
    int status = rows->statement && !rows->database->error ? sqlite3_step(rows->statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        fail_as_sqlite_says(rows->database);
    return status == SQLITE_ROW;
}

void row_end(Rows *rows)
{
    sqlite3_reset(g_steal_pointer(&rows->statement));
}

int64_t row_integer(const Rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

const char *row_string(const Rows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows->statement, column);
}

Text row_bytes(const Rows *rows, int column)
{
    const char *bytes = sqlite3_column_blob(rows->statement, column);
    return (Text){bytes, (size_t)sqlite3_column_bytes(rows->statement, column)};
}

Digest row_digest(const Rows *rows, int column)
{
    Text bytes = row_bytes(rows, column);
    Digest digest = {0};
    if (bytes.length == sizeof digest.bytes)
        memcpy(digest.bytes, bytes.data, bytes.length);
    return digest;
}

bool database_enter_write_ahead(Database *database)
{
    if (database->error)
        return false;
    /* Changing the mode turns a read lock into a write lock, and SQLite never waits for that itself. */
    int status;
    int attempts = 0;
    sqlite3_busy_handler(database->handle, NULL, NULL);
    do
        status = sqlite3_exec(database->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    while (status == SQLITE_BUSY && database_wait(database, attempts++));
    sqlite3_busy_handler(database->handle, database_wait, database);
    database->in_write_ahead |= status == SQLITE_OK;
    /* With the log, NORMAL may lose the last commits to a power cut, but never the database. */
    return status == SQLITE_OK ? database_script(database, "PRAGMA synchronous = NORMAL")
                               : fail_as_sqlite_says(database);
}

void database_leave_write_ahead(Database *database)
{
    if (!database->in_write_ahead)
        return;
    sqlite3_busy_handler(database->handle, NULL, NULL);
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    if (sqlite3_exec(database->handle, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL) != SQLITE_BUSY)
        return;
    /* A reader is still connected. It cannot empty the log, so do that now to make the main file complete. */
    sqlite3_busy_timeout(database->handle, CHECKPOINT_WAIT_SECONDS * 1000);
    sqlite3_wal_checkpoint_v2(database->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}
