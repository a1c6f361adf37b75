/* What is known to differ between threads, as against what is only not proven uniform. */
#pragma once

#include "analyses/analysis.h"
#include "analyses/lanes/value.h"

/* From the weakest evidence to the strongest. */
typedef enum {
    VARIATION_NOT_KNOWN,     /* it may or may not be uniform */
    VARIATION_AT_A_BOUND,    /* it tests the thread's index, and a run-time value says where that splits */
    VARIATION_BETWEEN_WARPS, /* whole warps of a block of the known shape go different ways */
    VARIATION_WITHIN_WARP,
} Variation;

typedef struct {
    Variation variation;
    /* For VARIATION_WITHIN_WARP: the first warp that it splits, and the lanes in which the guard holds. */
    uint32_t warp;
    LaneMask lanes;
} GuardVariation;

/* Among the threads that can reach the instruction, which may be a branch or not, and need have no guard. */
GuardVariation guard_variation(Analysis *analysis, const Instruction *instruction);

/* The lanes of the first warp that neither the guard nor the branches before it are known to keep from the
   instruction. If that leaves none, the code is for other warps, and all are returned. */
LaneMask active_lanes(Analysis *analysis, const Instruction *instruction);

/* The lanes of one of the block's warps that no branch is known to keep from the block. */
LaneMask lanes_reaching(Analysis *analysis, uint32_t warp, BlockId block);
