/* What the pipeline needs of the lint rules, which docs/lint.md describes. */
#pragma once

#include "ir/function.h"
#include "results/results.h"

/* Runs the rules that rest on what ptxas allocated and said. They need no IR, so they also cover functions
   that have only machine code. Call it once the measured counts and the occupancy are in place. */
void lint_measured(ModuleResult *module);

/* Which other threads must take part when a thread runs an instruction. */
typedef enum {
    NEEDS_WARP = 1 << 0,      /* every lane of the warp must run this very instruction */
    NEEDS_BLOCK = 1 << 1,     /* every thread of the block must come to some barrier */
    NEEDS_NO_EXIT = 1 << 2,   /* no lane of the warp may have exited */
    NEEDS_WARPGROUP = 1 << 3, /* all four warps of the warpgroup must run it */
    IS_BARRIER = 1 << 4,
} SyncNeed;

/* The SyncNeed flags of the instruction itself. For a call, they leave out those of the callee. */
unsigned own_sync_needs(const Instruction *instruction);
