#include "input/holder.h"

#include <stdlib.h>

#include "input/cubin/cubin.h"
#include "input/ptx_text.h"
#include "input/walk.h"

/* Cuts off the last #NUMBER or !MEMBER. */
static bool cut_last_part(char *path)
{
    for (size_t at = strlen(path); at-- > 0;) {
        if (path[at] == '!' || (path[at] == '#' && g_ascii_isdigit(path[at + 1]))) {
            path[at] = '\0';
            return true;
        }
    }
    return false;
}

const char *holder_of(Arena *arena, const char *source)
{
    char *path = arena_string(arena, g_str_equal(source, "-") ? "/dev/stdin" : source);
    while (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        if (!cut_last_part(path))
            return NULL;
    g_autofree char *real = realpath(path, NULL);
    return arena_string(arena, real);
}

bool holder_is_ptx(const char *path)
{
    g_auto(Blob) blob = blob_peek(path);
    if (!blob.owner || is_cubin(blob.bytes) || is_container(blob.bytes))
        return false;
    g_auto(Blob) text = ptx_text_decode(&blob);
    return text.owner && ptx_text_has_directive(text.bytes);
}
