/* Who calls whom among a module's functions, and the cycles that they form. */
#pragma once

#include "results/results.h"

/* Functions that can all reach each other. */
typedef struct {
    IdVector callees;      /* the other components that it calls, each once */
    uint32_t caller_count; /* the other components that call it */
    bool is_cycle;         /* as a function that calls itself is */
} Component;

typedef struct {
    uint32_t count;
    /* By function, and then by its call site: the function called, or NONE through a pointer or with no body.
     */
    IdVector *callees;
    uint32_t *component_of;
    VECTOR(Component) components; /* callees before their callers */
} CallGraph;

/* If a function has this name, which no real one can, the calls through a pointer go to it. */
#define POINTER_TARGET "*"

/* Of several functions with one name, the first is the one called. */
CallGraph call_graph_build(Arena *arena, const FunctionResult *functions, uint32_t count);

/* Sets the metrics of PART_TOTALS for the module's analysed functions, fills in their call sites, and marks
   the kernels that reach recursion or alloca. With PART_SITES it also lists each kernel's callees. */
void calls_total(ModuleResult *module, ResultParts parts);
