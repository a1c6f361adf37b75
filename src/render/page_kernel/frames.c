/* The source files and lines that a function names. */
#include "render/page_kernel/parts.h"

Frames frames_new(void)
{
    return (Frames){.seen = g_hash_table_new(NULL, NULL), .list = json_array()};
}

void frames_free(Frames *frames)
{
    g_hash_table_unref(frames->seen);
    json_decref(frames->list);
    arena_free(&frames->arena);
}

static uint32_t number_seen(const Frames *frames, const SourceLocation *location)
{
    void *number;
    return g_hash_table_lookup_extended(frames->seen, location, NULL, &number) ? GPOINTER_TO_UINT(number)
                                                                               : NONE;
}

/* Its caller has a number already. Frames that differ only in their column are one. */
static void add_frame(Frames *frames, const SourceLocation *frame)
{
    uint32_t file = frame->file ? interner_add(&frames->paths, &frames->arena, text_of(frame->file)) : NONE;
    uint32_t key[] = {file, frame->line, number_seen(frames, frame->inlined_at)};
    uint32_t number = interner_add(&frames->keys, &frames->arena,
                                   (Text){arena_copy(&frames->arena, key, sizeof key), sizeof key});
    if (number == json_array_size(frames->list))
        json_array_append_new(frames->list, json_pack("{so sI so}", "file", json_of_id(file), "line",
                                                      (json_int_t)frame->line, "caller", json_of_id(key[2])));
    g_hash_table_insert(frames->seen, (void *)frame, GUINT_TO_POINTER(number));
}

json_t *frames_number(Frames *frames, const SourceLocation *location)
{
    for (const SourceLocation *frame = location; frame && number_seen(frames, frame) == NONE;
         frame = frame->inlined_at)
        VECTOR_PUSH(&frames->arena, frames->pending, frame);
    while (frames->pending.count)
        add_frame(frames, VECTOR_POP(frames->pending));
    return json_of_id(number_seen(frames, location));
}
