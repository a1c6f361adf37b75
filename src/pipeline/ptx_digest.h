/* Tells that two texts of PTX are one program. */
#pragma once

#include "base/digest.h"
#include "ptx/syntax.h"

/* Of the module's variables, bounds and function bodies. Comments, layout and debug information, which ptxas
   blanks in a cubin's copy, do not count. */
Digest ptx_digest(const ModuleSyntax *syntax);
