#include "cli/snapshots.h"

#include <errno.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "gate/baseline/baseline.h"
#include "input/ptx_text.h"
#include "store/load.h"
#include "store/schema.h"

bool load_config(Invocation *invocation, const char *path, Policy *policy)
{
    if (!path)
        return true;
    g_auto(Blob) file = text_file_open(path);
    const char *problem =
        file.owner ? policy_read_config(policy, &invocation->arena, file.bytes) : g_strerror(errno);
    if (problem)
        print_error("%s: %s", path, problem);
    /* The pipeline applies the command line's launch, which overrides that of [all]. */
    if (invocation->pipeline.launch.block.x)
        policy->general.block = (BlockShape){0};
    if (invocation->pipeline.launch.dynamic_shared_source)
        policy->general.dynamic_shared.kind = BOUND_UNSET;
    return !problem;
}

static bool parse_baseline(const char *path, Text text, Snapshot *snapshot)
{
    Diagnostics diagnostics = {0};
    bool is_read = baseline_read(text, snapshot, &diagnostics);
    print_diagnostics(path, &diagnostics);
    return is_read;
}

bool load_baseline(const char *path, const char *remedy, Snapshot *snapshot)
{
    g_auto(Blob) file = text_file_open(path);
    if (!file.owner)
        print_error("cannot read the baseline %s: %s", path, g_strerror(errno));
    bool is_read = file.owner && parse_baseline(path, file.bytes, snapshot);
    g_autofree char *usual = g_strconcat("ptxstat baseline INPUT... -o ", path, NULL);
    if (!is_read && (!file.owner || is_baseline(file.bytes)))
        print_note("'%s' writes it afresh", remedy ? remedy : usual);
    return is_read;
}

static bool take_module(ModuleResult *module, void *snapshot)
{
    snapshot_add_module(snapshot, module);
    module_result_free(module);
    return true;
}

Status take_snapshot(Invocation *invocation, const Policy *policy, Snapshot *snapshot)
{
    snapshot_prepare(snapshot, policy, &invocation->pipeline);
    Status status = read_inputs(invocation, take_module, snapshot);
    snapshot_finish(snapshot);
    /* If the pattern turned out to be a whole name, this drops the callees of the looser matches. */
    if (invocation->pipeline.kernel)
        snapshot_select(snapshot, invocation->pipeline.kernel, NULL);
    return status;
}

void mark_incomplete(Comparison *comparison)
{
    comparison_say(comparison, SEVERITY_ERROR, "an input was not read whole, or a filter matched nothing");
}

static bool refuses_source(const Invocation *invocation, const char *path)
{
    if (invocation->pipeline.source)
        print_error("--source applies only to inputs, and %s is not one", path);
    return invocation->pipeline.source;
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
    snapshot_select(snapshot, invocation->pipeline.kernel, invocation->pipeline.target);
    return is_whole ? STATUS_DONE : STATUS_ERROR;
}

static Status read_baseline(const Invocation *invocation, const char *path, Text text, Snapshot *snapshot)
{
    if (refuses_source(invocation, path) || !parse_baseline(path, text, snapshot)) {
        snapshot->records.count = 0;
        return STATUS_ERROR;
    }
    snapshot_select(snapshot, invocation->pipeline.kernel, invocation->pipeline.target);
    return STATUS_DONE;
}

/* `piped` is the content of a pipe, which cannot be read a second time, or else NULL. */
static Status read_input(Invocation *invocation, const char *path, GBytes *piped, Snapshot *snapshot)
{
    InputOptions *input = &invocation->pipeline.input;
    const char *const *operands = input->paths;
    input->paths = STRINGS(path);
    input->content = piped;
    Status status = take_snapshot(invocation, &(Policy){0}, snapshot);
    input->paths = operands;
    input->content = NULL;
    return status;
}

/* A path that cannot be opened is left to the pipeline, which searches directories and reports errors. */
Status read_side(Invocation *invocation, const char *path, Snapshot *snapshot)
{
    DatabaseInput database = database_input(invocation, path);
    if (database.path)
        return read_database_side(invocation, database, snapshot);
    g_auto(Blob) file = g_file_test(path, G_FILE_TEST_IS_DIR) ? (Blob){0} : blob_open(path);
    g_auto(Blob) text = file.owner ? ptx_text_decode(&file) : (Blob){0};
    if (text.owner && is_baseline(text.bytes))
        return read_baseline(invocation, path, text.bytes, snapshot);
    bool is_piped = file.owner && (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    if (is_piped && is_sqlite(file.bytes)) {
        print_error("%s: a database cannot be read from a pipe", path);
        return STATUS_ERROR;
    }
    g_autoptr(GBytes) piped = is_piped ? g_bytes_new_static(file.bytes.data, file.bytes.length) : NULL;
    return read_input(invocation, path, piped, snapshot);
}
