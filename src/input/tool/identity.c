/* Finds everything that could change what a tool makes, so that no stale result is taken from the cache. */
#include "base/interner.h"
#include "input/blob.h"
#include "input/files.h"
#include "input/tool/cache.h"

enum {
    LARGEST_SCRIPT = 64 << 10,
};

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define PATH_SEPARATORS " \t\r\n\"'`$(){}[];|&<>=:,!"

typedef struct {
    const char *name; /* of the tool */
    Arena arena;
    Digest digest;
    Interner paths; /* each ends in NUL */
} Dependencies;

static void add_path(Dependencies *found, const char *path)
{
    const char *real =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? real_path(&found->arena, path) : NULL;
    if (real)
        interner_add(&found->paths, &found->arena, text_of(real));
}

/* A script may join a word such as "/bin/ptxas" to its own folder. */
static void add_word(Dependencies *found, const char *word, const char *folder)
{
    g_autofree char *beside = g_build_filename(folder, word, NULL);
    g_autofree char *program = g_find_program_in_path(word);
    add_path(found, word);
    add_path(found, program);
    add_path(found, strchr(word, '/') ? beside : NULL);
}

static void add_variables(Dependencies *found, const char *script)
{
    g_autofree char *names = g_strcanon(g_strdup(script), WORD_CHARACTERS, ' ');
    g_auto(GStrv) words = g_strsplit(names, " ", 0);
    for (char **word = words; *word; word++) {
        const char *value = **word && !g_str_equal(*word, "_") ? g_getenv(*word) : NULL;
        if (!value)
            continue;
        digest_add_string(&found->digest, *word);
        digest_add_string(&found->digest, value);
        add_path(found, value);
        g_autofree char *in_toolkit = g_build_filename(value, "bin", found->name, NULL);
        add_path(found, in_toolkit);
    }
}

/* The script is not interpreted. Each word is tried as a variable, a program and a file, unless ">" writes to
   it. */
static void read_script(Dependencies *found, const char *path, Text text)
{
    g_autofree char *script = text_copy(text);
    g_autofree char *folder = g_path_get_dirname(path);
    add_variables(found, script);
    for (const char *at = script; *at;) {
        size_t gap = strspn(at, PATH_SEPARATORS);
        size_t length = strcspn(at + gap, PATH_SEPARATORS);
        g_autofree char *word = g_strndup(at + gap, length);
        if (length && !memchr(at, '>', gap))
            add_word(found, word, folder);
        at += gap + length;
    }
}

/* A program need not be readable. Such a file counts by its name. */
static void read_paths(Dependencies *found)
{
    for (uint32_t id = 0; id < found->paths.texts.count; id++) {
        const char *path = interner_text(&found->paths, id).data;
        bool is_program = g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) || g_str_has_suffix(path, ".sh");
        g_auto(Blob) file = is_program ? blob_open(path) : blob_peek(path);
        digest_add(&found->digest, file.owner ? file.bytes : text_of(path));
        if (is_program && file.bytes.length && file.bytes.length <= LARGEST_SCRIPT &&
            !memchr(file.bytes.data, '\0', file.bytes.length))
            read_script(found, path, file.bytes);
    }
}

/* The variables' digests are summed, so that their order does not matter. */
static void add_environment(Digest *digest, const char *tool)
{
    g_autofree char *capitals = g_ascii_strup(tool, -1);
    uint64_t sum = 0;
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        Digest variable = digest_of(text_of(*name));
        digest_add_string(&variable, g_getenv(*name));
        if (strstr(*name, capitals) || strstr(*name, "KNOB") || g_str_equal(*name, "LD_PRELOAD"))
            sum += digest_number(variable);
    }
    digest_add_number(digest, sum);
}

Digest tool_identity(const char *name, const char *program, Text banner, const char *const *options)
{
    Dependencies found = {name, .digest = digest_of(banner)};
    add_path(&found, program);
    for (; options && *options; options++)
        add_path(&found, strchr(*options, '=') ? strchr(*options, '=') + 1 : *options);
    read_paths(&found);
    add_environment(&found.digest, name);
    arena_free(&found.arena);
    return found.digest;
}
