/* Has nvdisasm list some of a cubin's functions, with the registers that each instruction uses. It is safe on
   any thread. */
#pragma once

#include "input/cubin/cubin.h"
#include "input/tool/tool.h"

typedef SPAN(CubinFunction *) CubinFunctions;

/* Looks on PATH, and then beside `ptxas`, which may be NULL, and beside the ptxas and the nvcc on PATH. NULL
   if there is none. */
const char *nvdisasm_find(const char *ptxas, Arena *arena);

/* Gives each function its `code.disassembly`, in the arena. Returns NULL or, if some are left without one,
   what went wrong and what to do about it. */
const char *nvdisasm_disassemble(const Tool *nvdisasm, Text cubin, CubinFunctions functions, Arena *arena);

/* Its last step, which is safe on any text. Returns NULL, or what is wrong with the listing. */
const char *nvdisasm_read_listing(Text listing, CubinFunctions functions, Arena *arena);
