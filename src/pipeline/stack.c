#include "pipeline/stack.h"

#include "analyses/calls/graph.h"

static bool is_unbounded(const FunctionResult *function)
{
    return function->metrics[METRIC_STACK_IS_UNBOUNDED] == 1;
}

static void mark_callers(FunctionResult *functions, uint32_t count)
{
    g_auto(Arena) scratch = {0};
    CallGraph graph = call_graph_build(&scratch, functions, count);
    bool *marked = ARENA_ZEROED(&scratch, bool, graph.components.count);
    for (uint32_t at = 0; at < count; at++)
        marked[graph.component_of[at]] |= is_unbounded(&functions[at]);
    for (uint32_t at = 0; at < graph.components.count; at++)
        VECTOR_EACH (callee, graph.components.items[at].callees)
            marked[at] |= marked[*callee];
    for (uint32_t at = 0; at < count; at++)
        if (marked[graph.component_of[at]])
            functions[at].metrics[METRIC_STACK_IS_UNBOUNDED] = 1;
}

void stack_mark_unbounded(ModuleResult *module)
{
    bool has_alloca = false;
    VECTOR_EACH (function, module->functions)
        has_alloca |= is_unbounded(function);
    if (has_alloca)
        mark_callers(module->functions.items, module->functions.count);
    VECTOR_EACH (function, module->functions) {
        bool is_marked = is_unbounded(function) || function->metrics[METRIC_RECURSIVE] == 1;
        function->metrics[METRIC_STACK_IS_UNBOUNDED] = function->is_entry && is_marked ? 1 : UNKNOWN;
    }
}

void stack_settle(ModuleResult *module)
{
    VECTOR_EACH (function, module->functions) {
        double *metrics = function->metrics;
        if (is_unbounded(function)) {
            /* Under alloca, ptxas's figure has the fixed frames of the deepest chain of calls. */
            if (!is_known(metrics[METRIC_TOTAL_FRAME_BYTES]) && metrics[METRIC_RECURSIVE] == 0)
                metrics[METRIC_TOTAL_FRAME_BYTES] = metrics[METRIC_STACK_BYTES];
            metrics[METRIC_STACK_BYTES] = UNKNOWN;
        } else if (function->is_entry && is_known(metrics[METRIC_STACK_BYTES]) &&
                   function->linkage == LINKAGE_DONE) {
            metrics[METRIC_STACK_IS_UNBOUNDED] = 0;
        }
    }
}
