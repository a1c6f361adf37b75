#include "pipeline/job.h"

#include "analyses/estimate/estimate.h"
#include "analyses/lint/lint.h"
#include "base/target.h"
#include "input/input.h"
#include "input/packed_ptx.h"
#include "pipeline/assembled.h"
#include "pipeline/call_traits.h"
#include "pipeline/callers.h"
#include "pipeline/measured.h"
#include "pipeline/provenance.h"
#include "pipeline/stack.h"

/* Large enough that the pool's lock is not felt, and small enough to share out one module evenly. */
enum {
    BATCH_BYTES = 256 << 10
};

typedef struct {
    Job *job;
    ModuleWork *work;
    uint32_t begin, end; /* among the module's definitions */
    Harvest harvest;
} Batch;

struct ModuleWork {
    LoweredModule module;
    ModuleResult *result;
    VECTOR(const FunctionHeader *) definitions;
    VECTOR(Batch) batches;
    Job *job;
    const char *target;
    bool is_of_cubin; /* it is a part of the module of the unit's cubin */
    Assembled assembled;
};

static int compare_diagnostics(const void *left, const void *right)
{
    const Diagnostic *a = left;
    const Diagnostic *b = right;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    return a->column != b->column ? COMPARE(a->column, b->column) : strcmp(a->message, b->message);
}

/* Puts them in the order of the text, and gives each warning only once. */
static void tidy_diagnostics(Diagnostics *diagnostics)
{
    g_auto(Arena) scratch = {0};
    Interner warnings = {0};
    uint32_t kept = 0;
    VECTOR_SORT(*diagnostics, compare_diagnostics);
    VECTOR_EACH (diagnostic, *diagnostics) {
        uint32_t seen = warnings.texts.count;
        if (diagnostic->severity != SEVERITY_WARNING ||
            interner_add(&warnings, &scratch, text_of(diagnostic->message)) == seen)
            diagnostics->items[kept++] = *diagnostic;
    }
    diagnostics->count = kept;
}

static void finish_module(ModuleWork *work)
{
    ModuleResult *result = work->result;
    VECTOR_EACH (batch, work->batches) {
        diagnostics_append(&result->diagnostics, &result->arena, &batch->harvest.diagnostics);
        arena_adopt(&result->arena, &batch->harvest.arena);
    }
    tidy_diagnostics(&result->diagnostics);
    uint32_t kept = 0;
    VECTOR_EACH (function, result->functions)
        if (function->name)
            result->functions.items[kept++] = *function;
    result->functions.count = kept;
}

/* What went wrong with the unit as a whole goes out before its modules. */
static void add_unit_diagnostics(Job *job)
{
    if (!job->unit->diagnostics.count)
        return;
    ModuleResult *result = module_result_new(job->unit->source);
    diagnostics_append(&result->diagnostics, &result->arena, &job->unit->diagnostics);
    VECTOR_PUSH(&job->arena, job->results, result);
}

static const char *recorded_options(const Job *job)
{
    if (job->run->options->recorded_options)
        return job->run->options->recorded_options;
    if (job->run->options->revived)
        return job->run->options->revived->toolchain.options;
    return job->unit->ptxas_options ? job->unit->ptxas_options : job->cubin.toolchain.options;
}

/* True unless they were refuted. `what` names the file that holds the counts. */
static bool tell_provenance(Provenance provenance, const char *what, Diagnostics *diagnostics, Arena *arena)
{
    const char *advice =
        provenance.rests_on_times
            ? "build it again, measure with --ptxas, or touch it if you know it to be current"
            : "build it again, or measure with --ptxas";
    if (provenance.refutation)
        diagnose(diagnostics, arena, SEVERITY_ERROR, "%s %s, so its counts are not used for it: %s; %s", what,
                 provenance.rests_on_times ? "is older than this PTX and may be of an earlier build"
                                           : "is not from this PTX",
                 provenance.refutation, advice);
    else if (provenance.suspicion)
        diagnose(diagnostics, arena, SEVERITY_WARNING, "%s may not be from this PTX: %s; %s", what,
                 provenance.suspicion, advice);
    return !provenance.refutation;
}

/* Where the module has a cubin, the log is checked against that instead. */
static void join_saved_log(Job *job, ModuleResult *module, ModuleParts parts, Workspace *workspace)
{
    const PipelineOptions *options = job->run->options;
    if (module != job->measured && parts.count) {
        Provenance provenance =
            provenance_of_log(options->log, module, parts.items[0]->syntax, &workspace->parser, &job->arena);
        if (!tell_provenance(provenance, options->log_source, &module->diagnostics, &module->arena))
            return;
        module->counts_are_unconfirmed = true;
    }
    logged_join(module, options->log, parts);
}

static void warn_of_implausible_counts(const Job *job, ModuleResult *module)
{
    const FunctionResult *kernel = provenance_find_implausible(module);
    if (!kernel)
        return;
    const char *reason =
        arena_format(&module->arena, "its %s has %.0f registers, where about %.0f are expected", kernel->name,
                     kernel->metrics[METRIC_REGISTERS], kernel->metrics[METRIC_REGISTERS_ESTIMATED]);
    tell_provenance((Provenance){.suspicion = reason},
                    module == job->measured ? job->unit->cubin_source : job->run->options->log_source,
                    &module->diagnostics, &module->arena);
}

/* Our own run's counts replace the cubin's, unless they would lack callees that the cubin has linked in. */
static void measure_module(Job *job, ModuleResult *module, ModuleWork *work, ModuleParts parts,
                           Workspace *workspace)
{
    const PipelineOptions *options = job->run->options;
    const Cubin *shipped = module == job->measured || module == job->stale ? &job->cubin : NULL;
    bool is_reassembled = work && work->assembled.succeeded &&
                          !(shipped && !shipped->relocatable && work->assembled.cubin.relocatable);
    callees_total(module, parts, options, workspace);
    if (work)
        assembled_join(&work->assembled, module, parts, is_reassembled, options, workspace);
    if (shipped && !is_reassembled)
        measured_join(module, shipped, options, &workspace->demangler);
    if (shipped && !is_reassembled && options->ptxas && parts.count && module->functions.count &&
        !diagnostics_have_error(&module->diagnostics))
        diagnose(&module->diagnostics, &module->arena, SEVERITY_WARNING,
                 "--ptxas cannot link, so the counts for %s are still those of the linked cubin",
                 module->target ? module->target : "this module");
    if (options->log)
        join_saved_log(job, module, parts, workspace);
    stack_settle(module);
    estimate_registers(module, max_registers_option(recorded_options(job)));
    module->counts_are_unconfirmed &= !is_reassembled;
    if (module->counts_are_unconfirmed)
        warn_of_implausible_counts(job, module);
    measured_add_launch(module, &job->unit->triton, options);
    if (options->parts & PART_FINDINGS && !options->revived)
        lint_measured(module);
}

/* All the PTX for the target of a unit's cubin is part of that cubin's module. */
static void gather_results(Job *job, Workspace *workspace)
{
    ModuleParts parts = {0};
    ModuleWork *last_part = NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    if (job->stale) {
        measure_module(job, job->stale, NULL, parts, workspace);
        VECTOR_PUSH(&job->arena, job->results, job->stale);
    }
    VECTOR_EACH (each, job->modules) {
        ModuleWork *work = *each;
        const LoweredModule *module = &work->module;
        finish_module(work);
        if (!work->is_of_cubin || !parts.count)
            VECTOR_PUSH(&job->arena, job->results, work->is_of_cubin ? job->measured : work->result);
        if (work->is_of_cubin) {
            VECTOR_PUSH(&job->arena, parts, module);
            measured_absorb(job->measured, work->result, names);
            last_part = work;
        } else {
            measure_module(job, work->result, work, (ModuleParts){&module, 1, 1}, workspace);
        }
    }
    if (job->measured && !parts.count)
        VECTOR_PUSH(&job->arena, job->results, job->measured);
    if (job->measured)
        measure_module(job, job->measured, last_part, parts, workspace);
}

/* A PTX text that is read for several targets has its faults told with the first. */
static void drop_repeated_diagnostics(Job *job)
{
    g_auto(Arena) scratch = {0};
    Interner told = {0};
    VECTOR_EACH (result, job->results) {
        Diagnostics *diagnostics = &(*result)->diagnostics;
        uint32_t earlier = told.texts.count;
        uint32_t kept = 0;
        VECTOR_EACH (each, *diagnostics) {
            const char *key = arena_format(&scratch, "%u:%u:%s", each->line, each->column, each->message);
            if (interner_add(&told, &scratch, text_of(key)) >= earlier)
                diagnostics->items[kept++] = *each;
        }
        diagnostics->count = kept;
    }
}

static void share_packed_ptx(Job *job)
{
    VECTOR_EACH (each, job->results) {
        ModuleResult *result = *each;
        if (!result->ptx_bytes)
            continue;
        result->ptx = job->packed;
        result->ptx.frame.data = arena_copy(&result->arena, job->packed.frame.data, job->packed.frame.length);
    }
}

static void end_task(Job *job, unsigned worker)
{
    if (atomic_fetch_sub(&job->unfinished, 1) > 1)
        return;
    add_unit_diagnostics(job);
    gather_results(job, &job->run->workspaces[worker]);
    if (job->run->options->arches || job->run->options->log)
        drop_repeated_diagnostics(job);
    VECTOR_EACH (result, job->results) {
        (*result)->is_outside_usual_section = job->unit->is_outside_usual_section;
        (*result)->is_linked_copy = job->unit->is_linked_copy;
    }
    if (job->packed.frame.data)
        share_packed_ptx(job);
    input_unit_free(job->unit);
    job->unit = NULL;
    job->done = true;
}

static void run_batch(void *argument, unsigned worker)
{
    Batch *batch = argument;
    ModuleWork *work = batch->work;
    Run *run = batch->job->run;
    for (uint32_t at = batch->begin; at < batch->end && !run->abandoned; at++)
        work->result->functions.items[at] =
            process_function(run->options, &run->workspaces[worker], &work->module,
                             work->definitions.items[at], &batch->harvest);
    end_task(batch->job, worker);
}

static void run_ptxas(void *argument, unsigned worker)
{
    ModuleWork *work = argument;
    Job *job = work->job;
    if (!job->run->abandoned)
        assembled_run(&work->assembled, job->run->options, work->module.syntax, work->target,
                      recorded_options(job));
    end_task(job, worker);
}

static void pack_ptx(void *argument, unsigned worker)
{
    Job *job = argument;
    job->packed = packed_ptx_of(&job->packing, job->text);
    end_task(job, worker);
}

static void plan_batches(Job *job, ModuleWork *work)
{
    size_t bytes = BATCH_BYTES;
    VECTOR_EACH (function, work->module.syntax->tree.functions) {
        if (!function->is_defined || interner_find(&job->skimmed, function->name) != NONE)
            continue;
        if (bytes >= BATCH_BYTES) {
            Batch batch = {.job = job, .work = work, .begin = work->definitions.count};
            VECTOR_PUSH(&job->arena, work->batches, batch);
            bytes = 0;
        }
        VECTOR_PUSH(&job->arena, work->definitions, function);
        VECTOR_LAST(work->batches).end = work->definitions.count;
        bytes += function->body.end - function->body.begin;
    }
}

static const char *keep_if_given(Arena *arena, Text text)
{
    return text.length ? arena_text(arena, text) : NULL;
}

static size_t module_bytes(const ModuleSyntax *syntax)
{
    return syntax->extent.end - syntax->extent.begin;
}

static ModuleResult *start_result(const char *source, const ModuleSyntax *syntax, uint32_t function_count)
{
    ModuleResult *result = module_result_new(source);
    result->is_module = true;
    result->ptx_version = keep_if_given(&result->arena, syntax->version);
    result->ptx_bytes = module_bytes(syntax);
    result->functions.items = ARENA_ZEROED(&result->arena, FunctionResult, function_count);
    result->functions.count = result->functions.capacity = function_count;
    diagnostics_append(&result->diagnostics, &result->arena, &syntax->tree.diagnostics);
    return result;
}

static Targets targets_of(Job *job, const ModuleSyntax *syntax)
{
    const PipelineOptions *options = job->run->options;
    Targets targets = {0};
    for (const char **arch = options->arches; arch && *arch; arch++)
        VECTOR_PUSH(&job->arena, targets, *arch);
    if (!targets.count && options->log && !job->measured)
        targets = logged_targets(options->log, syntax, &job->arena);
    const char *own = job->measured ? job->measured->target : NULL;
    if (!targets.count)
        VECTOR_PUSH(&job->arena, targets, own ? own : keep_if_given(&job->arena, syntax->target));
    return targets;
}

/* --arch sm_90 finds a cubin for sm_90a too, unless that target is named as well. */
static bool is_target_of_cubin(const Job *job, const char *target)
{
    const char *const *arches = job->run->options->arches;
    const char *own = job->measured ? job->measured->target : NULL;
    if (!own || !arches)
        return job->measured;
    return g_strv_contains(arches, own)
               ? g_str_equal(target, own)
               : g_str_has_prefix(own, target) && target_number(target) == target_number(own);
}

static void plan_module(Job *job, Workspace *workspace, const ModuleSyntax *syntax)
{
    Targets targets = targets_of(job, syntax);
    VECTOR_EACH (named, targets) {
        bool is_of_cubin = is_target_of_cubin(job, *named);
        const char *target = is_of_cubin && job->measured->target ? job->measured->target : *named;
        if (!input_target_matches(job->run->options->target, target))
            continue;
        ModuleWork *work = ARENA_ARRAY(&job->arena, ModuleWork, 1);
        *work = (ModuleWork){.module = lower_module(&job->arena, syntax),
                             .job = job,
                             .target = target,
                             .is_of_cubin = is_of_cubin};
        work->module.ir.target = target;
        work->module.ir.is_relocatable = options_make_relocatable(recorded_options(job));
        find_call_traits(job->run->options, workspace, &job->arena, &work->module);
        find_uniform_parameters(job->run->options, workspace, &job->arena, &work->module);
        plan_batches(job, work);
        work->result = start_result(job->unit->source, syntax, work->definitions.count);
        work->result->target = arena_string(&work->result->arena, target);
        VECTOR_PUSH(&job->arena, job->modules, work);
        job->cubin_parts += is_of_cubin;
    }
}

static void read_cubin(Job *job)
{
    InputUnit *unit = job->unit;
    Text bytes = input_unit_load_cubin(unit);
    if (!bytes.data)
        return;
    g_autoptr(ModuleResult) result = module_result_new(unit->source);
    Diagnostics problems = {0};
    result->is_module = cubin_read(bytes, job->run->options->parts, &result->arena, &job->cubin, &problems);
    diagnostics_append(&unit->diagnostics, &unit->arena, &problems);
    result->target = arena_string(&result->arena, unit->target);
    result->ptx_version = arena_string(&result->arena, unit->ptx_version);
    if (result->is_module)
        job->measured = g_steal_pointer(&result);
}

static size_t total_bytes(Modules modules)
{
    size_t total = 0;
    VECTOR_EACH (syntax, modules)
        total += module_bytes(syntax);
    return total;
}

static ModuleResult *stand_in_for_cubin(const ModuleResult *revived)
{
    ModuleResult *result = module_result_new(revived->source);
    result->target = arena_string(&result->arena, revived->target);
    return result;
}

/* A stale cubin is a module of its own. Under --ptxas it is left out, since the run stands in for it. */
static void set_cubin_apart(Job *job)
{
    const PipelineOptions *options = job->run->options;
    g_autoptr(ModuleResult) module = g_steal_pointer(&job->measured);
    job->cubin.toolchain.options = arena_string(&job->arena, job->cubin.toolchain.options);
    module->source = arena_string(&module->arena, job->unit->cubin_source);
    if (!options->ptxas && !options->arches && input_target_matches(options->target, module->target))
        job->stale = g_steal_pointer(&module);
}

static void check_cubin_beside(Job *job, Modules modules, Workspace *workspace)
{
    InputUnit *unit = job->unit;
    Provenance provenance = provenance_of_cubin(unit, &job->cubin, modules, &workspace->parser, &job->arena);
    job->measured->counts_are_unconfirmed = !provenance.is_proven;
    if (!job->run->options->ptxas)
        tell_provenance(provenance, unit->cubin_source, &unit->diagnostics, &unit->arena);
    if (provenance.refutation)
        set_cubin_apart(job);
}

static bool analyses_ptx(const Job *job)
{
    const PipelineOptions *options = job->run->options;
    return !options->measured_only || options->ptxas || (options->log && !job->measured);
}

/* A revived module is told from the others in its text by its size, unless it was linked from them all. */
static void read_ptx(Job *job, Workspace *workspace)
{
    InputUnit *unit = job->unit;
    Text text = input_unit_preprocess(unit, &job->run->options->input.preprocessor);
    if (!text.data)
        return;
    job->text = text;
    /* Until the bodies are found, this is all that another thread can do for the unit. */
    if (job->run->options->parts & PART_PACKED_PTX && analyses_ptx(job)) {
        job->unfinished++;
        pool_submit(job->run->pool, pack_ptx, job, true);
    }
    Modules modules = parse_modules(&workspace->parser, &job->arena, text);
    if (unit->cubin_source && job->measured)
        check_cubin_beside(job, modules, workspace);
    if (!analyses_ptx(job))
        return;
    job->has_ptx = modules.count > 0;
    if (!modules.count)
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, "no PTX module was found in this text");
    const ModuleResult *revived = job->run->options->revived;
    if (revived && modules.count > 1 && total_bytes(modules) == revived->ptx_bytes)
        job->measured = stand_in_for_cubin(revived);
    VECTOR_EACH (syntax, modules)
        if (!revived || job->measured || module_bytes(syntax) == revived->ptx_bytes)
            plan_module(job, workspace, syntax);
}

/* Its module is left out where --arch has made others of its PTX, or --target names another. */
static bool is_cubin_wanted(const Job *job)
{
    return job->cubin_parts ||
           (!job->has_ptx && input_target_matches(job->run->options->target, job->measured->target));
}

/* True if the cubin says all that is wanted. */
static bool skim(Job *job)
{
    const PipelineOptions *options = job->run->options;
    bool takes_other_counts = options->ptxas || options->arches || options->log;
    return options->skim && job->measured && !options->measured_only && !takes_other_counts &&
           skim_unit(options->skim, job->unit, &job->cubin, &job->skimmed, &job->arena);
}

static void read_unit(Job *job, Workspace *workspace)
{
    const PipelineOptions *options = job->run->options;
    bool retargets = options->arches || options->log;
    if (job->run->abandoned ||
        !input_unit_may_match(job->unit, retargets ? NULL : options->target, options->source))
        return;
    read_cubin(job);
    if (!skim(job) && (analyses_ptx(job) || job->unit->cubin_source))
        read_ptx(job, workspace);
    input_unit_unload_cubin(job->unit);
    if (job->measured && !is_cubin_wanted(job)) {
        job->cubin.toolchain.options = arena_string(&job->arena, job->cubin.toolchain.options);
        g_clear_pointer(&job->measured, module_result_free);
    }
}

static void run_job(void *argument, unsigned worker)
{
    Job *job = argument;
    read_unit(job, &job->run->workspaces[worker]);
    /* Batches go before other units, so that few are in memory at once; the last one in runs first. */
    VECTOR_EACH (work, job->modules) {
        for (uint32_t at = (*work)->batches.count; at-- > 0;) {
            job->unfinished++;
            pool_submit(job->run->pool, run_batch, &(*work)->batches.items[at], true);
        }
        /* The parts of a linked cubin cannot be assembled one by one. */
        if (job->run->options->ptxas && !((*work)->is_of_cubin && job->cubin_parts > 1)) {
            job->unfinished++;
            pool_submit(job->run->pool, run_ptxas, *work, true);
        }
    }
    end_task(job, worker);
}

/* Listings take about three times the room of their text, so fewer units are in flight with them. */
enum {
    LISTING_WEIGHT = 4
};

Job *job_start(Run *run, InputUnit *unit)
{
    Job *job = g_new(Job, 1);
    *job =
        (Job){.run = run,
              .unit = unit,
              .weight = input_unit_weight(unit) * (run->options->parts & PART_LISTING ? LISTING_WEIGHT : 1),
              .position = unit->position,
              .unfinished = 1};
    pool_submit(run->pool, run_job, job, false);
    return job;
}

void job_free(Job *job)
{
    arena_free(&job->arena);
    arena_free(&job->packing);
    g_free(job);
}
