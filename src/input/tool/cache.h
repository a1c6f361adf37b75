/* The cache keeps the outcome of each successful run in a file. It only saves time, so its failures are not
   reported. This header is private to src/input/tool. */
#pragma once

#include "base/digest.h"
#include "base/process.h"

/* A digest of all that a run depends on besides its arguments and its input: the program's content and
   version banner, whatever a wrapper script names, the files that the options name, and the variables that
   NVIDIA's tools read. */
Digest tool_identity(const char *name, const char *program, Text banner, const char *const *options);

/* Loading returns false if the entry is missing or damaged. An entry appears whole or not at all, so several
   runs may share a folder. */
bool cache_load(const char *folder, const char *key, Process *process);
void cache_store(const char *folder, const char *key, const Process *process);
