/* Builds the call graph. Its components are found by Kosaraju's method: in the reverse postorder of a search
   from callees to callers, each function that has no component yet starts one, with all that it calls. */
#include "analyses/calls/graph.h"

#include "base/interner.h"
#include "ir/graph.h"

static void resolve_calls(Arena *arena, CallGraph *graph, const FunctionResult *functions)
{
    Interner names = {0};
    IdVector named = {0};
    for (uint32_t at = 0; at < graph->count; at++)
        if (interner_add(&names, arena, text_of(functions[at].name)) == named.count)
            VECTOR_PUSH(arena, named, at);
    for (uint32_t at = 0; at < graph->count; at++) {
        VECTOR_EACH (call, functions[at].calls) {
            uint32_t name = interner_find(&names, text_of(call->callee ? call->callee : POINTER_TARGET));
            VECTOR_PUSH(arena, graph->callees[at], name < named.count ? named.items[name] : NONE);
        }
    }
}

/* The search starts from one more node, which leads to every function. */
static IdSpan order_callees_first(Arena *arena, const CallGraph *graph)
{
    uint32_t root = graph->count;
    IdPairs edges = {0};
    for (uint32_t caller = 0; caller < root; caller++) {
        VECTOR_PUSH(arena, edges, (IdPair){root, caller});
        VECTOR_EACH (callee, graph->callees[caller])
            if (*callee != NONE)
                VECTOR_PUSH(arena, edges, (IdPair){*callee, caller});
    }
    Search search = graph_search(arena, root + 1, lists_from_pairs(arena, root + 1, edges), root);
    return (IdSpan){search.in_rank_order + 1, root};
}

/* `last_caller` is by component, so that each edge is listed once. */
static void add_component(Arena *arena, CallGraph *graph, uint32_t first, uint32_t *last_caller)
{
    uint32_t id = graph->component_of[first] = graph->components.count;
    Component component = {0};
    for (IdVector work = {&first, 1, 1}; work.count;) {
        IdVector callees = graph->callees[VECTOR_POP(work)];
        VECTOR_EACH (callee, callees) {
            uint32_t below = *callee == NONE ? NONE : graph->component_of[*callee];
            component.is_cycle |= below == id;
            if (below == NONE && *callee != NONE) {
                graph->component_of[*callee] = id;
                VECTOR_PUSH(arena, work, *callee);
            } else if (below < id && last_caller[below] != id) {
                last_caller[below] = id;
                graph->components.items[below].caller_count++;
                VECTOR_PUSH(arena, component.callees, below);
            }
        }
    }
    VECTOR_PUSH(arena, graph->components, component);
}

CallGraph call_graph_build(Arena *arena, const FunctionResult *functions, uint32_t count)
{
    CallGraph graph = {count, ARENA_ZEROED(arena, IdVector, count),
                       .component_of = ARENA_NONES(arena, count)};
    resolve_calls(arena, &graph, functions);
    uint32_t *last_caller = ARENA_NONES(arena, count);
    IdSpan order = order_callees_first(arena, &graph);
    VECTOR_EACH (function, order)
        if (graph.component_of[*function] == NONE)
            add_component(arena, &graph, *function, last_caller);
    return graph;
}
