/* What several analyses ask of an operation. memory.h has the questions about accesses. */
#pragma once

#include "ir/function.h"

static inline bool is_f64_op(const Operation *operation)
{
    if (operation->traits & TRAIT_MOVES || operation->effect == EFFECT_MULTIPLY)
        return false;
    for (uint32_t at = 0; at < operation->type_count; at++)
        if (operation->types[at] == TYPE_F64)
            return true;
    return false;
}

static inline bool converts(const Operation *operation, Type to, Type from)
{
    return operation->opcode == OP_CVT && operation->types[0] == to && operation->types[1] == from;
}

/* True for a division or a root that need not be rounded correctly, so that ptxas calls no routine for it. */
static inline bool is_approximate(const Operation *operation)
{
    return has_modifier(operation, MOD_APPROX) || has_modifier(operation, MOD_FULL);
}

/* The length of an array that the id of any of the function's operations can index. */
static inline uint32_t operation_id_limit(const Function *function)
{
    uint32_t limit = 0;
    VECTOR_EACH (tally, function->tallies)
        limit = MAX(limit, tally->operation->id + 1);
    return limit;
}
