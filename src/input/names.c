/* What a file's name promises. Its content still decides how it is read. */
#include "input/walk.h"

/* Takes one of the endings off the name, in any case. */
static bool take_ending(Text *name, const char *const *endings)
{
    for (; *endings; endings++) {
        size_t length = strlen(*endings);
        if (name->length >= length &&
            g_ascii_strncasecmp(name->data + name->length - length, *endings, length) == 0) {
            name->length -= length;
            return true;
        }
    }
    return false;
}

#define TAKE_ENDING(name, ...) take_ending(name, (const char *const[]){__VA_ARGS__, NULL})

/* Without a library's version, the number of a repeated archive member, or a compressor's extension. */
static Text plain_name(const char *source)
{
    Text name = text_of(source);
    const char *repeat = g_str_has_suffix(source, ")") ? strrchr(source, '(') : NULL;
    if (repeat)
        name.length = (size_t)(repeat - source);
    TAKE_ENDING(&name, ".gz", ".zst", ".xz", ".bz2", ".lz4");
    const char *library = g_strrstr_len(source, (gssize)name.length, ".so.");
    if (library && library + 4 + strspn(library + 4, G_CSET_DIGITS ".") >= source + name.length)
        name.length = (size_t)(library + strlen(".so") - source);
    return name;
}

/* Emacs locks an open file with a dangling link named .#NAME. */
static bool is_editor_lock(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_prefix(name, ".#");
}

Promise promise_of(const char *source)
{
    Text name = plain_name(source);
    if (is_editor_lock(source))
        return PROMISE_NONE;
    if (TAKE_ENDING(&name, ".ptx"))
        return PROMISE_PTX;
    if (TAKE_ENDING(&name, ".cubin", ".fatbin"))
        return PROMISE_CODE;
    bool is_container = TAKE_ENDING(&name, ".so", ".a", ".o", ".dll", ".pyd", ".exe", ".lib", ".obj", ".whl",
                                    ".zip", ".tar", ".tgz", ".nbc", ".pt2");
    return is_container ? PROMISE_CONTAINER : PROMISE_NONE;
}
