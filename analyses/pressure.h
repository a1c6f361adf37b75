/* How many registers are live at each point. */
#pragma once

#include "analyses/analysis.h"
#include "ir/liveness.h"

struct Pressure {
    LiveCounts *at; /* by Point; all 0 in code that is not reachable */
    uint32_t peak, predicate_peak;
    /* The first instruction after which the peak stands or, if there is none, the first before which it does.
       In machine code it is always the latter. Both are NONE in a function with no instructions. */
    InstructionId peak_instruction;
    Point peak_point;
    /* These are NULL except in machine code. */
    const RegisterSet *held; /* by instruction: what `at` counts before it */
    uint32_t *spilled;       /* by Point: the live words of the frame */
};

Liveness *liveness_of(Analysis *analysis);
const Pressure *pressure_of(Analysis *analysis);

/* By Point: the total width of the values that these reads make live there. `widths` is by value. */
uint32_t *sum_live_widths(Liveness *liveness, Reads reads, const uint8_t *widths);

static inline LiveCounts live_before(Analysis *analysis, InstructionId id)
{
    return pressure_of(analysis)->at[liveness_of(analysis)->layout.before[id]];
}

/* Orders the points of machine code by their live registers, and then by what is spilled. */
static inline uint32_t machine_demand(const Pressure *pressure, Point point)
{
    return pressure->at[point].units << 16 | MIN(pressure->spilled[point], UINT16_MAX);
}
