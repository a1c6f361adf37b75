/* Analyses again the PTX of a module that comes from a database, or that an earlier run kept. */
#include "analyses/estimate/estimate.h"
#include "input/packed_ptx.h"
#include "pipeline/steps.h"
#include "results/figures.h"

/* NULL, with an error added to `report`, if the text cannot be unpacked. */
static GBytes *unpack(const ModuleResult *stored, ModuleResult *report)
{
    GBytes *text = packed_ptx_unpack(stored->ptx);
    if (!text)
        diagnose(&report->diagnostics, &report->arena, SEVERITY_ERROR,
                 "the database's copy of this PTX is corrupt");
    return text;
}

bool pipeline_run_on_stored_ptx(const PipelineOptions *options, const ModuleResult *stored, ModuleSink *sink,
                                void *context)
{
    g_autoptr(ModuleResult) failure = module_result_new(stored->source);
    g_autoptr(GBytes) text = unpack(stored, failure);
    if (!text)
        return sink(g_steal_pointer(&failure), context);
    PipelineOptions again = *options;
    again.input = (InputOptions){.paths = (const char *const[]){stored->source, NULL}, .content = text};
    again.source = NULL;
    return pipeline_run(&again, sink, context);
}

static uint32_t first_ptx_line(const ModuleResult *module)
{
    VECTOR_EACH (function, module->functions)
        if (function->line)
            return function->line;
    return 0;
}

/* A stored module was either linked from all the modules of its text, or is the one of its size that holds
   its functions. */
static void plan_stored_ptx(ModulePlan *plan, const ModuleResult *stored, Modules modules)
{
    size_t total = 0;
    const ModuleSyntax *own = NULL;
    uint32_t line = first_ptx_line(stored);
    VECTOR_EACH (syntax, modules) {
        total += module_bytes(syntax);
        if (module_bytes(syntax) == stored->ptx_bytes && (!own || syntax->extent.line <= line))
            own = syntax;
    }
    VECTOR_EACH (syntax, modules)
        if (syntax == own || total == stored->ptx_bytes)
            plan_ptx(plan, syntax, stored->target, &(Interner){0});
}

/* These figures rest on the cubin, on ptxas or on Triton's JSON, none of which a database keeps. */
static void keep_measured(FunctionResult *fresh, const FunctionResult *stored, bool keeps_estimate)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        MetricGroup group = metric_table[metric].group;
        if (group == GROUP_MEASURED || group == GROUP_SASS || metric == METRIC_DYNAMIC_SHARED_BYTES ||
            (group == GROUP_ESTIMATE && keeps_estimate) ||
            (group == GROUP_EXECUTED && is_known(stored->metrics[METRIC_WARP_INSTRUCTIONS])) ||
            (group == GROUP_STACK && is_known(stored->metrics[metric])))
            fresh->metrics[metric] = stored->metrics[metric];
    }
    fresh->id = stored->id;
    fresh->bounds = stored->bounds;
    fresh->linkage = stored->linkage;
    fresh->is_free_of_dynamic_shared = stored->is_free_of_dynamic_shared;
    fresh->machine_code = stored->machine_code;
    fresh->machine_code_gap = stored->machine_code_gap;
    fresh->code_hash = stored->code_hash;
    fresh->spills = stored->spills;
    fresh->ptxas_notes = stored->ptxas_notes;
}

static char *place_of(const FunctionResult *function)
{
    return g_strdup_printf("%u %s", function->line, function->name);
}

static bool has_stored_block(const ModulePlan *plan, const FunctionResult *function)
{
    const Launch *stored = g_hash_table_lookup(plan->stored_launches, function->name);
    const Launch *launch = &function->launch;
    return !launch->block_source || launch->block_source == LAUNCH_FROM_CODE ||
           memcmp(&launch->block, &(stored ? stored : &plan->launch)->block, sizeof launch->block) == 0;
}

/* Replaces each stored function that has PTX, and frees `fresh`. */
static void take_functions(const ModulePlan *plan, ModuleResult *stored)
{
    ModuleResult *fresh = plan->result;
    g_autoptr(GHashTable) by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    VECTOR_EACH (function, stored->functions)
        g_hash_table_insert(by_place, place_of(function), function);
    VECTOR_EACH (function, fresh->functions) {
        g_autofree char *place = place_of(function);
        FunctionResult *kept = g_hash_table_lookup(by_place, place);
        if (kept) {
            /* The estimate depends on the shape of the block, so a new one replaces it. */
            keep_measured(function, kept, has_stored_block(plan, function));
            *kept = *function;
        }
    }
    diagnostics_append(&stored->diagnostics, &stored->arena, &fresh->diagnostics);
    arena_adopt(&stored->arena, &fresh->arena);
    module_result_free(fresh);
}

static void mark_done(void *job, G_GNUC_UNUSED unsigned worker)
{
    ((Job *)job)->done = true;
}

/* Runs the three steps on the stored text, with the stored module's plan and a fresh result, which `take`
   must free. */
static void analyse_again(ModulePlan *plan, Text text, void (*take)(const ModulePlan *, ModuleResult *))
{
    Job *job = plan->job;
    ModuleResult *stored = plan->result;
    Workers workers = workers_start(job->options);
    job->workers = &workers;
    job->text = text;
    plan->result = module_result_new(stored->source);
    plan_stored_ptx(plan, stored, parse_modules(&workers.workspaces->parser, &job->arena, text));
    analyse_unit(job, 0);
    pool_work_until(workers.pool, &job->done);
    join_ptx(plan, workers.workspaces);
    estimate_registers(plan->result, max_registers_option(job->recorded_options));
    take(plan, stored);
    plan->result = stored;
    job->workers = NULL;
    workers_stop(&workers);
}

/* Stored counts may rest on the cubin, so they are kept for as long as the launch is the same and no
   trips are given. predict needs more than the totals, and counts afresh. */
static void renew_launch(ModulePlan *plan, FunctionResult *kernel, Arena *arena)
{
    Launch launch = launch_of(plan, kernel, arena);
    bool is_same = g_strcmp0(describe_counted_launch(&plan->job->arena, &launch),
                             describe_counted_launch(&plan->job->arena, &kernel->launch)) == 0;
    kernel->launch = launch;
    const PipelineOptions *options = plan->job->options;
    if (is_same && !options->gpu && !options->trips.of[SCENARIO_USUAL] &&
        is_known(kernel->metrics[METRIC_WARP_INSTRUCTIONS]))
        g_hash_table_add(plan->already_counted, (char *)kernel->name);
    else
        METRIC_EACH_IN (metric, GROUP_EXECUTED)
            kernel->metrics[metric] = UNKNOWN;
}

void reanalyse_stored(const PipelineOptions *options, BlockShape block, ModuleResult *stored)
{
    Job job = {.options = options,
               .unfinished_tasks = 1,
               .after_analysis = mark_done,
               .recorded_options =
                   options->recorded_options ? options->recorded_options : stored->toolchain.options};
    ModulePlan *plan = plan_module(&job, stored);
    plan->launch = launch_of_block(block, LAUNCH_FROM_OPTION);
    g_autoptr(GHashTable) launches = plan->stored_launches = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (function, stored->functions)
        if (launch_is_given(&function->launch))
            g_hash_table_insert(launches, (char *)function->name,
                                arena_copy(&job.arena, &function->launch, sizeof function->launch));
    g_autoptr(GHashTable) counted = g_hash_table_new(g_str_hash, g_str_equal);
    plan->already_counted = counted;
    VECTOR_EACH (function, stored->functions)
        if (function->is_entry)
            renew_launch(plan, function, &stored->arena);
    g_autoptr(GBytes) text = stored->ptx && !options->measured_only ? unpack(stored, stored) : NULL;
    if (text)
        analyse_again(plan, text_of_bytes(text), take_functions);
    if (text && options->keeps_ptx)
        stored->ptx_text = g_bytes_ref(text);
    finish_module(plan, NULL);
    arena_free(&job.arena);
}

static void take_executions(const ModulePlan *plan, ModuleResult *module)
{
    ModuleResult *fresh = plan->result;
    VECTOR_EACH (run, fresh->functions) {
        if (!g_str_equal(run->name, plan->job->options->kernel))
            continue;
        VECTOR_EACH (kernel, module->functions)
            if (kernel->line == run->line && g_str_equal(kernel->name, run->name))
                take_execution(kernel, run, &module->arena);
    }
    arena_adopt(&module->arena, &fresh->arena);
    module_result_free(fresh);
}

typedef struct {
    RunFilter filter;
    const FunctionResult *kernel;
} OnlyKernel;

/* The kernel's name, as a pattern, may match others too. */
static bool is_only_kernel(const RunFilter *filter, G_GNUC_UNUSED const char *target,
                           const FunctionResult *kernel)
{
    return g_str_equal(kernel->name, ((const OnlyKernel *)filter)->kernel->name);
}

void verify_function(const PipelineOptions *options, ModuleResult *module, FunctionResult *kernel)
{
    if (!module->ptx_text || !kernel->is_entry || !kernel->line)
        return;
    OnlyKernel only = {{is_only_kernel, is_only_kernel}, kernel};
    PipelineOptions own = {.jobs = 1,
                           .parts = PART_VERIFICATION,
                           .million_steps = options->million_steps,
                           .kernel = kernel->name,
                           .run_filter = &only.filter};
    Job job = {.options = &own, .unfinished_tasks = 1, .after_analysis = mark_done};
    /* This only reads the module's text again, and must not change what the module says of itself. */
    bool is_ptx_from_cubin = module->is_ptx_from_cubin;
    ModulePlan *plan = plan_module(&job, module);
    module->is_ptx_from_cubin = is_ptx_from_cubin;
    /* The launch is settled, and its shared memory is split already. */
    Launch launch = kernel->launch;
    launch.total_shared_bytes = 0;
    g_autoptr(GHashTable) launches = plan->stored_launches = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(launches, (char *)kernel->name, &launch);
    analyse_again(plan, text_of_bytes(module->ptx_text), take_executions);
    arena_free(&job.arena);
}
