/* Tells that a file is unchanged without reading it. */
#pragma once

#include "base/digest.h"

/* Changes whenever reading the file could give another result. None where the file system cannot vouch for
   that: for a pipe, a file changed a moment ago, or one that may be half of a module. */
Digest stamp_of(const char *path, bool named);

/* When a regular file was last modified, in microseconds; 0 for anything else. */
int64_t file_written_at(const char *path);
