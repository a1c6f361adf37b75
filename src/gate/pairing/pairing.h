/* Decides which function of the old build each of the new build is. */
#pragma once

#include "base/bitset.h"
#include "gate/snapshot.h"

typedef struct {
    uint32_t *partners; /* by new record: the index of an old one, or NONE. Several may have the same */
    Bitset survivors;   /* the old records that are still there */
} Pairing;

/* Both lists are sorted. */
Pairing pair_records(Arena *arena, Records old, Records new);

/* A Triton variant without the word that starts as given, such as " tiles=". NULL stays NULL. */
const char *variant_without(Arena *arena, const char *variant, const char *word);
#include "gate/snapshot.h"

/* `new` with its records merged wherever `old` has such a record. It is `new` itself if there is none. */
const Snapshot *merge_as_format_1(Arena *arena, const Snapshot *old, const Snapshot *new);
