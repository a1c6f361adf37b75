#include "render/folder.h"

#include "input/files.h"
#include "input/source_folders.h"
#include "store/schema.h"

/* While a database is being written, SQLite keeps a part of it in files with these endings. */
static bool is_part_of_database(const char *path)
{
    const char *dash = strrchr(path, '-');
    bool is_journal = dash && g_strv_contains(STRINGS("-wal", "-shm", "-journal"), dash);
    g_autofree char *database = is_journal ? g_strndup(path, (size_t)(dash - path)) : NULL;
    return is_sqlite_file(path) || (database && is_sqlite_file(database));
}

/* No output is ever a database or source code, so those are protected even if the run did not open them. */
static const char *reason_to_keep(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (is_part_of_database(real ? real : path))
        return "a database";
    if (files_read_has(path))
        return "an input";
    return real && has_source_extension(real) && g_file_test(real, G_FILE_TEST_IS_REGULAR) ? "a source file"
                                                                                           : NULL;
}

char *refusal_to_replace(const char *path)
{
    const char *reason = reason_to_keep(path);
    return reason ? g_strdup_printf("%s is %s, and will not be overwritten", path, reason) : NULL;
}

OutputFolder folder_new(const char *path)
{
    return (OutputFolder){path, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void folder_free(OutputFolder *folder)
{
    g_hash_table_unref(folder->stems);
}

char *folder_distinct_path(OutputFolder *folder, const char *stem)
{
    char *key = g_ascii_strdown(stem, -1);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(folder->stems, key)) + 1;
    g_hash_table_insert(folder->stems, key, GUINT_TO_POINTER(count));
    g_autofree char *name = count > 1 ? g_strdup_printf("%s+%u", stem, count) : g_strdup(stem);
    return g_build_filename(folder->path, name, NULL);
}

char *write_whole_file(const char *path, Text content)
{
    g_autoptr(GError) error = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    char *refusal = refusal_to_replace(path);
    if (refusal || g_file_set_contents_full(path, content.data, (gssize)content.length, flags, 0666, &error))
        return refusal;
    return g_strdup(error->message);
}

void list_file(FILE *stream, const char *path)
{
    g_autofree char *shown = text_printable(text_of(path));
    fprintf(stream, "%s\n", shown);
}
