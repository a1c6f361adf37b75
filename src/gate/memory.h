/* Judges how a function's accesses to global and shared memory changed. */
#pragma once

#include "gate/comparison.h"

typedef struct {
    const char *name;
    Metric waste, requests;
    Rule rule; /* whose findings the waste weighs */
    TallyKind tally;
} MemoryInfo;

extern const MemoryInfo memory_table[MEMORY_COUNT];

/* The memory whose waste or requests this is, or whose rule; else MEMORY_COUNT. */
Memory memory_of_metric(Metric metric);
Memory memory_of_rule(Rule rule);

/* True if there are more or fewer loops, or the largest inner one changed by half, as by unrolling. */
bool has_other_loops(const Record *old, const Record *new);

/* Positive if the pattern is costlier, negative if it is cheaper, and 0 if it is neither or is not known. */
int compare_waste(const Record *old, const Record *new, Memory memory);

/* True if vector accesses gave way to narrower ones, and added more requests than they saved waste. */
bool has_narrowed(const Record *old, const Record *new, Memory memory);

/* True if more of its accesses, and a greater share of them, now have a waste that is not known. */
bool has_grown_opaque(const Record *old, const Record *new);
