/* Reads what `nvdisasm -plr -lrm narrow` prints. Each section has a table in a comment at its right. The
   table's first cell counts the occupied registers, and then has a mark for each register from R0: ^ if the
   instruction writes it, v if it reads it, x for both, and : if it is only live. A row of dashes closes the
   table's head, and another the table. */
#include "input/bytes.h"
#include "input/nvdisasm/nvdisasm.h"

typedef struct {
    Arena *arena;
    GHashTable *awaited; /* from a name to the queue of functions that have it and are not yet listed */
    const char *flaw;    /* the first */
    uint32_t line;
    /* The function whose table is being read; NULL between tables, and after a flaw in one. */
    CubinFunction *function;
    DisassembledInstruction *instructions;
    uint32_t next_slot;
} ListingReader;

static Text skip_spaces(Text text)
{
    while (text.length && *text.data == ' ')
        text = text_from(text, 1);
    return text;
}

/* Takes the digits off the text. NONE if there are none, or too many. */
static uint32_t take_number(Text *text, int base)
{
    uint64_t number = 0;
    size_t at = 0;
    for (; at < text->length && number < NONE; at++) {
        int digit = g_ascii_xdigit_value(text->data[at]);
        if (digit < 0 || digit >= base)
            break;
        number = number * (unsigned)base + (unsigned)digit;
    }
    *text = text_from(*text, at);
    return at ? (uint32_t)MIN(number, NONE) : NONE;
}

/* Takes the table's part off the end of a line. */
static Text take_table_row(Text *line)
{
    const char *slash = memrchr(line->data, '/', line->length);
    if (!slash || slash == line->data || slash[-1] != '/')
        return text_slice(*line, 0, 0);
    size_t at = (size_t)(slash - line->data);
    Text row = skip_spaces(text_from(*line, at + 1));
    *line = text_slice(*line, 0, at - 1);
    return row;
}

/* The count is blank where it would be 0. */
static bool read_marks(Text row, DisassembledInstruction *instruction)
{
    if (text_take_until(&row, '|').length || !text_contains(row, "|"))
        return false;
    Text cell = skip_spaces(text_take_until(&row, '|'));
    if (!cell.length)
        return true;
    uint32_t count = take_number(&cell, 10);
    for (uint32_t reg = 0; reg + 1 < cell.length; reg++) {
        char mark = cell.data[reg + 1];
        if (mark == ' ')
            continue;
        if (reg >= MACHINE_REGISTERS || !mark || !strchr("^vx:", mark))
            return false;
        register_set_add(&instruction->occupied, reg);
        if (mark == 'v' || mark == 'x')
            register_set_add(&instruction->reads, reg);
        if (mark == '^' || mark == 'x')
            register_set_add(&instruction->writes, reg);
    }
    return count == register_set_count(&instruction->occupied);
}

/* Keeps what stands before the semicolon, less any remark in (* *), with single spaces. */
static const char *instruction_text(Arena *arena, Text code)
{
    code = text_take_until(&code, ';');
    char *text = arena_allocate(arena, code.length + 1);
    size_t length = 0;
    for (size_t at = 0; at < code.length && !text_starts_with(text_from(code, at), "(*"); at++)
        if (code.data[at] != ' ' || (length && text[length - 1] != ' '))
            text[length++] = code.data[at];
    text[length] = '\0';
    return g_strchomp(text);
}

static void give_up(ListingReader *reader, const char *problem)
{
    if (!reader->flaw)
        reader->flaw = arena_format(reader->arena, "%s at its line %u", problem, reader->line);
    reader->function = NULL;
}

/* `code` follows the comment mark that opens the address. nvdisasm leaves out some code that nothing reaches.
 */
static void read_instruction(ListingReader *reader, Text code, Text row)
{
    uint32_t address = take_number(&code, 16);
    uint32_t slot = address / SASS_INSTRUCTION_BYTES;
    if (address % SASS_INSTRUCTION_BYTES || slot < reader->next_slot || !text_starts_with(code, "*/") ||
        !bytes_hold(reader->function->code.bytes, address, SASS_INSTRUCTION_BYTES)) {
        give_up(reader, "has an unexpected address");
        return;
    }
    DisassembledInstruction *instruction = &reader->instructions[slot];
    reader->next_slot = slot + 1;
    instruction->text = instruction_text(reader->arena, text_from(code, 2));
    if (!read_marks(row, instruction))
        give_up(reader, "has no live ranges that can be read");
}

static void read_label(ListingReader *reader, Text code)
{
    const char *colon = memrchr(code.data, ':', code.length);
    g_autofree char *name = colon ? g_strndup(code.data, (size_t)(colon - code.data)) : NULL;
    GQueue *namesakes = name ? g_hash_table_lookup(reader->awaited, name) : NULL;
    reader->function = namesakes ? g_queue_pop_head(namesakes) : NULL;
    reader->next_slot = 0;
    if (reader->function)
        reader->instructions = ARENA_ZEROED(reader->arena, DisassembledInstruction,
                                            reader->function->code.bytes.length / SASS_INSTRUCTION_BYTES);
}

static void read_line(ListingReader *reader, Text line)
{
    Text row = take_table_row(&line);
    Text code = skip_spaces(line);
    if (!reader->function) {
        if (code.length == line.length)
            read_label(reader, code);
    } else if (text_starts_with(code, "/*")) {
        read_instruction(reader, text_from(code, 2), row);
    } else if (text_starts_with(row, "+-") && reader->next_slot) {
        reader->function->code.disassembly = reader->instructions;
        reader->function = NULL;
    }
}

const char *nvdisasm_read_listing(Text listing, CubinFunctions functions, Arena *arena)
{
    g_autoptr(GHashTable) awaited =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    VECTOR_EACH (function, functions) {
        if (!g_hash_table_contains(awaited, (*function)->name))
            g_hash_table_insert(awaited, (char *)(*function)->name, g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(awaited, (*function)->name), *function);
    }
    ListingReader reader = {arena, awaited, .line = 1};
    for (; listing.length; reader.line++)
        read_line(&reader, text_take_line(&listing));
    if (reader.function)
        give_up(&reader, "is cut short");
    VECTOR_EACH (function, functions)
        if (!(*function)->code.disassembly)
            return reader.flaw ? reader.flaw : "lacks the code that was asked for";
    return NULL;
}
