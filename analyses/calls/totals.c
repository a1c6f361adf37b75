/* Sums figures over each function and its callees, counting each reachable function and variable once.

   A component with one caller is folded into that caller, so chains and trees take linear time. Only
   components with several callers, and shared variables, need reachability, which is found for 64 of them at
   once. */
#include "analyses/calls/graph.h"
#include "base/interner.h"

/* These totals are plain sums. Shared memory is not, since callees may name the same variable. */
static const Metric totalled[] = {METRIC_TOTAL_INSTRUCTIONS, METRIC_TOTAL_DIVERGENT_BRANCHES,
                                  METRIC_TOTAL_GLOBAL_LOADS, METRIC_TOTAL_GLOBAL_STORES,
                                  METRIC_TOTAL_LOCAL_LOADS,  METRIC_TOTAL_LOCAL_STORES,
                                  METRIC_TOTAL_LOCAL_BYTES,  METRIC_TOTAL_F64_OPS,
                                  METRIC_TOTAL_TENSOR_OPS};

enum {
    SUM_FUNCTIONS = G_N_ELEMENTS(totalled),
    SUM_INDIRECT,
    SUM_UNRESOLVED,
    SUM_SHARED,
    SUM_COUNT,
    GROUP = 64,
};

/* A damaged function's figures are unknown, and so is every sum that they enter. */
typedef struct {
    double of[SUM_COUNT];
} Sums;

/* What holds of a component or of anything below it. */
typedef struct {
    Sums sums;
    uint32_t depth;
    double tensor_columns; /* along the chain of calls that holds most */
    bool recurses, is_damaged, uses_dynamic_shared, uses_alloca;
} Reach;

static void add_sums(Sums *sums, const Sums *more)
{
    for (size_t at = 0; at < SUM_COUNT; at++)
        sums->of[at] += more->of[at];
}

static bool is_analysed(const FunctionResult *function)
{
    return is_known(function->metrics[METRIC_INSTRUCTIONS]);
}

static void add_own(Reach *reach, const FunctionResult *function, const IdVector *callees)
{
    for (size_t at = 0; at < G_N_ELEMENTS(totalled); at++)
        reach->sums.of[at] += function->metrics[metric_table[totalled[at]].own];
    for (size_t at = SUM_FUNCTIONS; at < SUM_COUNT; at++)
        reach->sums.of[at] += is_analysed(function) ? at == SUM_FUNCTIONS : UNKNOWN;
    reach->sums.of[SUM_SHARED] += function->metrics[METRIC_SHARED_BYTES];
    /* The variables at module scope are added later, since other functions may name them too. */
    VECTOR_EACH (variable, function->module_shared)
        reach->sums.of[SUM_SHARED] -= variable->bytes;
    reach->tensor_columns += function->metrics[METRIC_TENSOR_MEMORY_COLUMNS];
    for (uint32_t at = 0; at < callees->count; at++) {
        const CallSite *call = &function->calls.items[at];
        if (callees->items[at] == NONE) {
            reach->sums.of[call->callee ? SUM_UNRESOLVED : SUM_INDIRECT] += call->count;
            reach->depth = 1;
        }
    }
    reach->is_damaged |= !is_analysed(function);
    reach->uses_dynamic_shared |= function->uses_dynamic_shared;
    reach->uses_alloca |= function->uses_alloca;
}

static void fold_callees(const CallGraph *graph, Reach *reaches, uint32_t component)
{
    Reach *reach = &reaches[component];
    reach->recurses = graph->components.items[component].is_cycle;
    double columns_below = 0;
    VECTOR_EACH (callee, graph->components.items[component].callees) {
        const Reach *below = &reaches[*callee];
        if (graph->components.items[*callee].caller_count == 1)
            add_sums(&reach->sums, &below->sums);
        reach->depth = MAX(reach->depth, below->depth + 1);
        reach->recurses |= below->recurses;
        reach->is_damaged |= below->is_damaged;
        reach->uses_dynamic_shared |= below->uses_dynamic_shared;
        reach->uses_alloca |= below->uses_alloca;
        if (!is_known(below->tensor_columns) || below->tensor_columns > columns_below)
            columns_below = below->tensor_columns;
    }
    reach->tensor_columns += columns_below;
}

/* A callee or a variable that several paths of calls may lead to. */
typedef struct {
    Sums sums;
    IdVector users; /* the components that call it or name it */
} Common;

typedef VECTOR(Common) Commons;

/* The callees' sums must have been folded. */
static Commons list_commons(Arena *scratch, const CallGraph *graph, const Reach *reaches,
                            const FunctionResult *functions)
{
    Commons commons = {0};
    Interner names = {0};
    for (uint32_t at = 0; at < graph->count; at++) {
        VECTOR_EACH (variable, functions[at].module_shared) {
            uint32_t id = interner_add(&names, scratch, text_of(variable->name));
            if (id == commons.count)
                VECTOR_PUSH(scratch, commons, (Common){.sums.of[SUM_SHARED] = variable->bytes});
            VECTOR_PUSH(scratch, commons.items[id].users, graph->component_of[at]);
        }
    }
    uint32_t *common_of = ARENA_NONES(scratch, graph->components.count);
    for (uint32_t at = 0; at < graph->components.count; at++) {
        VECTOR_EACH (callee, graph->components.items[at].callees)
            if (common_of[*callee] != NONE)
                VECTOR_PUSH(scratch, commons.items[common_of[*callee]].users, at);
        if (graph->components.items[at].caller_count > 1) {
            common_of[at] = commons.count;
            VECTOR_PUSH(scratch, commons, (Common){.sums = reaches[at].sums});
        }
    }
    return commons;
}

static bool is_used_by_callee(const CallGraph *graph, const Common *common)
{
    VECTOR_EACH (user, common->users)
        if (graph->components.items[*user].caller_count || graph->components.items[*user].is_cycle)
            return true;
    return false;
}

/* `masks` is room for the members of the group that each component reaches. */
static void add_group(const CallGraph *graph, Reach *reaches, const Common *group, uint32_t count,
                      uint64_t *masks)
{
    memset(masks, 0, graph->components.count * sizeof *masks);
    for (uint32_t member = 0; member < count; member++)
        VECTOR_EACH (user, group[member].users)
            masks[*user] |= UINT64_C(1) << member;
    uint64_t summed = 0;
    Sums sums = {0};
    for (uint32_t at = 0; at < graph->components.count; at++) {
        VECTOR_EACH (callee, graph->components.items[at].callees)
            masks[at] |= masks[*callee];
        if (!masks[at])
            continue;
        if (masks[at] != summed) {
            sums = (Sums){0};
            for (uint64_t rest = summed = masks[at]; rest; rest &= rest - 1)
                add_sums(&sums, &group[__builtin_ctzll(rest)].sums);
        }
        add_sums(&reaches[at].sums, &sums);
    }
}

static void add_commons(Arena *scratch, const CallGraph *graph, Reach *reaches, Commons commons)
{
    Commons deep = {0};
    VECTOR_EACH (common, commons) {
        if (is_used_by_callee(graph, common))
            VECTOR_PUSH(scratch, deep, *common);
        else
            VECTOR_EACH (user, common->users)
                add_sums(&reaches[*user].sums, &common->sums);
    }
    uint64_t *masks = ARENA_ARRAY(scratch, uint64_t, graph->components.count);
    for (uint32_t at = 0; at < deep.count; at += GROUP)
        add_group(graph, reaches, deep.items + at, MIN(GROUP, deep.count - at), masks);
}

static void report_reach(FunctionResult *function, const Reach *reach)
{
    double *metrics = function->metrics;
    const double *sums = reach->sums.of;
    for (size_t at = 0; at < G_N_ELEMENTS(totalled); at++)
        metrics[totalled[at]] = sums[at];
    metrics[METRIC_REACHABLE_FUNCTIONS] = sums[SUM_FUNCTIONS] - 1;
    metrics[METRIC_INDIRECT_CALLS] = sums[SUM_INDIRECT];
    metrics[METRIC_UNRESOLVED_CALLS] = sums[SUM_UNRESOLVED];
    metrics[METRIC_CALL_DEPTH] = reach->recurses || reach->is_damaged ? UNKNOWN : reach->depth;
    metrics[METRIC_RECURSIVE] = reach->recurses ? 1 : reach->is_damaged ? UNKNOWN : 0;
    metrics[METRIC_TOTALS_ARE_PARTIAL] = reach->is_damaged || sums[SUM_INDIRECT] + sums[SUM_UNRESOLVED] > 0;
    if (function->is_entry && (reach->recurses || reach->uses_alloca))
        metrics[METRIC_STACK_IS_UNBOUNDED] = 1;
    /* A callee with no body is either the driver's, or leaves the kernel marked as unlinked. */
    function->is_free_of_dynamic_shared |= !reach->uses_dynamic_shared && sums[SUM_INDIRECT] == 0;
}

static void mark_call_sites(FunctionResult *functions, const CallGraph *graph, uint32_t caller)
{
    for (uint32_t at = 0; at < graph->callees[caller].count; at++) {
        uint32_t callee = graph->callees[caller].items[at];
        CallSite *call = &functions[caller].calls.items[at];
        call->is_defined = callee != NONE;
        call->is_recursive = call->is_defined && graph->component_of[callee] == graph->component_of[caller];
    }
}

/* Lists the nearest callees first. `seen_by` holds, by function, the last kernel that reached it. */
static void list_callees(ModuleResult *module, const CallGraph *graph, uint32_t kernel, uint32_t *seen_by,
                         uint32_t *queue)
{
    FunctionResult *functions = module->functions.items;
    queue[0] = seen_by[kernel] = kernel;
    for (uint32_t next = 0, end = 1; next < end; next++) {
        VECTOR_EACH (callee, graph->callees[queue[next]]) {
            if (*callee == NONE || seen_by[*callee] == kernel)
                continue;
            seen_by[*callee] = kernel;
            queue[end++] = *callee;
            VECTOR_PUSH(&module->arena, functions[kernel].callees, functions[*callee].name);
        }
    }
}

static Reach *find_reaches(Arena *scratch, const CallGraph *graph, const FunctionResult *functions)
{
    Reach *reaches = ARENA_ZEROED(scratch, Reach, graph->components.count);
    for (uint32_t at = 0; at < graph->count; at++)
        add_own(&reaches[graph->component_of[at]], &functions[at], &graph->callees[at]);
    for (uint32_t at = 0; at < graph->components.count; at++)
        fold_callees(graph, reaches, at);
    add_commons(scratch, graph, reaches, list_commons(scratch, graph, reaches, functions));
    return reaches;
}

/* Returns the functions, followed by one that calls each function whose address is taken; or NULL if no
   address is taken. */
static const FunctionResult *with_pointer_target(Arena *scratch, const FunctionResult *functions,
                                                 uint32_t count)
{
    FunctionResult target = {.name = POINTER_TARGET};
    for (uint32_t at = 0; at < count; at++)
        if (functions[at].is_address_taken)
            VECTOR_PUSH(scratch, target.calls, (CallSite){.callee = functions[at].name});
    if (!target.calls.count)
        return NULL;
    FunctionResult *all = ARENA_ARRAY(scratch, FunctionResult, count + 1);
    memcpy(all, functions, count * sizeof *all);
    all[count] = target;
    return all;
}

/* ptxas gives a kernel that calls through a pointer the shared memory of every function whose address is
   taken, whatever its prototype. */
static void total_allocations(Arena *scratch, FunctionResult *functions, CallGraph graph,
                              const Reach *reaches)
{
    uint32_t count = graph.count;
    const FunctionResult *widened = with_pointer_target(scratch, functions, count);
    if (widened) {
        graph = call_graph_build(scratch, widened, count + 1);
        reaches = find_reaches(scratch, &graph, widened);
    }
    for (uint32_t at = 0; at < count; at++) {
        if (!is_analysed(&functions[at]))
            continue;
        const Reach *reach = &reaches[graph.component_of[at]];
        functions[at].metrics[METRIC_TOTAL_SHARED_BYTES] = reach->sums.of[SUM_SHARED];
        functions[at].metrics[METRIC_TENSOR_MEMORY_COLUMNS] = reach->tensor_columns;
    }
}

void calls_total(ModuleResult *module, ResultParts parts)
{
    g_auto(Arena) scratch = {0};
    FunctionResult *functions = module->functions.items;
    CallGraph graph = call_graph_build(&scratch, functions, module->functions.count);
    const Reach *reaches = find_reaches(&scratch, &graph, functions);
    total_allocations(&scratch, functions, graph, reaches);
    uint32_t *seen_by = ARENA_NONES(&scratch, graph.count);
    uint32_t *queue = ARENA_ARRAY(&scratch, uint32_t, graph.count);
    for (uint32_t at = 0; at < graph.count; at++) {
        if (!is_analysed(&functions[at]))
            continue;
        report_reach(&functions[at], &reaches[graph.component_of[at]]);
        mark_call_sites(functions, &graph, at);
        if (functions[at].is_entry && parts & PART_SITES)
            list_callees(module, &graph, at, seen_by, queue);
    }
}
