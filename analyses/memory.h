/* What a memory instruction moves. */
#pragma once

#include "analyses/lanes/access.h"

static inline bool is_access(const Instruction *instruction)
{
    return names_access(instruction->operation);
}

static inline bool is_local_access(const Operation *operation)
{
    return operation->space == SPACE_LOCAL &&
           (operation->effect == EFFECT_LOAD || operation->effect == EFFECT_STORE);
}

/* Per thread; 0 if it is not known. */
uint32_t access_bytes(const Function *function, const Instruction *instruction);
