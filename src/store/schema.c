#include "store/schema.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "results/metrics.h"

/* See "The Database Header" in SQLite's description of its file format. */
#define SQLITE_MAGIC "SQLite format 3"
enum {
    HEADER_BYTES = 100,
    USER_VERSION_OFFSET = 60,
    APPLICATION_ID_OFFSET = 68,
    APPLICATION_ID = 0x50545853, /* "PTXS" */
};

static bool check_format(Database *database, int64_t application_id, int64_t version, uint32_t newest)
{
    if (application_id != APPLICATION_ID || version < 1)
        return database_fail(database, "not a ptxstat database");
    if (version > newest)
        return database_fail(database,
                             "the database has format version %" G_GINT64_FORMAT
                             ", which needs a newer ptxstat: this one reads up to version %u",
                             version, newest);
    return !database->error;
}

static int32_t header_field(const char *header, size_t offset)
{
    int32_t field;
    memcpy(&field, header + offset, sizeof field);
    return GINT32_FROM_BE(field);
}

bool is_sqlite(Text bytes)
{
    return bytes.length >= sizeof SQLITE_MAGIC && !memcmp(bytes.data, SQLITE_MAGIC, sizeof SQLITE_MAGIC);
}

/* What a short file lacks reads as zeros. */
static bool read_header(const char *path, char header[HEADER_BYTES])
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    size_t count = fread(header, 1, HEADER_BYTES, file);
    memset(header + count, 0, HEADER_BYTES - count);
    fclose(file);
    return true;
}

bool is_sqlite_file(const char *path)
{
    char header[HEADER_BYTES];
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && read_header(path, header) &&
           is_sqlite((Text){header, sizeof header});
}

/* Reads the header ourselves, since merely opening a stranger's database lets SQLite replay its journal. */
static bool check_header(Database *database, const char *path)
{
    char header[HEADER_BYTES];
    if (!read_header(path, header))
        return database_fail(database, "cannot open the database: %s", g_strerror(errno));
    if (!is_sqlite((Text){header, sizeof header}))
        return database_fail(database, "not a ptxstat database");
    return check_format(database, header_field(header, APPLICATION_ID_OFFSET),
                        header_field(header, USER_VERSION_OFFSET), schema_migrations.count);
}

static bool check_file(Database *database, const char *path, bool may_create)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (may_create && errno == ENOENT) ||
               database_fail(database, "cannot open the database: %s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return database_fail(database, "not a ptxstat database, nor a regular file");
    if (status.st_size == 0)
        return may_create || database_fail(database, "not a ptxstat database: the file is empty");
    return check_header(database, path);
}

/* The header may lag behind a write-ahead log, so what counts in the end is SQLite's answer. */
static uint32_t checked_version(Database *database, uint32_t newest)
{
    int64_t version = database_number(database, "PRAGMA user_version");
    return check_format(database, database_number(database, "PRAGMA application_id"), version, newest)
               ? version
               : 0;
}

static void describe_metric(Database *database, const MetricInfo *metric)
{
    static const char *const worse[] = {
        [WORSE_IF_MORE] = "more", [WORSE_IF_LESS] = "less", [WORSE_IF_NEITHER] = NULL};
    DATABASE_RUN(database, "INSERT OR REPLACE INTO metric VALUES (?, ?, ?)", sql_string(metric->name),
                 sql_string(worse[metric->worse]), sql_string(metric->help));
}

static void add_metric(Database *database, const MetricInfo *metric)
{
    static const char *const types[] = {[METRIC_TYPE_COUNT] = "INTEGER",
                                        [METRIC_TYPE_RATIO] = "REAL",
                                        [METRIC_TYPE_FLAG] = "INTEGER",
                                        [METRIC_TYPE_CHOICE] = "TEXT"};
    g_autofree char *add_column =
        g_strdup_printf("ALTER TABLE result ADD COLUMN \"%s\" %s", metric->name, types[metric->type]);
    if (!DATABASE_RUN(database, "SELECT 1 FROM pragma_table_info('result') WHERE name = ?",
                      sql_string(metric->name)))
        database_script(database, add_column);
    describe_metric(database, metric);
}

/* The metrics of a later release stay in the views too. */
static void make_views(Database *database, bool temporary)
{
    g_autoptr(GString) script = g_string_new(schema_views.items[0].content.data);
    if (temporary) {
        g_string_replace(script, "DROP VIEW IF EXISTS ", "DROP VIEW IF EXISTS temp.", 0);
        g_string_replace(script, "CREATE VIEW ", "CREATE TEMP VIEW ", 0);
    }
    g_auto(Rows) row =
        database_rows(database,
                      "SELECT group_concat(printf('r.\"%w\"', name), ', ') FROM (SELECT name FROM "
                      "pragma_table_info('result') WHERE name IN (SELECT name FROM metric) ORDER BY cid)",
                      NULL, 0);
    if (row_next(&row))
        g_string_replace(script, "{metrics}", row_string(&row, 0), 0);
    row_end(&row);
    database_script(database, script->str);
}

static bool is_new(Database *database)
{
    return database_number(database, "SELECT count(*) = 0 FROM sqlite_schema");
}

bool schema_upgrade(Database *database, EmbeddedFiles migrations)
{
    /* The legacy ALTER TABLE does not check views, where one of the user's own could be broken. */
    database_script(database, "PRAGMA legacy_alter_table = ON; BEGIN IMMEDIATE");
    uint32_t version = is_new(database) ? 0 : checked_version(database, migrations.count);
    for (uint32_t i = version; i < migrations.count; i++)
        database_script(database, migrations.items[i].content.data);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        add_metric(database, &metric_table[metric]);
    make_views(database, false);
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %u; COMMIT",
                                             APPLICATION_ID, migrations.count);
    return database_script(database, stamp);
}

/* A writer that is killed as it starts or ends leaves a journal, which only one who may write can play back.
 */
static void recover(const char *path, double wait_seconds)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *journal = g_strconcat(real ? real : path, "-journal", NULL);
    Database database = {0};
    if (g_file_test(journal, G_FILE_TEST_EXISTS) &&
        database_open(&database, path, SQLITE_OPEN_READWRITE, wait_seconds))
        database_number(&database, "PRAGMA user_version");
    database_close(&database);
    g_free(database.error);
}

/* As columns of a SELECT, each after a comma. */
static GString *missing_metrics(Database *database)
{
    GString *columns = g_string_new(NULL);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!DATABASE_RUN(database, "SELECT 1 FROM metric WHERE name = ?",
                          sql_string(metric_table[metric].name)))
            g_string_append_printf(columns, ", NULL AS \"%s\"", metric_table[metric].name);
    return columns;
}

/* Gives a reader of an older database today's tables, metrics and views, as temporary ones. They are kept in
   memory, which must be said first: a later change of that setting would delete them. */
static bool stand_in_for_upgrade(Database *database, uint32_t version)
{
    g_autoptr(GString) missing = missing_metrics(database);
    if (version == schema_migrations.count && !missing->len)
        return !database->error;
    g_autofree char *script = g_strdup_printf(
        "PRAGMA temp_store = MEMORY; CREATE TEMP VIEW result AS SELECT *%s FROM main.result;"
        "CREATE TEMP TABLE metric (name TEXT PRIMARY KEY, worse TEXT, description TEXT) WITHOUT ROWID;"
        "INSERT INTO temp.metric SELECT * FROM main.metric",
        missing->str);
    database_script(database, script);
    if (version < schema_migrations.count)
        database_script(database, schema_stand_ins.items[version - 1].content.data);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        describe_metric(database, &metric_table[metric]);
    make_views(database, true);
    return !database->error;
}

bool schema_reopen_to_read(Database *database, const char *path, double wait_seconds)
{
    if (!database_open(database, path, SQLITE_OPEN_READONLY, wait_seconds))
        return false;
    uint32_t version = checked_version(database, schema_migrations.count);
    return version && stand_in_for_upgrade(database, version);
}

bool schema_open_to_read(Database *database, const char *path, double wait_seconds)
{
    if (!check_file(database, path, false))
        return false;
    recover(path, wait_seconds);
    return schema_reopen_to_read(database, path, wait_seconds);
}

/* Outside the log, a writer that waits for one reader would shut out all the others. A new database is made
   there, though, so that its header says whose it is from the first. */
bool schema_open_to_write(Database *database, const char *path, double wait_seconds)
{
    if (!check_file(database, path, true) ||
        !database_open(database, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, wait_seconds))
        return false;
    if (!is_new(database) && checked_version(database, schema_migrations.count))
        database_enter_write_ahead(database);
    return schema_upgrade(database, schema_migrations);
}
