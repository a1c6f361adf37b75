/* Runs ptxas on one module, and reads the cubin and the log that it makes. */
#include "pipeline/steps.h"

static bool has_wanted_function(const ModuleSyntax *syntax, const char *pattern)
{
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (function, syntax->tree.functions) {
        const char *name = arena_text(&scratch, function->name);
        if (function->is_defined && (!pattern || symbol_matches(pattern, name)))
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
static void read_output(ModulePlan *plan, const PtxasOutput *output, Workspace *workspace)
{
    Arena *arena = &plan->assembled.arena;
    MeasuredCounts *counts = &plan->assembled;
    Text bytes = text_of_bytes(output->cubin);
    Cubin *cubin = ARENA_ZEROED(arena, Cubin, 1);
    bool has_records = ptxas_log_read(&plan->assembled_log, text_of_bytes(output->printed));
    if (!bytes.length && !has_records)
        diagnose(&counts->diagnostics, arena, SEVERITY_ERROR,
                 "ptxas wrote no cubin and printed no counts; check --ptxas=PATH and any --ptxas-option");
    if (bytes.length
            ? !cubin_read(bytes, cubin_parts_of(plan->job->options), arena, cubin, &counts->diagnostics)
            : !has_records)
        return;
    cubin->toolchain = (Toolchain){arena_string(arena, plan->job->ptxas->version), output->options};
    counts->cubin = cubin;
    counts->log = &plan->assembled_log;
    if (plan->machine_parts && bytes.length)
        analyse_machine_code(plan, counts, workspace);
}

void assemble_module(ModulePlan *plan, Workspace *workspace)
{
    const Job *job = plan->job;
    const LoweredModule *module = &plan->ptx.items[0]->module;
    const ModuleSyntax *syntax = module->syntax;
    if (!has_wanted_function(syntax, job->options->kernel))
        return;
    PtxasInput input = {.file = job->text,
                        .module = text_slice(job->text, syntax->extent.begin, syntax->extent.end),
                        .first_line = syntax->extent.line,
                        .target = module->ir.target,
                        .recorded_options = job->recorded_options,
                        .has_kernel = has_kernel(syntax)};
    PtxasOutput output =
        ptxas_assemble(job->ptxas, &input, &plan->assembled.arena, &plan->assembled.diagnostics);
    if (output.cubin)
        read_output(plan, &output, workspace);
    ptxas_output_clear(&output);
}
