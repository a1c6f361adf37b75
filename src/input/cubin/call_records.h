/* What a cubin's call graph says of kernels whose callees have code of their own. */
#pragma once

#include "input/cubin/cubin.h"
#include "input/elf_file.h"

/* The driver supplies these, so they stay undefined in linked code too. */
bool is_system_call(const char *name);

/* Sets the stack and linkage of a relocatable cubin's kernels, and the total frame of any whose stack has no
   bound. `by_symbol` gives the function of each symbol, or NULL. */
void call_records_follow(const ElfFile *file, CubinFunction *const *by_symbol, const Cubin *cubin);
