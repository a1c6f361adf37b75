#include "store/aliases.h"

#include <sys/stat.h>

#include "store/paths.h"

/* NULL if there is no such file. */
static const char *inode_key(Arena *arena, const char *label, const char *path)
{
    struct stat status;
    if (!g_path_is_absolute(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return arena_format(arena, "%ju:%ju %s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, label);
}

static const char *content_key(Arena *arena, const char *label, const char *path, const char *source,
                               Digest digest)
{
    digest_add(&digest, (Text){source, path_length_in_source(path, source)});
    return arena_format(arena, "%" G_GUINT64_FORMAT " %s", digest_number(digest), label);
}

/* Format 1 has only the version to tell content by. Among copies, one that is gone may be a file that moved.
 */
static void load(Aliases *aliases, Store *store)
{
    Arena *arena = &aliases->arena;
    aliases->paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Rows) row =
        database_rows(&store->database,
                      "SELECT label, path, (SELECT source FROM placement WHERE file_id = file.id), "
                      "coalesce(content, version) FROM file WHERE units",
                      NULL, 0);
    while (row_next(&row)) {
        const char *label = row_string(&row, 0);
        const char *source = row_string(&row, 2);
        char *path = arena_string(arena, row_string(&row, 1));
        const char *inode = inode_key(arena, label, path);
        const char *content = source ? content_key(arena, label, path, source, row_digest(&row, 3)) : NULL;
        if (inode)
            g_hash_table_insert(aliases->paths, (void *)inode, path);
        if (content && (!inode || !g_hash_table_contains(aliases->paths, content)))
            g_hash_table_insert(aliases->paths, (void *)content, path);
    }
}

void aliases_clear(Aliases *aliases)
{
    g_clear_pointer(&aliases->paths, g_hash_table_unref);
    arena_free(&aliases->arena);
}

/* Hard links stay files of their own, since whole trees are copied with them. */
static const char *linked_path(const Aliases *aliases, Arena *scratch, const StoredFile *file)
{
    const char *key = inode_key(scratch, file->label, file->path);
    const char *path = key ? g_hash_table_lookup(aliases->paths, key) : NULL;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *own = path ? realpath(file->path, NULL) : NULL;
    return real && g_strcmp0(real, own) == 0 ? path : NULL;
}

static const char *moved_path(const Aliases *aliases, Arena *scratch, const StoredFile *file, Digest digest)
{
    if (!file->placements.count)
        return NULL;
    const char *path =
        g_hash_table_lookup(aliases->paths, content_key(scratch, file->label, file->path,
                                                        file->placements.items[0].source, digest));
    return path && (path_is_gone(path) || path_is_gone(file->path)) ? path : NULL;
}

void aliases_join(Aliases *aliases, Store *store, StoredFile *file)
{
    if (!file->units || files_find(store, file->label, file->path).holds_code)
        return;
    if (!aliases->paths)
        load(aliases, store);
    g_auto(Arena) scratch = {0};
    const char *other = linked_path(aliases, &scratch, file);
    other = other ? other : moved_path(aliases, &scratch, file, file->content);
    other = other ? other : moved_path(aliases, &scratch, file, file->version);
    if (other && path_is_gone(file->path))
        file->path = other;
    else if (other)
        files_move(store, file->label, other, file->path);
}
