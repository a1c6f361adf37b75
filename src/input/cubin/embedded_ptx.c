/* -lineinfo leaves a copy of the PTX in the cubin, with a blank line in place of each .loc. One line table
   maps machine code to lines of that copy, and another maps it to lines of source. Together they give back
   the .loc directives. */
#include "base/interner.h"
#include "input/cubin/reader.h"

#define SECTION_PREFIX ".nv_debug_ptx_txt"

/* The PTX of one compiled file, and the source location of each of its lines. */
typedef struct {
    VECTOR(Text) lines;
    const SourceLocation **locations; /* by line, from 0 */
} PtxCopy;

typedef struct {
    Arena arena;
    GString *out;
    Interner files, functions;
} PtxWriter;

typedef struct {
    VECTOR(PtxCopy) copies;
    Interner names; /* of their sections */
} PtxCopies;

static PtxCopy split_lines(const ElfSection *section, Arena *arena)
{
    PtxCopy copy = {0};
    for (Text rest = section->bytes; rest.length;)
        VECTOR_PUSH(arena, copy.lines, text_take_until(&rest, '\0'));
    copy.locations = ARENA_ZEROED(arena, const SourceLocation *, copy.lines.count);
    return copy;
}

static PtxCopies find_copies(ElfFile *file)
{
    PtxCopies found = {0};
    uint64_t end = 0;
    VECTOR_EACH (section, file->sections) {
        if (!g_str_has_prefix(section->name, SECTION_PREFIX) || !section->bytes.length ||
            section->header.sh_offset < end)
            continue;
        end = section->header.sh_offset + section->bytes.length;
        if (interner_add(&found.names, &file->arena, text_of(section->name)) == found.copies.count)
            VECTOR_PUSH(&file->arena, found.copies, split_lines(section, &file->arena));
    }
    return found;
}

/* The table names a copy by its section, unless there is only one. */
static PtxCopy *copy_named(const PtxCopies *found, const char *name)
{
    if (found->copies.count == 1)
        return found->copies.items;
    const char *section = name ? strstr(name, SECTION_PREFIX) : NULL;
    uint32_t id = section ? interner_find(&found->names, text_of(section)) : NONE;
    return id == NONE ? NULL : &found->copies.items[id];
}

static void find_locations(ElfFile *file, const PtxCopies *found)
{
    LineTable to_ptx = line_table_read(file, ".nv_debug_line_sass", &file->arena);
    LineTable to_source = line_table_read(file, ".debug_line", &file->arena);
    VECTOR_EACH (row, to_ptx) {
        PtxCopy *copy = row->location ? copy_named(found, row->location->file) : NULL;
        if (copy && row->location->line - 1 < copy->lines.count && !copy->locations[row->location->line - 1])
            copy->locations[row->location->line - 1] = line_table_find(&to_source, row->section, row->offset);
    }
}

static void write_position(PtxWriter *writer, const char *lead, const SourceLocation *location)
{
    uint32_t file =
        interner_add(&writer->files, &writer->arena, text_of(location->file ? location->file : ""));
    g_string_append_printf(writer->out, "%s %u %u %u", lead, file + 1, location->line, location->column);
}

/* A call site must have its own .loc before another refers to it. The calls in between are left out. */
static void write_loc(PtxWriter *writer, const SourceLocation *location)
{
    const SourceLocation *outermost = location_outermost(location);
    write_position(writer, ".loc", outermost);
    if (outermost == location)
        return;
    write_position(writer, " .loc", location);
    Text function = text_of(location->function ? location->function : "");
    g_string_append_printf(writer->out, ", function_name $L__cubin_name%u",
                           interner_add(&writer->functions, &writer->arena, function));
    write_position(writer, ", inlined_at", outermost);
}

/* The source location of the run of non-blank lines that starts at `first`. */
static const SourceLocation *location_of_run(const PtxCopy *copy, uint32_t first)
{
    for (uint32_t i = first; i < copy->lines.count && copy->lines.items[i].length; i++)
        if (copy->locations[i] && copy->locations[i]->line)
            return copy->locations[i];
    return NULL;
}

static void write_lines(PtxWriter *writer, const PtxCopy *copy)
{
    int64_t depth = 0;
    char last = '\0'; /* the last character so far that is neither blank nor in a comment */
    for (uint32_t i = 0; i < copy->lines.count; i++) {
        Text line = copy->lines.items[i];
        bool is_slot = !line.length && depth > 0 && strchr(";:{}", last);
        const SourceLocation *location = is_slot ? location_of_run(copy, i + 1) : NULL;
        if (location)
            write_loc(writer, location);
        for (size_t at = 0; at < line.length && !text_starts_with(text_from(line, at), "//"); at++) {
            depth += (line.data[at] == '{') - (line.data[at] == '}');
            last = g_ascii_isspace(line.data[at]) ? last : line.data[at];
        }
        g_string_append_c(g_string_append_len(writer->out, line.data, (gssize)line.length), '\n');
    }
}

static void write_names(const PtxWriter *writer)
{
    for (uint32_t id = 0; id < writer->files.texts.count; id++) {
        g_autofree char *name = g_strdup(interner_text(&writer->files, id).data);
        g_string_append_printf(writer->out, ".file %u \"%s\"\n", id + 1, g_strdelimit(name, "\"\r\n", '?'));
    }
    if (!writer->functions.texts.count)
        return;
    g_string_append(writer->out, ".section .debug_str\n{\n");
    for (uint32_t id = 0; id < writer->functions.texts.count; id++) {
        g_string_append_printf(writer->out, "$L__cubin_name%u:\n.b8 ", id);
        for (const char *at = interner_text(&writer->functions, id).data; *at; at++)
            g_string_append_printf(writer->out, "%u,", (uint8_t)*at);
        g_string_append(writer->out, "0\n");
    }
    g_string_append(writer->out, "}\n");
}

GBytes *cubin_embedded_ptx(Text bytes)
{
    g_auto(ElfFile) file = {0};
    if (elf_file_open(&file, bytes))
        return NULL;
    PtxCopies found = find_copies(&file);
    if (!found.copies.count)
        return NULL;
    elf_file_read_symbols(&file);
    find_locations(&file, &found);
    GString *out = g_string_new(NULL);
    VECTOR_EACH (copy, found.copies) {
        PtxWriter writer = {.out = out};
        write_lines(&writer, copy);
        write_names(&writer);
        arena_free(&writer.arena);
    }
    return g_string_free_to_bytes(out);
}

/* The line, from 1, that starts the kernel; 0 if there is none. A prototype may come before it. */
static uint32_t entry_line_in(const PtxCopy *copy, const char *kernel)
{
    g_autofree char *start = g_strconcat(".entry ", kernel, "(", NULL);
    uint32_t line = copy->lines.count;
    while (line && !text_contains(copy->lines.items[line - 1], start))
        line--;
    return line;
}

static const char *with_single_spaces(Arena *arena, Text line)
{
    char *text = arena_allocate(arena, line.length + 1);
    size_t length = 0;
    for (size_t at = 0; at < line.length; at++)
        if (!g_ascii_isspace(line.data[at]))
            text[length++] = line.data[at];
        else if (length && text[length - 1] != ' ')
            text[length++] = ' ';
    text[length] = '\0';
    return g_strchomp(text);
}

/* Code that was linked in from another file is left without lines, which would be of other PTX. */
void cubin_find_ptx_lines(const Cubin *cubin, const CubinFunction *function, uint32_t entry_line,
                          Listing *listing, Arena *arena)
{
    g_auto(ElfFile) file = {0};
    if (elf_file_open(&file, cubin->bytes))
        return;
    PtxCopies found = find_copies(&file);
    elf_file_read_symbols(&file);
    LineTable to_ptx = line_table_read(&file, ".nv_debug_line_sass", &file.arena);
    const SourceLocation *first = line_table_find(&to_ptx, function->section, 0);
    const PtxCopy *copy = first ? copy_named(&found, first->file) : NULL;
    if (!copy)
        return;
    uint32_t own_line = entry_line ? entry_line_in(copy, function->name) : 0;
    const char **texts = ARENA_ZEROED(&file.arena, const char *, copy->lines.count);
    VECTOR_EACH (instruction, listing->instructions) {
        const SourceLocation *row = line_table_find(&to_ptx, function->section, instruction->position);
        uint32_t at = row ? row->line - 1 : NONE;
        if (at >= copy->lines.count || copy_named(&found, row->file) != copy)
            continue;
        texts[at] = texts[at] ? texts[at] : with_single_spaces(arena, copy->lines.items[at]);
        instruction->ptx_text = texts[at];
        instruction->ptx_line =
            own_line && row->line + entry_line > own_line ? row->line + entry_line - own_line : row->line;
    }
}
