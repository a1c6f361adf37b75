/* Lowers machine code into the IR. Each instruction's place is its address. It has registers only if the code
   has a disassembly. */
#pragma once

#include "base/machine_code.h"
#include "ir/function.h"
#include "sass/decode.h"

typedef struct {
    SassFamily *family;
    const Module *module;
    const FunctionHeader *header;
    const MachineCode *code;
    bool wants_texts; /* of the instructions, and names for the labels */
} SassSource;

/* The function leaves out NOPs, and has yet to be connected. NULL if no compiler could have written the code,
   and `damage` then says why. */
Function *sass_lower(Arena *arena, const SassSource *source, const char **damage);
