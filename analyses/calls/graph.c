/* Builds the call graph. Tarjan's algorithm finds the components, with an explicit stack. */
#include "analyses/calls/graph.h"

#include "base/interner.h"

typedef struct {
    uint32_t function;
    uint32_t next_call;
} Frame;

typedef struct {
    Arena *arena;
    CallGraph *graph;
    uint32_t *order; /* of first visit, or NONE */
    uint32_t *low;   /* the earliest order that it reaches among the unplaced */
    uint32_t visited;
    IdVector unplaced;
    VECTOR(Frame) path;
    uint32_t *last_caller; /* by component, so that each edge is listed once */
} ComponentSearch;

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

static void add_edge(ComponentSearch *search, uint32_t from, uint32_t to)
{
    Component *components = search->graph->components.items;
    if (from == to) {
        components[from].is_cycle = true;
    } else if (search->last_caller[to] != from) {
        search->last_caller[to] = from;
        components[to].caller_count++;
        VECTOR_PUSH(search->arena, components[from].callees, to);
    }
}

/* The members are the unplaced functions from `root` on. Everything else that they call has a component by
 * now. */
static void close_component(ComponentSearch *search, uint32_t root)
{
    CallGraph *graph = search->graph;
    uint32_t component = graph->components.count;
    uint32_t end = search->unplaced.count;
    VECTOR_PUSH(search->arena, graph->components, (Component){0});
    while (graph->component_of[root] == NONE)
        graph->component_of[VECTOR_POP(search->unplaced)] = component;
    for (uint32_t at = search->unplaced.count; at < end; at++)
        VECTOR_EACH (callee, graph->callees[search->unplaced.items[at]])
            if (*callee != NONE)
                add_edge(search, component, graph->component_of[*callee]);
}

static void enter(ComponentSearch *search, uint32_t function)
{
    search->order[function] = search->low[function] = search->visited++;
    VECTOR_PUSH(search->arena, search->unplaced, function);
    VECTOR_PUSH(search->arena, search->path, (Frame){function, 0});
}

/* A call is looked at twice: to enter its callee, and again on the way back. */
static void step(ComponentSearch *search)
{
    Frame *frame = &VECTOR_LAST(search->path);
    uint32_t function = frame->function;
    const IdVector *callees = &search->graph->callees[function];
    if (frame->next_call == callees->count) {
        search->path.count--;
        if (search->low[function] == search->order[function])
            close_component(search, function);
        return;
    }
    uint32_t callee = callees->items[frame->next_call];
    if (callee != NONE && search->order[callee] == NONE) {
        enter(search, callee);
        return;
    }
    frame->next_call++;
    if (callee != NONE && search->graph->component_of[callee] == NONE)
        search->low[function] = MIN(search->low[function], search->low[callee]);
}

CallGraph call_graph_build(Arena *arena, const FunctionResult *functions, uint32_t count)
{
    CallGraph graph = {count, ARENA_ZEROED(arena, IdVector, count),
                       .component_of = ARENA_NONES(arena, count)};
    resolve_calls(arena, &graph, functions);
    ComponentSearch search = {arena, &graph, ARENA_NONES(arena, count), ARENA_NONES(arena, count),
                              .last_caller = ARENA_NONES(arena, count)};
    for (uint32_t root = 0; root < count; root++) {
        if (search.order[root] == NONE)
            enter(&search, root);
        while (search.path.count)
            step(&search);
    }
    return graph;
}
