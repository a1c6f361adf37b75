#include "pipeline/logged.h"

#include "analyses/lint/lint.h"
#include "base/target.h"
#include "input/cubin/cubin.h"
#include "input/input.h"
#include "pipeline/measured.h"
#include "pipeline/stack.h"
#include "results/names.h"

static const Metric metric_of[LOGGED_COUNT] = {
    [LOGGED_REGISTERS] = METRIC_REGISTERS,
    [LOGGED_STACK] = METRIC_STACK_BYTES,
    [LOGGED_SHARED] = METRIC_STATIC_SHARED_BYTES,
    [LOGGED_BARRIERS] = METRIC_BARRIERS_USED,
    [LOGGED_CONSTANT] = METRIC_CONSTANT_BYTES,
    [LOGGED_FRAME] = METRIC_FRAME_BYTES,
    [LOGGED_SPILL_STORES] = METRIC_SPILL_STORE_BYTES,
    [LOGGED_SPILL_LOADS] = METRIC_SPILL_LOAD_BYTES,
};

/* Why a kernel got no counts. */
typedef enum {
    GAP_NONE,
    GAP_ABSENT,
    GAP_GARBLED,
    GAP_CONFLICTING,
    GAP_COUNT
} Gap;

typedef struct {
    ModuleResult *module;
    const PtxasLog *log;
    uint32_t first_line;    /* of the PTX that ptxas read; 0 if that is not at hand */
    bool needs_other_files; /* it declares a function that neither it nor the system has */
} Join;

static bool needs_other_files(const LoweredModule *part)
{
    VECTOR_EACH (function, part->syntax->tree.functions) {
        g_autofree char *name =
            function->is_defined ? NULL : g_strndup(function->name.data, function->name.length);
        if (name && !is_system_call(name) &&
            !part->syntax->tree.functions.items[module_find(&part->ir, function->name).function].is_defined)
            return true;
    }
    return false;
}

static void copy_figures(FunctionResult *function, const LoggedFunction *record, LoggedFigure first)
{
    for (LoggedFigure at = first; record && at < LOGGED_COUNT; at++)
        if (is_known(record->figures[at]))
            function->metrics[metric_of[at]] = record->figures[at];
}

/* A note on setmaxnreg names no function, so the log gives it to every kernel of its file. */
static void copy_notes(const Join *join, FunctionResult *function, const LoggedFunction *record)
{
    Arena *arena = &join->module->arena;
    bool lacks_setmaxnreg = is_known(function->metrics[METRIC_INSTRUCTIONS]) && !function->uses_setmaxnreg &&
                            !function->calls.count;
    VECTOR_EACH (note, record->notes)
        if (!lacks_setmaxnreg || !strstr(note->message, "setmaxnreg"))
            VECTOR_PUSH(arena, function->ptxas_notes,
                        (PtxasNote){arena_string(arena, note->code), arena_string(arena, note->message),
                                    note->line && join->first_line ? note->line + join->first_line - 1 : 0});
}

/* The tools print a figure even where the stack has no bound. PTX that has every callee tells that better. */
static void judge_stack(FunctionResult *kernel, const LoggedFunction *assembled, const LoggedFunction *linked)
{
    double *metrics = kernel->metrics;
    if (metrics[METRIC_TOTALS_ARE_PARTIAL] != 0) {
        if ((assembled && assembled->has_unbounded_stack) || (linked && linked->has_unbounded_stack))
            metrics[METRIC_STACK_IS_UNBOUNDED] = 1;
        else if (assembled && assembled->has_doubtful_stack && !linked && kernel->linkage == LINKAGE_DONE)
            metrics[METRIC_STACK_BYTES] = UNKNOWN;
    }
    if (metrics[METRIC_STACK_IS_UNBOUNDED] == 1 && metrics[METRIC_RECURSIVE] != 0 && assembled && !linked)
        metrics[METRIC_TOTAL_FRAME_BYTES] = metrics[METRIC_FRAME_BYTES] + assembled->callee_frame_bytes;
}

static void take_counts(const Join *join, FunctionResult *function, const LoggedFunction *assembled,
                        const LoggedFunction *linked)
{
    double *metrics = function->metrics;
    copy_figures(function, assembled, LOGGED_REGISTERS);
    copy_figures(function, linked, LOGGED_REGISTERS);
    if (!is_known(metrics[METRIC_REGISTERS]) && !is_known(metrics[METRIC_FRAME_BYTES]))
        return;
    bool is_final = linked && is_known(linked->figures[LOGGED_REGISTERS]);
    bool lacks_callees =
        (join->needs_other_files && metrics[METRIC_UNRESOLVED_CALLS] > 0) ||
        (assembled && assembled->has_separate_callees && metrics[METRIC_REACHABLE_FUNCTIONS] > 0);
    function->linkage = function->is_entry && lacks_callees && !is_final ? LINKAGE_PENDING : LINKAGE_DONE;
    if (function->is_entry)
        judge_stack(function, assembled, linked);
}

/* A cubin's frame for a kernel takes in the callees that were copied into it, as the log's stack does. */
static bool frames_differ(const FunctionResult *function, const LoggedFunction *record)
{
    double frame = function->metrics[METRIC_FRAME_BYTES];
    return frame < record->figures[LOGGED_FRAME] || frame > record->figures[LOGGED_STACK];
}

/* The linker raises a function's counts to its callees', so for one that calls, only a fall shows another
   build. */
static bool is_stale(const FunctionResult *function, const LoggedFunction *record)
{
    static const LoggedFigure telling[] = {LOGGED_REGISTERS, LOGGED_BARRIERS};
    if (!is_known(function->metrics[METRIC_REGISTERS]))
        return false;
    bool is_alone = !record->has_separate_callees && function->metrics[METRIC_CALLS] == 0;
    for (size_t at = 0; at < G_N_ELEMENTS(telling); at++) {
        double logged = record->figures[telling[at]];
        double measured = function->metrics[metric_of[telling[at]]];
        if (logged > measured || (logged < measured && is_alone))
            return true;
    }
    return frames_differ(function, record);
}

/* One kernel that disagrees with the cubin shows that none of the module's records is of this build. */
static const FunctionResult *find_stale(const ModuleResult *module, const PtxasLog *log)
{
    VECTOR_EACH (function, module->functions) {
        const LoggedFunction *record = ptxas_log_find(log, function->name, module->target, false);
        if (record && function->is_entry && is_stale(function, record))
            return function;
    }
    return NULL;
}

static Gap join_function(const Join *join, FunctionResult *function)
{
    const char *target = join->module->target;
    const LoggedFunction *assembled = ptxas_log_find(join->log, function->name, target, false);
    const LoggedFunction *linked = ptxas_log_find(join->log, function->name, target, true);
    if (assembled && is_stale(function, assembled))
        return GAP_CONFLICTING;
    if (is_known(function->metrics[METRIC_REGISTERS]))
        copy_figures(function, assembled, LOGGED_SPILL_STORES);
    else
        take_counts(join, function, assembled, linked);
    if (assembled)
        copy_notes(join, function, assembled);
    if (assembled && assembled->state != RECORD_SOUND)
        return assembled->state == RECORD_GARBLED ? GAP_GARBLED : GAP_CONFLICTING;
    return is_known(function->metrics[METRIC_REGISTERS]) ? GAP_NONE : GAP_ABSENT;
}

void logged_join(ModuleResult *module, const PtxasLog *log, ModuleParts parts)
{
    static const char *const reasons[] = {
        [GAP_ABSENT] = "has no counts",
        [GAP_GARBLED] =
            "mixes the lines of parallel jobs (make -O and ninja keep them apart), so it gives no counts",
        [GAP_CONFLICTING] = "has several builds with different counts, so none is used",
    };
    const FunctionResult *stale = find_stale(module, log);
    if (stale) {
        diagnose(&module->diagnostics, &module->arena, SEVERITY_WARNING,
                 "ptxas's log disagrees with the cubin for %s on %s, so it is not used; save the log of this "
                 "build",
                 stale->name, module->target ? module->target : "any target");
        return;
    }
    Join join = {module, log, .first_line = parts.count == 1 ? parts.items[0]->syntax->extent.line : 0};
    VECTOR_EACH (part, parts)
        join.needs_other_files |= needs_other_files(*part);
    uint32_t counts[GAP_COUNT] = {0};
    const char *firsts[GAP_COUNT] = {0};
    VECTOR_EACH (function, module->functions) {
        Gap gap = join_function(&join, function);
        if ((function->is_entry || gap == GAP_GARBLED) && !counts[gap]++)
            firsts[gap] = function->name;
    }
    for (Gap gap = GAP_ABSENT; gap < GAP_COUNT; gap++)
        if (counts[gap])
            diagnose(&module->diagnostics, &module->arena, SEVERITY_WARNING, "ptxas's log %s for %s%s on %s",
                     reasons[gap], firsts[gap],
                     counts[gap] > 1 ? arena_format(&module->arena, " and %u more", counts[gap] - 1) : "",
                     module->target ? module->target : "any target");
    if (!module->toolchain.version)
        module->toolchain.version = arena_string(&module->arena, log->version);
}

static void add_once(Targets *targets, Arena *arena, const char *target)
{
    VECTOR_EACH (known, *targets)
        if (g_strcmp0(*known, target) == 0)
            return;
    VECTOR_PUSH(arena, *targets, target);
}

Targets logged_targets(const PtxasLog *log, const ModuleSyntax *syntax, Arena *arena)
{
    Targets targets = {0};
    uint64_t own = syntax->target.length ? target_number(arena_text(arena, syntax->target)) : 0;
    VECTOR_EACH (function, syntax->tree.functions) {
        LoggedFunctions records =
            function->is_entry ? ptxas_log_named(log, function->name) : (LoggedFunctions){0};
        VECTOR_EACH (record, records) {
            uint64_t number = target_number((*record)->target);
            if (number && number == own)
                return (Targets){0};
            if (number > own)
                add_once(&targets, arena, (*record)->target);
        }
    }
    return targets;
}

/* What the linker says of a kernel, and notes with no target, join the kernel's other record if it has one.
 */
static bool needs_own_row(const PtxasLog *log, const LoggedFunction *record)
{
    if (record->target)
        return !record->is_from_linker || !ptxas_log_find(log, record->name, record->target, false);
    return ptxas_log_named(log, text_of(record->name)).items[0] == record;
}

static ModuleResult *module_of_target(const PipelineOptions *options, const char *target)
{
    ModuleResult *module = module_result_new(options->log_source);
    module->is_module = true;
    module->target = arena_string(&module->arena, target);
    VECTOR_EACH (record, options->log->records) {
        if (g_strcmp0((*record)->target, target) != 0 || !needs_own_row(options->log, *record))
            continue;
        FunctionResult function =
            function_result_named(&module->arena, text_of((*record)->name), (*record)->is_entry);
        if (function.is_entry)
            function.launch = launch_for(options, target, function.name, function.bounds);
        if (!options->kernel || name_matches(options->kernel, function.name, function.demangled))
            VECTOR_PUSH(&module->arena, module->functions, function);
    }
    logged_join(module, options->log, (ModuleParts){0});
    stack_settle(module);
    measured_add_launch(module, &(TritonLaunch){0}, options);
    if (options->parts & PART_FINDINGS)
        lint_measured(module);
    return module;
}

void logged_deliver(const PipelineOptions *options, ModuleSink *sink, void *context)
{
    g_auto(Arena) scratch = {0};
    Targets targets = {0};
    VECTOR_EACH (record, options->log->records)
        if (needs_own_row(options->log, *record) &&
            input_target_matches(options->target, (*record)->target) &&
            input_source_matches(options->source, options->log_source))
            add_once(&targets, &scratch, (*record)->target);
    VECTOR_EACH (target, targets)
        if (!sink(module_of_target(options, *target), context))
            return;
}
