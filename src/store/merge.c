/* An analysis is written in one go, so its rows have consecutive ids in each table. It is copied by adding a
   constant to each kind of id. The statements follow from the names of the columns, so that a new table or
   column of the schema is copied too. */
#include "store/merge.h"

#include "store/aliases.h"
#include "store/paths.h"
#include "store/runs.h"
#include "store/schema.h"

/* ?1 is the analysis in the other database, and ?2 its copy. */
static const char plan_sql[] =
    "INSERT OR REPLACE INTO temp.move SELECT 1, ?1, ?2, "
    " (SELECT coalesce(max(id), 0) + 1 FROM main.analysed_module) -"
    " (SELECT min(id) FROM other.analysed_module WHERE analysis_id = ?1),"
    " min(r.id), max(r.id) + 1, (SELECT coalesce(max(id), 0) + 1 FROM main.result) - min(r.id),"
    " min(block_begin), max(block_end), (SELECT coalesce(max(id), 0) + 1 FROM main.block) - min(block_begin),"
    " min(count_begin), max(count_end),"
    " (SELECT coalesce(max(id), 0) + 1 FROM main.mnemonic_count) - min(count_begin),"
    " min(access_begin), max(access_end),"
    " (SELECT coalesce(max(id), 0) + 1 FROM main.access) - min(access_begin) "
    "FROM other.analysed_module a JOIN other.result r ON r.analysed_id = a.id WHERE a.analysis_id = ?1";

static const char setup_sql[] =
    "CREATE TEMP TABLE IF NOT EXISTS move (id INTEGER PRIMARY KEY, original, copy, analysed_module_shift,"
    " result_first, result_last, result_shift, block_first, block_last, block_shift, mnemonic_count_first,"
    " mnemonic_count_last, mnemonic_count_shift, access_first, access_last, access_shift);"
    "INSERT OR IGNORE INTO main.mnemonic (mnemonic, opcode) SELECT mnemonic, opcode FROM other.mnemonic;"
    "INSERT OR IGNORE INTO main.remark SELECT NULL, rule, severity, message FROM other.remark";

static const char copy_symbols_sql[] =
    "INSERT INTO main.symbol (template, name, demangled) SELECT template, name, demangled "
    "FROM temp.move v CROSS JOIN other.result r ON r.id >= v.result_first AND r.id < v.result_last "
    "CROSS JOIN other.symbol s ON s.id = r.symbol_id WHERE true " RENEW_SYMBOL_SQL;

/* With the column that ties each to its analysis. */
static const char tables_sql[] =
    "SELECT t.name, c.name FROM other.sqlite_schema t JOIN pragma_table_info(t.name, 'other') c "
    "WHERE t.type = 'table' AND t.name NOT IN ('placement', 'function') "
    "AND t.name IN (SELECT name FROM main.sqlite_schema) AND (c.name IN ('analysis_id', 'result_id') OR "
    "c.name = 'id' AND t.name IN ('result', 'block', 'mnemonic_count', 'access'))";

static const struct {
    const char *column, *value;
} references[] = {
    {"analysis_id", "v.copy"},
    {"analysed_id", "t.analysed_id + v.analysed_module_shift"},
    {"result_id", "t.result_id + v.result_shift"},
    {"block_begin", "t.block_begin + v.block_shift"},
    {"block_end", "t.block_end + v.block_shift"},
    {"count_begin", "t.count_begin + v.mnemonic_count_shift"},
    {"count_end", "t.count_end + v.mnemonic_count_shift"},
    {"access_begin", "t.access_begin + v.access_shift"},
    {"access_end", "t.access_end + v.access_shift"},
    {"symbol_id",
     "(SELECT m.id FROM other.symbol o JOIN main.symbol m USING (name) WHERE o.id = t.symbol_id)"},
    {"remark_id", "(SELECT m.id FROM other.remark o JOIN main.remark m USING (message, rule, severity) "
                  "WHERE o.id = t.remark_id)"},
    {"mnemonic_id",
     "(SELECT m.id FROM other.mnemonic o JOIN main.mnemonic m USING (mnemonic) WHERE o.id = t.mnemonic_id)"},
};

typedef struct {
    Store *store;
    Database *database;
    VECTOR(const char *) copies; /* a statement for each table */
    bool has_recorded_options;   /* which format 1 lacks */
} Merge;

/* The statements must last as long as the database is open. */
static Arena *lasting(const Merge *merge)
{
    return &merge->store->rows.arena;
}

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
    return g_str_equal(tie, "analysis_id")
               ? "t.analysis_id = v.original"
               : arena_format(arena, "t.%s >= v.%s_first AND t.%s < v.%s_last", tie, range, tie, range);
}

static const char *copy_sql(Merge *merge, const char *table, const char *tie)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_auto(Rows) row = DATABASE_ROWS(merge->database,
                                     "SELECT name FROM pragma_table_info(?1, 'main') INTERSECT "
                                     "SELECT name FROM pragma_table_info(?1, 'other')",
                                     sql_string(table));
    for (const char *comma = ""; row_next(&row); comma = ", ") {
        g_string_append_printf(columns, "%s\"%s\"", comma, row_string(&row, 0));
        g_string_append_printf(values, "%s%s", comma, copied_value(&scratch, table, row_string(&row, 0)));
    }
    return arena_format(lasting(merge),
                        "INSERT OR FAIL INTO main.\"%s\" (%s) SELECT %s FROM temp.move v "
                        "CROSS JOIN other.\"%s\" t WHERE %s",
                        table, columns->str, values->str, table, copied_rows(&scratch, table, tie));
}

static void prepare_copies(Merge *merge)
{
    database_script(merge->database, setup_sql);
    merge->has_recorded_options = database_number(merge->database, "PRAGMA other.user_version") > 1;
    VECTOR_PUSH(lasting(merge), merge->copies, copy_symbols_sql);
    g_auto(Rows) row = database_rows(merge->database, tables_sql, NULL, 0);
    while (row_next(&row)) {
        const char *sql = copy_sql(merge, row_string(&row, 0), row_string(&row, 1));
        VECTOR_PUSH(lasting(merge), merge->copies, sql);
    }
}

static int64_t copy_analysis(Merge *merge, SqlValue original)
{
    Database *database = merge->database;
    DATABASE_RUN(database,
                 "INSERT OR IGNORE INTO main.ptx (digest, frame) SELECT digest, frame FROM other.ptx "
                 "WHERE id = (SELECT ptx_id FROM other.analysis WHERE id = ?)",
                 original);
    int64_t copy =
        DATABASE_INSERT(database,
                        "INSERT INTO main.analysis (key, analyser, block_x, block_y, block_z, ptx_id) "
                        "SELECT key, analyser, block_x, block_y, block_z, "
                        "(SELECT m.id FROM other.ptx o JOIN main.ptx m USING (digest) WHERE o.id = ptx_id) "
                        "FROM other.analysis WHERE id = ?",
                        original);
    if (merge->has_recorded_options)
        DATABASE_RUN(database,
                     "UPDATE main.analysis SET recorded_options = (SELECT recorded_options FROM "
                     "other.analysis WHERE id = ?) WHERE id = ?",
                     original, sql_integer(copy));
    DATABASE_RUN(database, plan_sql, original, sql_integer(copy));
    VECTOR_EACH (sql, merge->copies)
        database_number(database, *sql);
    return copy;
}

static int64_t own_analysis(Merge *merge, int64_t original)
{
    int64_t known = DATABASE_RUN(
        merge->database,
        "SELECT m.id FROM other.analysis o JOIN main.analysis m USING (key, analyser) WHERE o.id = ?",
        sql_integer(original));
    return known || !original ? known : copy_analysis(merge, sql_integer(original));
}

static void read_placements(Merge *merge, int64_t file_id, Arena *arena, StoredFile *file)
{
    g_auto(Rows) row = DATABASE_ROWS(
        merge->database,
        "SELECT ordinal, source, analysis_id, indexed_at FROM other.placement WHERE file_id = ? ORDER BY 1",
        sql_integer(file_id));
    while (row_next(&row))
        VECTOR_PUSH(arena, file->placements,
                    (Placement){row_integer(&row, 0), arena_string(arena, row_string(&row, 1)),
                                own_analysis(merge, row_integer(&row, 2)), row_integer(&row, 3)});
}

/* The open query holds one view of the other database across our commits. Stamps are left behind, since they
   speak for one shard. The NULLs stand for the columns that format 1 lacks. */
static void copy_files(Merge *merge, size_t changes[FILE_CHANGE_COUNT])
{
    enum {
        ID,
        LABEL,
        PATH,
        VERSION = 5,
        SELECTION,
        UNITS,
        INDEXED_AT,
        POSITION,
        CONTENT,
        SHARD,
        FILTERS
    };
    g_auto(Aliases) aliases = {0};
    g_auto(Rows) row = database_rows(
        merge->database,
        "SELECT *, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM other.file ORDER BY 10, 1", NULL, 0);
    while (row_next(&row)) {
        g_auto(Arena) arena = {0};
        StoredFile file = {row_string(&row, LABEL),
                           row_string(&row, PATH),
                           .version = row_digest(&row, VERSION),
                           .selection = row_digest(&row, SELECTION),
                           .content = row_digest(&row, CONTENT),
                           .filters = selection_of_row(&arena, &row, FILTERS),
                           .shard = row_string(&row, SHARD),
                           .units = row_integer(&row, UNITS),
                           .indexed_at = row_integer(&row, INDEXED_AT)};
        read_placements(merge, row_integer(&row, ID), &arena, &file);
        aliases_join(&aliases, merge->store, &file);
        FileChange change = files_put(merge->store, &file, PUT_IF_LATER);
        changes[change] += file.placements.count || change == FILE_DROPPED || change == FILE_REPLACED;
    }
}

/* Damage is looked for first, so that one bad shard cannot stop the others. */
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

char *merge_database(Store *store, const char *path, size_t changes[FILE_CHANGE_COUNT])
{
    Merge merge = {.store = store, .database = &store->database};
    char *problem = check_source(path, store->database.wait_seconds);
    if (problem)
        return problem;
    g_autofree char *absolute = path_absolute(g_str_equal(path, "-") ? "./-" : path);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", false);
    g_autofree char *uri = g_strconcat("file://", escaped, "?mode=ro", NULL);
    DATABASE_RUN(merge.database, "ATTACH ? AS other", sql_string(uri));
    prepare_copies(&merge);
    runs_merge(store, false);
    copy_files(&merge, changes);
    runs_merge(store, true);
    database_script(merge.database, "COMMIT; DETACH other; BEGIN IMMEDIATE");
    return NULL;
}
