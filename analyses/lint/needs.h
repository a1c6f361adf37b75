/* Which other threads must take part when one runs an instruction. */
#pragma once

#include "ir/operation.h"

typedef enum {
    NEEDS_WARP = 1 << 0,  /* every lane of a warp must run this very instruction */
    NEEDS_BLOCK = 1 << 1, /* every thread of the block must come to some barrier */
    IS_BARRIER = 1 << 2,
    NEEDS_NO_EXIT = 1 << 3,   /* no lane of the warp may have exited */
    NEEDS_WARPGROUP = 1 << 4, /* four neighbouring warps must all run it */
} Need;

/* Leaves out what a call's callee needs. The count of operands does not include a guard. */
unsigned own_needs_of(const Operation *operation, uint32_t operand_count);
