/* Sums up how a function's accesses use global and shared memory. */
#pragma once

#include "results/results.h"

enum {
    WIDEST_REQUEST = 16
};

/* `places` has a number for each of `accesses`, equal for those of one source place and 0 where there is
   none. */
void measure_patterns(Arena *arena, const FunctionResult *function, const uint64_t *places, Profile *profile);
