/* Draws a module's call graph. Each function is a node, and all calls through a pointer go to one more. */
#pragma once

#include "base/vector.h"
#include "results/results.h"

enum {
    DEFAULT_CALL_NODES = 100
};

typedef struct {
    const ModuleResult *module; /* with all its functions */
    IdSpan roots;               /* functions; they and what they reach are drawn, the nearest first */
    uint32_t budget;            /* in nodes */
} CallView;

/* Returns the graph as DOT, which the caller frees, and sets `left_out` to the number of functions that are
   over the budget. Call it from one thread at a time. */
char *calls_dot(const CallView *view, uint32_t *left_out);
