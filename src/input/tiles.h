/* The tile sizes of a Triton kernel, which only its IR records. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* Such as "128x64x32,256": MxNxK for each dot, then each tensor shape that has a size not yet listed. NULL if
   the IR has no tensor. */
const char *tiles_of(Text ir, Arena *arena);
