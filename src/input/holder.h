/* The file on disk that a module's source stands for: lib.so for lib.so#12, and pkg.whl for pkg.whl!k.ptx. */
#pragma once

#include "base/arena.h"

/* With its links resolved; NULL if there is none, as for a pipe or a file that has since been removed. */
const char *holder_of(Arena *arena, const char *source);

/* True if the file is itself PTX, so that a PTX line is one of its lines. */
bool holder_is_ptx(const char *path);
