/* Walks the paths that the user named, and the directories among them. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/bytes.h"
#include "input/files_read.h"
#include "input/siblings.h"
#include "input/stamp.h"
#include "input/triton.h"

enum {
    BANNER_BYTES = 256
};

typedef struct {
    Walk walk;
    GHashTable *seen; /* by device and inode, so that links lead to no file twice */
    bool only_measures;
} Paths;

/* True if the file is to be read. */
static bool enter_file(Paths *paths, InputFile file)
{
    Walk *walk = &paths->walk;
    const InputOptions *options = walk->options;
    walk->file_start += walk->file_bytes;
    walk->file_bytes = file.bytes;
    walk->archive_position = 0;
    FileVerdict verdict = options->visit_file ? options->visit_file(&file, options->file_context) : FILE_READ;
    walk->found += verdict == FILE_SKIP;
    walk->stopped |= verdict == FILE_STOP;
    return verdict == FILE_READ;
}

static void fail_to_read(Paths *paths, const char *path)
{
    const char *reason = g_strerror(errno);
    if (enter_file(paths, (InputFile){path, .is_unreadable = true}))
        walk_report(&paths->walk, path, SEVERITY_ERROR, "cannot read: %s", reason);
}

static char *identity_of(const struct stat *status)
{
    return g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static bool first_visit(Paths *paths, const struct stat *status)
{
    return g_hash_table_add(paths->seen, identity_of(status));
}

/* Takes over the unit, and returns it or, if the other half of its module lies beside it, the whole. */
static InputUnit *with_sibling(Paths *paths, InputUnit *unit)
{
    bool is_ptx = input_unit_has_ptx(unit);
    g_autofree char *path = with_extension(unit->source, is_ptx ? ".cubin" : ".ptx");
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return unit;
    g_autofree char *identity = identity_of(&status);
    g_auto(Blob) blob = g_hash_table_contains(paths->seen, identity) ? (Blob){0} : blob_peek(path);
    g_autoptr(InputUnit) sibling = blob.owner ? content_as_unit(&(Content){path, &blob, false}) : NULL;
    if (!sibling || !(is_ptx ? siblings_join(unit, sibling) : siblings_join(sibling, unit)))
        return unit;
    first_visit(paths, &status);
    files_read_add(path);
    if (is_ptx)
        return unit;
    input_unit_free(unit);
    return g_steal_pointer(&sibling);
}

/* The shell makes the file of `> k.json` before the run starts. */
static bool is_own_output(const struct stat *file)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && file->st_dev == output.st_dev &&
           file->st_ino == output.st_ino;
}

/* Beside such PTX an empty file is not Triton's, and may be that of `| tee k.json`. */
static bool is_from_nvcc(const InputUnit *unit)
{
    return input_unit_has_ptx(unit) &&
           text_contains(bytes_range(unit->ptx.stored.bytes, 0, BANNER_BYTES), "NVIDIA NVVM Compiler");
}

static void read_triton_file(const char *path, TritonFiles *files, InputUnit *unit)
{
    struct stat status;
    if (lstat(path, &status) != 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return;
    g_auto(Blob) file = blob_peek(path);
    if (file.owner && !file.bytes.length && is_from_nvcc(unit))
        return;
    if (file.owner)
        triton_add_file(files, path, file.bytes, &unit->arena);
    else
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR,
                 "cannot read %s, which may hold this kernel's launch: %s", path, g_strerror(errno));
    files->looks_like_tritons &= !is_own_output(&status);
    if (!file.owner || files->words || files->looks_like_tritons || files->has_ir)
        files_read_add(path);
}

static void add_triton_launch(InputUnit *unit)
{
    TritonFiles files = {0};
    for (const char *const *extension = triton_extensions; *extension && !files.has_ir; extension++) {
        g_autofree char *path = with_extension(unit->source, *extension);
        if (!g_str_equal(path, unit->source))
            read_triton_file(path, &files, unit);
    }
    triton_apply(&files, unit);
}

/* The unit of a PTX file or a cubin, with what lies beside it; or NULL. Named files stay apart. */
static InputUnit *file_unit(Paths *paths, const Content *content)
{
    InputUnit *unit = content_as_unit(content);
    if (!unit || g_str_equal(content->source, "-"))
        return unit;
    if (!content->named)
        unit = with_sibling(paths, unit);
    add_triton_launch(unit);
    return unit;
}

/* A file with a stamp has no sibling, so it is entered before it is looked at. Two siblings count as the file
   that their module is named after. */
static void read_content(Paths *paths, const Content *content, Digest stamp)
{
    InputFile file = {content->source, content->blob->bytes.length, .stamp = stamp};
    if (digest_is_set(stamp) && !enter_file(paths, file))
        return;
    g_autoptr(InputUnit) unit = file_unit(paths, content);
    if (unit && !content->named)
        file = (InputFile){unit->source, .bytes = input_unit_weight(unit)};
    if (!digest_is_set(stamp) && !enter_file(paths, file))
        return;
    if (unit)
        walk_emit(&paths->walk, g_steal_pointer(&unit));
    else if (content->named || is_container(content->blob->bytes))
        content_read(&paths->walk, content);
}

static void read_file(Paths *paths, const char *path, bool named)
{
    struct stat status;
    if (paths->only_measures) {
        enter_file(paths, (InputFile){path, .bytes = stat(path, &status) ? 0 : (uint64_t)status.st_size});
        return;
    }
    /* The stamp comes first, so that a change during the reading shows next time. */
    Digest stamp = paths->walk.options->visit_file ? stamp_of(path, named) : (Digest){0};
    g_auto(Blob) blob = named ? blob_open(path) : blob_peek(path);
    if (blob.owner)
        read_content(paths, &(Content){path, &blob, named}, stamp);
    else
        fail_to_read(paths, path);
}

static void search_file(Paths *paths, const char *path)
{
    size_t found = paths->walk.found;
    read_file(paths, path, false);
    if (paths->walk.found > found)
        files_read_add(path);
}

static int compare_descending(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static void push_children(Paths *paths, const char *path, GPtrArray *stack)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    if (!directory) {
        fail_to_read(paths, path);
        return;
    }
    unsigned first = stack->len;
    for (const char *name; (name = g_dir_read_name(directory));)
        if (!g_str_has_prefix(name, UNFINISHED_PREFIX))
            g_ptr_array_add(stack, g_build_filename(path, name, NULL));
    qsort(stack->pdata + first, stack->len - first, sizeof(char *), compare_descending);
}

/* A dangling link is common in a build tree, and matters only if its name promises code. */
static void fail_to_follow(Paths *paths, const char *path)
{
    if (errno != ENOENT && errno != ELOOP && errno != ENOTDIR) {
        fail_to_read(paths, path);
        return;
    }
    g_autofree char *target = g_file_read_link(path, NULL);
    if (target && promise_of(path) != PROMISE_NONE &&
        enter_file(paths, (InputFile){path, .is_unreadable = true}))
        walk_report(&paths->walk, path, SEVERITY_ERROR,
                    "cannot read: it is a link to %s, which leads to no file", target);
}

static void walk_directory(Paths *paths, const char *root)
{
    size_t found = paths->walk.found;
    bool overlaps = false; /* with an earlier path, under which its code was read */
    g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(stack, g_strdup(root));
    while (stack->len && !paths->walk.stopped) {
        g_autofree char *path = g_ptr_array_steal_index(stack, stack->len - 1);
        struct stat status;
        if (stat(path, &status) != 0) {
            fail_to_follow(paths, path);
        } else if (!first_visit(paths, &status)) {
            overlaps = found > 0;
        } else if (S_ISDIR(status.st_mode)) {
            push_children(paths, path, stack);
        } else if (S_ISREG(status.st_mode) && (status.st_size || !is_own_output(&status))) {
            search_file(paths, path);
        }
    }
    if (paths->walk.found == found && !overlaps && enter_file(paths, (InputFile){root, .bytes = 0}))
        walk_report(&paths->walk, root, SEVERITY_ERROR,
                    "no GPU code: nothing in this directory holds PTX or a cubin");
}

static void mark_as_seen(Paths *paths, const char *const *files)
{
    struct stat status;
    for (; files && *files; files++)
        if (stat(*files, &status) == 0)
            first_visit(paths, &status);
}

static void walk_paths(Paths *paths)
{
    const InputOptions *options = paths->walk.options;
    g_autoptr(GHashTable) seen = paths->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mark_as_seen(paths, options->skipped);
    for (const char *const *path = options->paths; *path && !paths->walk.stopped; path++) {
        struct stat status;
        bool is_stdin = strcmp(*path, "-") == 0;
        if (!is_stdin && stat(*path, &status) != 0)
            fail_to_read(paths, *path);
        else if (!is_stdin && S_ISDIR(status.st_mode))
            walk_directory(paths, *path);
        else if (is_stdin ? g_hash_table_add(seen, g_strdup("-")) : first_visit(paths, &status))
            read_file(paths, *path, true);
    }
}

void input_walk(const InputOptions *options, InputVisitor *visit, void *context)
{
    if (options->content)
        input_walk_bytes(options, options->paths[0], options->content, visit, context);
    else
        walk_paths(&(Paths){.walk = {.options = options, .visit = visit, .context = context}});
}

static FileVerdict add_size(const InputFile *file, void *total)
{
    *(uint64_t *)total += file->bytes;
    return FILE_SKIP;
}

uint64_t input_total_bytes(const InputOptions *options)
{
    uint64_t total = 0;
    InputOptions measuring = {options->paths, options->skipped, .visit_file = add_size,
                              .file_context = &total};
    walk_paths(&(Paths){.walk.options = &measuring, .only_measures = true});
    return total;
}
