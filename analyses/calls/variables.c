/* Finds the shared variables that each function reaches. Reachability is found for 64 variables at once, and
 * only for those that some callee names. */
#include "analyses/calls/graph.h"

#include "base/interner.h"

enum {
    GROUP = 64
};

typedef struct {
    double bytes;
    IdVector components; /* that name it */
} Named;

typedef VECTOR(Named) NamedList;

static NamedList list_variables(Arena *scratch, const CallGraph *graph, const FunctionResult *functions)
{
    Interner names = {0};
    NamedList list = {0};
    for (uint32_t at = 0; at < graph->count; at++) {
        VECTOR_EACH (variable, functions[at].module_shared) {
            uint32_t id = interner_add(&names, scratch, text_of(variable->name));
            if (id == list.count)
                VECTOR_PUSH(scratch, list, (Named){.bytes = variable->bytes});
            VECTOR_PUSH(scratch, list.items[id].components, graph->component_of[at]);
        }
    }
    return list;
}

static bool is_named_by_callee(const CallGraph *graph, const Named *variable)
{
    VECTOR_EACH (id, variable->components)
        if (graph->components.items[*id].caller_count || graph->components.items[*id].is_cycle)
            return true;
    return false;
}

static void add_group(const CallGraph *graph, const Named *group, uint32_t count, uint64_t *masks,
                      double *bytes)
{
    memset(masks, 0, graph->components.count * sizeof *masks);
    for (uint32_t member = 0; member < count; member++)
        VECTOR_EACH (id, group[member].components)
            masks[*id] |= UINT64_C(1) << member;
    uint64_t summed = 0;
    double sum = 0;
    for (uint32_t at = 0; at < graph->components.count; at++) {
        VECTOR_EACH (callee, graph->components.items[at].callees)
            masks[at] |= masks[*callee];
        if (masks[at] != summed) {
            sum = 0;
            for (uint64_t rest = summed = masks[at]; rest; rest &= rest - 1)
                sum += group[__builtin_ctzll(rest)].bytes;
        }
        bytes[at] += sum;
    }
}

const double *reached_variable_bytes(Arena *scratch, const CallGraph *graph, const FunctionResult *functions)
{
    double *bytes = ARENA_ZEROED(scratch, double, graph->components.count);
    NamedList all = list_variables(scratch, graph, functions);
    NamedList of_callees = {0};
    VECTOR_EACH (variable, all) {
        if (is_named_by_callee(graph, variable))
            VECTOR_PUSH(scratch, of_callees, *variable);
        else
            VECTOR_EACH (id, variable->components)
                bytes[*id] += variable->bytes;
    }
    uint64_t *masks = ARENA_ARRAY(scratch, uint64_t, graph->components.count);
    for (uint32_t at = 0; at < of_callees.count; at += GROUP)
        add_group(graph, of_callees.items + at, MIN(GROUP, of_callees.count - at), masks, bytes);
    return bytes;
}
