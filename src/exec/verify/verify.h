/* Verifies a kernel: chooses the runs, and turns their faults into findings and a verdict. */
#pragma once

#include "exec/program.h"
#include "results/results.h"

enum {
    DEFAULT_STEPS = 100 * 1000 * 1000
};

/* What verifying one kernel may use. */
typedef struct {
    uint64_t steps;
    Arena *room; /* for the runs, which leave it empty */
} Budget;

/* Adds to the result its verification and its findings, which it puts in `kept`. The launch is the result's.
 */
void verify_kernel(KernelCode *program, Budget budget, FunctionResult *result, Arena *kept);
