/* A kernel's occupancy, from its other figures. It needs no IR, so it can be redone for another launch. */
#pragma once

#include "results/results.h"

/* Sets every occupancy metric afresh, and dynamic_shared_bytes if the launch gives it. They are unknown for a
   device function, for a target that is NULL or not known, and without a register count. A kernel that cannot
   launch has an occupancy of 0, and its limiter says why. */
void occupancy_compute(FunctionResult *function, const char *target, Launch launch);

/* A kernel's static shared memory with its callees': ptxas's figure where that is final, else the PTX's. */
double kernel_static_shared(const FunctionResult *function);

/* True if that is more than ptxas allows on this target, which must be a known one. */
bool static_shared_is_refused(const FunctionResult *function, const char *target);
