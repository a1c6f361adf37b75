/* Reads a cubin's DWARF line tables. Every function starts at address 0 of its own section, and libdw neither
   applies relocations nor reads a table under an unusual name. So libdw is given a small ELF image that holds
   only the table, already relocated. */
#include <elfutils/libdw.h>

#include "base/interner.h"
#include "input/bytes.h"
#include "input/cubin/reader.h"

typedef struct {
    uint64_t position; /* in the table */
    uint32_t section, offset;
} Relocation;

typedef struct {
    Arena *arena;
    Arena scratch;
    VECTOR(Relocation) relocations; /* the upper half of an address indexes these */
    Interner strings;
    Dwarf *dwarf;
    LineTable table;
    /* The rest describes the lines of the compiled file that is being read. */
    Dwarf_Lines *lines;
    GHashTable *numbers; /* of the lines so far, from 1 */
    uint64_t sequence;
    uint32_t sequence_start; /* among the table's rows */
} LineReader;

static void add_relocations(LineReader *reader, const ElfFile *file, const ElfSection *list, Text table)
{
    bool has_addend = list->header.sh_type == SHT_RELA;
    size_t size = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; bytes_hold(list->bytes, at, size); at += size) {
        uint64_t position = bytes_u64(list->bytes, at);
        uint64_t index = ELF64_R_SYM(bytes_u64(list->bytes, at + 8));
        /* Only the operand of DW_LNE_set_address is relocated. The bytes before it are 0, the length 9 and
           the opcode 2. */
        if (index >= file->symbols.count || !bytes_hold(table, position, 8) ||
            bytes_field(table, position - 3, 3) != 0x020900)
            continue;
        const ElfSymbol *symbol = &file->symbols.items[index];
        uint64_t addend = has_addend ? bytes_u64(list->bytes, at + 16) : bytes_u64(table, position);
        VECTOR_PUSH(&reader->scratch, reader->relocations,
                    (Relocation){position, symbol->section, (uint32_t)(symbol->value + addend)});
    }
}

static int compare_relocations(const void *a, const void *b)
{
    return COMPARE(((const Relocation *)a)->position, ((const Relocation *)b)->position);
}

/* The new addresses rise through the table, so that libdw's sorting leaves the rows in the order by which
   inlined calls refer to them. */
static Text relocate(LineReader *reader, const ElfFile *file, const ElfSection *section)
{
    VECTOR_PUSH(&reader->scratch, reader->relocations, (Relocation){0});
    VECTOR_EACH (list, file->sections)
        if ((list->header.sh_type == SHT_REL || list->header.sh_type == SHT_RELA) &&
            list->header.sh_info == section - file->sections.items)
            add_relocations(reader, file, list, section->bytes);
    VECTOR_SORT(reader->relocations, compare_relocations);
    char *copy = arena_copy(&reader->scratch, section->bytes.data, section->bytes.length);
    for (uint64_t i = 1; i < reader->relocations.count; i++) {
        uint64_t address = GUINT64_TO_LE(i << 32);
        memcpy(copy + reader->relocations.items[i].position, &address, sizeof address);
    }
    return (Text){copy, section->bytes.length};
}

static Text image_of(Arena *arena, Text table, Text strings)
{
    typedef struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        char names[32];
    } Front;
    size_t size = sizeof(Front) + table.length + strings.length + 1;
    Front *front = arena_fill(arena, size, 0);
    *front = (Front){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(Front, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 4,
                   .e_shstrndx = 1},
        .sections = {{0},
                     {0, SHT_STRTAB, .sh_offset = offsetof(Front, names), .sh_size = sizeof front->names},
                     {1, SHT_PROGBITS, .sh_offset = sizeof(Front), .sh_size = table.length},
                     {13, SHT_PROGBITS, .sh_offset = sizeof(Front) + table.length,
                      .sh_size = strings.length + 1}},
        .names = "\0.debug_line\0.debug_str",
    };
    memcpy(front + 1, table.data, table.length);
    memcpy((char *)(front + 1) + table.length, strings.data, strings.length);
    return (Text){(const char *)front, size};
}

static const char *shared_copy(LineReader *reader, const char *string)
{
    if (!string)
        return NULL;
    Text with_nul = {string, strlen(string) + 1};
    return interner_text(&reader->strings, interner_add_copy(&reader->strings, reader->arena, with_nul)).data;
}

static SourceLocation *location_of(LineReader *reader, Dwarf_Line *line)
{
    int number = 0;
    int column = 0;
    dwarf_lineno(line, &number);
    dwarf_linecol(line, &column);
    /* ptxas copies a path from the PTX with its escapes. */
    const char *written = dwarf_linesrc(line, NULL, NULL);
    g_autofree char *unescaped = written ? text_unescaped_path(text_of(written)) : NULL;
    SourceLocation location = {.file = shared_copy(reader, unescaped ? unescaped : written),
                               .line = (uint32_t)number,
                               .column = (uint32_t)column};
    return arena_copy(reader->arena, &location, sizeof location);
}

/* ptxas counts a call site's row from the start of its sequence, and libdw from the start of the table. */
static const SourceLocation *call_site(const LineReader *reader, Dwarf_Line *line)
{
    size_t number =
        GPOINTER_TO_SIZE(g_hash_table_lookup(reader->numbers, dwarf_linecontext(reader->lines, line)));
    size_t row = reader->sequence_start + number - 1;
    return number && row < reader->table.count ? reader->table.items[row].location : NULL;
}

static void add_row(LineReader *reader, Dwarf_Line *line)
{
    Dwarf_Addr address;
    bool ends;
    if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineendsequence(line, &ends) != 0 ||
        address >> 32 >= reader->relocations.count)
        return;
    const Relocation *base = &reader->relocations.items[address >> 32];
    if (address >> 32 != reader->sequence)
        reader->sequence_start = reader->table.count;
    reader->sequence = address >> 32;
    SourceLocation *location = ends ? NULL : location_of(reader, line);
    if (location)
        location_set_caller(location, call_site(reader, line));
    if (location && location->inlined_at)
        location->function = shared_copy(reader, dwarf_linefunctionname(reader->dwarf, line));
    LineRow row = {base->section, base->offset + (uint32_t)address, reader->table.count, location};
    VECTOR_PUSH(reader->arena, reader->table, row);
}

static void add_rows(LineReader *reader, Dwarf_Lines *lines, size_t count)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    reader->lines = lines;
    reader->numbers = numbers;
    reader->sequence = reader->sequence_start = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        add_row(reader, line);
        g_hash_table_insert(numbers, line, GSIZE_TO_POINTER(i + 1));
    }
}

static int compare_rows(const void *left, const void *right)
{
    const LineRow *a = left;
    const LineRow *b = right;
    if (a->section != b->section)
        return COMPARE(a->section, b->section);
    if (a->offset != b->offset)
        return COMPARE(a->offset, b->offset);
    return !a->location != !b->location ? (a->location ? 1 : -1) : COMPARE(a->order, b->order);
}

static void read_units(LineReader *reader)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *lines;
    size_t count;
    for (Dwarf_Off at = 0, next;
         dwarf_next_lines(reader->dwarf, at, &next, &unit, NULL, NULL, &lines, &count) == 0 && next > at;
         at = next)
        add_rows(reader, lines, count);
}

LineTable line_table_read(const ElfFile *file, const char *name, Arena *arena)
{
    const ElfSection *section = elf_file_find(file, name);
    if (!section || file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return (LineTable){0};
    LineReader reader = {.arena = arena};
    Text table = relocate(&reader, file, section);
    Text image = image_of(&reader.scratch, table, elf_file_bytes(file, ".debug_str"));
    Elf *elf = elf_memory((char *)image.data, image.length);
    reader.dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (reader.dwarf)
        read_units(&reader);
    dwarf_end(reader.dwarf);
    elf_end(elf);
    arena_free(&reader.scratch);
    VECTOR_SORT(reader.table, compare_rows);
    return reader.table;
}

const SourceLocation *line_table_find(const LineTable *table, uint32_t section, uint32_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const LineRow *row = &table->items[middle];
        if (row->section < section || (row->section == section && row->offset <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low && table->items[low - 1].section == section ? table->items[low - 1].location : NULL;
}
