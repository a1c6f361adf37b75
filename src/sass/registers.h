/* The part of lowering that needs nvdisasm's listing. This header is private to src/sass. */
#pragma once

#include "sass/lower.h"

/* Declares the registers of a function whose instructions are all lowered, and gives each instruction its
   inputs and its values. */
void lower_registers(Arena *arena, Function *function, const MachineCode *code);
