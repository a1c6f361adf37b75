#include "pipeline/assembled.h"

#include "pipeline/measured.h"
#include "results/names.h"

static bool has_wanted_function(const ModuleSyntax *syntax, const char *pattern)
{
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (function, syntax->tree.functions) {
        const char *name = arena_text(&scratch, function->name);
        if (function->is_defined && (!pattern || name_matches(pattern, name, name_demangle(&scratch, name))))
            return true;
    }
    return false;
}

static bool has_kernel(const ModuleSyntax *syntax)
{
    VECTOR_EACH (function, syntax->tree.functions)
        if (function->is_entry && function->is_defined)
            return true;
    return false;
}

/* A stand-in for ptxas, such as a wrapper that runs it elsewhere, may pass on only what it prints. */
static void read_output(Assembled *assembled, const PtxasOutput *output, ResultParts parts)
{
    Harvest *harvest = &assembled->harvest;
    Text cubin = text_of_bytes(output->cubin);
    bool has_records = ptxas_log_read(&assembled->log, text_of_bytes(output->printed));
    assembled->succeeded =
        cubin.length ? cubin_read(cubin, parts, &harvest->arena, &assembled->cubin, &harvest->diagnostics)
                     : has_records;
    if (!cubin.length && !has_records)
        diagnose(&harvest->diagnostics, &harvest->arena, SEVERITY_ERROR,
                 "ptxas wrote no cubin and printed no counts; check --ptxas=PATH and any --ptxas-option");
}

void assembled_run(Assembled *assembled, const PipelineOptions *options, const ModuleSyntax *syntax,
                   const char *target, const char *recorded_options)
{
    if (!has_wanted_function(syntax, options->kernel))
        return;
    Text file = syntax->tree.text;
    PtxasInput input = {file,
                        text_slice(file, syntax->extent.begin, syntax->extent.end),
                        syntax->extent.line,
                        target,
                        recorded_options,
                        has_kernel(syntax)};
    Arena *arena = &assembled->harvest.arena;
    PtxasOutput output = ptxas_assemble(options->ptxas, &input, arena, &assembled->harvest.diagnostics);
    if (output.cubin)
        read_output(assembled, &output, options->parts);
    assembled->cubin.toolchain = (Toolchain){arena_string(arena, options->ptxas->version), output.options};
    ptxas_output_clear(&output);
}

void assembled_join(Assembled *assembled, ModuleResult *module, ModuleParts parts, bool takes_counts,
                    const PipelineOptions *options, Workspace *workspace)
{
    diagnostics_append(&module->diagnostics, &module->arena, &assembled->harvest.diagnostics);
    arena_adopt(&module->arena, &assembled->harvest.arena);
    if (takes_counts) {
        measured_join(module, &assembled->cubin, options, &workspace->demangler);
        logged_join(module, &assembled->log, parts);
    }
    ptxas_log_free(&assembled->log);
}
