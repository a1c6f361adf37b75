#include "store/folders.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "store/files.h"
#include "store/paths.h"

/* A deleted folder's inode is soon used again, which the time of birth shows. NULL if this is no folder. */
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

static void record(Store *store, GHashTable *recorded, const char *path)
{
    g_autofree char *absolute = path_absolute(path);
    g_autofree char *real = realpath(path, NULL);
    record_with_parents(store, recorded, absolute);
    if (real)
        record_with_parents(store, recorded, real);
}

/* Both end in a slash. */
static void move_folder(Store *store, const char *from, const char *to)
{
    g_auto(Arena) arena = {0};
    size_t length = strlen(from);
    ListedFiles files = files_list(store, &arena, NULL, arena_text(&arena, (Text){from, length - 1}));
    VECTOR_EACH (file, files) {
        const char *path = arena_format(&arena, "%s%s", to, file->path + MIN(length, strlen(file->path)));
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            files_move(store, file->label, file->path, path);
    }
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

/* If a/build has become b/build, and a is gone too, then it is a that has moved. */
static void widen_move(char *from, char *to)
{
    for (size_t old, new; (old = parent_length(from)) > 1 && (new = parent_length(to)) > 1;) {
        g_autofree char *parent = g_strndup(from, old);
        if (!g_str_equal(from + old, to + new) || !path_is_gone(parent))
            return;
        from[old] = to[new] = '\0';
    }
}

typedef struct {
    char *from, *to;
} Move;

static void follow_moves(Store *store, const char *home)
{
    g_auto(Arena) arena = {0};
    VECTOR(Move) moves = {0};
    g_auto(Rows) row =
        DATABASE_ROWS(&store->database,
                      "SELECT a.path, b.path FROM folder a JOIN folder b USING (identity) WHERE "
                      "a.path != b.path UNION ALL SELECT path, ? FROM folder WHERE held_database",
                      sql_bytes(home));
    while (row_next(&row))
        if (path_is_gone(row_string(&row, 0)) && !path_is_gone(row_string(&row, 1)))
            VECTOR_PUSH(
                &arena, moves,
                (Move){arena_string(&arena, row_string(&row, 0)), arena_string(&arena, row_string(&row, 1))});
    VECTOR_EACH (move, moves) {
        DATABASE_RUN(&store->database, "DELETE FROM folder WHERE path = ?", sql_bytes(move->from));
        widen_move(move->from, move->to);
        move_folder(store, move->from, move->to);
    }
}

void folders_follow(Store *store, const char *database, const char *const *inputs)
{
    g_autoptr(GHashTable) recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folder = g_path_get_dirname(database);
    g_autofree char *absolute = path_absolute(folder);
    g_autofree char *home = g_build_filename(absolute, "/", NULL);
    record(store, recorded, ".");
    record(store, recorded, folder);
    for (; *inputs; inputs++)
        record(store, recorded, *inputs);
    DATABASE_RUN(&store->database, "UPDATE folder SET held_database = true WHERE path = ?", sql_bytes(home));
    follow_moves(store, home);
}

void folders_sweep(Store *store)
{
    database_script(
        &store->database,
        "DELETE FROM folder WHERE NOT (held_database AND EXISTS (SELECT 1 FROM file)) AND identity NOT IN "
        "(SELECT identity FROM folder f WHERE EXISTS (SELECT 1 FROM file WHERE path > f.path AND "
        "path < CAST(f.path || x'ff' AS BLOB)))");
}
