/* Typed arrays in an arena. A VECTOR can grow, and a SPAN cannot. Both are empty when zeroed. */
#pragma once

#include "base/arena.h"

#define SPAN(Type)      \
    struct {            \
        Type *items;    \
        uint32_t count; \
    }

#define VECTOR(Type)       \
    struct {               \
        Type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef SPAN(const uint32_t) IdSpan;
typedef VECTOR(uint32_t) IdVector;
typedef VECTOR(const char *) StringVector;

/* A run of ids. Both ends are included. */
typedef struct {
    uint32_t first, last;
} Interval;

typedef VECTOR(Interval) Intervals;

/* Moves `count` items to a larger array, of at least `wanted` items, and returns it. */
void *vector_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t wanted,
                  size_t item_size) __attribute__((returns_nonnull));

#define VECTOR_RESERVE(arena, vector, wanted)                                                             \
    (G_UNLIKELY((wanted) > (vector).capacity || !(vector).items)                                          \
         ? (void)((vector).items = vector_grow(arena, (vector).items, (vector).count, &(vector).capacity, \
                                               wanted, sizeof *(vector).items))                           \
         : (void)0)

/* Appends an item, which must not be computed from the vector's count. Earlier items may move. */
#define VECTOR_PUSH(arena, vector, ...)                 \
    (VECTOR_RESERVE(arena, vector, (vector).count + 1), \
     (void)((vector).items[(vector).count++] = __VA_ARGS__))

#define VECTOR_POP(vector) ((vector).items[--(vector).count])
#define VECTOR_LAST(vector) ((vector).items[(vector).count - 1])

/* Points `item` at each item of a vector or span in turn. */
#define VECTOR_EACH(item, vector)                                                                 \
    for (__typeof__(&*(vector).items) item = (vector).items,                                      \
                                      item##_end = item ? item + (vector).count : (vector).items; \
         item != item##_end; item++)

/* Calls qsort, which must not be given the NULL items of an empty vector. */
#define VECTOR_SORT(vector, compare) \
    ((vector).count > 1 ? qsort((vector).items, (vector).count, sizeof *(vector).items, compare) : (void)0)

/* Negative, zero or positive, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
