#include "store/files.h"

#include "store/overlay.h"
#include "store/paths.h"

KnownFile files_find(Store *store, const char *label, const char *path)
{
    /* With one max() among the columns, SQLite takes the plain ones from the row that has it. */
    g_auto(Rows) row = DATABASE_ROWS(
        &store->database,
        "SELECT count(*), sum(units) > 0, count(DISTINCT coalesce(content, id)) > 1, stamp, content, units, "
        "max(indexed_at) FROM file WHERE label = ? AND path = ?",
        sql_string(label), sql_bytes(path));
    if (!row_next(&row))
        return (KnownFile){0};
    return (KnownFile){row_integer(&row, 0), row_integer(&row, 1), row_integer(&row, 2), row_digest(&row, 3),
                       row_digest(&row, 4),  row_integer(&row, 5), row_integer(&row, 6)};
}

static FileChange put_placement(Database *database, int64_t file_id, const Placement *placement, PutRule rule)
{
    SqlValue values[] = {sql_integer(file_id), sql_integer(placement->ordinal), sql_string(placement->source),
                         sql_nonzero(placement->analysis), sql_integer(placement->indexed_at)};
    g_auto(Rows) old = database_rows(database,
                                     "SELECT id, source = ?3 AND analysis_id IS ?4, indexed_at >= ?5 "
                                     "FROM placement WHERE file_id = ?1 AND ordinal = ?2",
                                     values, G_N_ELEMENTS(values));
    int64_t id = row_next(&old) ? row_integer(&old, 0) : 0;
    if (id && rule == PUT_IF_LATER && row_integer(&old, 2))
        return FILE_UNCHANGED;
    if (id && row_integer(&old, 1)) {
        DATABASE_RUN(database, "UPDATE placement SET indexed_at = ? WHERE id = ?",
                     sql_integer(placement->indexed_at), sql_integer(id));
        return FILE_UNCHANGED;
    }
    if (id)
        DATABASE_RUN(database, "DELETE FROM placement WHERE id = ?", sql_integer(id));
    database_run(database,
                 "INSERT INTO placement (file_id, ordinal, source, analysis_id, indexed_at) "
                 "VALUES (?, ?, ?, ?, ?)",
                 values, G_N_ELEMENTS(values));
    return id ? FILE_REPLACED : FILE_ADDED;
}

/* Its row, or 0; and the time in that row. */
static int64_t find_reading(Database *database, const StoredFile *file, int64_t *indexed_at)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT id, indexed_at FROM file WHERE label = ? AND path = ? AND version IS ? AND content IS ?",
        sql_string(file->label), sql_bytes(file->path), sql_digest(&file->version),
        sql_digest(&file->content));
    bool is_found = row_next(&row);
    *indexed_at = is_found ? row_integer(&row, 1) : 0;
    return is_found ? row_integer(&row, 0) : 0;
}

static int64_t add_reading(Database *database, const StoredFile *file)
{
    const Selection *filters = &file->filters;
    return DATABASE_INSERT(
        database,
        "INSERT INTO file (label, path, path_text, version, selection, content, shard, kernel, target, "
        "source, "
        "arches, switches, units, indexed_at, position) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, "
        "coalesce("
        "(SELECT position FROM file WHERE label = ?1 AND path = ?2), (SELECT max(id) + 1 FROM file), 1))",
        sql_string(file->label), sql_bytes(file->path), sql_string(file->path), sql_digest(&file->version),
        sql_digest(&file->selection), sql_digest(&file->content), sql_string(file->shard),
        sql_string(filters->kernel), sql_string(filters->target), sql_string(filters->source),
        sql_string(filters->arches), sql_integer(filters->switches));
}

static FileChange fill_reading(Database *database, int64_t id, const StoredFile *file, int64_t indexed_at,
                               PutRule rule)
{
    DATABASE_RUN(database,
                 "UPDATE file SET stamp = ?2, units = max(units, ?3), indexed_at = max(indexed_at, ?4), "
                 "shard = iif(shard = ?5, shard, NULL) WHERE id = ?1",
                 sql_integer(id), sql_digest(&file->stamp), sql_integer(file->units), sql_integer(indexed_at),
                 sql_string(file->shard));
    FileChange change = FILE_UNCHANGED;
    VECTOR_EACH (placement, file->placements) {
        FileChange own = put_placement(database, id, placement, rule);
        change = MAX(change, own);
    }
    return change;
}

/* A shard's own database never gets the other shards, so here a reading need not be whole to replace one. */
static void drop_older_of_shard(Database *database, int64_t id, const StoredFile *file)
{
    DATABASE_RUN(database,
                 "DELETE FROM file WHERE label = ? AND path = ? AND selection = ? AND shard = ? AND id != ?",
                 sql_string(file->label), sql_bytes(file->path), sql_digest(&file->selection),
                 sql_string(file->shard), sql_integer(id));
}

/* Any later reading ends the error about a file that could not be read. */
static void drop_ended_errors(Database *database, const StoredFile *file)
{
    SqlValue key[] = {sql_string(file->label), sql_bytes(file->path)};
    database_run(
        database,
        "DELETE FROM placement WHERE ordinal < 0 AND file_id IN (SELECT id FROM file WHERE label = ?1 AND "
        "path = ?2) AND (SELECT indexed_at FROM file WHERE label = ?1 AND path = ?2 AND version NOT NULL "
        "ORDER BY 1 DESC) >= max(indexed_at, (SELECT indexed_at FROM file WHERE id = file_id))",
        key, G_N_ELEMENTS(key));
    database_run(database,
                 "DELETE FROM file WHERE label = ? AND path = ? AND version IS NULL AND NOT EXISTS "
                 "(SELECT 1 FROM placement WHERE file_id = file.id)",
                 key, G_N_ELEMENTS(key));
}

/* It totals the mnemonics of stored functions, so none may be waiting to be written. */
static void overlay(Store *store, const char *label, const char *path, bool was_overlaid)
{
    rows_flush(&store->rows);
    overlay_readings(&store->database, label, path, was_overlaid);
}

static int64_t count_functions(Database *database, const StoredFile *file)
{
    return DATABASE_RUN(
        database,
        "SELECT count(*) FROM file CROSS JOIN placement p ON p.file_id = file.id "
        "CROSS JOIN module m ON m.placement_id = p.id CROSS JOIN function f ON f.module_id = m.id "
        "WHERE file.label = ? AND path = ?",
        sql_string(file->label), sql_bytes(file->path));
}

/* What a new reading did to a file that held code already. */
static FileChange change_by_reading(Store *store, const StoredFile *file, KnownFile old,
                                    int64_t old_functions)
{
    if (!files_find(store, file->label, file->path).holds_code)
        return FILE_DROPPED;
    int64_t gained = count_functions(&store->database, file) - old_functions;
    if (!gained && !file->placements.count)
        return FILE_UNCHANGED;
    return gained > 0 && digest_equal(old.content, file->content) ? FILE_ADDED : FILE_REPLACED;
}

FileChange files_put(Store *store, const StoredFile *file, PutRule rule)
{
    Database *database = &store->database;
    KnownFile old = files_find(store, file->label, file->path);
    int64_t was_read_at;
    int64_t id = find_reading(database, file, &was_read_at);
    /* The clock may have been set back. */
    int64_t read_at = rule == PUT_ALWAYS ? MAX(file->indexed_at, old.indexed_at + 1) : file->indexed_at;
    bool keeps_rank = id && (was_read_at == old.indexed_at || was_read_at >= read_at);
    bool is_rival = old.holds_code && digest_is_set(file->version) &&
                    (!id || (!keeps_rank && !digest_equal(old.content, file->content)));
    int64_t old_functions = is_rival ? count_functions(database, file) : 0;
    id = id ? id : add_reading(database, file);
    FileChange change = fill_reading(database, id, file, read_at, rule);
    if (rule == PUT_ALWAYS && file->shard)
        drop_older_of_shard(database, id, file);
    if (old.readings)
        drop_ended_errors(database, file);
    if (old.readings && (change != FILE_UNCHANGED || !keeps_rank))
        overlay(store, file->label, file->path, old.readings > 1);
    if (!DATABASE_RUN(database, "SELECT 1 FROM file WHERE id = ?", sql_integer(id)))
        change = FILE_OUTDATED;
    else if (is_rival)
        change = change_by_reading(store, file, old, old_functions);
    store_pause(store);
    return change;
}

static Digest absent_content(void)
{
    return digest_of(text_of("absent"));
}

FileChange files_put_absence(Store *store, const char *label, const char *path, const Selection *filters)
{
    StoredFile file = {label, path, .content = absent_content(), .filters = *filters,
                       .indexed_at = g_get_real_time()};
    file.version = file.selection = selection_digest(filters);
    return files_put(store, &file, PUT_ALWAYS);
}

void files_confirm_content(Store *store, const StoredFile *file, int64_t changed_at)
{
    DATABASE_RUN(&store->database,
                 "UPDATE file SET content = ? WHERE label = ? AND path = ? AND content IS NULL AND "
                 "version NOT NULL AND indexed_at > ?",
                 sql_digest(&file->content), sql_string(file->label), sql_bytes(file->path),
                 sql_integer(changed_at));
}

void files_move(Store *store, const char *label, const char *from, const char *to)
{
    Database *database = &store->database;
    bool joins = files_find(store, label, to).holds_code;
    if (!joins)
        DATABASE_RUN(database, "DELETE FROM file WHERE label = ? AND path = ?", sql_string(label),
                     sql_bytes(to));
    DATABASE_RUN(database, "UPDATE file SET path = ?, path_text = ? WHERE label = ? AND path = ?",
                 sql_bytes(to), sql_string(to), sql_string(label), sql_bytes(from));
    if (joins)
        overlay(store, label, to, true);
}

static const char *spelling_of(Arena *arena, const char *path, const char *source)
{
    size_t length = source ? path_length_in_source(path, source) : 0;
    return length ? arena_text(arena, (Text){source, length}) : NULL;
}

ListedFiles files_list(Store *store, Arena *arena, const char *label, const char *under)
{
    const char *prefix = under && !g_str_equal(under, "/") ? under : "";
    size_t length = strlen(prefix);
    Digest absent = absent_content();
    ListedFiles files = {0};
    g_auto(Rows) row =
        DATABASE_ROWS(&store->database,
                      "SELECT label, path, (SELECT source FROM placement WHERE file_id = file.id) FROM file "
                      "WHERE coalesce(label = ?, true) AND path >= ? AND content IS NOT ? GROUP BY path, "
                      "label ORDER BY path, label",
                      sql_string(label), sql_bytes(prefix), sql_digest(&absent));
    while (row_next(&row) && g_str_has_prefix(row_string(&row, 1), prefix)) {
        const char *path = arena_string(arena, row_string(&row, 1));
        if (!length || !path[length] || path[length] == '/')
            VECTOR_PUSH(arena, files,
                        (ListedFile){arena_string(arena, row_string(&row, 0)), path,
                                     spelling_of(arena, path, row_string(&row, 2))});
    }
    return files;
}

size_t files_drop_label(Store *store, const char *label)
{
    Database *database = &store->database;
    int64_t dropped = DATABASE_RUN(
        database, "SELECT count(DISTINCT path) FROM file WHERE label = ? AND units", sql_string(label));
    DATABASE_RUN(database, "DELETE FROM file WHERE label = ?", sql_string(label));
    DATABASE_RUN(database, "DELETE FROM run WHERE label = ?", sql_string(label));
    return (size_t)dropped;
}
