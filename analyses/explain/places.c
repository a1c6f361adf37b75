/* Chooses which line of an inlined chain to show. A function of one line, such as a wrapper of inline PTX,
   says less than the line that calls it. */
#include "analyses/explain/explainer.h"

/* Maps each inlined function to a frame if all its frames are on one line, and else to NULL. */
static GHashTable *find_one_liners(const Listing *listing)
{
    GHashTable *firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (instruction, listing->instructions)
        for (const SourceLocation *frame = instruction->source;
             frame && g_hash_table_add(seen, (void *)frame); frame = frame->inlined_at) {
            void *first;
            if (!g_hash_table_lookup_extended(firsts, frame->function, NULL, &first))
                g_hash_table_insert(firsts, (void *)frame->function, (void *)frame);
            else if (first && ((const SourceLocation *)first)->line != frame->line)
                g_hash_table_insert(firsts, (void *)frame->function, NULL);
        }
    return firsts;
}

static const SourceLocation *frame_to_show(GHashTable *one_liners, const SourceLocation *location)
{
    const SourceLocation *frame = location_own(location);
    while (frame && frame->function && frame->inlined_at && g_hash_table_lookup(one_liners, frame->function))
        frame = location_own(frame->inlined_at);
    return frame;
}

void explain_places(const Explainer *explainer)
{
    const ListedInstruction *instructions = explainer->listing->instructions.items;
    uint32_t count = explainer->listing->instructions.count;
    const SourceLocation **places = ARENA_ARRAY(explainer->analysis->kept, const SourceLocation *, count);
    g_autoptr(GHashTable) one_liners = find_one_liners(explainer->listing);
    for (InstructionId id = 0; id < count; id++)
        places[id] = id && instructions[id].source == instructions[id - 1].source
                         ? places[id - 1]
                         : frame_to_show(one_liners, instructions[id].source);
    explainer->explanation->places = places;
}
