/* The steps of a run of ptxas. This header is private to src/input/ptxas. */
#pragma once

#include "base/digest.h"
#include "input/ptxas/ptxas.h"

/* ptxas is given each module under this name, in a folder of its own. */
#define PTXAS_INPUT_NAME "module.ptx"

/* Appends, as --name=value, those of a build's `recorded` options that shape the code and that no `given`
   argument sets. They come from the input, so only known ones pass, and none of those names a file. Either
   argument may be NULL. */
void reuse_options(StringVector *arguments, Arena *arena, const char *recorded, const char *const *given);

/* A digest of all that a run depends on besides its arguments and its PTX: the program's content and version
   banner, whatever a wrapper script names, the files that the options name, and the variables that ptxas
   reads. */
Digest ptxas_identity(const char *program, Text banner, const char *const *options);

/* The cache keeps the output of each successful run in a file. It only saves time, so its failures are not
   reported. Loading returns false if the entry is missing or damaged. An entry appears whole or not at all,
   so several runs may share a folder. */
bool cache_load(const char *folder, const char *key, PtxasOutput *output);
void cache_store(const char *folder, const char *key, const PtxasOutput *output);

/* Turns ptxas's errors and warnings into diagnostics about the user's file. Returns the first line that is
   not one of ptxas's usual ones, such as a loader's error, or NULL. */
const char *read_messages(Text printed, const PtxasInput *input, Arena *arena, Diagnostics *diagnostics);
