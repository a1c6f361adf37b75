/* Writes a file for each function. The DOT waits in a temporary file until all the inputs are read, since a
   later function with exactly the name of --kernel would rule out the others. The layouts then run in
   parallel. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/pool.h"
#include "input/input.h"
#include "render/folder.h"
#include "render/graph/drawing.h"
#include "results/figures.h"

enum {
    LONGEST_NAME = 160, /* leaves room for a hash, a target, a number and an extension in 255 bytes */
    LONGEST_TARGET = 16,
};

typedef struct {
    const Gallery *gallery;
    const char *path;
    off_t offset; /* of its DOT in the spool */
    size_t length;
    Layout layout; /* only its failure is kept */
    char *error;
    atomic_bool done;
} GraphFile;

struct Gallery {
    Drawing *drawing;
    OutputFolder folder;
    const char *kernel;
    bool has_exact; /* some function has exactly the name of --kernel */
    FILE *spool;
    VECTOR(GraphFile) files;
    size_t without_code, damaged, unshaded;
};

/* The spool has no name. It lies in the output folder, which must have room for as much anyway. */
static FILE *open_spool(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, UNFINISHED_PREFIX "XXXXXX", NULL);
    int descriptor =
        g_mkdir_with_parents(folder, 0777) == 0 ? g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600) : -1;
    if (descriptor < 0)
        return NULL;
    unlink(path);
    return fdopen(descriptor, "w+");
}

static bool cannot_write(Drawing *drawing, const char *folder)
{
    diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR, "cannot write into %s: %s", folder,
             g_strerror(errno ? errno : EIO));
    return false;
}

Gallery *gallery_new(Drawing *drawing, const char *folder, const char *kernel)
{
    FILE *spool = open_spool(folder);
    if (!spool) {
        cannot_write(drawing, folder);
        return NULL;
    }
    return arena_copy(drawing->arena, &(Gallery){drawing, folder_new(folder), kernel, .spool = spool},
                      sizeof(Gallery));
}

void gallery_free(Gallery *gallery)
{
    fclose(gallery->spool);
    folder_free(&gallery->folder);
}

/* The file is named NAME.TARGET, with nothing that could lead out of the folder or look like an option. */
static const char *path_for(Gallery *gallery, const ModuleResult *module, const char *name)
{
    g_autoptr(GString) stem = g_string_new_len(name, (gssize)MIN(strlen(name), LONGEST_NAME));
    g_strcanon(stem->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    if (strlen(name) > LONGEST_NAME)
        g_string_append_printf(stem, "-%08x", hash_fold(hash_text(HASH_START, text_of(name))));
    if (module->target) {
        g_autofree char *target = g_strndup(module->target, LONGEST_TARGET);
        g_string_append_printf(stem, ".%s", g_strcanon(target, G_CSET_a_2_z G_CSET_DIGITS, '_'));
    }
    g_autofree char *path = folder_distinct_path(&gallery->folder, stem->str);
    return arena_format(gallery->drawing->arena, "%s.%s", path,
                        gallery->drawing->options->as_svg ? "svg" : "dot");
}

static void add_file(Gallery *gallery, const ModuleResult *module, const FunctionResult *function)
{
    g_autofree char *dot = draw_function(gallery->drawing, module, function, NULL);
    GraphFile file = {gallery, path_for(gallery, module, function->name), ftello(gallery->spool),
                      .length = strlen(dot)};
    fputs(dot, gallery->spool);
    VECTOR_PUSH(gallery->drawing->arena, gallery->files, file);
}

bool gallery_take(ModuleResult *module, void *context)
{
    Gallery *gallery = context;
    VECTOR_EACH (function, module->functions) {
        bool is_exact = g_strcmp0(gallery->kernel, function->name) == 0;
        if (is_exact && !gallery->has_exact) {
            gallery->files.count = gallery->without_code = gallery->damaged = gallery->unshaded = 0;
            g_hash_table_remove_all(gallery->folder.stems);
            gallery->has_exact = true;
        }
        if (is_exact != gallery->has_exact)
            continue;
        const DrawingOptions *options = gallery->drawing->options;
        const FunctionResult *code = code_to_show(function, options->prefers_machine_code);
        gallery->without_code += !code;
        gallery->damaged += code && !code->listing;
        gallery->unshaded += code && code->listing && shading_need(options->color_by, code);
        if (code && code->listing && !shading_need(options->color_by, code))
            add_file(gallery, module, code);
    }
    module_result_free(module);
    return !ferror(gallery->spool);
}

static void write_file(void *argument, G_GNUC_UNUSED unsigned worker)
{
    GraphFile *file = argument;
    const DrawingOptions *options = file->gallery->drawing->options;
    g_autofree char *dot = g_malloc(file->length);
    if (pread(fileno(file->gallery->spool), dot, file->length, file->offset) != (ssize_t)file->length)
        file->error = g_strconcat("cannot read back the DOT for ", file->path, NULL);
    else if (options->as_svg)
        file->layout = layout_svg((Text){dot, file->length}, options->timeout);
    else
        file->error = write_whole_file(file->path, (Text){dot, file->length});
    if (file->layout.svg)
        file->error = write_whole_file(file->path, text_of_bytes(file->layout.svg));
    g_clear_pointer(&file->layout.svg, g_bytes_unref);
    file->done = true;
}

static bool report_file(Drawing *drawing, GraphFile *file, FILE *listing)
{
    g_auto(Layout) layout = file->layout;
    g_autofree char *error = file->error;
    bool has_no_layout = layout.timed_out || layout.failure;
    if (error)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR, "%s", error);
    else if (has_no_layout)
        report_failed_layout(drawing, &layout, file->path);
    else
        list_file(listing, file->path);
    return !error && !has_no_layout;
}

static void note_left_out(Drawing *drawing, size_t count, const char *which)
{
    if (count)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_NOTE, "left out %s %s",
                 format_count(drawing->arena, count, "function"), which);
}

bool gallery_write(Gallery *gallery, unsigned jobs, bool is_read_whole, FILE *listing)
{
    if (fflush(gallery->spool) != 0 || ferror(gallery->spool))
        return cannot_write(gallery->drawing, gallery->folder.path);
    note_left_out(gallery->drawing, gallery->without_code,
                  gallery->drawing->options->prefers_machine_code
                      ? "with no machine code that ptxstat reads"
                      : "with neither PTX nor machine code that ptxstat reads");
    note_left_out(gallery->drawing, gallery->unshaded,
                  "whose machine code does not show what --color-by asks for");
    note_left_out(gallery->drawing, gallery->damaged, "whose PTX has an error");
    if (!gallery->files.count && is_read_whole)
        diagnose(&gallery->drawing->messages, gallery->drawing->arena, SEVERITY_ERROR,
                 "the input has no function to draw");
    bool are_all_written = gallery->files.count;
    Pool *pool = pool_new(MAX(1, jobs));
    VECTOR_EACH (file, gallery->files)
        pool_submit(pool, write_file, file, false);
    VECTOR_EACH (file, gallery->files) {
        pool_work_until(pool, &file->done);
        are_all_written &= report_file(gallery->drawing, file, listing);
    }
    pool_free(pool);
    return are_all_written;
}
