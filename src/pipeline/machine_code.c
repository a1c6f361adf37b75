/* Analyses the machine code of a cubin's functions, with the same steps as PTX. */
#include "base/target.h"
#include "pipeline/steps.h"
#include "sass/lower.h"

typedef struct {
    const ModulePlan *plan;
    const Cubin *cubin;
    Module module;
    SassFamily *family;
    Workspace *workspace;
    Arena *kept;
    Diagnostics *diagnostics;
} MachineCodeTask;

static const SourceLocation **find_sources(const MachineCodeTask *task, const CubinFunction *measured,
                                           const Function *function)
{
    const SourceLocation **sources =
        ARENA_ARRAY(&task->workspace->scratch, const SourceLocation *, function->instructions.count);
    for (InstructionId id = 0; id < function->instructions.count; id++)
        sources[id] = cubin_source_at(task->cubin, measured, function->instructions.items[id].place.offset);
    return sources;
}

static ResultParts parts_for(const ModulePlan *plan, const CubinFunction *measured)
{
    const PipelineOptions *options = plan->job->options;
    VECTOR_EACH (part, plan->ptx) {
        const Module *module = &(*part)->module.ir;
        uint32_t at = module_find(module, text_of(measured->name)).function;
        if (at != NONE && module->functions.items[at].is_defined)
            return machine_code_parts(options->parts, options->machine_parts);
    }
    return plan->machine_parts;
}

/* NULL if the function is past a limit of size, which is then diagnosed. */
static FunctionResult *analyse_section(const MachineCodeTask *task, const CubinFunction *measured,
                                       ResultParts parts)
{
    Arena *scratch = &task->workspace->scratch;
    FunctionHeader header = {text_of(measured->name), .is_entry = measured->is_entry, .is_defined = true,
                             .bounds = measured->bounds};
    SassSource source = {task->family, &task->module, &header, &measured->code, parts & PART_LISTING};
    Function *function = sass_lower(scratch, &source);
    const char *refusal = function_connect(scratch, function);
    if (refusal) {
        diagnose(task->diagnostics, task->kept, SEVERITY_ERROR, "cannot read the machine code of '%s': %s",
                 measured->name, refusal);
        return NULL;
    }
    FunctionResult *result = ARENA_ARRAY(task->kept, FunctionResult, 1);
    *result = function_result_of(measured->name, measured->name, measured->is_entry);
    Analysis analysis = {function,
                         .parts = parts,
                         .result = result,
                         .scratch = scratch,
                         .kept = task->kept,
                         .sources = task->cubin->lines.count ? find_sources(task, measured, function) : NULL};
    analyse_function(&analysis);
    return result;
}

static bool is_wanted(const MachineCodeTask *task, const CubinFunction *measured)
{
    const char *pattern = task->plan->job->options->kernel;
    Workspace *workspace = task->workspace;
    return !pattern ||
           name_matches(pattern, measured->name,
                        demangler_run(&workspace->demangler, &workspace->scratch, measured->name));
}

void analyse_machine_code(const ModulePlan *plan, MeasuredCounts *counts, Workspace *workspace)
{
    Cubin *cubin = counts->cubin;
    MachineCodeTask task = {plan,
                            cubin,
                            {.target = cubin->target, .pointer_bits = 64},
                            sass_family(&workspace->decoder, (uint32_t)target_number(cubin->target)),
                            workspace,
                            &counts->arena,
                            &counts->diagnostics};
    VECTOR_EACH (measured, cubin->functions) {
        ResultParts parts = parts_for(plan, measured);
        if (parts && task.family && measured->code.bytes.length && !plan->job->workers->abandoned &&
            is_wanted(&task, measured))
            measured->machine_code = analyse_section(&task, measured, parts);
        arena_reset(&workspace->scratch);
    }
}
