#include "cli/launches.h"

#include <errno.h>

#include "base/launch_names.h"
#include "cli/messages.h"
#include "gate/acceptance.h"
#include "input/ptx_text.h"
#include "results/figures.h"
#include "results/identity.h"

enum {
    POINTER_BYTES = 8,
    LONGEST_INSTANCE_NAME = 80,
};

static bool read_config(Invocation *invocation)
{
    g_auto(Blob) file = text_file_open(invocation->config);
    if (!file.owner) {
        print_error("%s: %s", invocation->config, g_strerror(errno));
        return false;
    }
    Diagnostic problem = policy_read_config(&invocation->policy, &invocation->arena, file.bytes);
    if (problem.message)
        print_diagnostics(invocation->config, &(Diagnostics){&problem, 1, 1});
    else
        invocation->pipeline.launches = policy_launches(&invocation->policy);
    return !problem.message;
}

static bool read_trace(Invocation *invocation)
{
    Trace *trace = &invocation->trace;
    const char *problem = trace_read(trace, invocation->trace_path);
    if (problem)
        print_error("--launches %s: %s", invocation->trace_path, problem);
    else if (trace->skipped)
        print_warning("%s: left out %s with no name, grid or block that can be read", invocation->trace_path,
                      format_count(&invocation->arena, trace->skipped, "record"));
    invocation->pipeline.trace = trace;
    return !problem;
}

bool launches_prepare(Invocation *invocation)
{
    invocation->pipeline.is_launch_aimed = invocation->pipeline.kernel;
    return (!invocation->config || read_config(invocation)) &&
           (!invocation->trace_path || read_trace(invocation));
}

/* Template arguments tell one instance from the next, but a library's can fill a screen. */
static const char *short_name(Arena *arena, const FunctionResult *kernel)
{
    const char *instance = name_without_signature(arena, kernel->demangled);
    return strlen(instance) <= LONGEST_INSTANCE_NAME ? instance
                                                     : name_without_arguments(arena, kernel->demangled);
}

static void count_if(LaunchReport *report, KernelCount *kernels, bool holds, const FunctionResult *kernel)
{
    Arena *arena = &report->invocation->arena;
    if (holds && !kernels->count++)
        kernels->first = short_name(arena, kernel);
}

/* A box's offset may also count from where a pointer points. */
static bool has_place(const FunctionResult *kernel, const Argument *argument)
{
    if (argument->parameter >= kernel->parameters.count)
        return false;
    uint64_t bytes = kernel->parameters.items[argument->parameter].bytes;
    return !bytes || argument->offset < bytes || (argument->kind == ARGUMENT_BOX && bytes == POINTER_BYTES);
}

/* An argument is counted as it was given, since one name may be at another position in each kernel. */
static ArgumentUse *use_of(LaunchReport *report, Argument argument)
{
    Arena *arena = &report->invocation->arena;
    g_auto(Arena) scratch = {0};
    argument.parameter = argument.name ? UNBOUND_PARAMETER : argument.parameter;
    uint32_t id = interner_add_copy(&report->places, arena, text_of(argument_key(&scratch, &argument)));
    if (id == report->arguments.count) {
        argument.name = arena_string(arena, argument.name);
        VECTOR_PUSH(arena, report->arguments, (ArgumentUse){.argument = argument});
    }
    return &report->arguments.items[id];
}

static void add_arguments(LaunchReport *report, const FunctionResult *kernel)
{
    for (uint32_t i = 0; i < kernel->launch.argument_count; i++) {
        const Argument *argument = &kernel->launch.arguments[i];
        const Parameter *declared = kernel->parameters.items;
        if (!declared && !argument->name)
            continue;
        ArgumentUse *use = use_of(report, *argument);
        bool is_placed = declared ? has_place(kernel, argument) : argument->parameter != UNBOUND_PARAMETER;
        bool fits = is_placed && (!declared || argument_suits(argument, declared[argument->parameter]));
        use->is_used |= fits;
        if (!is_placed && !use->lacking.count)
            use->other_names = list_parameter_names(&report->invocation->arena, kernel->launch.names);
        count_if(report, &use->lacking, !is_placed, kernel);
        count_if(report, &use->overflowing, is_placed && !fits, kernel);
    }
}

static void add_grid_fault(LaunchReport *report, const FunctionResult *kernel)
{
    Arena *arena = &report->invocation->arena;
    const char *fault = kernel->launch.grid_fault;
    if (!fault)
        return;
    uint32_t id = interner_add_copy(&report->fault_texts, arena, text_of(fault));
    if (id == report->grid_faults.count)
        VECTOR_PUSH(arena, report->grid_faults, (GridFault){.fault = arena_string(arena, fault)});
    count_if(report, &report->grid_faults.items[id].kernels, true, kernel);
}

static void add_traced(LaunchReport *report, const FunctionResult *kernel)
{
    const Launch *launch = &kernel->launch;
    count_if(report, &report->unfit_trace, launch->is_trace_unfit, kernel);
    if (!launch->traced_kernel || launch->is_trace_unfit)
        return;
    const TracedKernel *traced = &report->invocation->trace.kernels.items[launch->traced_kernel - 1];
    report->traced++;
    interner_add(&report->traced_names, &report->invocation->arena, text_of(traced->name));
    count_if(report, &report->several_shapes, traced->launches.count > 1, kernel);
}

static bool splits_cluster(const Launch *launch)
{
    BlockShape grid = launch->grid;
    BlockShape cluster = launch->cluster;
    return block_threads(cluster) && (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z);
}

static void add_uncounted(LaunchReport *report, const FunctionResult *kernel)
{
    if (report->invocation->reports_failed_counts || !kernel->prediction || !kernel->prediction->failure)
        return;
    if (!report->uncounted.count)
        report->why_uncounted = arena_string(&report->invocation->arena, kernel->prediction->failure);
    count_if(report, &report->uncounted, true, kernel);
}

static void add_untimed(LaunchReport *report, const FunctionResult *kernel)
{
    const Prediction *prediction = kernel->prediction;
    if (report->invocation->reports_failed_counts || !report->invocation->pipeline.gpu ||
        !has_counts(prediction))
        return;
    const char *why = prediction->why_untimed ? prediction->why_untimed : prediction->misfit;
    if (why && !report->untimed.count)
        report->why_untimed = arena_string(&report->invocation->arena, why);
    count_if(report, &report->untimed, why, kernel);
}

static void add_kernel(LaunchReport *report, const FunctionResult *kernel)
{
    const PipelineOptions *options = &report->invocation->pipeline;
    const Launch *launch = &kernel->launch;
    report->kernels++;
    add_traced(report, kernel);
    add_arguments(report, kernel);
    add_uncounted(report, kernel);
    add_untimed(report, kernel);
    add_grid_fault(report, kernel);
    report->unfit_block_source = MAX(report->unfit_block_source, launch->unfit_block_source);
    count_if(report, &report->unfit_block, launch->unfit_block_source, kernel);
    count_if(report, &report->unlaunchable,
             options->parts & PART_VERIFICATION && exceeds_bounds(launch->block, kernel->bounds), kernel);
    count_if(report, &report->split_cluster, splits_cluster(launch), kernel);
    count_if(report, &report->overruled,
             options->is_launch_aimed && (shapes_differ(options->launch.block, kernel->bounds.required) ||
                                          shapes_differ(options->launch.cluster, kernel->bounds.cluster)),
             kernel);
}

void launch_report_add(LaunchReport *report, const ModuleResult *module)
{
    Invocation *invocation = report->invocation;
    const Policy *policy = &invocation->policy;
    if (!report->used_sections)
        report->used_sections = ARENA_ZEROED(&invocation->arena, bool, policy->sections.count + 1);
    VECTOR_EACH (function, module->functions) {
        if (function->is_entry)
            add_kernel(report, function);
        if (!invocation->checks_config && memchr(report->used_sections, false, policy->sections.count))
            policy_criteria(policy, function->name, module->target, report->used_sections);
    }
}

/* "gemm", or "gemm and 3 more kernels". */
static const char *name_kernels(LaunchReport *report, KernelCount kernels)
{
    Arena *arena = &report->invocation->arena;
    return kernels.count == 1 ? kernels.first
                              : arena_format(arena, "%s and %s", kernels.first,
                                             format_count(arena, kernels.count - 1, "more kernel"));
}

static void print_trace_use(LaunchReport *report, bool saw_all)
{
    Invocation *invocation = report->invocation;
    Arena *arena = &invocation->arena;
    const char *path = invocation->trace_path;
    const Trace *trace = &invocation->trace;
    if (report->traced)
        print_note("%s gives the launch of %zu of %s%s; that uses %u of the %u that it names", path,
                   report->traced, format_count(arena, report->kernels, "kernel"), saw_all ? "" : " analysed",
                   report->traced_names.texts.count, trace->kernels.count);
    else if (saw_all && report->kernels && !report->unfit_trace.count)
        print_warning("%s gives the launch of no kernel here; it names %s, such as %s", path,
                      format_count(arena, trace->kernels.count, "kernel"),
                      name_without_arguments(arena, trace->kernels.items[0].name));
    if (report->several_shapes.count)
        print_note("%s has several launches for %s; the one that took the most time in all is used, and "
                   "'report --detail' shows it",
                   path, name_kernels(report, report->several_shapes));
    if (report->unfit_trace.count)
        print_warning(
            "%s is not used for %s, whose launch bounds rule out every launch that it has; those are "
            "of another build or variant",
            path, name_kernels(report, report->unfit_trace));
}

static void print_shapes(LaunchReport *report)
{
    if (report->unfit_block.count)
        print_note("%s is not applied to %s, whose launch bounds are smaller; --launches or a section of "
                   "--config gives each kernel its own",
                   report->unfit_block_source == LAUNCH_FROM_OPTION ? "--block" : "the block of [all]",
                   name_kernels(report, report->unfit_block));
    if (report->unlaunchable.count)
        print_warning(
            "the block exceeds the launch bounds of %s, so it cannot launch, and what verify finds there "
            "may be false; a section of --config gives each kernel its own",
            name_kernels(report, report->unlaunchable));
    if (report->overruled.count)
        print_note("for %s, .reqntid or .reqnctapercluster overrules the shape that was given",
                   name_kernels(report, report->overruled));
    if (report->split_cluster.count)
        print_warning("the grid of %s is not a whole number of clusters, so it cannot launch",
                      name_kernels(report, report->split_cluster));
}

static void print_uncounted(LaunchReport *report)
{
    if (report->uncounted.count)
        print_note(
            "the launch of %s was not counted, so what is hot is a guess there and the executed counts are "
            "unknown%s %s",
            name_kernels(report, report->uncounted), report->uncounted.count > 1 ? "; for the first," : ":",
            report->why_uncounted);
    if (report->untimed.count)
        print_note("time_us is unknown for %s%s %s", name_kernels(report, report->untimed),
                   report->untimed.count > 1 ? "; for the first:" : ":", report->why_untimed);
}

static bool is_filtered(const PipelineOptions *options)
{
    return options->kernel || options->target || options->source || options->measured_only;
}

static const char *explain_lack(Arena *arena, const ArgumentUse *use)
{
    if (!use->argument.name)
        return "they count from 0";
    if (!use->other_names)
        return "only Triton's IR names parameters, so give its number, from 0";
    return arena_format(arena, "%s has %s (Triton drops constants, and integers that were 1)",
                        use->lacking.first, use->other_names);
}

/* A flag that fits no kernel is a mistake. A config's numbers may also serve other builds, and the names of
   its [all] may serve the kernels that a filter leaves out. */
static bool print_arguments(LaunchReport *report, bool saw_all)
{
    const Launch *flags = &report->invocation->pipeline.launch;
    Arena *arena = &report->invocation->arena;
    bool is_right = true;
    VECTOR_EACH (use, report->arguments) {
        const Argument *argument = &use->argument;
        bool is_flag = launch_find_argument(flags, argument);
        bool must_fit = is_flag || (argument->name && (argument->source == LAUNCH_FROM_CONFIG ||
                                                       !is_filtered(&report->invocation->pipeline)));
        bool is_error = must_fit && !use->is_used && saw_all;
        const char *key = argument_key(arena, argument);
        const char *place = strchr(key, '.') + 1;
        const char *name =
            !is_flag ? arena_format(arena, "the config's %s", key)
                     : arena_format(arena, "--%s %s", argument->kind == ARGUMENT_BOX ? "box" : "arg", place);
        Severity severity = is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
        if (use->overflowing.count)
            print_message(severity, NULL,
                          "%s is not used for %s, since it does not fit that integer parameter", name,
                          name_kernels(report, use->overflowing));
        if (use->lacking.count)
            print_message(severity, NULL, "%s is not among the parameters of %s; %s%s", name,
                          name_kernels(report, use->lacking), explain_lack(arena, use),
                          argument->offset ? ", and an offset must lie within its parameter" : "");
        is_right &= !is_error;
    }
    return is_right;
}

/* Under a filter, a section may be for a function that was left out. */
static void print_unused_sections(LaunchReport *report)
{
    const Invocation *invocation = report->invocation;
    const PipelineOptions *options = &invocation->pipeline;
    const Policy *policy = &invocation->policy;
    if (invocation->checks_config || !report->used_sections || !policy->sections.count)
        return;
    if (is_filtered(options)) {
        if (!memchr(report->used_sections, true, policy->sections.count))
            print_note("no [kernel] section of %s matches a function that the filters keep",
                       invocation->config);
        return;
    }
    VECTOR_EACH (section, policy->sections)
        if (!report->used_sections[section - policy->sections.items])
            print_warning("%s: [%s] matches no function", invocation->config, section->title);
}

void note_unmatched_acceptances(Invocation *invocation, RuleSet checked)
{
    if (is_filtered(&invocation->pipeline))
        return;
    Diagnostics notes = find_unmatched_acceptances(&invocation->arena, &invocation->policy, checked);
    print_diagnostics(invocation->config, &notes);
}

bool launch_report_print(LaunchReport *report, bool saw_all)
{
    if (report->invocation->trace_path)
        print_trace_use(report, saw_all);
    print_shapes(report);
    print_uncounted(report);
    if (saw_all)
        print_unused_sections(report);
    bool are_arguments_right = print_arguments(report, saw_all);
    VECTOR_EACH (grid, report->grid_faults)
        print_error("no grid for %s: %s", name_kernels(report, grid->kernels), grid->fault);
    return are_arguments_right && !report->grid_faults.count;
}
