/* Functions of one name and target. An object and the library that it went into hold the same code, and share
   a record. Static kernels of two files may have nothing in common but the name, and are kept apart. */
#pragma once

#include "gate/snapshot.h"

/* Merges those of a sorted group that are alike, and names the files of the rest. Returns the start of the
   group, which then holds the rest. */
Records merge_alike(Arena *arena, Records group);

/* Makes each figure of `worst` the worse of its own and the other's. */
void merge_worst(Record *worst, const Record *other);

/* The start of the path's last part, be that a file or a member of an archive. */
const char *last_path_part(const char *path, const char *end);
