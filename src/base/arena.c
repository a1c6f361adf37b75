/* Arenas, and the growth of the vectors that live in them. */
#include <stdio.h>

#include "base/vector.h"

/* AddressSanitizer sees overruns only between its own allocations, so under it each piece gets its own
   chunk. */
#if defined(__SANITIZE_ADDRESS__)
#define SEPARATE_PIECES true
#elif defined(__has_feature)
#define SEPARATE_PIECES __has_feature(address_sanitizer)
#else
#define SEPARATE_PIECES false
#endif

enum {
    ALIGNMENT = 8,
    SMALLEST_CHUNK = 4 << 10,
    LARGEST_GROWTH = 4 << 20,
    LARGEST_KEPT = 64 << 20,
};

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size, total; /* the total is with the earlier chunks */
    char data[];
};

size_t arena_size(const Arena *arena)
{
    return arena->chunks ? arena->chunks->total : 0;
}

static void add_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = g_malloc(sizeof *chunk + size);
    *chunk = (ArenaChunk){arena->chunks, size, arena_size(arena) + size};
    *arena = (Arena){chunk, chunk->data, size};
}

void *arena_allocate(Arena *arena, size_t size)
{
    if (SEPARATE_PIECES) {
        add_chunk(arena, size);
        return arena->next;
    }
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size >= arena->left) {
        size_t usual = arena->chunks ? MIN(2 * arena->chunks->size, LARGEST_GROWTH) : SMALLEST_CHUNK;
        add_chunk(arena, MAX(size, usual));
    }
    char *piece = arena->next;
    arena->next += size;
    arena->left -= size;
    return piece;
}

void *arena_fill(Arena *arena, size_t size, int byte)
{
    return memset(arena_allocate(arena, size), byte, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(Arena *arena, Text text)
{
    char *copy = arena_allocate(arena, text.length + 1);
    if (text.length)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}

char *arena_string(Arena *arena, const char *string)
{
    return string ? arena_text(arena, text_of(string)) : NULL;
}

/* Most results fit the buffer, so they are formatted once and need no malloc. */
char *arena_format(Arena *arena, const char *format, ...)
{
    char buffer[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    if (length < 0)
        g_error("cannot format \"%s\"", format);
    if ((size_t)length < sizeof buffer)
        return arena_copy(arena, buffer, (size_t)length + 1);
    char *text = arena_allocate(arena, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void *vector_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t wanted,
                  size_t item_size)
{
    size_t grown = MAX(wanted, MAX(4, 2 * (size_t)*capacity));
    *capacity = (uint32_t)MIN(grown, UINT32_MAX);
    void *moved = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(moved, items, count * item_size) : moved;
}

void arena_reset(Arena *arena)
{
    size_t total = arena_size(arena);
    if (total > LARGEST_KEPT || !arena->chunks || SEPARATE_PIECES) {
        arena_free(arena);
    } else if (arena->chunks->previous) {
        arena_free(arena);
        add_chunk(arena, total);
    } else {
        arena->next = arena->chunks->data;
        arena->left = total;
    }
}

void arena_adopt(Arena *arena, Arena *other)
{
    if (!other->chunks)
        return;
    ArenaChunk *oldest = other->chunks;
    while (oldest->previous)
        oldest = oldest->previous;
    oldest->previous = arena->chunks;
    other->chunks->total += arena_size(arena);
    *arena = *other;
    *other = (Arena){0};
}

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *previous = arena->chunks->previous;
        g_free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){0};
}
