/* A baseline of format 1 has one record for all the functions of a name, a target and a Triton launch: the
   worst of each figure. Only the worst of today's functions can be compared with that. */
#pragma once

#include "gate/snapshot.h"

/* `new` with its records merged wherever `old` has such a record. It is `new` itself if there is none. */
const Snapshot *merge_as_format_1(Arena *arena, const Snapshot *old, const Snapshot *new);
