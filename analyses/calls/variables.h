/* The .shared variables at module scope that functions reach. Each counts once, however many name it. */
#pragma once

#include "analyses/calls/graph.h"

/* By component: the bytes of those that it or anything below it names. */
const double *reached_variable_bytes(Arena *scratch, const CallGraph *graph, const FunctionResult *functions);
