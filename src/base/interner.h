/* Numbers distinct strings densely, in the order first seen. A zeroed Interner is empty. */
#pragma once

#include "base/vector.h"

typedef struct {
    uint32_t hash;
    uint32_t id_plus_one;
} InternerSlot;

typedef struct {
    VECTOR(Text) texts; /* by id */
    InternerSlot *slots;
    uint32_t slot_count;
} Interner;

/* Returns the string's id. A new string gets the next one. The bytes are not copied, so they must last. */
uint32_t interner_add(Interner *interner, Arena *arena, Text text);
/* The same, but copies the bytes of a new string. */
uint32_t interner_add_copy(Interner *interner, Arena *arena, Text text);
/* The string's id, or NONE. */
uint32_t interner_find(const Interner *interner, Text text);
/* Makes room for `count` strings at once. */
void interner_reserve(Interner *interner, Arena *arena, uint32_t count);

/* Adds the string as interner_add() does, and returns true if it was not there before. */
static inline bool interner_insert(Interner *interner, Arena *arena, Text text)
{
    uint32_t count = interner->texts.count;
    return interner_add(interner, arena, text) == count;
}

static inline Text interner_text(const Interner *interner, uint32_t id)
{
    return interner->texts.items[id];
}
