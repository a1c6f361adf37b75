/* Reads what `nsys export --type sqlite` writes. Each launch is a row of one table, whose names are ids in
   StringIds. Only newer versions have the columns of the mangled name and of the cluster. */
#include <sqlite3.h>

#include "input/trace/readers.h"

#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"

enum {
    COLUMN_NAME,
    COLUMN_BLOCK,
    COLUMN_GRID = COLUMN_BLOCK + 3,
    COLUMN_CLUSTER = COLUMN_GRID + 3,
    COLUMN_DYNAMIC_SHARED = COLUMN_CLUSTER + 3,
    COLUMN_NANOSECONDS,
};

static bool can_prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    bool is_valid = sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK;
    sqlite3_finalize(statement);
    return is_valid;
}

static char *launches_sql(sqlite3 *database)
{
    bool has_mangled = can_prepare(database, "SELECT mangledName FROM " KERNELS);
    bool has_clusters = can_prepare(database, "SELECT clusterX, clusterY, clusterZ FROM " KERNELS);
    bool has_times = can_prepare(database, "SELECT k.start, k.end FROM " KERNELS " k");
    return g_strdup_printf(
        "SELECT coalesce(nullif(mangled.value, ''), demangled.value), blockX, blockY, blockZ, "
        "gridX, gridY, gridZ, %s, dynamicSharedMemory, %s FROM " KERNELS " k "
        "LEFT JOIN StringIds mangled ON mangled.id = %s "
        "LEFT JOIN StringIds demangled ON demangled.id = k.demangledName",
        has_clusters ? "clusterX, clusterY, clusterZ" : "0, 0, 0", has_times ? "k.end - k.start" : "1",
        has_mangled ? "k.mangledName" : "NULL");
}

static void add_row(Trace *trace, sqlite3_stmt *row)
{
    bool has_shared = sqlite3_column_type(row, COLUMN_DYNAMIC_SHARED) == SQLITE_INTEGER;
    TraceRecord record = {.shared_bytes = has_shared ? sqlite3_column_int64(row, COLUMN_DYNAMIC_SHARED) : -1,
                          .microseconds = sqlite3_column_double(row, COLUMN_NANOSECONDS) / 1000};
    for (int i = 0; i < 3; i++) {
        record.block[i] = sqlite3_column_int64(row, COLUMN_BLOCK + i);
        record.grid[i] = sqlite3_column_int64(row, COLUMN_GRID + i);
        record.cluster[i] = sqlite3_column_int64(row, COLUMN_CLUSTER + i);
    }
    trace_add(trace, (const char *)sqlite3_column_text(row, COLUMN_NAME), &record);
}

static bool read_rows(Trace *trace, sqlite3 *database)
{
    g_autofree char *sql = launches_sql(database);
    sqlite3_stmt *row;
    if (sqlite3_prepare_v2(database, sql, -1, &row, NULL) != SQLITE_OK)
        return false;
    while (sqlite3_step(row) == SQLITE_ROW)
        add_row(trace, row);
    return sqlite3_finalize(row) == SQLITE_OK;
}

static const char *read_database(Trace *trace, sqlite3 *database)
{
    /* A view in their place could run without end. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    if (can_prepare(database, "SELECT 1 FROM sqlite_master")) {
        if (!can_prepare(database, "SELECT id, value FROM StringIds"))
            return "this database is not an export of Nsight Systems: it has no table StringIds";
        /* An export has only the tables that it has rows for. */
        if (!can_prepare(database, "SELECT 1 FROM " KERNELS) || read_rows(trace, database))
            return NULL;
    }
    return arena_format(&trace->arena, "its launches cannot be read: %s", sqlite3_errmsg(database));
}

const char *read_nsight_export(Trace *trace, const char *path)
{
    /* SQLite gives a meaning of its own to a relative name that starts with "file:" or ":". */
    g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    sqlite3 *database;
    int status = sqlite3_open_v2(plain, &database, SQLITE_OPEN_READONLY, NULL);
    const char *problem = status == SQLITE_OK ? read_database(trace, database) : sqlite3_errstr(status);
    sqlite3_close(database);
    return problem;
}
