/* Settles each function's launch from all its sources. */
#include "analyses/occupancy/occupancy.h"
#include "base/launch_names.h"
#include "pipeline/steps.h"

static bool fits_bounds(const Launch *launch, LaunchBounds bounds)
{
    return !exceeds_bounds(launch->block, bounds) && !shapes_differ(launch->block, bounds.required) &&
           !shapes_differ(launch->cluster, bounds.cluster);
}

/* Kernels share a name across targets and across Triton's variants, so the trace may hold the launches of
   several. This takes the longest that can be this kernel's, and prefers one with Triton's shared size. */
static const Launch *choose_traced(const TracedKernel *kernel, const Launch *base, LaunchBounds bounds)
{
    const Launch *longest = NULL;
    VECTOR_EACH (traced, kernel->launches) {
        const Launch *launch = &traced->launch;
        if (!fits_bounds(launch, bounds))
            continue;
        if (base->dynamic_shared_source != LAUNCH_FROM_TRITON ||
            base->dynamic_shared_bytes == launch->dynamic_shared_bytes)
            return launch;
        longest = longest ? longest : launch;
    }
    return longest;
}

static void apply_trace(Launch *launch, Arena *arena, const Trace *trace, const FunctionResult *function)
{
    const TracedKernel *kernel = trace_find(trace, function->name);
    if (!kernel)
        return;
    const Launch *chosen = choose_traced(kernel, launch, function->bounds);
    if (chosen)
        launch_override(launch, arena, chosen);
    launch->traced_kernel = (uint32_t)(kernel - trace->kernels.items) + 1;
    launch->is_trace_unfit = !chosen;
}

/* A block that stands for every kernel is not meant for one that was compiled for a smaller block. */
static void apply_given(Launch *launch, Arena *arena, Launch given, bool is_aimed, LaunchBounds bounds)
{
    if (!is_aimed && exceeds_bounds(given.block, bounds)) {
        launch->unfit_block_source = given.block_source;
        given.block_source = LAUNCH_NOT_GIVEN;
    }
    launch_bind_arguments(&given, arena, launch->names);
    launch_override(launch, arena, &given);
}

Launch launch_over(const Launch *base, const PipelineOptions *options, const char *target,
                   const FunctionResult *function, Arena *arena)
{
    Launch launch = *base;
    KernelLaunches config = options->launches;
    if (options->trace && function->is_entry)
        apply_trace(&launch, arena, options->trace, function);
    if (config.find) {
        Launch given = config.find(config.context, arena, function->name, target);
        apply_given(&launch, arena, given, given.block_source == LAUNCH_FROM_CONFIG, function->bounds);
    }
    apply_given(&launch, arena, options->launch, options->is_launch_aimed, function->bounds);
    Launch required = launch_of_bounds(function->bounds);
    launch_override(&launch, arena, &required);
    launch_settle_grid(&launch, arena);
    return launch;
}

Launch launch_of(const ModulePlan *plan, const FunctionResult *function, Arena *arena)
{
    const Launch *stored =
        plan->stored_launches ? g_hash_table_lookup(plan->stored_launches, function->name) : NULL;
    Launch base = stored ? *stored : plan->launch;
    if (!stored && exceeds_bounds(base.block, function->bounds))
        base = (Launch){0};
    return launch_over(&base, plan->job->options, plan->result->target, function, arena);
}

static bool is_blanket(LaunchSource source)
{
    return source == LAUNCH_FROM_OPTION || source == LAUNCH_FROM_CONFIG_ALL;
}

void find_common_block(PtxPart *part)
{
    const PipelineOptions *options = part->plan->job->options;
    if (!part->summaries ||
        !(options->launch.block.x || options->launches.find || part->plan->stored_launches))
        return;
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (header, part->module.ir.functions) {
        if (!header->is_entry)
            continue;
        FunctionResult kernel = {arena_text(&scratch, header->name), .is_entry = true,
                                 .bounds = header->bounds};
        Launch launch = launch_of(part->plan, &kernel, &scratch);
        part->has_several_blocks |=
            !is_blanket(launch.block_source) || shapes_differ(launch.block, part->common_block);
        part->common_block = launch.block;
        arena_reset(&scratch);
    }
}

static void list_parameters(const PtxPart *part, const FunctionHeader *header, FunctionResult *kernel,
                            Arena *arena)
{
    uint32_t first = header->first_variable + header->result_count;
    Parameter *parameters = ARENA_ARRAY(arena, Parameter, header->parameter_count + 1);
    for (uint32_t i = 0; i < header->parameter_count; i++)
        parameters[i] = parameter_of(&part->module.ir.variables.items[first + i]);
    kernel->parameters.items = parameters;
    kernel->parameters.count = header->parameter_count;
}

void set_launch_of_body(const PtxPart *part, const FunctionHeader *header, FunctionResult *function,
                        Arena *arena)
{
    Launch launch = launch_of(part->plan, function, arena);
    if (function->is_entry) {
        function->launch = launch;
        if (launch.argument_count && !function->damaged)
            list_parameters(part, header, function, arena);
        return;
    }
    /* Any kernel may call a device function, so a block for every kernel holds for it only if all took it. */
    bool is_doubtful = is_blanket(launch.block_source) &&
                       (part->has_several_blocks || shapes_differ(launch.block, part->common_block));
    function->launch = is_doubtful ? (Launch){0} : launch_of_block(launch.block, launch.block_source);
}

static double shipped_static_shared(const ModulePlan *plan, const char *name)
{
    if (plan->shipped.cubin)
        VECTOR_EACH (function, plan->shipped.cubin->functions)
            if (strcmp(function->name, name) == 0)
                return function->static_shared_bytes;
    return UNKNOWN;
}

static void take_static_from_total(Launch *launch, double static_bytes)
{
    launch->dynamic_shared_bytes =
        (uint64_t)fmax((double)launch->total_shared_bytes - fmax(static_bytes, 0), 0);
}

void split_shared_for_analysis(const ModulePlan *plan, Analysis *analysis)
{
    if (!analysis->launch.total_shared_bytes)
        return;
    double measured = shipped_static_shared(plan, analysis->result->name);
    take_static_from_total(&analysis->launch,
                           is_known(measured) ? measured : static_shared_of_body(analysis));
    analysis->result->launch = analysis->launch;
}

void split_shared_finally(const ModulePlan *plan, FunctionResult *function)
{
    if (function->launch.total_shared_bytes && plan->parts & PART_OCCUPANCY)
        take_static_from_total(&function->launch, kernel_static_shared(function));
}
