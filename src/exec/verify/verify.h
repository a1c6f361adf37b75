/* Verifies a kernel: chooses the runs, and turns their faults into findings and a verdict. */
#pragma once

#include "exec/program.h"
#include "results/results.h"

enum {
    DEFAULT_STEPS = 100 * 1000 * 1000
};

/* Adds to the result its verification and its findings, which it puts in `kept`. The launch is the result's.
 */
void verify_kernel(KernelCode *program, uint64_t most_steps, FunctionResult *result, Arena *kept);
