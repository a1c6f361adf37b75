/* Keeps a check from passing by accident: counts what could not be judged, and says so. */
#pragma once

#include "gate/comparison.h"

/* Some functions, and the first of them. */
typedef struct {
    uint32_t count;
    const Record *first;
} Sample;

/* One thing that the terms ask for. */
typedef struct {
    uint32_t judged;
    Sample unjudged;
} Demand;

typedef struct {
    Sample lost[METRIC_COUNT];
    Demand tolerances[METRIC_COUNT], limits[METRIC_COUNT];
    Demand tensor, findings;
    Sample lost_ptx; /* for which a requirement or findings can no longer be checked */
    Sample unmeasured, folded, unlinked, newly_linked, ungated, estimated;
    Sample over_budget, opaque, changed_since_format_1, unknown_frames, without_ptx;
    RuleSet rules_over_budget;
    uint32_t paired_kernels, gated;
    bool *used_sections;
} Doubts;

void doubts_add(Doubts *doubts, const Comparison *comparison, const Entry *entry, const Terms *terms);

/* Adds the errors and notes. */
void doubts_report(const Doubts *doubts, const Policy *policy, Comparison *comparison);
