#include "store/readings.h"

KnownFile readings_find(Store *store, const char *label, const char *path)
{
    KnownFile file = {0};
    g_auto(Rows) row = DATABASE_ROWS(
        &store->database, "SELECT stamp, content, units, indexed_at FROM file WHERE label = ? AND path = ?",
        sql_string(label), sql_bytes(path));
    for (; row_next(&row); file.readings++) {
        Digest content = row_digest(&row, 1);
        file.holds_code |= row_integer(&row, 2) > 0;
        file.lacks_content |= !digest_is_set(content);
        file.has_changed |= file.readings && (file.lacks_content || !digest_equal(content, file.content));
        if (file.readings && row_integer(&row, 3) <= file.indexed_at)
            continue;
        file.stamp = row_digest(&row, 0);
        file.content = content;
        file.units = row_integer(&row, 2);
        file.indexed_at = row_integer(&row, 3);
    }
    return file;
}

Reading reading_of_row(Arena *arena, const Rows *row)
{
    return (Reading){.id = row_integer(row, 0),
                     .label = row_copy(row, 1, arena),
                     .path = row_copy(row, 2, arena),
                     .version = row_digest(row, 5),
                     .selection = row_digest(row, 6),
                     .units = row_integer(row, 7),
                     .indexed_at = row_integer(row, 8),
                     .content = row_digest(row, 10),
                     .shard = row_copy(row, 11, arena),
                     .filters = {row_copy(row, 12, arena), row_copy(row, 13, arena), row_copy(row, 14, arena),
                                 row_copy(row, 15, arena), (unsigned)row_integer(row, 16)}};
}

static int64_t insert_empty_reading(Database *database, const Reading *reading)
{
    const Selection *filters = &reading->filters;
    return DATABASE_INSERT(
        database,
        "INSERT INTO file (label, path, path_text, version, selection, content, shard, kernel, target, "
        "source, arches, switches, units, indexed_at, position) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, coalesce("
        "(SELECT position FROM file WHERE label = ?1 AND path = ?2), (SELECT max(id) + 1 FROM file), 1))",
        sql_string(reading->label), sql_bytes(reading->path), sql_string(reading->path),
        sql_digest(&reading->version), sql_digest(&reading->selection), sql_digest(&reading->content),
        sql_string(reading->shard), sql_string(filters->kernel), sql_string(filters->target),
        sql_string(filters->source), sql_string(filters->arches), sql_integer(filters->switches));
}

static FileChange update_placement(Database *database, int64_t file_id, const Placement *placement,
                                   bool is_merged)
{
    SqlValue values[] = {sql_integer(file_id), sql_integer(placement->ordinal), sql_string(placement->source),
                         sql_nonzero(placement->analysis), sql_integer(placement->indexed_at)};
    g_auto(Rows) old = database_rows(database,
                                     "SELECT id, source = ?3 AND analysis_id IS ?4, indexed_at >= ?5 "
                                     "FROM placement WHERE file_id = ?1 AND ordinal = ?2",
                                     values, G_N_ELEMENTS(values));
    int64_t id = row_next(&old) ? row_integer(&old, 0) : 0;
    if (id && is_merged && row_integer(&old, 2))
        return FILE_UNCHANGED;
    if (id && row_integer(&old, 1)) {
        DATABASE_RUN(database, "UPDATE placement SET indexed_at = ? WHERE id = ?",
                     sql_integer(placement->indexed_at), sql_integer(id));
        return FILE_UNCHANGED;
    }
    if (id)
        DATABASE_RUN(database, "DELETE FROM placement WHERE id = ?", sql_integer(id));
    /* OR FAIL spares SQLite a journal for undoing the rows that the trigger adds. */
    database_run(database,
                 "INSERT OR FAIL INTO placement (file_id, ordinal, source, analysis_id, indexed_at) "
                 "VALUES (?, ?, ?, ?, ?)",
                 values, G_N_ELEMENTS(values));
    return id ? FILE_REPLACED : FILE_ADDED;
}

static FileChange update_reading(Database *database, int64_t id, const Reading *reading, bool is_merged)
{
    DATABASE_RUN(database,
                 "UPDATE file SET stamp = ?2, units = max(units, ?3), indexed_at = max(indexed_at, ?4), "
                 "shard = iif(shard = ?5, shard, NULL) WHERE id = ?1",
                 sql_integer(id), sql_digest(&reading->stamp), sql_integer(reading->units),
                 sql_integer(reading->indexed_at), sql_string(reading->shard));
    FileChange change = FILE_UNCHANGED;
    VECTOR_EACH (placement, reading->placements) {
        FileChange own = update_placement(database, id, placement, is_merged);
        change = MAX(change, own);
    }
    return change;
}

/* Returns the id of the stored reading that saw the same content under the same selection, or 0. */
static int64_t find_same_reading(Database *database, const Reading *reading, int64_t *indexed_at)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT id, indexed_at FROM file WHERE label = ? AND path = ? AND version IS ? AND content IS ?",
        sql_string(reading->label), sql_bytes(reading->path), sql_digest(&reading->version),
        sql_digest(&reading->content));
    bool is_found = row_next(&row);
    *indexed_at = is_found ? row_integer(&row, 1) : 0;
    return is_found ? row_integer(&row, 0) : 0;
}

/* A shard's own database never gets the other shards, so there a partial reading replaces an earlier one. */
static void drop_earlier_readings_of_shard(Database *database, int64_t id, const Reading *reading)
{
    DATABASE_RUN(database,
                 "DELETE FROM file WHERE label = ? AND path = ? AND selection = ? AND shard = ? AND id != ?",
                 sql_string(reading->label), sql_bytes(reading->path), sql_digest(&reading->selection),
                 sql_string(reading->shard), sql_integer(id));
}

/* The error that a file could not be read is dropped once the file has been read at a later time. */
static void drop_outdated_errors(Database *database, const Reading *reading)
{
    SqlValue label = sql_string(reading->label), path = sql_bytes(reading->path);
    DATABASE_RUN(
        database,
        "DELETE FROM placement WHERE ordinal < 0 AND file_id IN (SELECT id FROM file WHERE label = ?1 AND "
        "path = ?2) AND (SELECT indexed_at FROM file WHERE label = ?1 AND path = ?2 AND version NOT NULL "
        "ORDER BY 1 DESC) >= max(indexed_at, (SELECT indexed_at FROM file WHERE id = file_id))",
        label, path);
    DATABASE_RUN(database,
                 "DELETE FROM file WHERE label = ? AND path = ? AND version IS NULL AND NOT EXISTS "
                 "(SELECT 1 FROM placement WHERE file_id = file.id)",
                 label, path);
}

static int64_t count_functions(Database *database, const Reading *reading)
{
    return DATABASE_RUN(
        database,
        "SELECT count(*) FROM file CROSS JOIN placement p ON p.file_id = file.id "
        "CROSS JOIN module m ON m.placement_id = p.id CROSS JOIN function f ON f.module_id = m.id "
        "WHERE file.label = ? AND path = ?",
        sql_string(reading->label), sql_bytes(reading->path));
}

/* Compares the rows that the file now shows with those from before the reading. */
static FileChange visible_change(Store *store, const Reading *reading, KnownFile old, int64_t old_functions)
{
    if (!readings_find(store, reading->label, reading->path).holds_code)
        return FILE_DROPPED;
    int64_t gained = count_functions(&store->database, reading) - old_functions;
    if (!gained && !reading->placements.count)
        return FILE_UNCHANGED;
    return gained > 0 && digest_equal(old.content, reading->content) ? FILE_ADDED : FILE_REPLACED;
}

FileChange readings_add(Store *store, Reading *reading, bool is_merged)
{
    Database *database = &store->database;
    KnownFile old = readings_find(store, reading->label, reading->path);
    /* A new reading is the latest even if the clock has been set back. */
    if (!is_merged)
        reading->indexed_at = MAX(reading->indexed_at, old.indexed_at + 1);
    int64_t was_read_at;
    int64_t id = find_same_reading(database, reading, &was_read_at);
    bool keeps_rank = id && (was_read_at == old.indexed_at || was_read_at >= reading->indexed_at);
    bool may_hide_rows = old.holds_code && digest_is_set(reading->version) &&
                         (!id || (!keeps_rank && !digest_equal(old.content, reading->content)));
    int64_t old_functions = may_hide_rows ? count_functions(database, reading) : 0;
    id = id ? id : insert_empty_reading(database, reading);
    FileChange change = update_reading(database, id, reading, is_merged);
    if (!old.readings)
        return change;
    if (reading->shard && !is_merged)
        drop_earlier_readings_of_shard(database, id, reading);
    drop_outdated_errors(database, reading);
    if (change != FILE_UNCHANGED || !keeps_rank)
        update_visibility(database, reading->label, reading->path, old.readings > 1);
    if (!DATABASE_RUN(database, "SELECT 1 FROM file WHERE id = ?", sql_integer(id)))
        return FILE_OUTDATED;
    return may_hide_rows ? visible_change(store, reading, old, old_functions) : change;
}

static Digest absent_content(void)
{
    return digest_of(text_of("absent"));
}

FileChange readings_add_absence(Store *store, const char *label, const char *path, const Selection *filters)
{
    Reading reading = {.label = label,
                       .path = path,
                       .content = absent_content(),
                       .filters = *filters,
                       .indexed_at = g_get_real_time()};
    reading.version = reading.selection = selection_digest(filters);
    return readings_add(store, &reading, false);
}

void readings_move(Store *store, const char *label, const char *from, const char *to)
{
    Database *database = &store->database;
    bool joins = readings_find(store, label, to).holds_code;
    if (!joins)
        DATABASE_RUN(database, "DELETE FROM file WHERE label = ? AND path = ?", sql_string(label),
                     sql_bytes(to));
    DATABASE_RUN(database, "UPDATE file SET path = ?, path_text = ? WHERE label = ? AND path = ?",
                 sql_bytes(to), sql_string(to), sql_string(label), sql_bytes(from));
    if (joins)
        update_visibility(database, label, to, true);
}

size_t readings_drop_label(Store *store, const char *label)
{
    Database *database = &store->database;
    int64_t dropped = DATABASE_RUN(
        database, "SELECT count(DISTINCT path) FROM file WHERE label = ? AND units", sql_string(label));
    DATABASE_RUN(database, "DELETE FROM file WHERE label = ?", sql_string(label));
    DATABASE_RUN(database, "DELETE FROM run WHERE label = ?", sql_string(label));
    return (size_t)dropped;
}

StringVector readings_list(Store *store, Arena *arena, const char *label, const char *folder)
{
    const char *prefix = folder && !g_str_equal(folder, "/") ? folder : "";
    size_t length = strlen(prefix);
    Digest absent = absent_content();
    StringVector paths = {0};
    g_auto(Rows) row = DATABASE_ROWS(
        &store->database,
        "SELECT DISTINCT path FROM file WHERE path >= ? AND label = ? AND content IS NOT ? ORDER BY path",
        sql_bytes(prefix), sql_string(label), sql_digest(&absent));
    for (const char *path; row_next(&row) && g_str_has_prefix(path = row_string(&row, 0), prefix);)
        if (!length || !path[length] || path[length] == '/')
            VECTOR_PUSH(arena, paths, arena_string(arena, path));
    return paths;
}

char *readings_spelling(Store *store, const char *label, const char *path)
{
    g_auto(Rows) row = DATABASE_ROWS(&store->database,
                                     "SELECT p.source FROM file CROSS JOIN placement p ON p.file_id = "
                                     "file.id WHERE label = ? AND path = ?",
                                     sql_string(label), sql_bytes(path));
    size_t length = row_next(&row) ? path_length_in_source(path, row_string(&row, 0)) : 0;
    return length ? g_strndup(row_string(&row, 0), length) : NULL;
}
