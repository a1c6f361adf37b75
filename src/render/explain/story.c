#include "render/explain/story.h"

enum {
    WIDEST_QUOTE = 100,
    MOST_CAVEATS = 4,
};

const char *short_place(Arena *arena, const SourceLocation *location)
{
    return format_location(arena, &(SourceLocation){.file = location->file, .line = location->line});
}

const char *place_of(Story *story, uint32_t instruction)
{
    if (instruction == NONE)
        return "-";
    const ListedInstruction *listed = &story->listing->instructions.items[instruction];
    return listed->source ? short_place(story->arena, story->explanation->places[instruction])
                          : arena_format(story->arena, "PTX line %u", listed->line);
}

static const char *ptx_lines(Story *story, uint32_t first, uint32_t last)
{
    const ListedInstruction *instructions = story->listing->instructions.items;
    if (instructions[first].line == instructions[last].line)
        return arena_format(story->arena, "PTX line %u", instructions[first].line);
    return arena_format(story->arena, "PTX lines %u-%u", instructions[first].line, instructions[last].line);
}

const char *place_of_loop(Story *story, uint32_t loop)
{
    const LoopCost *cost = &story->explanation->loops.items[loop];
    return cost->source ? short_place(story->arena, cost->source) : ptx_lines(story, cost->first, cost->last);
}

const char *place_of_group(Story *story, const HeldGroup *group)
{
    if (group->role == ROLE_FIXED)
        return "constants";
    if (!group->mnemonic)
        return "the caller";
    if (!group->source)
        return ptx_lines(story, group->values.items[0].maker, VECTOR_LAST(group->values).maker);
    const char *place = short_place(story->arena, group->source);
    const SourceLocation *call = location_outermost(group->source);
    if (call == group->source || !call->file || is_library_path(call->file))
        return place;
    if (call->file == group->source->file)
        return arena_format(story->arena, "%s via :%u", place, call->line);
    return arena_format(story->arena, "%s via %s", place, short_place(story->arena, call));
}

const char *source_line(Arena *arena, const SourceFinder *sources, const SourceLocation *location)
{
    const char *line = location && location->file
                           ? source_file_line(arena, source_finder_find(sources, location), location->line)
                           : NULL;
    return line ? elide(arena, printable(arena, line), WIDEST_QUOTE, ELIDE_END) : NULL;
}

const char *quote_line(Story *story, const SourceLocation *location)
{
    if (location && location->file)
        keep_caveat(story, source_finder_find(&story->subject->sources, location));
    return source_line(story->arena, &story->subject->sources, location);
}

void keep_caveat(Story *story, const SourceFile *file)
{
    const char *caveat =
        g_hash_table_add(story->files, (void *)file) ? source_file_caveat(story->arena, file) : NULL;
    if (caveat)
        VECTOR_PUSH(story->arena, story->caveats, caveat);
}

void show_caveats(Story *story)
{
    uint32_t shown = rows_to_show(story, story->caveats.count, MOST_CAVEATS);
    for (uint32_t at = 0; at < shown; at++)
        page_line(story->page, STYLE_WARNING, "note: %s.", story->caveats.items[at]);
    say_rows_left(story, story->caveats.count, shown);
    story->caveats.count = 0;
}

bool has_line_information(const Listing *listing)
{
    VECTOR_EACH (instruction, listing->instructions)
        if (instruction->source)
            return true;
    return false;
}

void cut_only_last_column(Table *table)
{
    for (uint32_t at = 0; at + 1 < table->columns.count; at++)
        table->columns.items[at].elision = ELIDE_NEVER;
}

uint32_t rows_to_show(const Story *story, uint32_t count, uint32_t most)
{
    return story->subject->detail || count <= most + 1 ? count : most;
}

void say_rows_left(Story *story, uint32_t count, uint32_t shown)
{
    if (shown < count)
        page_line(story->page, STYLE_DIM, "and %u more; --detail lists them all", count - shown);
}
