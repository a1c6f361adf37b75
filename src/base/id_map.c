#include "base/id_map.h"

enum {
    FEWEST_SLOTS = 64
};

static IdSlot *find_slot(const IdMap *map, uint64_t key)
{
    uint32_t at = (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; at++) {
        IdSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->generation != map->generation || slot->key == key)
            return slot;
    }
}

uint32_t id_map_find(const IdMap *map, uint64_t key)
{
    const IdSlot *slot = map->count ? find_slot(map, key) : NULL;
    return slot && slot->generation == map->generation ? slot->id : NONE;
}

static void grow(IdMap *map, Arena *arena)
{
    uint32_t capacity = MAX(FEWEST_SLOTS, 2 * map->capacity);
    IdMap grown = {ARENA_ZEROED(arena, IdSlot, capacity), map->count, capacity, 1};
    for (const IdSlot *slot = map->slots; map->count && slot < map->slots + map->capacity; slot++)
        if (slot->generation == map->generation)
            *find_slot(&grown, slot->key) = (IdSlot){slot->key, slot->id, grown.generation};
    *map = grown;
}

uint32_t *id_map_at(IdMap *map, Arena *arena, uint64_t key)
{
    if (2 * map->count >= map->capacity)
        grow(map, arena);
    IdSlot *slot = find_slot(map, key);
    if (slot->generation != map->generation) {
        *slot = (IdSlot){key, NONE, map->generation};
        map->count++;
    }
    return &slot->id;
}

void id_map_clear(IdMap *map)
{
    map->count = 0;
    map->generation++;
}
