/* Gives the executor a kernel and the functions that it calls. */
#include "analyses/locations.h"
#include "exec/verify/verify.h"
#include "pipeline/steps.h"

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

static const SourceLocation *locate(FunctionSource *source, const Function *function, InstructionId id)
{
    BodyLoader *loader = (BodyLoader *)source;
    uint32_t callee = id_map_find(&loader->callee_ids, function_index(function));
    return source_of(callee == NONE ? loader->kernel : loader->callees.items[callee], id);
}

void execute_kernel(PtxPart *part, Analysis *analysis, Workspace *workspace)
{
    BodyLoader loader = {{load_callee, locate}, part, workspace, .kernel = analysis};
    KernelCode *program = program_load(&workspace->scratch, &loader.source, analysis->function);
    const PipelineOptions *options = part->plan->job->options;
    uint64_t steps = options->million_steps * UINT64_C(1000000) + options->single_steps;
    verify_kernel(program, (Budget){steps ? steps : DEFAULT_STEPS, &workspace->machine_room},
                  analysis->result, analysis->kept);
}
