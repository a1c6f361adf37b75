/* All that a run of ptxas depends on, other than its arguments and its PTX. */
#pragma once

#include "base/digest.h"

/* Changes with the program's content and what it says of itself, with whatever a wrapper script names, with
   the files that the options name, and with the variables that ptxas reads. */
Digest assembler_identity(const char *program, Text banner, const char *const *options);
