#include "cli/side.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/snapshots.h"
#include "gate/baseline/baseline.h"
#include "input/ptx_text.h"
#include "store/load.h"
#include "store/schema.h"

/* A pipe can be read only once, so what was read of one is handed on in a file in memory. */
static int keep_in_memory(Text bytes)
{
    int descriptor = memfd_create("input", MFD_CLOEXEC);
    for (ssize_t written; descriptor >= 0 && bytes.length;
         bytes = text_slice(bytes, (size_t)written, bytes.length)) {
        if ((written = write(descriptor, bytes.data, bytes.length)) < 0) {
            close(descriptor);
            return -1;
        }
    }
    return descriptor;
}

static Status read_input(Invocation *invocation, const char *path, Snapshot *snapshot)
{
    const char *const *operands = invocation->pipeline.input.paths;
    invocation->pipeline.input.paths = STRINGS(path);
    Status status = take_snapshot(invocation, &(Policy){0}, snapshot);
    invocation->pipeline.input.paths = operands;
    return status;
}

static Status read_piped_input(Invocation *invocation, const char *path, Text bytes, Snapshot *snapshot)
{
    int descriptor = keep_in_memory(bytes);
    if (descriptor < 0) {
        print_error("cannot hold %s in memory: %s", path, g_strerror(errno));
        return STATUS_ERROR;
    }
    Status status =
        read_input(invocation, arena_format(&invocation->arena, "/dev/fd/%d", descriptor), snapshot);
    close(descriptor);
    return status;
}

static bool refuses_source(const Invocation *invocation, const char *path)
{
    if (invocation->pipeline.source)
        print_error("--source applies only to inputs, and %s is not one", path);
    return invocation->pipeline.source;
}

static void select_records(const Invocation *invocation, Snapshot *snapshot)
{
    snapshot_select(snapshot, invocation->pipeline.kernel, invocation->pipeline.target);
}

static bool add_stored_module(ModuleResult *taken, void *snapshot)
{
    g_autoptr(ModuleResult) module = taken;
    snapshot_add_module(snapshot, module);
    print_diagnostics(module->source, &module->diagnostics);
    return !diagnostics_have_error(&module->diagnostics);
}

Status read_database_side(const Invocation *invocation, DatabaseInput input, Snapshot *snapshot)
{
    if (refuses_source(invocation, input.path))
        return STATUS_ERROR;
    bool is_whole = load_database(input.path, input.label, NULL, add_stored_module, snapshot);
    snapshot_finish(snapshot);
    select_records(invocation, snapshot);
    return is_whole ? STATUS_DONE : STATUS_ERROR;
}

static Status read_baseline(const Invocation *invocation, const char *path, Text text, Snapshot *snapshot)
{
    if (refuses_source(invocation, path) || !parse_baseline(path, text, snapshot)) {
        snapshot->records.count = 0;
        return STATUS_ERROR;
    }
    select_records(invocation, snapshot);
    return STATUS_DONE;
}

/* What cannot be opened is left to the pipeline, which searches directories and words the errors. */
Status read_side(Invocation *invocation, const char *path, Snapshot *snapshot)
{
    DatabaseInput database = database_input(invocation, path);
    if (database.path)
        return read_database_side(invocation, database, snapshot);
    g_auto(Blob) file = g_file_test(path, G_FILE_TEST_IS_DIR) ? (Blob){0} : blob_open(path);
    g_auto(Blob) text = file.owner ? ptx_text_decode(&file) : (Blob){0};
    if (text.owner && is_baseline(text.bytes))
        return read_baseline(invocation, path, text.bytes, snapshot);
    if (!file.owner || (!g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return read_input(invocation, path, snapshot);
    if (!is_sqlite(file.bytes))
        return read_piped_input(invocation, path, file.bytes, snapshot);
    print_error("%s: a database cannot be read from a pipe", path);
    return STATUS_ERROR;
}
