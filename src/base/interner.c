/* A hash table with open addressing, which is kept at most half full. */
#include "base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t hash_of(Text text)
{
    return (uint32_t)XXH3_64bits(text.data, text.length);
}

/* The slot that holds the string, or the empty one where it belongs. */
static InternerSlot *probe(const Interner *interner, Text text, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        InternerSlot *slot = &interner->slots[at & (interner->slot_count - 1)];
        if (!slot->id_plus_one ||
            (slot->hash == hash && text_equal(text, interner_text(interner, slot->id_plus_one - 1))))
            return slot;
    }
}

void interner_reserve(Interner *interner, Arena *arena, uint32_t count)
{
    Interner old = *interner;
    interner->slot_count = MAX(16, old.slot_count);
    while (interner->slot_count < 2 * count)
        interner->slot_count *= 2;
    if (interner->slot_count == old.slot_count)
        return;
    interner->slots = ARENA_ZEROED(arena, InternerSlot, interner->slot_count);
    VECTOR_RESERVE(arena, interner->texts, interner->slot_count / 2);
    for (uint32_t at = 0; at < old.slot_count; at++) {
        const InternerSlot *slot = &old.slots[at];
        if (slot->id_plus_one)
            *probe(interner, interner_text(interner, slot->id_plus_one - 1), slot->hash) = *slot;
    }
}

uint32_t interner_add(Interner *interner, Arena *arena, Text text)
{
    if (G_UNLIKELY(2 * interner->texts.count >= interner->slot_count))
        interner_reserve(interner, arena, interner->texts.count + 1);
    uint32_t hash = hash_of(text);
    InternerSlot *slot = probe(interner, text, hash);
    if (!slot->id_plus_one) {
        interner->texts.items[interner->texts.count++] = text;
        *slot = (InternerSlot){hash, interner->texts.count};
    }
    return slot->id_plus_one - 1;
}

uint32_t interner_add_copy(Interner *interner, Arena *arena, Text text)
{
    uint32_t id = interner_find(interner, text);
    if (id != NONE)
        return id;
    return interner_add(interner, arena, (Text){arena_copy(arena, text.data, text.length), text.length});
}

uint32_t interner_find(const Interner *interner, Text text)
{
    return interner->slots ? probe(interner, text, hash_of(text))->id_plus_one - 1 : NONE;
}
