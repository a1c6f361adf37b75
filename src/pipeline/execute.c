/* Gives the executor a kernel and the functions that it calls. */
#include "analyses/lanes/access.h"
#include "analyses/locations.h"
#include "analyses/summary/summary.h"
#include "base/target.h"
#include "exec/verify/verify.h"
#include "pipeline/steps.h"
#include "predict/predict.h"

enum {
    QUICK_STEPS = 10 * 1000 * 1000 /* for a count that predict did not ask for */
};

typedef struct {
    FunctionSource source;
    PtxPart *part;
    Workspace *workspace;
    Analysis *kernel;
    IdMap callee_ids; /* by function */
    VECTOR(Analysis *) callees;
} BodyLoader;

/* The callee's diagnostics are dropped, since it is also analysed in its own right. */
static const Function *load_callee(FunctionSource *source, uint32_t index)
{
    BodyLoader *loader = (BodyLoader *)source;
    Arena *scratch = &loader->workspace->scratch;
    const FunctionHeader *header = &loader->part->module.ir.functions.items[index];
    if (header->body.begin == header->body.end)
        return NULL;
    LoweredBody body = lower_body(&loader->workspace->parser, scratch, &loader->part->module, header);
    if (!connect_body(&body, scratch))
        return NULL;
    Analysis analysis = {.function = body.function, .scratch = scratch, .kept = loader->kernel->kept};
    *id_map_at(&loader->callee_ids, scratch, index) = loader->callees.count;
    VECTOR_PUSH(scratch, loader->callees, arena_copy(scratch, &analysis, sizeof analysis));
    return body.function;
}

static Analysis *analysis_of(const BodyLoader *loader, const Function *function)
{
    uint32_t callee = id_map_find(&loader->callee_ids, function_index(function));
    return callee == NONE ? loader->kernel : loader->callees.items[callee];
}

static const SourceLocation *locate(FunctionSource *source, const Function *function, InstructionId id)
{
    return source_of(analysis_of((BodyLoader *)source, function), id);
}

static Merge merge(FunctionSource *source, const Function *function, InstructionId id)
{
    return merge_of(analysis_of((BodyLoader *)source, function), &function->instructions.items[id]);
}

/* The hash of a body leaves out the sizes of constant arrays, which bound what a run may read. */
static void add_body(Digest *digest, Analysis *analysis)
{
    digest_add_number(digest, analysis->result && analysis->result->summary ? analysis->result->summary->hash
                                                                            : baseline_body_hash(analysis));
    VECTOR_EACH (variable, analysis->function->variables)
        if (variable->declaration->space == SPACE_CONST)
            digest_add_number(digest, variable_size(variable->declaration));
}

/* Baselines hold this, so it depends on no name, comment or line. It is never 0. */
static uint64_t hash_run(const BodyLoader *loader)
{
    const Function *kernel = loader->kernel->function;
    BlockShape block = kernel->bounds.required, cluster = kernel->bounds.cluster;
    const uint64_t numbers[] = {
        target_number(kernel->module->target), block.x, block.y, cluster.x, cluster.y, cluster.z};
    Digest digest = {0};
    for (size_t at = 0; at < G_N_ELEMENTS(numbers); at++)
        digest_add_number(&digest, numbers[at]);
    add_body(&digest, loader->kernel);
    VECTOR_EACH (callee, loader->callees)
        add_body(&digest, *callee);
    return MAX(digest_number(digest), 1);
}

void take_execution(FunctionResult *kernel, const FunctionResult *from, Arena *arena)
{
    kernel->run_hash = from->run_hash;
    kernel->is_run_skipped = from->is_run_skipped;
    kernel->verification = from->verification;
    kernel->prediction = from->prediction;
    kernel->workload = from->workload;
    VECTOR_EACH (finding, from->findings)
        if (finding->certainty)
            VECTOR_PUSH(arena, kernel->findings, *finding);
}

static uint64_t steps_allowed(const PipelineOptions *options, uint64_t usual)
{
    uint64_t steps = options->million_steps * UINT64_C(1000000) + options->single_steps;
    return steps ? steps : usual;
}

static void verify_unless_known(const BodyLoader *loader, KernelCode *program)
{
    const ModulePlan *plan = loader->part->plan;
    const RunFilter *filter = plan->job->options->run_filter;
    FunctionResult *result = loader->kernel->result;
    result->run_hash = hash_run(loader);
    result->is_run_skipped = filter && !filter->needs_run(filter, plan->result->target, result);
    if (!result->is_run_skipped)
        verify_kernel(
            program,
            (Budget){steps_allowed(plan->job->options, DEFAULT_STEPS), &loader->workspace->machine_room},
            result, loader->kernel->kept);
}

static void count_kernel(const BodyLoader *loader, KernelCode *program)
{
    const PipelineOptions *options = loader->part->plan->job->options;
    Analysis **routines = ARENA_ARRAY(program->arena, Analysis *, program->routines.count);
    VECTOR_EACH (routine, program->routines)
        routines[(*routine)->index] = analysis_of(loader, (*routine)->function);
    /* A trace may give hundreds of kernels a launch, and only predict is there to wait for them. */
    bool is_quick = !options->gpu;
    count_workload(program, routines,
                   &(CountOptions){steps_allowed(options, is_quick ? QUICK_STEPS : DEFAULT_STEPS),
                                   &loader->workspace->machine_room, options->trips,
                                   options->runs_every_block, .is_quick = is_quick});
    if (loader->kernel->result->workload)
        apply_visits(loader->kernel, visits_of_workload(loader->kernel));
}

bool is_counted(const ModulePlan *plan, const Launch *launch)
{
    const PipelineOptions *options = plan->job->options;
    return plan->parts & PART_EXECUTED && !options->skips_counts && (launch->grid.x || options->gpu);
}

static bool needs_counts(const ModulePlan *plan, const Analysis *analysis)
{
    const FunctionResult *kernel = analysis->result;
    return analysis->parts & PART_EXECUTED && is_counted(plan, &kernel->launch) &&
           !(plan->already_counted && g_hash_table_contains(plan->already_counted, kernel->name));
}

/* Only findings and listed loops are put in order by them. */
static bool needs_visits(const Analysis *analysis)
{
    const FunctionResult *kernel = analysis->result;
    return analysis->parts & PART_VISITS && kernel->launch.grid.x &&
           (kernel->findings.count || (kernel->listing && kernel->listing->loops.count));
}

static bool may_verify(const ModulePlan *plan, Analysis *analysis)
{
    const RunFilter *filter = plan->job->options->run_filter;
    FunctionResult *kernel = analysis->result;
    if (!(analysis->parts & PART_VERIFICATION))
        return false;
    kernel->is_run_skipped = filter && !filter->needs_hash(filter, plan->result->target, kernel);
    return !kernel->is_run_skipped;
}

void execute_kernel(PtxPart *part, Analysis *analysis, Workspace *workspace)
{
    bool verifies = may_verify(part->plan, analysis);
    bool counts = needs_counts(part->plan, analysis), visits = needs_visits(analysis);
    if (!verifies && !counts && !visits)
        return;
    BodyLoader loader = {{load_callee, locate, merge}, part, workspace, .kernel = analysis};
    KernelCode *program = program_load(&workspace->scratch, &loader.source, analysis->function);
    if (counts || visits)
        count_kernel(&loader, program);
    if (!counts && analysis->result->workload) {
        analysis->result->workload = NULL;
        analysis->result->prediction = NULL;
    }
    /* This comes last, since the counts make lint's findings afresh. */
    if (verifies)
        verify_unless_known(&loader, program);
}
