#include "store/readings.h"

#include <errno.h>
#include <sys/stat.h>

/* Resolves the path up to its last "..", if a link makes that lead somewhere else than the spelling says. */
static char *with_true_parents(const char *path)
{
    const char *last = g_strrstr(path, "/../");
    size_t length = g_str_has_suffix(path, "/..") ? strlen(path) : last ? (size_t)(last - path) + 3 : 0;
    if (!length)
        return g_strdup(path);
    g_autofree char *head = g_strndup(path, length);
    g_autofree char *spelt = g_canonicalize_filename(head, NULL);
    g_autofree char *real = realpath(head, NULL);
    g_autofree char *real_of_spelt = realpath(spelt, NULL);
    return real && g_strcmp0(real, real_of_spelt) != 0 ? g_strconcat(real, path + length, NULL)
                                                       : g_strdup(path);
}

char *path_absolute(const Store *store, const char *path)
{
    if (g_str_equal(path, "-"))
        return g_strdup(path);
    const char *folder = g_path_is_absolute(path) ? "" : store->working_directory;
    g_autofree char *joined = g_strconcat(folder, "/", path, NULL);
    g_autofree char *true_path = with_true_parents(joined);
    /* GLib would keep two leading slashes. */
    return g_canonicalize_filename(true_path + strspn(true_path, "/") - 1, NULL);
}

bool path_is_gone(const char *path)
{
    struct stat status;
    return !g_str_equal(path, "-") && stat(path, &status) != 0 &&
           (errno == ENOENT || errno == ENOTDIR || errno == ELOOP);
}

bool path_is_within(GHashTable *paths, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (char *end = part + strlen(part); end; end = strrchr(part, '/')) {
        *end = '\0';
        if (g_hash_table_contains(paths, *part ? part : "/"))
            return true;
    }
    return false;
}

size_t path_length_in_source(const char *path, const char *source)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *name = g_utf8_make_valid(slash ? slash + 1 : path, -1);
    size_t length = strlen(name);
    for (const char *at = source; length && (at = strstr(at, name)); at++)
        if ((at == source || at[-1] == '/') && (!at[length] || at[length] == '!' || at[length] == '#'))
            return (size_t)(at - source) + length;
    return 0;
}
