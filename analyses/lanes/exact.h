/* Integer instructions on numbers, for the lanes of operands that are exact. */
#pragma once

#include "analyses/lanes/value.h"
#include "ir/operation.h"

enum {
    MOST_SOURCES = 4
};

/* True if evaluate_exactly() knows the opcode. */
bool can_evaluate(Opcode opcode);

/* True for a prmt whose selector is not four nibbles. Those are not followed. */
bool has_permute_mode(const Operation *operation);

/* Unknown where the result is not defined, as after a division by zero. */
LaneValue evaluate_exactly(Arena *arena, const Operation *operation, const LaneValue sources[MOST_SOURCES],
                           unsigned bits);
