/* The filters --target and --source. */
#include <fnmatch.h>

#include "input/input.h"

bool input_target_matches(const char *wanted, const char *target)
{
    return !wanted || g_strcmp0(wanted, target) == 0;
}

/* As in .gitignore, a glob with no slash may match just the last part. */
static bool path_matches(const char *glob, const char *path)
{
    const char *slash = strrchr(path, '/');
    return fnmatch(glob, path, 0) == 0 || (slash && fnmatch(glob, slash + 1, 0) == 0);
}

bool input_source_matches(const char *glob, const char *source)
{
    if (!glob || strcmp(glob, source) == 0 || path_matches(glob, source))
        return true;
    const char *number = strrchr(source, '#');
    g_autofree char *file = number ? g_strndup(source, (size_t)(number - source)) : NULL;
    return file && path_matches(glob, file);
}

bool input_binary_may_match(const char *glob, const char *source)
{
    if (input_source_matches(glob, source))
        return true;
    size_t end = strlen(glob);
    while (end && glob[end - 1] == '*')
        end--;
    return end && strchr("#?]" G_CSET_DIGITS, glob[end - 1]);
}

bool input_unit_may_match(const InputUnit *unit, const char *target, const char *source)
{
    return input_source_matches(source, unit->source) &&
           (!unit->target || input_target_matches(target, unit->target));
}
