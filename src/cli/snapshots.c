#include "cli/snapshots.h"

#include <errno.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "gate/baseline/baseline.h"
#include "input/ptx_text.h"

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
    if (invocation->pipeline.block.x)
        policy->general.block = (BlockShape){0};
    if (invocation->pipeline.dynamic_shared)
        policy->general.dynamic_shared.kind = BOUND_UNSET;
    return !problem;
}

bool parse_baseline(const char *path, Text text, Snapshot *snapshot)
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
    VECTOR_PUSH(&comparison->arena, comparison->errors,
                "an input was not read whole, or a filter matched nothing");
}
