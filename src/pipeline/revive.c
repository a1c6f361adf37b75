#include "pipeline/revive.h"

#include "analyses/lint/lint.h"
#include "input/packed_ptx.h"
#include "pipeline/function.h"
#include "pipeline/measured.h"
#include "pipeline/stack.h"

bool pipeline_rerun(const PipelineOptions *options, const ModuleResult *stored, ModuleSink *sink,
                    void *context)
{
    g_autoptr(GBytes) text = packed_ptx_unpack(&stored->ptx);
    if (!text) {
        ModuleResult *failure = module_result_new(stored->source);
        diagnose(&failure->diagnostics, &failure->arena, SEVERITY_ERROR,
                 "the database's copy of this PTX is corrupt");
        return sink(failure, context);
    }
    PipelineOptions again = *options;
    again.input = (InputOptions){.paths = (const char *const[]){stored->source, NULL}, .content = text};
    again.source = NULL;
    return pipeline_run(&again, sink, context);
}

typedef struct {
    ModuleResult *stored;
    GHashTable *by_line_and_name;
    bool keeps_estimate;
} Revival;

static char *place_of(const FunctionResult *function)
{
    return g_strdup_printf("%u %s", function->line, function->name);
}

/* These rest on the cubin, ptxas or recorded options, none of which is kept. */
static void keep_measured(FunctionResult *fresh, const FunctionResult *stored, bool keeps_estimate)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_in_group(metric, GROUP_MEASURED) ||
            (keeps_estimate && metric_in_group(metric, GROUP_ESTIMATE)))
            fresh->metrics[metric] = stored->metrics[metric];
    fresh->metrics[METRIC_DYNAMIC_SHARED_BYTES] = stored->metrics[METRIC_DYNAMIC_SHARED_BYTES];
    fresh->launch = stored->is_entry ? stored->launch : fresh->launch;
    fresh->metrics[METRIC_TOTAL_FRAME_BYTES] = stored->metrics[METRIC_TOTAL_FRAME_BYTES];
    if (is_known(stored->metrics[METRIC_STACK_IS_UNBOUNDED]))
        fresh->metrics[METRIC_STACK_IS_UNBOUNDED] = stored->metrics[METRIC_STACK_IS_UNBOUNDED];
    fresh->bounds = stored->bounds;
    fresh->linkage = stored->linkage;
    fresh->is_free_of_dynamic_shared = stored->is_free_of_dynamic_shared;
    fresh->spills = stored->spills;
    fresh->ptxas_notes = stored->ptxas_notes;
}

static bool take_functions(ModuleResult *fresh, void *context)
{
    Revival *revival = context;
    ModuleResult *stored = revival->stored;
    VECTOR_EACH (function, fresh->functions) {
        g_autofree char *place = place_of(function);
        FunctionResult *kept = g_hash_table_lookup(revival->by_line_and_name, place);
        if (kept) {
            keep_measured(function, kept, revival->keeps_estimate);
            *kept = *function;
        }
    }
    diagnostics_append(&stored->diagnostics, &stored->arena, &fresh->diagnostics);
    arena_adopt(&stored->arena, &fresh->arena);
    module_result_free(fresh);
    return true;
}

static void analyse_again(const PipelineOptions *options, ModuleResult *stored, bool keeps_estimate)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    VECTOR_EACH (function, stored->functions)
        g_hash_table_insert(places, place_of(function), function);
    const char *arches[] = {stored->target, NULL};
    PipelineOptions again = *options;
    again.arches = stored->target ? arches : NULL;
    again.target = NULL;
    again.revived = stored;
    pipeline_rerun(&again, stored, take_functions, &(Revival){stored, places, keeps_estimate});
}

void pipeline_revive(const PipelineOptions *options, BlockShape block, ModuleResult *stored)
{
    PipelineOptions launched = *options;
    launched.parts |= PART_ALL_METRICS;
    launched.launch = launch_merge(options->launch, launch_of_block(block, LAUNCH_FROM_OPTION));
    /* Triton's launch is in the stored metrics, and wins over the option. */
    if (stored->variant)
        launched.launch.dynamic_shared_source = LAUNCH_NOT_GIVEN;
    VECTOR_EACH (function, stored->functions)
        if (function->is_entry)
            function->launch = launch_for(&launched, stored->target, function->name, function->bounds);
    /* The estimate depends on the shape of the block. */
    if (stored->ptx.frame.data && !options->measured_only)
        analyse_again(&launched, stored, !options->launch.block.x);
    stack_settle(stored);
    measured_add_launch(stored, &(TritonLaunch){0}, &launched);
    if (options->parts & PART_FINDINGS)
        lint_measured(stored);
}
