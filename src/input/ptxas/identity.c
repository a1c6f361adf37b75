#include "input/ptxas/identity.h"

#include "input/blob.h"

enum {
    LARGEST_SCRIPT = 64 << 10,
};

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define PATH_SEPARATORS " \t\r\n\"'`$(){}[];|&<>=:,!"

typedef struct {
    Digest digest;
    GHashTable *seen;
    GQueue paths; /* yet to be read */
} Search;

static void add_path(Search *search, const char *path)
{
    char *real = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
    if (real && !g_hash_table_contains(search->seen, real)) {
        g_hash_table_add(search->seen, real);
        g_queue_push_tail(&search->paths, real);
    } else {
        free(real);
    }
}

/* A script may join a word such as "/bin/ptxas" to its own folder. */
static void add_word(Search *search, const char *word, const char *folder)
{
    g_autofree char *beside = g_build_filename(folder, word, NULL);
    g_autofree char *program = g_find_program_in_path(word);
    add_path(search, word);
    add_path(search, program);
    add_path(search, strchr(word, '/') ? beside : NULL);
}

static void add_variables(Search *search, const char *script)
{
    g_autofree char *names = g_strcanon(g_strdup(script), WORD_CHARACTERS, ' ');
    g_auto(GStrv) words = g_strsplit(names, " ", 0);
    for (char **word = words; *word; word++) {
        const char *value = **word && !g_str_equal(*word, "_") ? g_getenv(*word) : NULL;
        if (!value)
            continue;
        digest_add_string(&search->digest, *word);
        digest_add_string(&search->digest, value);
        add_path(search, value);
        g_autofree char *in_toolkit = g_build_filename(value, "bin", "ptxas", NULL);
        add_path(search, in_toolkit);
    }
}

/* No script is interpreted: each word counts as a variable, a program and a file, unless ">" writes to it. */
static void read_script(Search *search, const char *path, Text text)
{
    g_autofree char *script = g_strndup(text.data, text.length);
    g_autofree char *folder = g_path_get_dirname(path);
    add_variables(search, script);
    for (const char *at = script; *at;) {
        size_t gap = strspn(at, PATH_SEPARATORS);
        size_t length = strcspn(at + gap, PATH_SEPARATORS);
        g_autofree char *word = g_strndup(at + gap, length);
        if (length && !memchr(at, '>', gap))
            add_word(search, word, folder);
        at += gap + length;
    }
}

/* A file that cannot be read, as a program need not be, counts by its name. */
static void read_paths(Search *search)
{
    for (const char *path; (path = g_queue_pop_head(&search->paths));) {
        bool is_program = g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) || g_str_has_suffix(path, ".sh");
        g_auto(Blob) file = is_program ? blob_open(path) : blob_peek(path);
        digest_add(&search->digest, file.owner ? file.bytes : text_of(path));
        if (is_program && file.bytes.length && file.bytes.length <= LARGEST_SCRIPT &&
            !memchr(file.bytes.data, '\0', file.bytes.length))
            read_script(search, path, file.bytes);
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_environment(Digest *digest)
{
    g_auto(GStrv) names = g_listenv();
    qsort(names, g_strv_length(names), sizeof *names, compare_strings);
    for (char **name = names; *name; name++) {
        if (!strstr(*name, "PTXAS") && !strstr(*name, "KNOB") && !g_str_equal(*name, "LD_PRELOAD"))
            continue;
        digest_add_string(digest, *name);
        digest_add_string(digest, g_getenv(*name));
    }
}

Digest assembler_identity(const char *program, Text banner, const char *const *options)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    Search search = {digest_of(banner), seen, G_QUEUE_INIT};
    add_path(&search, program);
    for (; options && *options; options++)
        add_path(&search, strchr(*options, '=') ? strchr(*options, '=') + 1 : *options);
    read_paths(&search);
    add_environment(&search.digest);
    return search.digest;
}
