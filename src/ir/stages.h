/* The stages of function_connect(), in order. Each returns NULL, or the limit that the function is past. */
#pragma once

#include "ir/function.h"

/* Makes the blocks, the graph, and its dominators and loops. */
const char *build_cfg(Arena *arena, Function *function);
/* Adds the phis, and turns each input's register into its value. */
const char *build_ssa(Arena *arena, Function *function);
/* Fills in `originals`. */
void follow_copies(Arena *arena, Function *function);
