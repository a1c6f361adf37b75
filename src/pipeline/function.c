#include "pipeline/function.h"

#include "analyses/analysis.h"
#include "results/names.h"

void workspace_free(Workspace *workspace)
{
    parser_free(&workspace->parser);
    arena_free(&workspace->scratch);
    arena_free(&workspace->demangler.arena);
}

static BlockShape own_shape(KernelLaunches launches, const LoweredModule *module, Text name)
{
    g_autofree char *copy = launches.find ? g_strndup(name.data, name.length) : NULL;
    return copy ? launches.find(launches.context, copy, module->ir.target).block : (BlockShape){0};
}

/* A device function may be called from any kernel, so --block holds for it only if no kernel says otherwise.
 */
BlockShape block_shape(const PipelineOptions *options, const LoweredModule *module,
                       const FunctionHeader *syntax)
{
    if (syntax->bounds.required.x)
        return syntax->bounds.required;
    BlockShape own = own_shape(options->launches, module, syntax->name);
    if (own.x)
        return own;
    return syntax->is_entry || !module->ir.requires_shapes ? options->block : (BlockShape){0};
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
        if (function->bounds.required.x)
            result->block = function->bounds.required;
        if (options->parts & PART_FINDINGS)
            list_defects(scratch, module, &body);
        if (options->parts & (PART_LISTING | PART_EXPLANATION | PART_INSPECTION))
            list_instruction_texts(&workspace->parser, scratch, function);
        analyse_function(&(Analysis){.function = function,
                                     .parts = options->parts,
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
    result.block = block_shape(options, module, syntax);
    result.damaged = syntax->damaged;
    if (syntax->body.end && !options->measured_only)
        analyse_body(options, workspace, module, syntax, harvest, &result);
    return result;
}
