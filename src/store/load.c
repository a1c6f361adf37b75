#include "store/load.h"

#include "results/names.h"
#include "store/schema.h"

enum {
    WAIT_SECONDS = 60
};

/* The metrics are found by name, so a database with more or fewer of them than this release has will do. */
#define FUNCTIONS_SQL(condition)                                                              \
    "SELECT s.name, s.demangled, r.id, r.kind = 'entry', r.line, r.linked, r.launch_bounds, " \
    "r.is_free_of_dynamic_shared, r.* FROM function f JOIN result r ON r.id = f.result_id "   \
    "JOIN symbol s ON s.id = r.symbol_id WHERE " condition " ORDER BY f.id"

enum {
    COLUMN_NAME,
    COLUMN_DEMANGLED,
    COLUMN_RESULT,
    COLUMN_IS_ENTRY,
    COLUMN_LINE,
    COLUMN_LINKED,
    COLUMN_BOUNDS,
    COLUMN_IS_FREE_OF_DYNAMIC_SHARED,
};

static const char *kept_string(Arena *arena, const Rows *row, int column)
{
    return arena_string(arena, row_string(row, column));
}

ModuleIds load_module_ids(Database *database, Arena *arena, const char *label)
{
    ModuleIds ids = {0};
    g_auto(Rows) row =
        DATABASE_ROWS(database,
                      "SELECT m.id FROM file CROSS JOIN placement p ON p.file_id = file.id "
                      "CROSS JOIN module m ON m.placement_id = p.id WHERE ?1 IS NULL OR file.label = ?1 "
                      "ORDER BY file.position, file.path, p.ordinal, m.analysed_id",
                      sql_string(label));
    while (row_next(&row))
        VECTOR_PUSH(arena, ids, row_integer(&row, 0));
    return ids;
}

ModuleResult *load_module(Database *database, int64_t module_id)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT source, m.target, ptx_version, ptx_bytes, m.variant, ptxas_version, ptxas_options, label, "
        "counts_are_unconfirmed, is_outside_usual_section FROM module m JOIN analysed_module a ON a.id = "
        "m.analysed_id "
        "WHERE m.id = ?",
        sql_integer(module_id));
    if (!row_next(&row))
        return NULL;
    ModuleResult *module = module_result_new(row_string(&row, 0));
    Arena *arena = &module->arena;
    module->is_module = true;
    module->target = kept_string(arena, &row, 1);
    module->ptx_version = kept_string(arena, &row, 2);
    module->ptx_bytes = (size_t)row_integer(&row, 3);
    module->variant = kept_string(arena, &row, 4);
    module->toolchain = (Toolchain){kept_string(arena, &row, 5), kept_string(arena, &row, 6)};
    module->label = kept_string(arena, &row, 7);
    module->counts_are_unconfirmed = row_integer(&row, 8);
    module->is_outside_usual_section = row_integer(&row, 9);
    return module;
}

static LaunchBounds bounds_of(const char *text)
{
    uint32_t numbers[8] = {0};
    char *rest = (char *)text;
    for (size_t i = 0; rest && i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = (uint32_t)strtoul(rest, &rest, 10);
    return (LaunchBounds){
        {numbers[0], numbers[1], numbers[2]}, {numbers[3], numbers[4], numbers[5]}, numbers[6], numbers[7]};
}

static const SourceLocation *load_spill_place(Database *database, SqlValue result, SqlValue position,
                                              Arena *arena)
{
    const SourceLocation *inner = NULL;
    g_auto(Rows) row = DATABASE_ROWS(database,
                                     "SELECT file, line, column_number, inlined_function FROM spill_place "
                                     "WHERE result_id = ? AND position = ? ORDER BY depth DESC",
                                     result, position);
    while (row_next(&row)) {
        SourceLocation place = {kept_string(arena, &row, 0), (uint32_t)row_integer(&row, 1),
                                (uint32_t)row_integer(&row, 2), kept_string(arena, &row, 3),
                                .inlined_at = inner};
        inner = arena_copy(arena, &place, sizeof place);
    }
    return inner;
}

static void load_measured_lists(Database *database, SqlValue result, Arena *arena, FunctionResult *function)
{
    g_auto(Rows) spill = DATABASE_ROWS(
        database, "SELECT position, count FROM spill_count WHERE result_id = ? ORDER BY 1", result);
    while (row_next(&spill))
        VECTOR_PUSH(
            arena, function->spills,
            (SpillSite){load_spill_place(database, result, sql_integer(row_integer(&spill, 0)), arena),
                        (uint32_t)row_integer(&spill, 1)});
    g_auto(Rows) note = DATABASE_ROWS(
        database, "SELECT code, message, line FROM ptxas_note WHERE result_id = ? ORDER BY position", result);
    while (row_next(&note))
        VECTOR_PUSH(arena, function->ptxas_notes,
                    (PtxasNote){kept_string(arena, &note, 0), kept_string(arena, &note, 1),
                                (uint32_t)row_integer(&note, 2)});
}

static double metric_at(const Rows *row, int column, Metric metric)
{
    if (sqlite3_column_type(row->statement, column) == SQLITE_NULL)
        return UNKNOWN;
    return metric_table[metric].choices ? metric_choice_value(metric, row_string(row, column))
                                        : sqlite3_column_double(row->statement, column);
}

typedef VECTOR(Metric) ColumnMetrics;

static ColumnMetrics metrics_of_columns(Arena *arena, const Rows *row)
{
    ColumnMetrics metrics = {0};
    for (int column = 0; column < sqlite3_column_count(row->statement); column++)
        VECTOR_PUSH(arena, metrics, metric_find(text_of(sqlite3_column_name(row->statement, column))));
    return metrics;
}

static FunctionResult function_at(Arena *arena, const Rows *row, ColumnMetrics metrics)
{
    FunctionResult function =
        function_result_of(kept_string(arena, row, COLUMN_NAME), kept_string(arena, row, COLUMN_DEMANGLED),
                           row_integer(row, COLUMN_IS_ENTRY));
    function.line = (uint32_t)row_integer(row, COLUMN_LINE);
    function.bounds = bounds_of(row_string(row, COLUMN_BOUNDS));
    function.is_free_of_dynamic_shared = row_integer(row, COLUMN_IS_FREE_OF_DYNAMIC_SHARED);
    if (sqlite3_column_type(row->statement, COLUMN_LINKED) != SQLITE_NULL)
        function.linkage = row_integer(row, COLUMN_LINKED) ? LINKAGE_DONE : LINKAGE_PENDING;
    for (uint32_t column = 0; column < metrics.count; column++)
        if (metrics.items[column] != METRIC_COUNT)
            function.metrics[metrics.items[column]] = metric_at(row, (int)column, metrics.items[column]);
    load_measured_lists(row->database, sql_integer(row_integer(row, COLUMN_RESULT)), arena, &function);
    return function;
}

static void add_functions(Rows *row, const char *pattern, ModuleResult *module)
{
    ColumnMetrics metrics = {0};
    while (row_next(row)) {
        if (pattern &&
            !name_matches(pattern, row_string(row, COLUMN_NAME), row_string(row, COLUMN_DEMANGLED)))
            continue;
        if (!metrics.count)
            metrics = metrics_of_columns(&module->arena, row);
        VECTOR_PUSH(&module->arena, module->functions, function_at(&module->arena, row, metrics));
    }
}

void load_functions(Database *database, int64_t module_id, const char *pattern, ModuleResult *module)
{
    g_auto(Rows) row = DATABASE_ROWS(database, FUNCTIONS_SQL("f.module_id = ?"), sql_integer(module_id));
    add_functions(&row, pattern, module);
}

ModuleResult *load_function(Database *database, int64_t function_id, int64_t *module_id)
{
    *module_id =
        DATABASE_RUN(database, "SELECT module_id FROM function WHERE id = ?", sql_integer(function_id));
    ModuleResult *module = load_module(database, *module_id);
    g_auto(Rows) row = DATABASE_ROWS(database, FUNCTIONS_SQL("f.id = ?"), sql_integer(function_id));
    if (module)
        add_functions(&row, NULL, module);
    return module;
}

BlockShape load_ptx(Database *database, int64_t module_id, ModuleResult *module)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT block_x, block_y, block_z, digest, frame FROM module m JOIN placement p ON p.id = "
        "m.placement_id JOIN analysis n ON n.id = p.analysis_id LEFT JOIN ptx ON ptx.id = n.ptx_id "
        "WHERE m.id = ?",
        sql_integer(module_id));
    if (!row_next(&row))
        return (BlockShape){0};
    Text frame = row_bytes(&row, 4);
    if (frame.length && module->ptx_bytes)
        module->ptx = (PackedPtx){row_digest(&row, 3),
                                  {arena_copy(&module->arena, frame.data, frame.length), frame.length}};
    return (BlockShape){(uint32_t)row_integer(&row, 0), (uint32_t)row_integer(&row, 1),
                        (uint32_t)row_integer(&row, 2)};
}

const char *load_recorded_options(Database *database, int64_t module_id, Arena *arena)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT coalesce(n.recorded_options, a.ptxas_options) FROM module m JOIN analysed_module a ON a.id = "
        "m.analysed_id JOIN analysis n ON n.id = a.analysis_id WHERE m.id = ?",
        sql_integer(module_id));
    return row_next(&row) ? kept_string(arena, &row, 0) : NULL;
}

char *load_label_problem(Database *database, const char *label)
{
    if (!label || DATABASE_RUN(database, "SELECT 1 FROM file WHERE label = ? AND (units OR version IS NULL)",
                               sql_string(label)))
        return NULL;
    g_auto(Rows) row = database_rows(database,
                                     "SELECT group_concat(quote(label), ', ') FROM (SELECT DISTINCT label "
                                     "FROM file WHERE label > '' AND units ORDER BY 1)",
                                     NULL, 0);
    const char *labels = row_next(&row) ? row_string(&row, 0) : NULL;
    return g_strdup_printf("the database has no label '%s'; it has %s", label, labels ? labels : "none");
}

static bool check_label(Database *database, const char *label)
{
    g_autofree char *problem = load_label_problem(database, label);
    return problem ? database_fail(database, "%s", problem) : !database->error;
}

bool load_open(Database *database, const char *path, const char *label)
{
    return schema_open_to_read(database, path, WAIT_SECONDS) && database_script(database, "BEGIN") &&
           check_label(database, label);
}

void load_warn_of_labels(Database *database, const char *path, const char *label, Diagnostics *diagnostics,
                         Arena *arena)
{
    if (!label && database_number(database, "SELECT min(label) != max(label) FROM file WHERE units"))
        diagnose(diagnostics, arena, SEVERITY_WARNING,
                 "all of its labels are taken together; %s@LABEL takes one", path);
}

#define OF_LABEL "coalesce(coalesce(label, '') = ?1, true)"

/* Each query gives how many there are, and the first. */
static const struct {
    const char *sql, *cause, *remedy;
} gaps[GAP_COUNT] = {
    [GAP_UNFINISHED_RUN] = {"SELECT count(*), min(path) FROM run WHERE NOT is_finished AND " OF_LABEL,
                            "an index was interrupted, or is still running, on", "run it to its end"},
    /* Hosts may see one file under different paths, so its version and content are what it is known by. */
    [GAP_MISSING_SHARD] =
        {"SELECT count(DISTINCT path), min(path) FROM (SELECT min(path) AS path FROM file LEFT JOIN "
         "placement ON file_id = file.id AND ordinal >= 0 WHERE " OF_LABEL
         " GROUP BY label, version, content HAVING count(DISTINCT ordinal) < max(units))",
         "shards are missing for", "see the column 'complete' of the view 'files'"},
    [GAP_STALE_ROWS] = {"SELECT count(*), min(path) FROM files WHERE stale AND " OF_LABEL,
                        "rows are stale, from before what may be a change to",
                        "index it with no filter, or with --prune if it is gone; see the column 'stale'"},
    [GAP_ERRORS] = {"SELECT count(DISTINCT source), min(source) FROM errors WHERE " OF_LABEL,
                    "some inputs were not read whole:", "the view 'errors' lists them"},
};

char *load_gap(Database *database, const char *label, Gap gap)
{
    g_auto(Rows) row = DATABASE_ROWS(database, gaps[gap].sql, sql_string(label));
    int64_t count = row_next(&row) ? row_integer(&row, 0) : 0;
    if (!count)
        return NULL;
    g_autofree char *first = text_printable(row_bytes(&row, 1));
    g_autofree char *more =
        count > 1 ? g_strdup_printf(" and %" G_GINT64_FORMAT " more", count - 1) : g_strdup("");
    return g_strdup_printf("%s %s%s (%s)", gaps[gap].cause, first, more, gaps[gap].remedy);
}

char *load_incompleteness(Database *database, const char *label)
{
    GString *message = g_string_new(NULL);
    for (Gap gap = 0; gap < GAP_COUNT; gap++) {
        g_autofree char *cause = load_gap(database, label, gap);
        if (cause)
            g_string_append_printf(message, "%s%s",
                                   message->len ? "; " : "the database is incomplete: ", cause);
    }
    return g_string_free(message, !message->len);
}

void load_check_whole(Database *database, const char *label)
{
    g_autofree char *problem = load_incompleteness(database, label);
    if (problem)
        database_fail(database, "%s", problem);
}
