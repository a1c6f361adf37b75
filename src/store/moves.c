/* Keeps a file's rows when the file, or a folder above it, is found under another path. */
#include "store/readings.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A deleted folder's inode is soon reused, so the identity includes the time of birth. Returns NULL if the
   path is not a folder. */
static char *identity_of(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_TYPE | STATX_INO | STATX_BTIME, &status) != 0 ||
        !S_ISDIR(status.stx_mode))
        return NULL;
    if (!(status.stx_mask & STATX_BTIME))
        return g_strdup_printf("%llu on %u:%u", status.stx_ino, status.stx_dev_major, status.stx_dev_minor);
    return g_strdup_printf("%llu at %lld.%09u", status.stx_ino, status.stx_btime.tv_sec,
                           status.stx_btime.tv_nsec);
}

static void record_with_parents(Store *store, GHashTable *recorded, const char *path)
{
    g_autofree char *part = g_strconcat(path, "/", NULL);
    for (char *slash; (slash = strrchr(part, '/')) && slash != part; *slash = '\0') {
        slash[1] = '\0';
        if (!g_hash_table_add(recorded, g_strdup(part)))
            return;
        g_autofree char *identity = identity_of(part);
        if (identity)
            DATABASE_RUN(&store->database,
                         "INSERT INTO folder VALUES (?, ?, false) ON CONFLICT DO UPDATE SET identity = "
                         "excluded.identity",
                         sql_bytes(part), sql_string(identity));
    }
}

static void record_folder(Store *store, GHashTable *recorded, const char *path)
{
    g_autofree char *absolute = path_absolute(store, path);
    g_autofree char *real = realpath(path, NULL);
    record_with_parents(store, recorded, absolute);
    if (real)
        record_with_parents(store, recorded, real);
}

/* Both paths end in a slash. */
static void move_files(Store *store, const char *label, const char *from, const char *to)
{
    g_auto(Arena) arena = {0};
    size_t length = strlen(from);
    StringVector paths = readings_list(store, &arena, label, arena_text(&arena, (Text){from, length - 1}));
    VECTOR_EACH (path, paths) {
        const char *new_path = arena_format(&arena, "%s%s", to, *path + MIN(length, strlen(*path)));
        if (g_file_test(new_path, G_FILE_TEST_IS_REGULAR))
            readings_move(store, label, *path, new_path);
    }
}

static void move_folder(Store *store, const char *from, const char *to)
{
    /* Sorting makes SQLite read all the labels before any row is moved. */
    g_auto(Rows) row = database_rows(&store->database, "SELECT DISTINCT label FROM file ORDER BY 1", NULL, 0);
    while (row_next(&row))
        move_files(store, row_string(&row, 0), from, to);
    DATABASE_RUN(
        &store->database,
        "UPDATE OR REPLACE run SET path = CAST(rtrim(?2 || substr(path, length(?1) + 1), '/') AS BLOB) "
        "WHERE substr(CAST(path || '/' AS BLOB), 1, length(?1)) = ?1",
        sql_bytes(from), sql_bytes(to));
}

/* The length of a folder's path without its last part. */
static size_t parent_length(const char *folder)
{
    size_t length = strlen(folder) - 1;
    while (length && folder[length - 1] != '/')
        length--;
    return length;
}

/* Cuts both paths back to the highest folder that moved. If a/build is now b/build and a is gone, that
   gives a and b. */
static void widen_move(char *from, char *to)
{
    for (size_t old, new; (old = parent_length(from)) > 1 && (new = parent_length(to)) > 1;) {
        g_autofree char *parent = g_strndup(from, old);
        if (!g_str_equal(from + old, to + new) || !path_is_gone(parent))
            return;
        from[old] = to[new] = '\0';
    }
}

/* A folder has moved if it is gone, and either its identity or the database that it held is elsewhere now. */
static void follow_moves(Store *store, const char *database_folder)
{
    g_auto(Arena) arena = {0};
    VECTOR(char *) from = {0}, to = {0};
    g_auto(Rows) row =
        DATABASE_ROWS(&store->database,
                      "SELECT a.path, b.path FROM folder a JOIN folder b USING (identity) WHERE "
                      "a.path != b.path UNION ALL SELECT path, ? FROM folder WHERE held_database",
                      sql_bytes(database_folder));
    while (row_next(&row))
        if (path_is_gone(row_string(&row, 0)) && !path_is_gone(row_string(&row, 1))) {
            VECTOR_PUSH(&arena, from, arena_string(&arena, row_string(&row, 0)));
            VECTOR_PUSH(&arena, to, arena_string(&arena, row_string(&row, 1)));
        }
    for (uint32_t i = 0; i < from.count; i++) {
        DATABASE_RUN(&store->database, "DELETE FROM folder WHERE path = ?", sql_bytes(from.items[i]));
        widen_move(from.items[i], to.items[i]);
        move_folder(store, from.items[i], to.items[i]);
    }
}

void follow_moved_folders(Store *store, const char *const *inputs)
{
    g_autoptr(GHashTable) recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folder = g_path_get_dirname(store->path);
    g_autofree char *absolute = path_absolute(store, folder);
    g_autofree char *database_folder = g_build_filename(absolute, "/", NULL);
    record_folder(store, recorded, ".");
    record_folder(store, recorded, folder);
    for (; *inputs; inputs++)
        record_folder(store, recorded, *inputs);
    DATABASE_RUN(&store->database, "UPDATE folder SET held_database = true WHERE path = ?",
                 sql_bytes(database_folder));
    follow_moves(store, database_folder);
}

/* Returns NULL if the path leads to no regular file. */
static char *inode_key(const char *label, const char *path)
{
    struct stat status;
    if (!g_path_is_absolute(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%ju:%ju %s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, label);
}

/* The key is equal for files of equal content whose paths the user spelt alike. */
static char *content_key(const char *label, const char *path, const char *source, Digest content)
{
    digest_add(&content, (Text){source, path_length_in_source(path, source)});
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", digest_number(content), label);
}

/* Maps both keys of each stored file to its path. In rows from format 1, the version stands for the content.
   Among copies, a file that is gone gets the content key, since it may be the one that moved. */
static GHashTable *read_known_files(Store *store)
{
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(Rows) row =
        database_rows(&store->database,
                      "SELECT label, path, (SELECT source FROM placement WHERE file_id = file.id), "
                      "coalesce(content, version) FROM file WHERE units",
                      NULL, 0);
    while (row_next(&row)) {
        const char *label = row_string(&row, 0), *path = row_string(&row, 1), *source = row_string(&row, 2);
        char *inode = inode_key(label, path);
        g_autofree char *content = source ? content_key(label, path, source, row_digest(&row, 3)) : NULL;
        if (content && (!inode || !g_hash_table_contains(paths, content)))
            g_hash_table_insert(paths, g_steal_pointer(&content), g_strdup(path));
        if (inode)
            g_hash_table_insert(paths, inode, g_strdup(path));
    }
    return paths;
}

/* Finds a stored path from which symbolic links lead to the same file. A hard link counts as another file,
   since whole trees are copied with hard links. */
static const char *find_by_link(GHashTable *known_files, const Reading *reading)
{
    g_autofree char *key = inode_key(reading->label, reading->path);
    const char *path = key ? g_hash_table_lookup(known_files, key) : NULL;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *own = path ? realpath(reading->path, NULL) : NULL;
    return real && g_strcmp0(real, own) == 0 ? path : NULL;
}

/* Finds a stored file with the same spelling and content, provided that one of the two paths is gone. */
static const char *find_by_content(GHashTable *known_files, const Reading *reading, Digest content)
{
    if (!reading->placements.count)
        return NULL;
    g_autofree char *key =
        content_key(reading->label, reading->path, reading->placements.items[0].source, content);
    const char *path = g_hash_table_lookup(known_files, key);
    return path && (path_is_gone(path) || path_is_gone(reading->path)) ? path : NULL;
}

void follow_moved_file(Store *store, Reading *reading)
{
    if (!reading->units || readings_find(store, reading->label, reading->path).holds_code)
        return;
    if (!store->known_files)
        store->known_files = read_known_files(store);
    const char *other = find_by_link(store->known_files, reading);
    other = other ? other : find_by_content(store->known_files, reading, reading->content);
    other = other ? other : find_by_content(store->known_files, reading, reading->version);
    if (other && path_is_gone(reading->path))
        reading->path = other;
    else if (other)
        readings_move(store, reading->label, other, reading->path);
}
