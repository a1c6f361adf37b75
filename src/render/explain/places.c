/* Names the places of instructions, loops and values, and quotes the source lines there. */
#include "render/explain/view.h"

enum {
    WIDEST_QUOTE = 100,
    MOST_CAVEATS = 4,
};

const char *code_place(ExplainView *view, uint32_t first, uint32_t last)
{
    const ListedInstruction *instructions = view->listing->instructions.items;
    const char *from = format_position(view->arena, view->function, instructions[first].position);
    const char *to = format_position(view->arena, view->function, instructions[last].position);
    bool is_ptx = !view->function->is_machine_code;
    if (g_str_equal(from, to))
        return arena_format(view->arena, "%s%s", is_ptx ? "PTX line " : "", from);
    return arena_format(view->arena, "%s%s-%s", is_ptx ? "PTX lines " : "", from, to);
}

const char *place_of(ExplainView *view, uint32_t instruction)
{
    if (instruction == NONE)
        return "-";
    const SourceLocation *source = view->explanation->places[instruction];
    return source ? format_frame(view->arena, source) : code_place(view, instruction, instruction);
}

const char *place_of_loop(ExplainView *view, uint32_t loop)
{
    const LoopCost *cost = &view->explanation->loops.items[loop];
    return cost->source ? format_frame(view->arena, cost->source) : code_place(view, cost->first, cost->last);
}

const char *place_of_group(ExplainView *view, const HeldGroup *group)
{
    if (group->role == ROLE_FIXED)
        return "constants";
    if (group->role == ROLE_RESERVED)
        return "the entry";
    if (!group->mnemonic)
        return "the caller";
    if (!group->source)
        return code_place(view, group->values.items[0].definition, VECTOR_LAST(group->values).definition);
    const char *place = format_frame(view->arena, group->source);
    const SourceLocation *call = location_outermost(group->source);
    if (call == group->source || !call->file || is_library_path(call->file))
        return place;
    if (call->file == group->source->file)
        return arena_format(view->arena, "%s via :%u", place, call->line);
    return arena_format(view->arena, "%s via %s", place, format_frame(view->arena, call));
}

const char *source_line(Arena *arena, const SourceFinder *sources, const SourceLocation *location)
{
    const char *line = location && location->file
                           ? source_file_line(arena, source_finder_find(sources, location), location->line)
                           : NULL;
    return line ? fit_text(arena, line, WIDEST_QUOTE, ELIDE_END) : NULL;
}

const char *quote_line(ExplainView *view, const SourceLocation *location)
{
    if (location && location->file)
        keep_caveat(view, source_finder_find(&view->request->sources, location));
    return source_line(view->arena, &view->request->sources, location);
}

void keep_caveat(ExplainView *view, const SourceFile *file)
{
    const char *caveat =
        g_hash_table_add(view->files, (void *)file) ? source_file_caveat(view->arena, file) : NULL;
    if (caveat)
        VECTOR_PUSH(view->arena, view->caveats, caveat);
}

void show_caveats(ExplainView *view)
{
    uint32_t shown = rows_to_show(view, view->caveats.count, MOST_CAVEATS);
    for (uint32_t at = 0; at < shown; at++)
        document_line(view->document, STYLE_WARNING, "note: %s.", view->caveats.items[at]);
    document_more(view->document, view->caveats.count - shown, "--detail");
    view->caveats.count = 0;
}
