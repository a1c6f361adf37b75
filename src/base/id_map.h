/* Maps 64-bit keys to ids. A zeroed IdMap is empty. */
#pragma once

#include "base/arena.h"

typedef struct {
    uint64_t key;
    uint32_t id;
    uint32_t generation; /* the slot is free unless this is the map's */
} IdSlot;

typedef struct {
    IdSlot *slots;
    uint32_t count, capacity;
    uint32_t generation;
} IdMap;

/* Scrambles two numbers into one, for a key that is made of several. */
static inline uint64_t mix(uint64_t a, uint64_t b)
{
    unsigned __int128 product =
        (unsigned __int128)(a ^ UINT64_C(0x2d358dccaa6c78a5)) * (b ^ UINT64_C(0x8bb84b93962eacc9));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* NONE if the key is not there. */
uint32_t id_map_find(const IdMap *map, uint64_t key);

/* Where the key's id is kept, until the next key is added. A new key's id is NONE. */
uint32_t *id_map_at(IdMap *map, Arena *arena, uint64_t key);

/* Takes constant time. */
void id_map_clear(IdMap *map);
