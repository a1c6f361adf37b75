#include "results/source_file.h"

typedef struct {
    Arena *arena;
    GHashTable *frames, *names; /* that were seen */
    NamedSources sources;
} Naming;

static void add_chain(Naming *naming, const SourceLocation *frame)
{
    for (; frame && g_hash_table_add(naming->frames, (void *)frame); frame = frame->inlined_at)
        if (frame->file && g_hash_table_add(naming->names, (void *)frame->file))
            VECTOR_PUSH(naming->arena, naming->sources, *frame);
}

NamedSources function_named_sources(Arena *arena, const FunctionResult *function)
{
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Naming naming = {arena, frames, .names = names};
    if (function->listing)
        VECTOR_EACH (instruction, function->listing->instructions)
            add_chain(&naming, instruction->source);
    if (function->machine_code && function->machine_code->listing)
        VECTOR_EACH (instruction, function->machine_code->listing->instructions)
            add_chain(&naming, instruction->source);
    VECTOR_EACH (spill, function->spills)
        add_chain(&naming, spill->source);
    VECTOR_EACH (finding, function->findings)
        add_chain(&naming, finding->source);
    return naming.sources;
}

static const struct {
    const char *name, *problem;
} statuses[] = {
    [SOURCE_FOUND] = {"found", NULL},
    [SOURCE_MISSING] = {"missing", "was not found; --source-root DIR says where to look"},
    [SOURCE_OUTSIDE] = {"outside", "is outside the folders that are quoted; --source-root DIR adds one"},
    [SOURCE_HIDDEN] = {"hidden",
                       "is hidden, so it is not quoted; --source-root DIR can name a hidden folder"},
    [SOURCE_OTHER_KIND] = {"not_source", "is not named like source, so it is not quoted; --source-root DIR "
                                         "allows all but keys and settings"},
    [SOURCE_UNREADABLE] = {"unreadable", "is too large or cannot be read"},
};

const char *source_status_name(SourceStatus status)
{
    return statuses[status].name;
}

const char *source_file_caveat(Arena *arena, const SourceFile *file)
{
    if (file->status != SOURCE_FOUND)
        return arena_format(arena, "%s %s", file->name, statuses[file->status].problem);
    if (file->is_guess)
        return arena_format(arena, "%s is only a guess at %s%s", file->path, file->name,
                            file->is_newer ? ", and is newer than the build" : "");
    return file->is_newer
               ? arena_format(arena, "%s is newer than the build, so its lines may have changed", file->path)
               : NULL;
}

char *source_file_line(Arena *arena, const SourceFile *file, uint32_t line)
{
    if (line - 1 >= file->lines.count)
        return NULL;
    return g_strstrip(g_strdelimit(arena_text(arena, file->lines.items[line - 1]), "\t", ' '));
}
