/* Pairs the items of two sequences, keeping their order. */
#pragma once

#include "base/arena.h"

/* Scores how alike two items are, from 0, which forbids pairing them, to SAME_SCORE. */
typedef uint32_t AlignScore(const void *context, uint32_t new, uint32_t old);

enum {
    SAME_SCORE = 1000
};

/* Returns, for each new item, its old partner or NONE. For sequences of up to ALIGN_WINDOW items, the pairs
   have the highest possible sum of scores. Longer ones are paired a window at a time, which keeps the time
   linear. */
uint32_t *align(Arena *arena, uint32_t new_count, uint32_t old_count, AlignScore *score, const void *context);

enum {
    ALIGN_WINDOW = 1500
};
