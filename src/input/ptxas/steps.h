/* The steps of a run of ptxas. This header is private to src/input/ptxas. */
#pragma once

#include "input/ptxas/ptxas.h"

/* ptxas is given each module under this name, in a folder of its own. */
#define PTXAS_INPUT_NAME "module.ptx"

/* Appends, as --name=value, those of a build's `recorded` options that shape the code and that no `given`
   argument sets. They come from the input, so only known ones pass, and none of those names a file. Either
   argument may be NULL. */
void reuse_options(StringVector *arguments, Arena *arena, const char *recorded, const char *const *given);

/* Turns ptxas's errors and warnings into diagnostics about the user's file. Returns the first line that is
   not one of ptxas's usual ones, such as a loader's error, or NULL. */
const char *read_messages(Text printed, const PtxasInput *input, Arena *arena, Diagnostics *diagnostics);
