#pragma once

#include "base/machine_code.h"
#include "ir/function.h"

/* Clears has_computed_address where a local access is at a constant offset from a copy of the stack pointer,
   or from a pointer that a callee was given. The function must be connected. */
void find_fixed_addresses(Arena *arena, Function *function, const MachineCode *code);
