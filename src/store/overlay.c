#include "store/overlay.h"

#include "base/vector.h"
#include "store/paths.h"
#include "store/selection.h"

typedef struct {
    int64_t id;
    Digest selection, content;
    Selection filters;
    bool knows_filters; /* format 1 kept only their digest */
    bool is_whole;      /* no shard is missing */
    bool is_stale;
    uint32_t age; /* 0 for the latest */
    bool shows;   /* any module or diagnostic */
} Reading;

typedef VECTOR(Reading) Readings;

typedef struct {
    Database *database;
    Arena arena;
    const char *path;
    Readings readings; /* by rank */
    Reading *reading;  /* whose rows are being added */
    /* By a module's place and target, and by those and a function's name: the first Reading to have it. */
    GHashTable *modules, *functions;
    GHashTable *shown; /* the ShownModules, by all that the view `modules` says of them */
} Overlay;

typedef struct {
    int64_t id;
    const Reading *reading;
} ShownModule;

/* A module of the reading that is being added. */
typedef struct {
    int64_t placement, analysed;
    const char *source, *target;
    const char *key, *description;
} Candidate;

static bool replaces_all_of(const Reading *later, const Reading *earlier)
{
    return later->is_whole && (digest_equal(later->selection, earlier->selection) ||
                               (later->knows_filters && !selection_is_filtered(&later->filters)));
}

static void delete_reading(Database *database, const Reading *reading)
{
    DATABASE_RUN(database, "DELETE FROM file WHERE id = ?", sql_integer(reading->id));
}

/* The latest first, and without those that a later one replaces, which it deletes. */
static Readings readings_that_stay(Overlay *overlay, const char *label)
{
    Readings kept = {0};
    /* SQLite allows the row that a query stands on to be deleted. */
    g_auto(Rows) row = DATABASE_ROWS(
        overlay->database,
        "SELECT id, selection, content, units = (SELECT count(*) FROM placement WHERE file_id = file.id AND "
        "ordinal >= 0), kernel, target, source, arches, switches FROM file "
        "WHERE label = ? AND path = ? AND version NOT NULL ORDER BY indexed_at DESC, id",
        sql_string(label), sql_bytes(overlay->path));
    while (row_next(&row)) {
        Reading reading = {row_integer(&row, 0),
                           row_digest(&row, 1),
                           row_digest(&row, 2),
                           selection_of_row(&overlay->arena, &row, 4),
                           .is_whole = row_integer(&row, 3),
                           .age = kept.count};
        reading.knows_filters = digest_equal(reading.selection, selection_digest(&reading.filters));
        reading.is_stale = kept.count && !(digest_is_set(reading.content) &&
                                           digest_equal(reading.content, kept.items[0].content));
        bool is_replaced = false;
        VECTOR_EACH (later, kept)
            is_replaced |= replaces_all_of(later, &reading);
        if (is_replaced)
            delete_reading(overlay->database, &reading);
        else
            VECTOR_PUSH(&overlay->arena, kept, reading);
    }
    return kept;
}

/* A reading that left out the PTX, and has nothing else to offer, gives way to a current one that has it. */
static unsigned tier_of(const Reading *reading)
{
    return reading->is_stale ? 2 : reading->filters.switches & SELECT_NO_NEW_FIGURES ? 1 : 0;
}

static void rank_readings(Overlay *overlay, Readings by_time)
{
    for (unsigned tier = 0; tier <= 2; tier++)
        VECTOR_EACH (reading, by_time)
            if (tier_of(reading) == tier)
                VECTOR_PUSH(&overlay->arena, overlay->readings, *reading);
}

/* True if a higher reading has the key. Else it becomes this reading's. */
static bool is_taken(const Overlay *overlay, GHashTable *owners, const char *key)
{
    const Reading *owner = g_hash_table_lookup(owners, key);
    if (!owner)
        g_hash_table_insert(owners, (void *)key, overlay->reading);
    return owner && owner != overlay->reading;
}

/* True if `later` would have all that its filters take of what `reading` has, were that still in the file. */
static bool outdates(const Reading *later, const Reading *reading)
{
    return reading->is_stale && later->age < reading->age && later->is_whole && later->knows_filters &&
           !digest_equal(later->content, reading->content);
}

/* Of a function or, for a NULL name, of the whole module. */
static bool has_left_file(const Overlay *overlay, const Candidate *module, const char *name,
                          const char *demangled)
{
    VECTOR_EACH (later, overlay->readings)
        if (outdates(later, overlay->reading) &&
            selection_takes_module(&later->filters, module->source, module->target) &&
            (name ? selection_takes_function(&later->filters, name, demangled) : !later->filters.kernel))
            return true;
    return false;
}

static bool is_module_replaced(const Overlay *overlay, const Candidate *module)
{
    const Reading *owner = g_hash_table_lookup(overlay->modules, module->key);
    if (owner && owner != overlay->reading)
        return true;
    if (overlay->reading->knows_filters && !overlay->reading->filters.kernel)
        g_hash_table_insert(overlay->modules, (void *)module->key, overlay->reading);
    return has_left_file(overlay, module, NULL, NULL);
}

static void mark_as_mixed(Database *database, int64_t module_id)
{
    DATABASE_RUN(database, "UPDATE module SET is_mixed = true WHERE id = ?", sql_integer(module_id));
}

/* Parts of a module from two readings share a row, if they agree in all that the row says. */
static int64_t show_module(Overlay *overlay, const Candidate *module)
{
    const ShownModule *twin = g_hash_table_lookup(overlay->shown, module->description);
    overlay->reading->shows = true;
    if (twin && twin->reading != overlay->reading) {
        mark_as_mixed(overlay->database, twin->id);
        return twin->id;
    }
    ShownModule shown = {
        DATABASE_INSERT(
            overlay->database,
            "INSERT INTO module (placement_id, analysed_id, label, source, target, variant, is_stale) "
            "SELECT ?, a.id, nullif(file.label, ''), ?, a.target, a.variant, ? "
            "FROM analysed_module a, file WHERE a.id = ? AND file.id = ?",
            sql_integer(module->placement), sql_string(module->source),
            sql_integer(overlay->reading->is_stale), sql_integer(module->analysed),
            sql_integer(overlay->reading->id)),
        overlay->reading};
    g_hash_table_insert(overlay->shown, (void *)module->description,
                        arena_copy(&overlay->arena, &shown, sizeof shown));
    return shown.id;
}

static void add_functions(Overlay *overlay, const Candidate *module)
{
    int64_t module_id = 0;
    bool hides_some = false;
    g_auto(Rows) row = DATABASE_ROWS(overlay->database,
                                     "SELECT r.id, s.name, s.demangled FROM result r JOIN symbol s ON s.id = "
                                     "r.symbol_id WHERE r.analysed_id = ? ORDER BY r.id",
                                     sql_integer(module->analysed));
    while (row_next(&row)) {
        const char *name = row_string(&row, 1);
        if (is_taken(overlay, overlay->functions,
                     arena_format(&overlay->arena, "%s %s", module->key, name)) ||
            has_left_file(overlay, module, name, row_string(&row, 2))) {
            hides_some = true;
            continue;
        }
        module_id = module_id ? module_id : show_module(overlay, module);
        DATABASE_RUN(overlay->database, "INSERT INTO function (module_id, result_id) VALUES (?, ?)",
                     sql_integer(module_id), sql_integer(row_integer(&row, 0)));
    }
    if (module_id && hides_some)
        mark_as_mixed(overlay->database, module_id);
    else if (!module_id && !hides_some)
        show_module(overlay, module);
}

static Candidate candidate_at(Overlay *overlay, const Rows *row)
{
    Arena *arena = &overlay->arena;
    Candidate module = {row_integer(row, 0), row_integer(row, 1), .source = row_string(row, 2),
                        .target = row_string(row, 3)};
    const char *place = module.source + path_length_in_source(overlay->path, module.source);
    module.key = arena_format(arena, "%s %s", place, module.target ? module.target : "");
    module.description =
        arena_format(arena, "%s %d %s", module.key, overlay->reading->is_stale, row_string(row, 4));
    return module;
}

static void add_modules(Overlay *overlay)
{
    g_auto(Rows) row = DATABASE_ROWS(
        overlay->database,
        "SELECT p.id, a.id, p.source, a.target, printf('%Q %d %Q %Q %Q %d %Q %d %d %d %d', ptx_version, "
        "ptx_bytes, variant, ptxas_version, ptxas_options, counts_are_unconfirmed, analyser, ptx_id, "
        "block_x, block_y, block_z) "
        "FROM placement p JOIN analysis n ON n.id = p.analysis_id JOIN analysed_module a ON a.analysis_id = "
        "n.id "
        "WHERE p.file_id = ? ORDER BY p.ordinal, a.id",
        sql_integer(overlay->reading->id));
    while (row_next(&row)) {
        Candidate module = candidate_at(overlay, &row);
        if (is_module_replaced(overlay, &module))
            continue;
        DATABASE_RUN(overlay->database, "UPDATE placement SET is_replaced = false WHERE id = ?",
                     sql_integer(module.placement));
        add_functions(overlay, &module);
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
}

static bool shows_errors(Database *database, const Reading *reading)
{
    return DATABASE_RUN(database,
                        "SELECT 1 FROM placement JOIN diagnostic USING (analysis_id) "
                        "WHERE file_id = ? AND NOT is_replaced AND severity = 'error'",
                        sql_integer(reading->id));
}

/* Only the lowest can be emptied, since any other may be hiding rows below it. A whole one keeps its row,
   which still outdates what a merge may bring. */
static void empty_spent_readings(Overlay *overlay)
{
    while (overlay->readings.count) {
        Reading lowest = VECTOR_POP(overlay->readings);
        if (!lowest.is_stale || lowest.shows || shows_errors(overlay->database, &lowest))
            return;
        DATABASE_RUN(overlay->database, "DELETE FROM placement WHERE file_id = ?", sql_integer(lowest.id));
        DATABASE_RUN(overlay->database, "UPDATE file SET units = 0 WHERE id = ?", sql_integer(lowest.id));
        if (!lowest.is_whole)
            delete_reading(overlay->database, &lowest);
    }
}

static void fill_rows(Overlay *overlay)
{
    g_autoptr(GHashTable) modules = overlay->modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = overlay->functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shown = overlay->shown = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (reading, overlay->readings)
        clear_rows(overlay->database, sql_integer(reading->id));
    VECTOR_EACH (reading, overlay->readings) {
        overlay->reading = reading;
        add_modules(overlay);
    }
    VECTOR_EACH (reading, overlay->readings)
        total_mixed_modules(overlay->database, sql_integer(reading->id));
}

void overlay_readings(Database *database, const char *label, const char *path, bool was_overlaid)
{
    Overlay overlay = {database, .path = path};
    rank_readings(&overlay, readings_that_stay(&overlay, label));
    if (overlay.readings.count > 1 || was_overlaid)
        fill_rows(&overlay);
    empty_spent_readings(&overlay);
    arena_free(&overlay.arena);
}
