#include "pipeline/function.h"

#include "analyses/analysis.h"
#include "results/names.h"

void workspace_free(Workspace *workspace)
{
    parser_free(&workspace->parser);
    arena_free(&workspace->scratch);
    arena_free(&workspace->demangler.arena);
}

static BlockShape own_shape(KernelLaunches launches, const Module *module, Text name)
{
    g_autofree char *copy = launches.find ? g_strndup(name.data, name.length) : NULL;
    return copy ? launches.find(launches.context, copy, module->target).block : (BlockShape){0};
}

/* A device function may be called from any kernel, so --block holds for it only if no kernel says otherwise.
 */
BlockShape block_shape(const PipelineOptions *options, const Module *module, const FunctionSyntax *syntax)
{
    if (syntax->bounds.required.x)
        return syntax->bounds.required;
    BlockShape own = own_shape(options->launches, module, syntax->name);
    if (own.x)
        return own;
    return syntax->is_entry || !module->requires_shapes ? options->block : (BlockShape){0};
}

static void analyse_body(const PipelineOptions *options, Workspace *workspace, const Module *module,
                         const FunctionSyntax *syntax, Harvest *harvest, FunctionResult *result)
{
    Arena *scratch = &workspace->scratch;
    SyntaxTree body = parse_body(&workspace->parser, scratch, module->syntax->tree.text, syntax);
    result->damaged |= diagnostics_have_error(&body.diagnostics);
    uint32_t syntax_diagnostics = body.diagnostics.count;
    if (!result->damaged) {
        result->bounds = body.bounds;
        VECTOR_EACH (tally, body.tallies)
            if (tally->mnemonic->opcode == OP_ALLOCA)
                result->metrics[METRIC_STACK_IS_UNBOUNDED] = 1;
        if (body.bounds.required.x)
            result->block = body.bounds.required;
        Analysis analysis = {.function = function_build(scratch, module, syntax, &body),
                             .parts = options->parts,
                             .result = result,
                             .scratch = scratch,
                             .kept = &harvest->arena};
        analyse_function(&analysis);
    }
    /* The rest are of unknown instructions and undeclared names. */
    if (options->shows_findings)
        body.diagnostics.count = syntax_diagnostics;
    diagnostics_append(&harvest->diagnostics, &harvest->arena, &body.diagnostics);
    arena_reset(scratch);
}

FunctionResult process_function(const PipelineOptions *options, Workspace *workspace, const Module *module,
                                const FunctionSyntax *syntax, Harvest *harvest)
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
