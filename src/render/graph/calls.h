/* Draws a module's call graph. Each function is a node, and all calls through a pointer go to one more. */
#pragma once

#include "results/results.h"

enum {
    DEFAULT_CALL_NODES = 100
};

/* Returns DOT for the roots and all that they call, which the caller frees. The module must have all its
   functions. Only the nearest `budget` are drawn, and `left_out` counts the rest. Call it from one thread at
   a time. */
char *calls_dot(const ModuleResult *module, IdSpan roots, uint32_t budget, uint32_t *left_out);
