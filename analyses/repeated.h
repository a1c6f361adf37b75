/* Which instructions of machine code run over and over, and which belong to slow paths that seldom run. */
#pragma once

#include "analyses/analysis.h"
#include "base/bitset.h"

/* By instruction: the routines that ptxas appends, as for a division, and the code with which sin, cos and
   tan reduce a huge argument. That is a subroutine for a double, and is inlined for a float. */
Bitset find_slow_paths(Arena *arena, const Function *function);

/* By instruction: those in a loop or in a subroutine that a loop reaches, other than slow paths. */
Bitset find_repeated(Arena *arena, const Function *function, Bitset slow);
