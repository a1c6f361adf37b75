#include "cli/snapshots.h"

#include <errno.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "gate/baseline/baseline.h"
#include "input/ptx_text.h"
#include "store/cache_keys.h"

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

/* No path is among them, since a baseline must not depend on where the build was. */
static const char *describe_flags(Arena *arena, const PipelineOptions *options)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    if (options->block.x)
        g_string_append_printf(flags, " --block %u,%u,%u", options->block.x, options->block.y,
                               options->block.z);
    if (options->dynamic_shared)
        g_string_append_printf(flags, " --dynamic-shared %.0f", *options->dynamic_shared);
    for (const char **arch = options->arches; arch && *arch; arch++)
        g_string_append_printf(flags, " --arch %s", *arch);
    g_string_append(flags, options->ptxas ? " --ptxas" : "");
    g_string_append(flags, options->log ? " --ptxas-log" : "");
    g_string_append(flags, options->measured_only ? " --measured-only" : "");
    g_string_append(flags, options->input.all_sections ? " --all-sections" : "");
    return flags->len ? arena_string(arena, flags->str + 1) : NULL;
}

static bool take_module(ModuleResult *module, void *snapshot)
{
    snapshot_add_module(snapshot, module);
    module_result_free(module);
    return true;
}

Status take_snapshot(Invocation *invocation, const Policy *policy, Snapshot *snapshot)
{
    invocation->pipeline.parts |= PART_PROFILE | PART_CODE_HASH;
    invocation->pipeline.launches = policy_launches(policy);
    invocation->pipeline.keeps_callees = true;
    snapshot->analyser = analyser_identity;
    snapshot->flags = describe_flags(&snapshot->arena, &invocation->pipeline);
    /* Linked code seldom has PTX. The relocatable copies beside it lend theirs, and are not counted apart. */
    invocation->pipeline.input.wants_linked_copies = !invocation->pipeline.measured_only;
    snapshot->rules = invocation->pipeline.parts & PART_FINDINGS ? ALL_RULES : 0;
    snapshot->is_measured_only = invocation->pipeline.measured_only;
    snapshot->is_of_some_kernels = invocation->pipeline.kernel;
    snapshot->is_of_some_sources = invocation->pipeline.source;
    Status status = read_inputs(invocation, take_module, snapshot);
    snapshot_finish(snapshot);
    /* What only a loose match reaches goes, where the pattern turned out to be a whole name. */
    if (invocation->pipeline.kernel)
        baseline_select(snapshot, invocation->pipeline.kernel, NULL, &(Records){0});
    return status;
}

void mark_incomplete(Comparison *comparison)
{
    VECTOR_PUSH(&comparison->arena, comparison->errors,
                "an input was not read whole, or a filter matched nothing");
}
