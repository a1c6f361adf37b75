/* Analyses the machine code of a cubin's functions, with the same steps as PTX. */
#include "base/target.h"
#include "input/nvdisasm/nvdisasm.h"
#include "pipeline/steps.h"
#include "predict/predict.h"
#include "results/names.h"
#include "sass/frame.h"
#include "sass/lower.h"
#include "sass/wrappers.h"

/* nvdisasm takes half a second to start, and about as long for each 300 KB of code. Every run reads the whole
   cubin, so their number has a limit. */
enum {
    LEAST_RUN_BYTES = 512 << 10,
    MOST_RUNS = 64,
};

typedef struct {
    const Cubin *cubin;
    Workspace *workspace;
    Arena *kept;
    Diagnostics *diagnostics;
    const Listing *ptx; /* of the same function, with the source lines that its compiler gave it; or NULL */
    BlockVisits visits; /* of the one function that is examined */
} MachineCodeTask;

typedef struct CubinRuns CubinRuns;

/* Some of a cubin's functions, which one run of nvdisasm lists, and the memory and diagnostics that their
   analysis leaves. */
typedef struct {
    CubinRuns *all;
    VECTOR(CubinFunction *) functions;
    size_t bytes;
    Arena arena;
    Diagnostics diagnostics;
} CubinRun;

struct CubinRuns {
    const ModulePlan *plan;
    MeasuredCounts *counts;
    VECTOR(CubinRun) runs;
    atomic_uint unfinished;
};

static SassFamily *family_of(const Cubin *cubin, Workspace *workspace)
{
    return sass_family(&workspace->decoder, (uint32_t)target_number(cubin->target));
}

static uint32_t count_wgmmas(const Function *function)
{
    uint32_t count = 0;
    VECTOR_EACH (tally, function->tallies)
        count += tally->operation->opcode == OP_WGMMA_MMA_ASYNC ? tally->count : 0;
    return count;
}

/* ptxas gives a wgmma no row of the line table, so it would take the line of whatever was scheduled before
   it. It gets the line of its wgmma in the PTX or, failing that, of the fence that starts its group. */
static void place_wgmmas(const MachineCodeTask *task, const Function *function,
                         const SourceLocation **sources)
{
    VECTOR(const SourceLocation *) in_ptx = {0};
    if (task->ptx)
        VECTOR_EACH (listed, task->ptx->instructions)
            if (listed->is_tensor_op && strstr(listed->text, "wgmma."))
                VECTOR_PUSH(&task->workspace->scratch, in_ptx, listed->source);
    bool pairs_up = in_ptx.count == count_wgmmas(function);
    const SourceLocation *fence = NULL, *previous = NULL;
    for (InstructionId id = 0, seen = 0; id < function->instructions.count; id++) {
        Opcode opcode = function->instructions.items[id].operation->opcode;
        bool has_row = sources[id] != previous;
        previous = sources[id];
        fence = opcode == OP_WGMMA_FENCE ? sources[id] : fence;
        if (opcode != OP_WGMMA_MMA_ASYNC)
            continue;
        const SourceLocation *better = pairs_up ? in_ptx.items[seen++] : fence;
        sources[id] = better && !has_row ? better : sources[id];
    }
}

static const SourceLocation **find_sources(const MachineCodeTask *task, const CubinFunction *measured,
                                           const Function *function)
{
    const SourceLocation **sources =
        ARENA_ARRAY(&task->workspace->scratch, const SourceLocation *, function->instructions.count);
    for (InstructionId id = 0; id < function->instructions.count; id++)
        sources[id] = cubin_source_at(task->cubin, measured, function->instructions.items[id].place.offset);
    place_wgmmas(task, function, sources);
    return sources;
}

static bool needs_schedule(const ModulePlan *plan, const CubinFunction *measured)
{
    if (!measured->is_entry || !(plan->parts & PART_EXECUTED))
        return false;
    g_auto(Arena) scratch = {0};
    FunctionResult kernel = {measured->name, .is_entry = true, .bounds = measured->bounds};
    Launch launch = launch_of(plan, &kernel, &scratch);
    return is_counted(plan, &launch);
}

static ResultParts parts_for(const ModulePlan *plan, const CubinFunction *measured)
{
    const PipelineOptions *options = plan->job->options;
    if (measured->is_ptx_skipped)
        return 0;
    VECTOR_EACH (part, plan->ptx) {
        const Module *module = &(*part)->module.ir;
        uint32_t at = module_find(module, text_of(measured->name)).function;
        if (at != NONE && module->functions.items[at].is_defined)
            return machine_parts_of(options, true) | (needs_schedule(plan, measured) ? PART_EXECUTED : 0);
    }
    return plan->machine_parts;
}

/* NULL if the function is damaged or past a limit of size, which is then diagnosed and marked. */
static Function *lower_section(const MachineCodeTask *task, CubinFunction *measured, bool wants_texts)
{
    Arena *scratch = &task->workspace->scratch;
    FunctionHeader header = {text_of(measured->name), .is_entry = measured->is_entry, .is_defined = true,
                             .bounds = measured->bounds};
    Module module = {.target = task->cubin->target, .pointer_bits = 64};
    SassSource source = {family_of(task->cubin, task->workspace), arena_copy(scratch, &module, sizeof module),
                         arena_copy(scratch, &header, sizeof header), &measured->code, wants_texts};
    const char *refusal;
    Function *function = sass_lower(scratch, &source, &refusal);
    measured->has_damaged_code = !function;
    if (function)
        refusal = function_connect(scratch, function);
    if (refusal) {
        diagnose(task->diagnostics, task->kept, SEVERITY_ERROR, "cannot read the machine code of '%s': %s",
                 measured->name, refusal);
        return NULL;
    }
    return function;
}

/* NULL if the function cannot be lowered. */
static FunctionResult *analyse_section(const MachineCodeTask *task, CubinFunction *measured,
                                       ResultParts parts)
{
    Arena *scratch = &task->workspace->scratch;
    Function *function = lower_section(task, measured, parts & PART_LISTING);
    if (!function)
        return NULL;
    find_wrappers(scratch, function);
    find_fixed_addresses(scratch, function, &measured->code);
    if (measured->code.disassembly)
        parts |= PART_PRESSURE;
    FunctionResult *result = ARENA_ARRAY(task->kept, FunctionResult, 1);
    *result = function_result_of(measured->name, measured->name, measured->is_entry);
    result->visits = task->visits;
    Analysis analysis = {function,
                         .parts = parts,
                         .result = result,
                         .scratch = scratch,
                         .kept = task->kept,
                         .sources = task->cubin->lines.count ? find_sources(task, measured, function) : NULL};
    analyse_function(&analysis);
    if (parts & PART_EXECUTED)
        result->schedule = schedule_machine_code(&analysis);
    return result;
}

static bool is_wanted(const ModulePlan *plan, const CubinFunction *measured, Workspace *workspace)
{
    const char *pattern = plan->job->options->kernel;
    return measured->code.bytes.length && !plan->job->workers->abandoned && parts_for(plan, measured) &&
           (!pattern || may_be_kept_callee(plan, measured->is_entry) ||
            name_matches(pattern, measured->name,
                         demangler_run(&workspace->demangler, &workspace->scratch, measured->name)));
}

/* nvdisasm would refuse a damaged function, and then list none of the others. */
static CubinFunctions drop_damaged(const MachineCodeTask *task, CubinRun *run)
{
    uint32_t kept = 0;
    VECTOR_EACH (measured, run->functions) {
        if (lower_section(task, *measured, false))
            run->functions.items[kept++] = *measured;
        arena_reset(&task->workspace->scratch);
    }
    return (CubinFunctions){run->functions.items, kept};
}

/* The functions are analysed even if nvdisasm fails, but then without their registers. */
static void analyse_run(CubinRun *run, Workspace *workspace)
{
    const ModulePlan *plan = run->all->plan;
    const Cubin *cubin = run->all->counts->cubin;
    g_auto(Arena) listed = {0};
    MachineCodeTask task = {cubin, workspace, &run->arena, .diagnostics = &run->diagnostics};
    CubinFunctions functions = drop_damaged(&task, run);
    if (!functions.count)
        return;
    const char *problem =
        nvdisasm_disassemble(plan->job->options->nvdisasm, cubin->bytes, functions, &listed);
    const char *first_unlisted = NULL;
    uint32_t unlisted = 0;
    VECTOR_EACH (each, functions) {
        CubinFunction *measured = *each;
        if (!measured->code.disassembly && !unlisted++)
            first_unlisted = measured->name;
        measured->machine_code = analyse_section(&task, measured, parts_for(plan, measured));
        measured->code.disassembly = NULL;
        arena_reset(&workspace->scratch);
    }
    if (problem)
        diagnose(&run->diagnostics, &run->arena, SEVERITY_ERROR, "no live registers for '%s'%s: %s",
                 name_for_message(&listed, first_unlisted),
                 unlisted > 1 ? arena_format(&listed, " and %u more", unlisted - 1) : "", problem);
}

/* The last run to end gathers what all have left, in their order. */
static void finish_run(CubinRun *run, Workspace *workspace)
{
    CubinRuns *all = run->all;
    if (!all->plan->job->workers->abandoned)
        analyse_run(run, workspace);
    if (atomic_fetch_sub(&all->unfinished, 1) > 1)
        return;
    VECTOR_EACH (each, all->runs) {
        diagnostics_append(&all->counts->diagnostics, &all->counts->arena, &each->diagnostics);
        arena_adopt(&all->counts->arena, &each->arena);
    }
}

static void run_nvdisasm(void *argument, unsigned worker)
{
    CubinRun *run = argument;
    Job *job = run->all->plan->job;
    finish_run(run, &job->workers->workspaces[worker]);
    end_task(job, worker);
}

/* nvdisasm may refuse a function that has the most registers there are, and then lists none of the others. So
   those functions get runs of their own. */
static void plan_runs(CubinRuns *all, bool of_full_functions, Workspace *workspace)
{
    Arena *arena = &all->counts->arena;
    Cubin *cubin = all->counts->cubin;
    uint32_t first = all->runs.count;
    VECTOR_EACH (measured, cubin->functions) {
        bool is_taken = (measured->registers == MOST_THREAD_REGISTERS) == of_full_functions &&
                        is_wanted(all->plan, measured, workspace);
        arena_reset(&workspace->scratch);
        if (!is_taken)
            continue;
        if (all->runs.count == first ||
            VECTOR_LAST(all->runs).bytes >= MAX(LEAST_RUN_BYTES, cubin->bytes.length / MOST_RUNS))
            VECTOR_PUSH(arena, all->runs, (CubinRun){.all = all});
        VECTOR_PUSH(arena, VECTOR_LAST(all->runs).functions, measured);
        VECTOR_LAST(all->runs).bytes += measured->code.bytes.length;
    }
}

/* The bytes of a cubin that ptxas has just made last only as long as this task, so its runs stay in it. */
static void analyse_with_nvdisasm(const ModulePlan *plan, MeasuredCounts *counts, Workspace *workspace)
{
    CubinRuns *all = ARENA_ARRAY(&counts->arena, CubinRuns, 1);
    *all = (CubinRuns){plan, .counts = counts};
    plan_runs(all, false, workspace);
    plan_runs(all, true, workspace);
    all->unfinished = all->runs.count;
    VECTOR_EACH (run, all->runs)
        if (counts == &plan->shipped)
            start_task(plan->job, run_nvdisasm, run);
        else
            finish_run(run, workspace);
}

static void keep_cubin(MeasuredCounts *counts)
{
    Text copy = {0}, bytes = counts->cubin->bytes;
    VECTOR_EACH (measured, counts->cubin->functions) {
        Listing *listing = measured->machine_code ? measured->machine_code->listing : NULL;
        if (!listing)
            continue;
        if (!copy.length)
            copy = (Text){arena_copy(&counts->arena, bytes.data, bytes.length), bytes.length};
        listing->cubin = copy;
        listing->symbol = measured->symbol;
    }
}

void analyse_machine_code(const ModulePlan *plan, MeasuredCounts *counts, Workspace *workspace)
{
    if (!family_of(counts->cubin, workspace))
        return;
    if (plan->job->options->nvdisasm) {
        analyse_with_nvdisasm(plan, counts, workspace);
        return;
    }
    MachineCodeTask task = {counts->cubin, workspace, &counts->arena, .diagnostics = &counts->diagnostics};
    VECTOR_EACH (measured, counts->cubin->functions) {
        if (is_wanted(plan, measured, workspace))
            measured->machine_code = analyse_section(&task, measured, parts_for(plan, measured));
        arena_reset(&workspace->scratch);
    }
    if (plan->job->options->keeps_cubins)
        keep_cubin(counts);
}

/* nvdisasm may refuse a function that has the most registers there are, so those get a run of their own. */
static const char *disassemble_chosen(const Tool *nvdisasm, Text cubin, CubinFunctions chosen, Arena *arena)
{
    const char *problem = NULL;
    for (unsigned is_full = 0; is_full < 2; is_full++) {
        VECTOR(CubinFunction *) run = {0};
        VECTOR_EACH (measured, chosen)
            if (((*measured)->registers == MOST_THREAD_REGISTERS) == is_full)
                VECTOR_PUSH(arena, run, *measured);
        const char *failure =
            run.count ? nvdisasm_disassemble(nvdisasm, cubin, (CubinFunctions){run.items, run.count}, arena)
                      : NULL;
        problem = problem ? problem : failure;
    }
    return problem;
}

static CubinFunction *measured_of(Cubin *cubin, const FunctionResult *function)
{
    CubinFunction *measured = cubin->functions.items;
    while (measured->symbol != function->machine_code->listing->symbol)
        measured++;
    return measured;
}

/* False if the function cannot be analysed with nvdisasm's listing, and so stays as it was. */
static bool examine_one(MachineCodeTask task, ResultParts parts, const ModuleResult *module,
                        CubinFunction *measured, FunctionResult *function)
{
    task.ptx = module->is_ptx_from_cubin ? NULL : function->listing;
    task.visits = function->machine_code->visits;
    FunctionResult *machine_code = analyse_section(&task, measured, parts);
    if (machine_code) {
        take_machine_code(function, machine_code);
        copy_to_machine_code(function);
    }
    cubin_find_ptx_lines(task.cubin, measured, function->line, function->machine_code->listing, task.kept);
    arena_reset(&task.workspace->scratch);
    return machine_code;
}

const char *examine_machine_code(const PipelineOptions *options, const Tool *nvdisasm, ModuleResult *module,
                                 ChosenFunctions functions)
{
    Text bytes = functions.items[0]->machine_code->listing->cubin;
    Cubin cubin;
    Diagnostics diagnostics = {0}; /* the cubin's were given when it was first read */
    cubin_read(bytes, PART_LINE_TABLE, &module->arena, &cubin, &diagnostics);
    g_auto(Arena) listed = {0};
    CubinFunctions chosen = {ARENA_ARRAY(&listed, CubinFunction *, functions.count), functions.count};
    for (uint32_t at = 0; at < functions.count; at++)
        chosen.items[at] = measured_of(&cubin, functions.items[at]);
    const char *problem =
        nvdisasm ? arena_string(&module->arena, disassemble_chosen(nvdisasm, bytes, chosen, &listed)) : NULL;
    Workspace workspace = {0};
    MachineCodeTask task = {&cubin, &workspace, &module->arena, .diagnostics = &diagnostics};
    for (uint32_t at = 0; at < functions.count; at++)
        if (!examine_one(task, machine_parts_of(options, false), module, chosen.items[at],
                         functions.items[at]))
            problem = VECTOR_LAST(diagnostics).message;
    workspace_clear(&workspace);
    return problem;
}
