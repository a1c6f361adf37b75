/* Memory that is handed out piece by piece and freed whole. A zeroed Arena is empty and ready. */
#pragma once

#include "base/text.h"

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    ArenaChunk *chunks;
    char *next;
    size_t left;
} Arena;

/* The memory is uninitialised, and aligned for any integer, double or pointer. */
void *arena_allocate(Arena *arena, size_t size) G_GNUC_MALLOC __attribute__((returns_nonnull));
void *arena_fill(Arena *arena, size_t size, int byte) G_GNUC_MALLOC __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));

/* A copy that ends in NUL. */
char *arena_text(Arena *arena, Text text);
/* NULL stays NULL. */
char *arena_string(Arena *arena, const char *string);
char *arena_format(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The bytes that it holds, used or not. */
size_t arena_size(const Arena *arena);

/* Forgets every allocation, and keeps the memory for the next ones. */
void arena_reset(Arena *arena);
/* Takes over all that `other` holds, and leaves it empty. */
void arena_adopt(Arena *arena, Arena *other);
void arena_free(Arena *arena);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_free)

/* Stands for no item wherever a 32-bit index is expected. */
#define NONE UINT32_MAX

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))
#define ARENA_ZEROED(arena, Type, count) ((Type *)arena_fill(arena, sizeof(Type) * (count), 0))
#define ARENA_NONES(arena, count) ((uint32_t *)arena_fill(arena, sizeof(uint32_t) * (count), 0xFF))
