/* Applies the counts that ptxas printed, in our own run or in a saved log. The call totals must be known. */
#include "pipeline/steps.h"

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
    uint32_t first_line; /* of the PTX that ptxas read; 0 if that is not at hand */
    bool needs_other_files;
} LogJoin;

static void copy_figures(FunctionResult *function, const LoggedFunction *record, LoggedFigure first)
{
    for (LoggedFigure at = first; record && at < LOGGED_COUNT; at++)
        if (is_known(record->figures[at]))
            function->metrics[metric_of[at]] = record->figures[at];
}

/* A note on setmaxnreg names no function, so the log gives it to every kernel of its file. */
static void copy_notes(const LogJoin *join, FunctionResult *function, const LoggedFunction *record)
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

/* The tools print a figure even for a stack that has no bound. The log decides whether it has one only if the
   PTX lacks some callee. */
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

static void take_counts(const LogJoin *join, FunctionResult *function, const LoggedFunction *assembled,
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

/* A cubin's frame for a kernel includes the callees that were copied into it, as the log's stack does. */
static bool frames_differ(const FunctionResult *function, const LoggedFunction *record)
{
    double frame = function->metrics[METRIC_FRAME_BYTES];
    return frame < record->figures[LOGGED_FRAME] || frame > record->figures[LOGGED_STACK];
}

/* The linker raises a function's counts to those of its callees. So if it has calls, only a cubin count that
   is below the log's shows that they are of different builds. */
static bool is_stale(const FunctionResult *function, const LoggedFunction *record)
{
    static const LoggedFigure compared[] = {LOGGED_REGISTERS, LOGGED_BARRIERS};
    if (!is_known(function->metrics[METRIC_REGISTERS]))
        return false;
    bool is_alone = !record->has_separate_callees && function->metrics[METRIC_CALLS] == 0;
    for (size_t at = 0; at < G_N_ELEMENTS(compared); at++) {
        double logged = record->figures[compared[at]];
        double measured = function->metrics[metric_of[compared[at]]];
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

static Gap join_function(const LogJoin *join, FunctionResult *function)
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

void apply_log(ModulePlan *plan, const PtxasLog *log)
{
    ModuleResult *module = plan->result;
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
    LogJoin join = {module, log,
                    .first_line = plan->ptx.count == 1 ? plan->ptx.items[0]->module.syntax->extent.line : 0};
    VECTOR_EACH (part, plan->ptx)
        join.needs_other_files |= needs_other_files(&(*part)->module);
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
