/* What a function's callees mean for its verdict. */
#pragma once

#include "gate/comparison.h"

/* The entry of the function that `caller`, of the new side, calls by this name; NULL if it has no body. */
const Entry *find_callee(const Comparison *comparison, const Record *caller, const char *name);

/* Sets each entry's has_same_code. */
void find_same_code(Comparison *comparison);

/* A callee is judged against its own past, which says nothing of how often it is called, and a new one has
   none. So where a function's calls changed, each side takes on the costs of its callees. */
void count_in_callees(Comparison *comparison);

/* A kernel with the costs of all that it reaches. Any other function is returned as it is. */
const Record *with_callees(Arena *arena, const Snapshot *snapshot, const Record *function);
