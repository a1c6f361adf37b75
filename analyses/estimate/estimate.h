/* Predicts ptxas's register count for a kernel. It needs no IR, only the features of each function. */
#pragma once

#include "results/results.h"

/* Adds what its callees need to each function's features. They must all be in the module. */
void estimate_add_callees(ModuleResult *module);

/* The value of the last -maxrregcount among ptxas's options, which may be NULL; 0 if there is none. */
uint32_t max_registers_option(const char *options);

/* Sets the estimate's metrics of each kernel whose PTX was analysed. */
void estimate_registers(ModuleResult *module, uint32_t option);
