/* The paths by which a database knows its files. */
#pragma once

#include "base/text.h"

/* The same for each way to spell a path. Links are not followed, so one that moves on is still one input. */
char *path_absolute(const char *path);

/* False for standard input, and where it cannot be told. */
bool path_is_gone(const char *path);

/* True if the set has the path, or a folder above it. */
bool path_is_within(GHashTable *paths, const char *path);

/* How much of a module's source is its file's path, as the user spelt it; 0 if that cannot be told. The rest
   is the module's place in the file, such as "!lib.so#3". */
size_t path_length_in_source(const char *path, const char *source);
