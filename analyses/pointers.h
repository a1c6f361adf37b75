/* Where each address points: its state space, its base variable or parameter, and its offset from that. */
#pragma once

#include "analyses/analysis.h"
#include "values/pointer.h"

/* The address of an instruction of which is_access() holds. */
Pointer address_of(Analysis *analysis, const Instruction *access);

/* The variable into which it may point; NULL if there is none, or more than one. */
static inline const FunctionVariable *variable_of(Pointer address)
{
    return address.base_kind == BASE_VARIABLE ? address.base : NULL;
}

/* The space that a memory instruction names or, if it names none, the one that its pointer must point into;
   SPACE_GENERIC if that is not known. */
Space resolved_space(Analysis *analysis, const Instruction *access);
