/* Copies other databases into a store. Each is attached under the name `other`.

   An analysis is written in one go, so its rows have consecutive ids in each table, and it can be copied by
   adding a constant to each kind of id. The statements that copy are derived from the names of the columns,
   so a new table or column is copied without a change here. */
#include "store/readings.h"

#include <sys/stat.h>

#include "store/rows.h"
#include "store/schema.h"

#define NEXT_ID(table) "(SELECT coalesce(max(id), 0) + 1 FROM main." table ")"

/* temp.move describes the analysis that is being copied. For each table, it has the range of the analysis's
   ids in `other`, and the constant to add to them. */
static const char setup_sql[] =
    "CREATE TEMP TABLE IF NOT EXISTS move (id INTEGER PRIMARY KEY, original, analysis_shift,"
    " analysed_module_shift, result_begin, result_end, result_shift, block_begin, block_end, block_shift,"
    " mnemonic_count_begin, mnemonic_count_end, mnemonic_count_shift, access_begin, access_end, "
    "access_shift, sass_count_begin, sass_count_end, sass_count_shift, sass_traffic_count_begin,"
    " sass_traffic_count_end, sass_traffic_count_shift);"
    "INSERT OR IGNORE INTO main.mnemonic (mnemonic, opcode) SELECT mnemonic, opcode FROM other.mnemonic;"
    "CREATE TEMP TABLE IF NOT EXISTS new_mnemonic (original INTEGER PRIMARY KEY, id);"
    "INSERT OR REPLACE INTO temp.new_mnemonic "
    "SELECT o.id, m.id FROM other.mnemonic o JOIN main.mnemonic m USING (mnemonic);"
    "INSERT OR IGNORE INTO main.remark SELECT NULL, rule, severity, message FROM other.remark";

// clang-format off
static const char plan_sql[] =
    "INSERT OR REPLACE INTO temp.move SELECT 1, ?1, " NEXT_ID("analysis") " - ?1, "
    NEXT_ID("analysed_module") " - (SELECT min(id) FROM other.analysed_module WHERE analysis_id = ?1), "
    "min(r.id), max(r.id) + 1, " NEXT_ID("result") " - min(r.id), "
    "min(block_begin), max(block_end), " NEXT_ID("block") " - min(block_begin), "
    "min(count_begin), max(count_end), " NEXT_ID("mnemonic_count") " - min(count_begin), "
    "min(access_begin), max(access_end), " NEXT_ID("access") " - min(access_begin), "
    "NULL, NULL, NULL, NULL, NULL, NULL "
    "FROM other.analysed_module a JOIN other.result r ON r.analysed_id = a.id WHERE a.analysis_id = ?1";

/* The rest of the plan, for a format that has machine code. */
static const char plan_machine_code_sql[] =
    "UPDATE temp.move SET (sass_count_begin, sass_count_end, sass_count_shift, "
    "sass_traffic_count_begin, sass_traffic_count_end, sass_traffic_count_shift) = (SELECT "
    "min(min(opcode_begin, hot_begin)), max(max(opcode_end, hot_end)), "
    NEXT_ID("sass_count") " - min(min(opcode_begin, hot_begin)), "
    "min(traffic_begin), max(traffic_end), " NEXT_ID("sass_traffic_count") " - min(traffic_begin) "
    "FROM other.machine_code WHERE result_id >= result_begin AND result_id < result_end)";
// clang-format on

static const char copy_ptx_sql[] =
    "INSERT OR IGNORE INTO main.ptx (digest, frame) SELECT digest, frame FROM temp.move v "
    "CROSS JOIN other.analysis n ON n.id = v.original CROSS JOIN other.ptx p ON p.id = n.ptx_id";

static const char copy_symbols_sql[] =
    "INSERT INTO main.symbol (template, name, demangled) SELECT template, name, demangled "
    "FROM temp.move v CROSS JOIN other.result r ON r.id >= v.result_begin AND r.id < v.result_end "
    "CROSS JOIN other.symbol s ON s.id = r.symbol_id WHERE true " RENEW_SYMBOL_SQL;

/* Lists the tables to copy, each with the column that ties its rows to their analysis. */
static const char tables_sql[] =
    "SELECT t.name, c.name FROM other.sqlite_schema t JOIN pragma_table_info(t.name, 'other') c "
    "WHERE t.type = 'table' AND t.name NOT IN ('placement', 'function') "
    "AND t.name IN (SELECT name FROM main.sqlite_schema) AND (c.name IN ('analysis_id', 'result_id') OR "
    "c.name = 'id' AND t.name IN ('analysis', 'result', 'block', 'mnemonic_count', 'access', "
    "'sass_count', 'sass_traffic_count'))";

/* The new values of the columns that refer to other rows. `t` is the row that is copied. */
static const struct {
    const char *column, *value;
} references[] = {
    {"analysis_id", "t.analysis_id + v.analysis_shift"},
    {"analysed_id", "t.analysed_id + v.analysed_module_shift"},
    {"result_id", "t.result_id + v.result_shift"},
    {"block_begin", "t.block_begin + v.block_shift"},
    {"block_end", "t.block_end + v.block_shift"},
    {"count_begin", "t.count_begin + v.mnemonic_count_shift"},
    {"count_end", "t.count_end + v.mnemonic_count_shift"},
    {"access_begin", "t.access_begin + v.access_shift"},
    {"access_end", "t.access_end + v.access_shift"},
    {"opcode_begin", "t.opcode_begin + v.sass_count_shift"},
    {"opcode_end", "t.opcode_end + v.sass_count_shift"},
    {"hot_begin", "t.hot_begin + v.sass_count_shift"},
    {"hot_end", "t.hot_end + v.sass_count_shift"},
    {"traffic_begin", "t.traffic_begin + v.sass_traffic_count_shift"},
    {"traffic_end", "t.traffic_end + v.sass_traffic_count_shift"},
    {"ptx_id", "(SELECT m.id FROM other.ptx o JOIN main.ptx m USING (digest) WHERE o.id = t.ptx_id)"},
    {"symbol_id",
     "(SELECT m.id FROM other.symbol o JOIN main.symbol m USING (name) WHERE o.id = t.symbol_id)"},
    {"remark_id", "(SELECT m.id FROM other.remark o JOIN main.remark m USING (message, rule, severity) "
                  "WHERE o.id = t.remark_id)"},
    {"mnemonic_id", "(SELECT id FROM temp.new_mnemonic WHERE original = t.mnemonic_id)"},
};

static const char *copied_value(Arena *arena, const char *table, const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++)
        if (g_str_equal(column, references[i].column))
            return references[i].value;
    return g_str_equal(column, "id") ? arena_format(arena, "t.id + v.%s_shift", table)
                                     : arena_format(arena, "t.\"%s\"", column);
}

static const char *copied_rows(Arena *arena, const char *table, const char *tie)
{
    const char *range = g_str_equal(tie, "id") ? table : "result";
    if (g_str_equal(tie, "analysis_id") || g_str_equal(table, "analysis"))
        return arena_format(arena, "t.%s = v.original", tie);
    return arena_format(arena, "t.%s >= v.%s_begin AND t.%s < v.%s_end", tie, range, tie, range);
}

/* Copies the columns that the table has in both databases. */
static const char *copy_sql(Database *database, Arena *arena, const char *table, const char *tie)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_auto(Rows) row = DATABASE_ROWS(database,
                                     "SELECT name FROM pragma_table_info(?1, 'main') INTERSECT "
                                     "SELECT name FROM pragma_table_info(?1, 'other')",
                                     sql_string(table));
    for (const char *comma = ""; row_next(&row); comma = ", ") {
        g_string_append_printf(columns, "%s\"%s\"", comma, row_string(&row, 0));
        g_string_append_printf(values, "%s%s", comma, copied_value(arena, table, row_string(&row, 0)));
    }
    return arena_format(arena,
                        "INSERT OR FAIL INTO main.\"%s\" (%s) SELECT %s FROM temp.move v "
                        "CROSS JOIN other.\"%s\" t WHERE %s",
                        table, columns->str, values->str, table, copied_rows(arena, table, tie));
}

static bool other_has_table(Database *database, const char *name)
{
    return DATABASE_RUN(database, "SELECT 1 FROM other.sqlite_schema WHERE type = 'table' AND name = ?",
                        sql_string(name));
}

/* The statements that copy the analysis which temp.move describes. */
static StringVector copy_statements(Database *database, Arena *arena)
{
    StringVector statements = {0};
    if (other_has_table(database, "machine_code"))
        VECTOR_PUSH(arena, statements, plan_machine_code_sql);
    VECTOR_PUSH(arena, statements, copy_ptx_sql);
    VECTOR_PUSH(arena, statements, copy_symbols_sql);
    g_auto(Rows) row = database_rows(database, tables_sql, NULL, 0);
    while (row_next(&row))
        VECTOR_PUSH(arena, statements, copy_sql(database, arena, row_string(&row, 0), row_string(&row, 1)));
    return statements;
}

/* Returns the store's id for an analysis of `other`, which it copies unless the store has an equal one. */
static int64_t import_analysis(Database *database, StringVector statements, int64_t original)
{
    int64_t known = DATABASE_RUN(
        database,
        "SELECT m.id FROM other.analysis o JOIN main.analysis m USING (key, analyser) WHERE o.id = ?",
        sql_integer(original));
    if (known || !original)
        return known;
    DATABASE_RUN(database, plan_sql, sql_integer(original));
    VECTOR_EACH (sql, statements)
        database_number(database, *sql);
    return database_number(database, "SELECT original + analysis_shift FROM temp.move");
}

static void import_placements(Database *database, StringVector statements, Arena *arena, Reading *reading)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT ordinal, source, analysis_id, indexed_at FROM other.placement WHERE file_id = ? ORDER BY 1",
        sql_integer(reading->id));
    while (row_next(&row))
        VECTOR_PUSH(arena, reading->placements,
                    (Placement){row_integer(&row, 0), row_copy(&row, 1, arena),
                                import_analysis(database, statements, row_integer(&row, 2)),
                                row_integer(&row, 3)});
}

/* The open query keeps one snapshot of `other` across the store's commits. Stamps are not copied, since each
   holds only for one shard. */
static void import_readings(Store *store, StringVector statements, size_t changes[FILE_CHANGE_COUNT])
{
    /* The NULLs stand in for the columns that format 1 lacks. The tenth column is the file's position. */
    g_auto(Rows) row = database_rows(
        &store->database,
        "SELECT *, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM other.file ORDER BY 10, 1", NULL, 0);
    while (row_next(&row)) {
        g_auto(Arena) arena = {0};
        Reading reading = reading_of_row(&arena, &row);
        import_placements(&store->database, statements, &arena, &reading);
        follow_moved_file(store, &reading);
        FileChange change = readings_add(store, &reading, true);
        store_commit_if_due(store);
        changes[change] += reading.placements.count || change == FILE_DROPPED || change == FILE_REPLACED;
    }
}

/* Takes the finished runs, or the unfinished ones, that are later than the store's. Format 1 has no runs. */
static void import_runs(Database *database, bool finished)
{
    if (other_has_table(database, "run"))
        DATABASE_RUN(
            database,
            "INSERT INTO main.run SELECT * FROM other.run WHERE is_finished = ? ON CONFLICT DO UPDATE SET "
            "is_finished = excluded.is_finished, changed_at = excluded.changed_at "
            "WHERE excluded.changed_at > changed_at",
            sql_integer(finished));
}

static void import_database(Store *store, const char *path, size_t changes[FILE_CHANGE_COUNT])
{
    Database *database = &store->database;
    g_auto(Arena) arena = {0};
    g_autofree char *absolute = path_absolute(store, g_str_equal(path, "-") ? "./-" : path);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", false);
    DATABASE_RUN(database, "ATTACH ? AS other",
                 sql_string(arena_format(&arena, "file://%s?mode=ro", escaped)));
    database_script(database, setup_sql);
    /* Runs are marked as finished last, so that an interrupted merge does not look complete. */
    import_runs(database, false);
    import_readings(store, copy_statements(database, &arena), changes);
    import_runs(database, true);
    database_forget_statements(database);
    database_script(database, "COMMIT; DETACH other; BEGIN IMMEDIATE");
    g_clear_pointer(&store->known_files, g_hash_table_unref);
}

/* Returns NULL, or why the database cannot be merged. Checking first keeps one bad shard from failing the
   store, and with it the other shards. */
static char *check_source(const char *path, double wait_seconds)
{
    Database other = {0};
    if (schema_open_to_read(&other, path, wait_seconds) &&
        !database_number(&other, "SELECT quick_check = 'ok' FROM pragma_quick_check"))
        database_fail(&other, "the database is damaged");
    g_auto(Rows) row = database_rows(&other, "SELECT name FROM metric", NULL, 0);
    while (row_next(&row))
        if (metric_find(text_of(row_string(&row, 0))) == METRIC_COUNT)
            database_fail(&other, "its metric '%s' needs a newer ptxstat", row_string(&row, 0));
    row_end(&row);
    database_close(&other);
    return other.error;
}

static bool is_own_file(const Store *store, const char *path)
{
    struct stat own, other;
    return fstat(store->lock, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

void store_merge(Store *store, const char *const *paths, size_t changes[FILE_CHANGE_COUNT])
{
    follow_moved_folders(store, paths);
    for (; *paths && !store_failed(store); paths++) {
        /* The glob that names the shards may also match the result of an earlier merge. */
        if (is_own_file(store, *paths))
            continue;
        g_autofree char *problem = check_source(*paths, store->database.wait_seconds);
        if (problem)
            diagnose(&store->diagnostics, &store->arena, SEVERITY_ERROR, "%s: %s", *paths, problem);
        else
            import_database(store, *paths, changes);
    }
    store_delete_unused(store);
    if (database_number(&store->database,
                        "SELECT 1 FROM modules GROUP BY label HAVING min(analyser) != max(analyser)"))
        diagnose(&store->diagnostics, &store->arena, SEVERITY_WARNING,
                 "one label has results of several versions of ptxstat; see the column 'analyser' of "
                 "the view 'modules'");
}
