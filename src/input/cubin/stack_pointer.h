/* What machine code does to the stack pointer, where a cubin's records do not say. */
#pragma once

#include "base/text.h"

/* These functions read the code of this target and later ones. */
enum {
    FIRST_SM_OF_WIDE_INSTRUCTIONS = 70
};

/* What the code takes off the stack pointer, and what it may lose in aligning that. */
double frame_made_by(Text code);

/* True if the code takes a run-time amount off the stack pointer, or more than ptxas recorded for it. */
bool code_has_alloca(Text code, double recorded_bytes);

/* True if the code starts by writing R1, as ptxas's kernels do. Those of other assemblers may keep anything
 * in it. */
bool sets_stack_pointer(Text code);
