/* The stages of function_connect(), in order. */
#pragma once

#include "ir/function.h"

/* Makes the blocks, the graph, and its dominators and loops. */
void build_cfg(Arena *arena, Function *function);
/* Adds the phis, and turns each input's register into its value. */
void build_ssa(Arena *arena, Function *function);
