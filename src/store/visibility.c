/* Decides which rows the views show of a file that has several readings.

   The latest reading says what the file holds now, and a reading that saw other content is stale. Readings
   are ranked: current ones before stale ones, and then later ones before earlier ones. A row is hidden if a
   higher reading has the same module or function. A stale row is also hidden if a later reading would have
   had it, were it still in the file. The result does not depend on the order in which the readings came. */
#include "store/readings.h"

typedef struct {
    Reading stored;
    bool knows_filters; /* false in rows from format 1, which kept only their digest */
    bool is_whole;      /* no shard is missing */
    bool is_stale;
    uint32_t age; /* 0 for the latest */
    bool shows_modules;
} RankedReading;

typedef struct {
    Database *database;
    Arena arena;
    const char *path;
    VECTOR(RankedReading) readings; /* the highest first */
    /* These map a module's key, or that and a function's name, to the first reading that has it. */
    GHashTable *modules, *functions;
    GHashTable *shown; /* maps a module's description to the StoredModule that got a row for it */
} Visibility;

/* A module of one reading. */
typedef struct {
    RankedReading *reading;
    int64_t placement, analysed;
    const char *source, *target;
    const char *key;         /* its place in the file, and its target */
    const char *description; /* all that the view `modules` says of it */
    int64_t id;              /* of its row in `module`, or 0 while it has none */
} StoredModule;

static bool replaces_all_of(const RankedReading *later, const RankedReading *earlier)
{
    return later->is_whole && (digest_equal(later->stored.selection, earlier->stored.selection) ||
                               (later->knows_filters && !selection_is_filtered(&later->stored.filters)));
}

static void delete_reading(Database *database, const RankedReading *reading)
{
    DATABASE_RUN(database, "DELETE FROM file WHERE id = ?", sql_integer(reading->stored.id));
}

/* Reads the readings, the latest first, and deletes those that a later one replaces in full. */
static void find_readings(Visibility *visibility, const char *label)
{
    /* SQLite allows deleting the row that a query is on. */
    g_auto(Rows) row = DATABASE_ROWS(
        visibility->database,
        "SELECT *, units = (SELECT count(*) FROM placement WHERE file_id = file.id AND ordinal >= 0) "
        "FROM file WHERE label = ? AND path = ? AND version NOT NULL ORDER BY indexed_at DESC, id",
        sql_string(label), sql_bytes(visibility->path));
    while (row_next(&row)) {
        Reading stored = reading_of_row(&visibility->arena, &row);
        RankedReading reading = {
            stored, .knows_filters = digest_equal(stored.selection, selection_digest(&stored.filters)),
            .is_whole = row_integer(&row, sqlite3_column_count(row.statement) - 1),
            .age = visibility->readings.count};
        reading.is_stale =
            reading.age && !(digest_is_set(stored.content) &&
                             digest_equal(stored.content, visibility->readings.items[0].stored.content));
        bool is_replaced = false;
        VECTOR_EACH (later, visibility->readings)
            is_replaced |= replaces_all_of(later, &reading);
        if (is_replaced)
            delete_reading(visibility->database, &reading);
        else
            VECTOR_PUSH(&visibility->arena, visibility->readings, reading);
    }
}

/* A reading that skipped the PTX and changed no figure has less to show than the other current ones. */
static unsigned tier_of(const RankedReading *reading)
{
    return reading->is_stale ? 2 : reading->stored.filters.switches & SELECT_NO_NEW_FIGURES ? 1 : 0;
}

static int compare_ranks(const void *left, const void *right)
{
    const RankedReading *a = left, *b = right;
    return tier_of(a) != tier_of(b) ? COMPARE(tier_of(a), tier_of(b)) : COMPARE(a->age, b->age);
}

/* True if a higher reading has claimed the key. Otherwise the module's reading claims it. */
static bool is_taken(const StoredModule *module, GHashTable *owners, const char *key)
{
    const RankedReading *owner = g_hash_table_lookup(owners, key);
    if (!owner)
        g_hash_table_insert(owners, (void *)key, module->reading);
    return owner && owner != module->reading;
}

/* True if `later` saw the whole file after it changed. What its filters take but it lacks has then gone. */
static bool outdates(const RankedReading *later, const RankedReading *reading)
{
    return reading->is_stale && later->age < reading->age && later->is_whole && later->knows_filters &&
           !digest_equal(later->stored.content, reading->stored.content);
}

/* True if a later reading shows that the function has gone or, for a NULL name, that the whole module has. */
static bool has_left_file(const Visibility *visibility, const StoredModule *module, const char *name,
                          const char *demangled)
{
    VECTOR_EACH (later, visibility->readings)
        if (outdates(later, module->reading) &&
            selection_takes_module(&later->stored.filters, module->source, module->target) &&
            (name ? selection_takes_function(&later->stored.filters, name, demangled)
                  : !later->stored.filters.kernel))
            return true;
    return false;
}

static bool is_module_replaced(const Visibility *visibility, const StoredModule *module)
{
    const RankedReading *owner = g_hash_table_lookup(visibility->modules, module->key);
    if (owner && owner != module->reading)
        return true;
    if (module->reading->knows_filters && !module->reading->stored.filters.kernel)
        g_hash_table_insert(visibility->modules, (void *)module->key, module->reading);
    return has_left_file(visibility, module, NULL, NULL);
}

static void mark_as_mixed(Database *database, int64_t module_id)
{
    DATABASE_RUN(database, "UPDATE module SET is_mixed = true WHERE id = ?", sql_integer(module_id));
}

/* Gives the module a row. Parts of a module from two readings share a row if it describes both. */
static void show_module(Visibility *visibility, StoredModule *module)
{
    const StoredModule *twin = g_hash_table_lookup(visibility->shown, module->description);
    module->reading->shows_modules = true;
    if (twin && twin->reading != module->reading) {
        module->id = twin->id;
        mark_as_mixed(visibility->database, module->id);
        return;
    }
    module->id = DATABASE_INSERT(
        visibility->database,
        "INSERT INTO module (placement_id, analysed_id, label, source, target, variant, is_stale) "
        "SELECT ?, id, nullif(?, ''), ?, target, variant, ? FROM analysed_module WHERE id = ?",
        sql_integer(module->placement), sql_string(module->reading->stored.label), sql_string(module->source),
        sql_integer(module->reading->is_stale), sql_integer(module->analysed));
    g_hash_table_insert(visibility->shown, (void *)module->description,
                        arena_copy(&visibility->arena, module, sizeof *module));
}

static void add_functions(Visibility *visibility, StoredModule *module)
{
    bool hides_some = false;
    g_auto(Rows) row =
        DATABASE_ROWS(visibility->database,
                      "SELECT r.id, s.name, s.demangled FROM result r "
                      "JOIN symbol s ON s.id = r.symbol_id WHERE r.analysed_id = ? ORDER BY r.id",
                      sql_integer(module->analysed));
    while (row_next(&row)) {
        const char *name = row_string(&row, 1);
        if (is_taken(module, visibility->functions,
                     arena_format(&visibility->arena, "%s %s", module->key, name)) ||
            has_left_file(visibility, module, name, row_string(&row, 2))) {
            hides_some = true;
            continue;
        }
        if (!module->id)
            show_module(visibility, module);
        DATABASE_RUN(visibility->database, "INSERT INTO function (module_id, result_id) VALUES (?, ?)",
                     sql_integer(module->id), sql_integer(row_integer(&row, 0)));
    }
    if (module->id && hides_some)
        mark_as_mixed(visibility->database, module->id);
    else if (!module->id && !hides_some)
        show_module(visibility, module);
}

static StoredModule module_of_row(Visibility *visibility, RankedReading *reading, const Rows *row)
{
    Arena *arena = &visibility->arena;
    StoredModule module = {reading, row_integer(row, 0), row_integer(row, 1), .source = row_string(row, 2),
                           .target = row_string(row, 3)};
    const char *place = module.source + path_length_in_source(visibility->path, module.source);
    module.key = arena_format(arena, "%s %s", place, module.target ? module.target : "");
    module.description = arena_format(arena, "%s %d %s", module.key, reading->is_stale, row_string(row, 4));
    return module;
}

static void add_modules(Visibility *visibility, RankedReading *reading)
{
    g_auto(Rows) row = DATABASE_ROWS(
        visibility->database,
        "SELECT p.id, a.id, p.source, a.target, printf('%Q %d %Q %Q %Q %d %Q %d %d %d %d', ptx_version, "
        "ptx_bytes, variant, ptxas_version, ptxas_options, counts_are_unconfirmed, analyser, ptx_id, "
        "block_x, block_y, block_z) FROM placement p JOIN analysis n ON n.id = p.analysis_id "
        "JOIN analysed_module a ON a.analysis_id = n.id WHERE p.file_id = ? ORDER BY p.ordinal, a.id",
        sql_integer(reading->stored.id));
    while (row_next(&row)) {
        StoredModule module = module_of_row(visibility, reading, &row);
        if (is_module_replaced(visibility, &module))
            continue;
        DATABASE_RUN(visibility->database, "UPDATE placement SET is_replaced = false WHERE id = ?",
                     sql_integer(module.placement));
        add_functions(visibility, &module);
    }
}

#define PLACEMENTS_OF_READING "(SELECT id FROM placement WHERE file_id = ?)"

static void clear_rows(Database *database, SqlValue reading)
{
    DATABASE_RUN(database,
                 "DELETE FROM function WHERE module_id IN (SELECT id FROM module WHERE placement_id "
                 "IN " PLACEMENTS_OF_READING ")",
                 reading);
    DATABASE_RUN(database, "DELETE FROM module WHERE placement_id IN " PLACEMENTS_OF_READING, reading);
    DATABASE_RUN(database,
                 "UPDATE placement SET is_replaced = EXISTS (SELECT 1 FROM analysed_module a WHERE "
                 "a.analysis_id = placement.analysis_id) WHERE file_id = ?",
                 reading);
}

static void total_mixed_modules(Database *database, SqlValue reading)
{
    DATABASE_RUN(database,
                 "INSERT INTO mnemonic_total SELECT 0, m.id, c.mnemonic_id, sum(c.count) FROM module m "
                 "CROSS JOIN function f ON f.module_id = m.id CROSS JOIN result r ON r.id = f.result_id "
                 "CROSS JOIN mnemonic_count c ON c.id >= r.count_begin AND c.id < r.count_end "
                 "WHERE m.is_mixed AND m.placement_id IN " PLACEMENTS_OF_READING " GROUP BY 2, 3",
                 reading);
    DATABASE_RUN(database,
                 "INSERT INTO sass_total SELECT 0, m.id, c.mnemonic_id, sum(c.count), "
                 "sum(c.count * (r.instructions IS NULL)) FROM module m "
                 "CROSS JOIN function f ON f.module_id = m.id CROSS JOIN result r ON r.id = f.result_id "
                 "CROSS JOIN machine_code s ON s.result_id = r.id "
                 "CROSS JOIN sass_count c ON c.id >= s.opcode_begin AND c.id < s.opcode_end "
                 "WHERE m.is_mixed AND m.placement_id IN " PLACEMENTS_OF_READING " GROUP BY 2, 3",
                 reading);
}

static bool shows_errors(Database *database, const RankedReading *reading)
{
    return DATABASE_RUN(database,
                        "SELECT 1 FROM placement JOIN diagnostic USING (analysis_id) "
                        "WHERE file_id = ? AND NOT is_replaced AND severity = 'error'",
                        sql_integer(reading->stored.id));
}

/* Frees the analyses of stale readings that show nothing. It works up from the lowest, since a higher reading
   may be hiding rows below it. A whole reading keeps its row, to outdate any that a merge may bring. */
static void empty_hidden_readings(Visibility *visibility)
{
    while (visibility->readings.count) {
        RankedReading lowest = VECTOR_POP(visibility->readings);
        if (!lowest.is_stale || lowest.shows_modules || shows_errors(visibility->database, &lowest))
            return;
        DATABASE_RUN(visibility->database, "DELETE FROM placement WHERE file_id = ?",
                     sql_integer(lowest.stored.id));
        DATABASE_RUN(visibility->database, "UPDATE file SET units = 0 WHERE id = ?",
                     sql_integer(lowest.stored.id));
        if (!lowest.is_whole)
            delete_reading(visibility->database, &lowest);
    }
}

static void fill_rows(Visibility *visibility)
{
    visibility->modules = g_hash_table_new(g_str_hash, g_str_equal);
    visibility->functions = g_hash_table_new(g_str_hash, g_str_equal);
    visibility->shown = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (reading, visibility->readings)
        clear_rows(visibility->database, sql_integer(reading->stored.id));
    VECTOR_EACH (reading, visibility->readings)
        add_modules(visibility, reading);
    VECTOR_EACH (reading, visibility->readings)
        total_mixed_modules(visibility->database, sql_integer(reading->stored.id));
    g_hash_table_unref(visibility->modules);
    g_hash_table_unref(visibility->functions);
    g_hash_table_unref(visibility->shown);
}

void update_visibility(Database *database, const char *label, const char *path, bool had_several)
{
    Visibility visibility = {database, .path = path};
    find_readings(&visibility, label);
    VECTOR_SORT(visibility.readings, compare_ranks);
    /* The rows of a reading that has always been alone are right as the schema's trigger made them. */
    if (visibility.readings.count > 1 || had_several)
        fill_rows(&visibility);
    empty_hidden_readings(&visibility);
    arena_free(&visibility.arena);
}
