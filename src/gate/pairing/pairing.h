/* Decides which function of the old build each function of the new build succeeds. */
#pragma once

#include "base/bitset.h"
#include "gate/snapshot.h"

typedef struct {
    uint32_t *partners; /* by new record: the index of an old one, which several may share, or NONE */
    Bitset survivors;   /* the old records that have a successor */
} Pairing;

/* Both lists are sorted. */
Pairing pair_records(Arena *arena, Records old, Records new);

/* A baseline of format 1 has one record, with the worst of each figure, for all the functions of a name, a
   target and a Triton launch. This merges the records of `new` in the same way wherever `old` has such a
   record. It returns `new` itself if `old` has none. */
const Snapshot *merge_as_format_1(Arena *arena, const Snapshot *old, const Snapshot *new);
