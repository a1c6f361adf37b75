/* The callees that ptxas copies into a kernel's own code section, as symbols named $kernel$callee. */
#pragma once

#include "input/cubin/cubin.h"
#include "input/elf_file.h"

/* Lists them in the cubin, and marks the kernels whose recorded stack leaves them out. `by_section` gives the
   function of each section, or NULL, and `frames` the frame of each symbol. */
void folded_read(const ElfFile *file, CubinFunction *const *by_section, const double *frames, Cubin *cubin,
                 Arena *arena);
