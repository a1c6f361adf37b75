/* cfg --all: a file for each function. The DOT waits in a temporary file until all is read, since a later
   function of just the name that --kernel gives would rule the others out. Then layouts run in parallel. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/leftover.h"
#include "base/pool.h"
#include "cli/cfg/modes.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "results/figures.h"

enum {
    LONGEST_NAME = 160, /* leaves room for a hash, a target, a number and an extension in 255 bytes */
    LONGEST_TARGET = 16,
};

typedef struct Batch Batch;

typedef struct {
    const Batch *batch;
    const char *path;
    off_t offset; /* of its DOT in the spool */
    size_t length;
    Layout layout; /* only its failure is kept */
    GError *error;
    atomic_bool done;
} Sheet;

struct Batch {
    Invocation *invocation;
    const CfgSettings *settings;
    FILE *spool;
    GHashTable *stems; /* in lower case, since some file systems ignore it -> how often it was wanted */
    VECTOR(Sheet) sheets;
    bool has_exact;
    size_t without_ptx, damaged;
};

/* NAME.TARGET, with nothing that could lead out of the folder or pass for an option. */
static const char *distinct_path(Batch *batch, const ModuleResult *module, const char *name)
{
    g_autoptr(GString) stem = g_string_new_len(name, (gssize)MIN(strlen(name), LONGEST_NAME));
    g_strcanon(stem->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    if (strlen(name) > LONGEST_NAME)
        g_string_append_printf(stem, "-%08x", hash_fold(hash_text(HASH_START, text_of(name))));
    if (module->target) {
        g_autofree char *target = g_strndup(module->target, LONGEST_TARGET);
        g_string_append_printf(stem, ".%s", g_strcanon(target, G_CSET_a_2_z G_CSET_DIGITS, '_'));
    }
    char *key = g_ascii_strdown(stem->str, -1);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(batch->stems, key)) + 1;
    g_hash_table_insert(batch->stems, key, GUINT_TO_POINTER(count));
    if (count > 1)
        g_string_append_printf(stem, "+%u", count);
    g_string_append(stem, batch->settings->format == FORMAT_DOT ? ".dot" : ".svg");
    g_autofree char *path = g_build_filename(batch->invocation->output, stem->str, NULL);
    return arena_string(&batch->invocation->arena, path);
}

static void add_sheet(Batch *batch, PickedFunction picked)
{
    g_autofree char *dot = draw_function(batch->invocation, picked, NULL);
    Sheet sheet = {batch, distinct_path(batch, picked.module, picked.function->name), ftello(batch->spool),
                   .length = strlen(dot)};
    fputs(dot, batch->spool);
    VECTOR_PUSH(&batch->invocation->arena, batch->sheets, sheet);
}

static bool receive(ModuleResult *module, void *context)
{
    Batch *batch = context;
    VECTOR_EACH (function, module->functions) {
        bool is_exact = g_strcmp0(batch->invocation->pipeline.kernel, function->name) == 0;
        if (is_exact && !batch->has_exact) {
            batch->sheets.count = batch->without_ptx = batch->damaged = 0;
            g_hash_table_remove_all(batch->stems);
            batch->has_exact = true;
        }
        if (is_exact != batch->has_exact)
            continue;
        batch->without_ptx += !function->line;
        batch->damaged += function->line && !function->listing;
        if (function->listing)
            add_sheet(batch, (PickedFunction){module, function});
    }
    module_result_free(module);
    return !ferror(batch->spool);
}

static void write_sheet(Sheet *sheet, Text contents)
{
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    g_file_set_contents_full(sheet->path, contents.data, (gssize)contents.length, flags, 0666, &sheet->error);
}

static void finish_sheet(void *argument, G_GNUC_UNUSED unsigned worker)
{
    Sheet *sheet = argument;
    const CfgSettings *settings = sheet->batch->settings;
    g_autofree char *dot = g_malloc(sheet->length);
    if (pread(fileno(sheet->batch->spool), dot, sheet->length, sheet->offset) != (ssize_t)sheet->length)
        g_set_error(&sheet->error, G_FILE_ERROR, G_FILE_ERROR_IO, "cannot read back the DOT for %s",
                    sheet->path);
    else if (settings->format == FORMAT_DOT)
        write_sheet(sheet, (Text){dot, sheet->length});
    else
        sheet->layout = layout_svg((Text){dot, sheet->length}, settings->timeout);
    if (sheet->layout.svg)
        write_sheet(sheet, text_of_bytes(sheet->layout.svg));
    g_clear_pointer(&sheet->layout.svg, g_bytes_unref);
    sheet->done = true;
}

static bool report_sheet(Sheet *sheet)
{
    g_auto(Layout) layout = sheet->layout;
    g_autoptr(GError) error = sheet->error;
    g_autofree char *shown = text_printable(text_of(sheet->path));
    if (error)
        print_error("%s", error->message);
    else if (layout.timed_out || layout.failure)
        print_failed_layout(sheet->batch->settings, &layout, sheet->path);
    else
        return puts(shown) >= 0;
    return false;
}

/* False if there were any. */
static bool drop_refused_sheets(Batch *batch)
{
    uint32_t count = batch->sheets.count;
    batch->sheets.count = 0;
    for (uint32_t at = 0; at < count; at++)
        if (output_may_replace(batch->sheets.items[at].path))
            batch->sheets.items[batch->sheets.count++] = batch->sheets.items[at];
    return batch->sheets.count == count;
}

static bool finish_sheets(Batch *batch)
{
    bool all_written = drop_refused_sheets(batch);
    Pool *pool = pool_new(MAX(1, batch->invocation->pipeline.jobs));
    VECTOR_EACH (sheet, batch->sheets)
        pool_submit(pool, finish_sheet, sheet, false);
    VECTOR_EACH (sheet, batch->sheets) {
        pool_work_until(pool, &sheet->done);
        all_written &= report_sheet(sheet);
    }
    pool_free(pool);
    return all_written;
}

/* It lies in the folder that is to hold as much again, and has no name. */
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

static Status cannot_write(const char *folder)
{
    print_error("cannot write into %s: %s", folder, g_strerror(errno ? errno : EIO));
    return STATUS_ERROR;
}

static Status draw_batch(Batch *batch)
{
    Invocation *invocation = batch->invocation;
    Status status = read_inputs(invocation, receive, batch);
    if (fflush(batch->spool) != 0 || ferror(batch->spool))
        return cannot_write(invocation->output);
    if (batch->without_ptx)
        print_note("left out %s with machine code only",
                   format_count(&invocation->arena, batch->without_ptx, "function"));
    if (batch->damaged)
        print_note("left out %s whose PTX has an error",
                   format_count(&invocation->arena, batch->damaged, "function"));
    if (!batch->sheets.count && status == STATUS_DONE)
        print_error("the input has no function with PTX");
    return batch->sheets.count && finish_sheets(batch) ? status : STATUS_ERROR;
}

Status draw_all(Invocation *invocation)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Batch batch = {invocation, invocation->settings, open_spool(invocation->output), .stems = stems};
    if (!batch.spool)
        return cannot_write(invocation->output);
    ask_for_listings(invocation);
    invocation->takes_every_match = true;
    Status status = draw_batch(&batch);
    fclose(batch.spool);
    return status;
}
