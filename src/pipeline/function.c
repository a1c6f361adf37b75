#include "pipeline/function.h"

#include "analyses/analysis.h"
#include "results/names.h"

void workspace_free(Workspace *workspace)
{
    parser_free(&workspace->parser);
    arena_free(&workspace->scratch);
    arena_free(&workspace->demangler.arena);
}

Launch launch_for(const PipelineOptions *options, const char *target, const char *name, LaunchBounds bounds)
{
    KernelLaunches own = options->launches;
    Launch given =
        own.find ? launch_merge(options->launch, own.find(own.context, name, target)) : options->launch;
    return launch_merge(given, launch_of_block(bounds.required, LAUNCH_FROM_CODE));
}

/* A device function may be called from any kernel, so --block holds for it only if no kernel says otherwise.
 */
Launch launch_of_body(const PipelineOptions *options, const LoweredModule *module,
                      const FunctionHeader *header)
{
    g_autofree char *name = g_strndup(header->name.data, header->name.length);
    Launch launch = launch_for(options, module->ir.target, name, header->bounds);
    bool is_doubtful =
        !header->is_entry && module->ir.requires_shapes && launch.block_source == LAUNCH_FROM_OPTION;
    return is_doubtful ? (Launch){0} : launch;
}

static void analyse_body(const PipelineOptions *options, Workspace *workspace, const LoweredModule *module,
                         const FunctionHeader *header, Harvest *harvest, FunctionResult *result)
{
    Arena *scratch = &workspace->scratch;
    LoweredBody body = lower_body(&workspace->parser, scratch, module, header);
    Function *function = body.function;
    const char *refusal = function && !result->damaged ? function_connect(scratch, function) : NULL;
    if (refusal)
        diagnose_at(&body.tree.diagnostics, scratch, SEVERITY_ERROR, module->ir.text, header->place, "%s",
                    refusal);
    result->damaged |= !function || refusal;
    diagnostics_append(&harvest->diagnostics, &harvest->arena, &body.tree.diagnostics);
    if (!result->damaged) {
        if (!options->shows_findings)
            diagnostics_append(&harvest->diagnostics, &harvest->arena, &body.unknowns);
        result->bounds = function->bounds;
        VECTOR_EACH (tally, function->tallies)
            if (tally->operation->opcode == OP_ALLOCA)
                result->metrics[METRIC_STACK_IS_UNBOUNDED] = 1;
        result->is_debug = module->ir.is_debug;
        result->launch =
            launch_merge(launch_of_block(function->bounds.required, LAUNCH_FROM_CODE), result->launch);
        if (options->parts & PART_FINDINGS)
            list_defects(scratch, module, &body);
        if (options->parts & (PART_LISTING | PART_EXPLANATION | PART_INSPECTION))
            list_instruction_texts(&workspace->parser, scratch, function);
        analyse_function(&(Analysis){.function = function,
                                     .launch = result->launch,
                                     .parts = with_prerequisites(options->parts | PART_MEASURED),
                                     .result = result,
                                     .scratch = scratch,
                                     .kept = &harvest->arena});
    }
    arena_reset(scratch);
}

FunctionResult process_function(const PipelineOptions *options, Workspace *workspace,
                                const LoweredModule *module, const FunctionHeader *syntax, Harvest *harvest)
{
    FunctionResult result = function_result_named(&harvest->arena, syntax->name, syntax->is_entry);
    if (options->kernel && !name_matches(options->kernel, result.name, result.demangled))
        return (FunctionResult){0};
    result.line = syntax->place.line;
    result.ptx_bytes = syntax->body.end - syntax->body.begin;
    result.bounds = syntax->bounds;
    result.launch = launch_of_body(options, module, syntax);
    result.damaged = syntax->damaged;
    if (syntax->body.end && !options->measured_only)
        analyse_body(options, workspace, module, syntax, harvest, &result);
    return result;
}
