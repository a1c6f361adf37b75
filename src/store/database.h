/* A connection to a SQLite file. After the first failure all calls do nothing, so a caller may run many
   statements and check for an error once. */
#pragma once

#include <math.h>
#include <sqlite3.h>

#include "base/arena.h"
#include "base/digest.h"

typedef struct {
    sqlite3 *handle;
    GHashTable *statements; /* prepared, by the address of their SQL */
    double wait_seconds;    /* how long to wait for a lock that another process holds */
    gint64 wait_began;
    char *error; /* NULL while all is well */
    bool in_write_ahead;
} Database;

/* An argument of a statement. A zeroed value is SQL's NULL. */
typedef struct {
    enum {
        SQL_NULL,
        SQL_INTEGER,
        SQL_REAL,
        SQL_TEXT, /* invalid UTF-8 is replaced, since some clients refuse it */
        SQL_BLOB,
    } type;
    union {
        int64_t integer;
        double real;
        Text text;
    };
} SqlValue;

static inline SqlValue sql_integer(int64_t integer)
{
    return (SqlValue){SQL_INTEGER, .integer = integer};
}

/* Gives NULL for 0, for figures in which 0 means unknown. */
static inline SqlValue sql_nonzero(int64_t integer)
{
    return (SqlValue){integer ? SQL_INTEGER : SQL_NULL, .integer = integer};
}

/* SQLite stores NaN as NULL, and a whole number in an INTEGER column as an integer. */
static inline SqlValue sql_real(double real)
{
    return (SqlValue){SQL_REAL, .real = real};
}

static inline SqlValue sql_string(const char *string)
{
    return string ? (SqlValue){SQL_TEXT, .text = text_of(string)} : (SqlValue){0};
}

static inline SqlValue sql_bytes(const char *string)
{
    return (SqlValue){SQL_BLOB, .text = text_of(string)};
}

static inline SqlValue sql_digest(const Digest *digest)
{
    return digest_is_set(*digest) ? (SqlValue){SQL_BLOB, .text = digest_text(digest)} : (SqlValue){0};
}

/* `flags` are sqlite3_open_v2()'s. The database must be closed even if this fails, and must not move. */
bool database_open(Database *database, const char *path, int flags, double wait_seconds);
/* Rolls back what was not committed. The caller still has to free the error. */
void database_close(Database *database);

/* These record a failure, unless there is one already, and return false. */
bool database_fail(Database *database, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool database_fail_as_locked(Database *database);

/* A busy handler whose context is the Database. It sleeps briefly, or returns false once the wait is over. */
int database_wait(void *context, int attempts);

/* Runs any number of statements that take no arguments. */
bool database_script(Database *database, const char *sql);

/* Prepared statements are cached by the address of their SQL. Call this before freeing SQL that was run. */
void database_forget_statements(Database *database);

/* Runs a statement up to its first row. Returns that row's first column, or 0. */
int64_t database_run(Database *database, const char *sql, const SqlValue *arguments, size_t count);

#define DATABASE_RUN(database, sql, ...)                   \
    database_run(database, sql, (SqlValue[]){__VA_ARGS__}, \
                 sizeof((SqlValue[]){__VA_ARGS__}) / sizeof(SqlValue))

/* A cursor over the rows of a statement. Only one cursor at a time may be open on each statement. */
typedef struct {
    Database *database;
    sqlite3_stmt *statement; /* NULL after a failure */
} Rows;

/* Arguments that are not given keep their last values. Text and bytes among the arguments must last until the
   rows are ended. */
Rows database_rows(Database *database, const char *sql, const SqlValue *arguments, size_t count);

#define DATABASE_ROWS(database, sql, ...)                   \
    database_rows(database, sql, (SqlValue[]){__VA_ARGS__}, \
                  sizeof((SqlValue[]){__VA_ARGS__}) / sizeof(SqlValue))

/* Returns false at the end, and after any failure. */
bool row_next(Rows *rows);
void row_end(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, row_end)

/* SQL's NULL reads as a zeroed value. Strings and bytes last until the next row, unless they are copied. */
int64_t row_integer(const Rows *rows, int column);
const char *row_string(const Rows *rows, int column);
Text row_bytes(const Rows *rows, int column);
Digest row_digest(const Rows *rows, int column);

static inline bool row_is_null(const Rows *rows, int column)
{
    return sqlite3_column_type(rows->statement, column) == SQLITE_NULL;
}

/* The inverse of sql_real(): NULL reads as NaN. */
static inline double row_figure(const Rows *rows, int column)
{
    return row_is_null(rows, column) ? NAN : sqlite3_column_double(rows->statement, column);
}

static inline const char *row_copy(const Rows *rows, int column, Arena *arena)
{
    return arena_string(arena, row_string(rows, column));
}

/* Runs an INSERT, and gives the id of the new row. */
#define DATABASE_INSERT(database, sql, ...) \
    (DATABASE_RUN(database, sql, __VA_ARGS__), database_last_id(database))

static inline int64_t database_last_id(const Database *database)
{
    return database->error ? 0 : sqlite3_last_insert_rowid(database->handle);
}

static inline int64_t database_number(Database *database, const char *sql)
{
    return database_run(database, sql, NULL, 0);
}

/* In write-ahead mode, readers can work while a writer does. A writer leaves that mode at its end, unless
   others are connected, so that the database is one file and can be read from a read-only folder. */
bool database_enter_write_ahead(Database *database);
void database_leave_write_ahead(Database *database);
