/* Where each address points: its state space, its base variable or parameter, and its offset from that. */
#pragma once

#include "analyses/analysis.h"
#include "values/pointer.h"

/* The address of an instruction of which is_access() holds, with the constants of model_warp(). */
Pointer address_of(Analysis *analysis, const Instruction *access);

/* A local variable or a parameter into which it may point, or NULL. */
static inline const FunctionVariable *private_variable_of(Pointer address)
{
    return address.base_kind == BASE_PRIVATE ? address.base : NULL;
}

/* The space that a memory instruction names or, if it names none, the one that its pointer must point into;
   SPACE_GENERIC if that is not known. */
Space resolved_space(Analysis *analysis, const Instruction *access);
