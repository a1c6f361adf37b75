/* A wrapper is a short loop that carries out one operation of the source, and usually runs once. ptxas puts
   one round a uniform instruction, to issue it for each thread in turn, and round an atomic that the hardware
   lacks, to retry a compare-and-swap. */
#pragma once

#include "ir/function.h"

/* Sets is_wrapper in the loops of connected machine code. */
void find_wrappers(Arena *arena, Function *function);
