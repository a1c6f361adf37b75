/* Keeps a stack that has no bound from passing for a figure. */
#pragma once

#include "results/results.h"

/* Marks the kernels whose PTX reaches recursion or alloca. Call totals come first, and each function that has
   an alloca of its own comes with stack_is_unbounded set. */
void stack_mark_unbounded(ModuleResult *module);

/* Once all the counts are joined, makes stack_bytes agree with stack_is_unbounded. */
void stack_settle(ModuleResult *module);
