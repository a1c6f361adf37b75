/* Each function has a code section. The other sections that describe the function link to that one. */
#include "input/cubin/cubin.h"

#include <inttypes.h>

#include "input/bytes.h"
#include "input/cubin/reader.h"

enum {
    SECTION_INFO = SHT_LOPROC,
    SYMBOL_IS_ENTRY = 0x10,
    FIRST_SM_THAT_IS_DECODED = 70,
    FIRST_SM_THAT_RESERVES = 90,
    DYNAMIC_SHARED_ALIGNMENT = 16,
    ANNOTATION_SPILL = 1,
    PARAMETER_SIZE_SHIFT = 18, /* the size is in the record's third word, the ordinal in its second */
};

enum {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_FRAME = 0x11,
    ATTRIBUTE_STACK = 0x12,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_REGISTER_CAP = 0x1B,
    ATTRIBUTE_REGISTERS = 0x2F,
    ATTRIBUTE_JUMP_TABLES = 0x34,
    ATTRIBUTE_CLUSTER = 0x3D,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
    ATTRIBUTE_BARRIERS = 0x4C,
    ATTRIBUTE_TENSOR_MEMORY = 0x51,
    ATTRIBUTE_PAIRED_TENSOR_MEMORY = 0x52,
    ATTRIBUTE_ANNOTATIONS = 0x55,
};

bool is_cubin(Text bytes)
{
    return is_elf(bytes) && bytes_u16(bytes, offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA;
}

static bool is_function(const ElfFile *file, const ElfSymbol *symbol)
{
    if (symbol->type != STT_FUNC || !symbol->section)
        return false;
    /* Callees that ptxas copied into a kernel lie inside that kernel's section. */
    return symbol->other & SYMBOL_IS_ENTRY ||
           (symbol->value == 0 && g_str_has_prefix(file->sections.items[symbol->section].name, ".text."));
}

/* Empty if the section is damaged, which is then diagnosed. */
static Text code_of(const CubinReader *reader, const ElfSymbol *symbol)
{
    const ElfSection *section = &reader->file.sections.items[symbol->section];
    size_t spare = cubin_sm_number(&reader->file) >= FIRST_SM_THAT_IS_DECODED
                       ? section->bytes.length % SASS_INSTRUCTION_BYTES
                       : 0;
    if (!spare && !section->is_cut)
        return section->bytes;
    diagnose(reader->diagnostics, reader->arena, SEVERITY_ERROR,
             "cannot read the machine code of '%s': its section, at offset %" PRIu64 ", ends %s",
             symbol->name, section->header.sh_offset,
             section->is_cut ? "beyond the cubin" : "within an instruction");
    return (Text){0};
}

static CubinFunction function_of(const CubinReader *reader, const ElfSymbol *symbol)
{
    const GElf_Shdr *code = &reader->file.sections.items[symbol->section].header;
    Text bytes = reader->file.sections.items[symbol->section].bytes;
    /* Older cubins keep the registers and barriers in spare bits of the section's header. */
    uint32_t registers = code->sh_info >> 24;
    Text sound = code_of(reader, symbol);
    return (CubinFunction){
        .name = arena_string(reader->arena, symbol->name),
        .is_entry = symbol->other & SYMBOL_IS_ENTRY,
        .is_free_of_dynamic_shared = !reader->cubin->relocatable,
        .linkage = LINKAGE_DONE,
        .registers = registers ? registers : UNKNOWN,
        .stack_bytes = UNKNOWN,
        .frame_bytes = UNKNOWN,
        .total_frame_bytes = UNKNOWN,
        .barriers_used = (double)(code->sh_flags >> 20 & 0x1F),
        .code_bytes = (double)code->sh_size,
        .code_hash = reader->parts & (PART_BODY_HASH | PART_CODE_HASH) ? digest_number(digest_of(bytes)) : 0,
        .spill_instructions = cubin_has_new_abi(&reader->file) ? 0 : UNKNOWN,
        .section = symbol->section,
        .symbol = (uint32_t)(symbol - reader->file.symbols.items),
        .has_damaged_code = code->sh_size && !sound.length,
        .code.bytes = sound,
    };
}

static void find_functions(CubinReader *reader)
{
    ElfFile *file = &reader->file;
    reader->by_section = ARENA_ZEROED(&file->arena, CubinFunction *, file->sections.count);
    reader->by_symbol = ARENA_ZEROED(&file->arena, CubinFunction *, file->symbols.count);
    reader->names = ARENA_ZEROED(&file->arena, const char *, file->symbols.count);
    reader->frames = ARENA_ARRAY(&file->arena, double, file->symbols.count);
    uint32_t count = 0;
    VECTOR_EACH (symbol, file->symbols) {
        count += is_function(file, symbol);
        reader->frames[symbol - file->symbols.items] = UNKNOWN;
    }
    VECTOR_RESERVE(reader->arena, reader->cubin->functions, count);
    VECTOR_EACH (symbol, file->symbols) {
        if (!is_function(file, symbol) || reader->by_section[symbol->section])
            continue;
        VECTOR_PUSH(reader->arena, reader->cubin->functions, function_of(reader, symbol));
        reader->by_section[symbol->section] = &VECTOR_LAST(reader->cubin->functions);
        reader->by_symbol[symbol - file->symbols.items] = &VECTOR_LAST(reader->cubin->functions);
    }
}

/* A record of .nv.info holds a symbol and one figure for it. */
static void apply_module_record(const CubinReader *reader, const CubinRecord *record)
{
    uint32_t symbol = bytes_u32(record->data, 0);
    if (symbol >= reader->file.symbols.count || record->data.length < 8)
        return;
    uint32_t raw = bytes_u32(record->data, 4);
    double value = raw == UINT32_MAX ? UNKNOWN : raw;
    if (record->attribute == ATTRIBUTE_FRAME)
        reader->frames[symbol] = value;
    CubinFunction *function = reader->by_symbol[symbol];
    if (!function)
        return;
    if (record->attribute == ATTRIBUTE_REGISTERS) {
        function->registers = value;
    } else if (record->attribute == ATTRIBUTE_FRAME) {
        function->frame_bytes = value;
    } else if (record->attribute == ATTRIBUTE_STACK) {
        function->stack_bytes = value;
        function->has_unbounded_stack = function->is_entry && !is_known(value);
    }
}

static void find_subroutines(const CubinReader *reader)
{
    VECTOR_EACH (symbol, reader->file.symbols) {
        CubinFunction *owner = reader->by_section[symbol->section];
        if (owner && symbol->type == STT_FUNC && symbol->value && symbol->value < owner->code.bytes.length)
            VECTOR_PUSH(reader->arena, owner->code.subroutines,
                        (Subroutine){(uint32_t)symbol->value, arena_string(reader->arena, symbol->name)});
    }
}

/* Each table is the address of its branch, a word that is not used here, a count, and so many addresses. */
static void add_jump_tables(const CubinReader *reader, MachineCode *code, Text rest)
{
    while (bytes_hold(rest, 0, 12) && bytes_hold(rest, 12, 4 * (uint64_t)bytes_u32(rest, 8))) {
        JumpTable table = {.address = bytes_u32(rest, 0)};
        for (uint32_t at = 0; at < bytes_u32(rest, 8); at++)
            VECTOR_PUSH(reader->arena, table.targets, bytes_u32(rest, 12 + 4 * at));
        VECTOR_PUSH(reader->arena, code->jump_tables, table);
        rest = bytes_from(rest, 12 + 4 * table.targets.count);
    }
}

static void read_lines(CubinReader *reader)
{
    if (!reader->lines_are_read)
        reader->cubin->lines = line_table_read(&reader->file, ".debug_line", reader->arena);
    reader->lines_are_read = true;
}

const SourceLocation *cubin_source_at(const Cubin *cubin, const CubinFunction *function, uint32_t address)
{
    const SourceLocation *source = line_table_find(&cubin->lines, function->section, address);
    return source && source->line ? source : NULL;
}

static void add_spills(CubinReader *reader, CubinFunction *function, Text pairs)
{
    read_lines(reader);
    for (size_t at = 0; bytes_hold(pairs, at, 8) && bytes_u32(pairs, at) == ANNOTATION_SPILL; at += 8) {
        function->spill_instructions++;
        VECTOR_PUSH(reader->arena, function->code.spills, bytes_u32(pairs, at + 4));
        const SourceLocation *source = cubin_source_at(reader->cubin, function, bytes_u32(pairs, at + 4));
        if (source)
            VECTOR_PUSH(reader->arena, function->spills, (SpillSite){source, 1});
    }
}

static BlockShape shape_of(Text data)
{
    return (BlockShape){bytes_u32(data, 0), bytes_u32(data, 4), bytes_u32(data, 8)};
}

static void apply_function_record(CubinReader *reader, uint32_t section, const CubinRecord *record)
{
    CubinFunction *function = reader->by_section[section];
    if (record->attribute == ATTRIBUTE_MAX_THREADS)
        function->bounds.maximum = shape_of(record->data);
    else if (record->attribute == ATTRIBUTE_REQUIRED_THREADS)
        function->bounds.required = shape_of(record->data);
    else if (record->attribute == ATTRIBUTE_CLUSTER)
        function->bounds.cluster = shape_of(record->data);
    else if (record->attribute == ATTRIBUTE_REGISTER_CAP && record->value < MOST_THREAD_REGISTERS)
        function->bounds.max_registers = record->value;
    else if (record->attribute == ATTRIBUTE_PARAMETER)
        function->parameter_signature += parameter_signature(
            bytes_u16(record->data, 4), bytes_u32(record->data, 8) >> PARAMETER_SIZE_SHIFT);
    else if (record->attribute == ATTRIBUTE_LARGE_PARAMETER)
        function->has_large_parameters = true;
    else if (record->attribute == ATTRIBUTE_BARRIERS)
        function->barriers_used = record->value;
    else if (record->attribute == ATTRIBUTE_TENSOR_MEMORY ||
             record->attribute == ATTRIBUTE_PAIRED_TENSOR_MEMORY)
        function->uses_tensor_memory = true;
    else if (record->attribute == ATTRIBUTE_ANNOTATIONS)
        add_spills(reader, function, record->data);
    else if (record->attribute == ATTRIBUTE_JUMP_TABLES)
        add_jump_tables(reader, &function->code, record->data);
}

static void read_records(CubinReader *reader, const ElfSection *section, const CubinFunction *owner)
{
    Text rest = section->bytes;
    for (CubinRecord record; record_next(&rest, &record);) {
        if (owner)
            apply_function_record(reader, section->header.sh_info, &record);
        else
            apply_module_record(reader, &record);
    }
    if (rest.length || section->is_cut)
        diagnose(reader->diagnostics, reader->arena, SEVERITY_ERROR,
                 "the cubin's section %s is cut or corrupt at offset %" PRIu64, section->name,
                 section->header.sh_offset + section->bytes.length - rest.length);
}

static double shared_size(const CubinReader *reader, uint64_t size)
{
    bool reserves = !reader->cubin->relocatable && cubin_sm_number(&reader->file) >= FIRST_SM_THAT_RESERVES;
    return (double)(reserves && size >= RESERVED_SHARED_BYTES ? size - RESERVED_SHARED_BYTES : size);
}

/* In a module that uses dynamic shared memory, each kernel gets a section that is aligned for that memory. */
static void read_shared(const CubinReader *reader, CubinFunction *kernel, const GElf_Shdr *section)
{
    kernel->static_shared_bytes = shared_size(reader, section->sh_size);
    kernel->is_free_of_dynamic_shared &= section->sh_addralign < DYNAMIC_SHARED_ALIGNMENT;
}

static void read_relocations(const CubinReader *reader, MachineCode *code, const ElfSection *list)
{
    size_t size = list->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; bytes_hold(list->bytes, at, size); at += size) {
        uint64_t address = bytes_u64(list->bytes, at);
        uint64_t index = ELF64_R_SYM(bytes_u64(list->bytes, at + 8));
        const ElfSymbol *symbol =
            index < reader->file.symbols.count ? &reader->file.symbols.items[index] : NULL;
        if (!symbol || symbol->type != STT_FUNC || address >= code->bytes.length)
            continue;
        if (!reader->names[index])
            reader->names[index] = arena_string(reader->arena, symbol->name);
        VECTOR_PUSH(reader->arena, code->relocations,
                    (CodeRelocation){(uint32_t)address, reader->names[index]});
    }
}

static void read_section(CubinReader *reader, const ElfSection *section)
{
    uint32_t link = section->header.sh_info;
    CubinFunction *owner = link < reader->file.sections.count ? reader->by_section[link] : NULL;
    Text name = text_of(section->name);
    if (section->header.sh_type == SECTION_INFO)
        read_records(reader, section, owner);
    else if (owner && (section->header.sh_type == SHT_REL || section->header.sh_type == SHT_RELA))
        read_relocations(reader, &owner->code, section);
    else if (owner && text_starts_with(name, ".nv.shared."))
        read_shared(reader, owner, &section->header);
    else if (owner && text_starts_with(name, ".nv.constant"))
        owner->constant_bytes += (double)section->header.sh_size;
}

static int compare_locations(const SourceLocation *a, const SourceLocation *b)
{
    return a->file != b->file ? g_strcmp0(a->file, b->file) : COMPARE(a->line, b->line);
}

static int compare_spills(const void *left, const void *right)
{
    const SourceLocation *a = ((const SpillSite *)left)->source;
    const SourceLocation *b = ((const SpillSite *)right)->source;
    int order = compare_locations(location_outermost(a), location_outermost(b));
    return order ? order : compare_locations(a, b);
}

static void merge_spills(SpillSites *spills)
{
    VECTOR_SORT(*spills, compare_spills);
    uint32_t kept = 0;
    VECTOR_EACH (site, *spills) {
        if (kept && compare_spills(&spills->items[kept - 1], site) == 0)
            spills->items[kept - 1].count++;
        else
            spills->items[kept++] = *site;
    }
    spills->count = kept;
}

/* True for ptxas's own routines, such as the slow path of a division. */
static bool is_internal(const CubinFunction *function)
{
    return !function->is_entry &&
           (g_str_has_prefix(function->name, "__cuda_") || g_str_has_prefix(function->name, "$__internal"));
}

static void finish_functions(Cubin *cubin)
{
    uint32_t kept = 0;
    VECTOR_EACH (function, cubin->functions) {
        if (!function->is_entry)
            function->stack_bytes = function->frame_bytes;
        if (function->is_entry && function->has_alloca && !function->has_unbounded_stack) {
            function->has_unbounded_stack = true;
            function->total_frame_bytes = function->stack_bytes;
        }
        if (function->has_unbounded_stack)
            function->stack_bytes = UNKNOWN;
        merge_spills(&function->spills);
        if (!is_internal(function))
            cubin->functions.items[kept++] = *function;
    }
    cubin->functions.count = kept;
}

static const char *open_cubin(ElfFile *file, Text bytes)
{
    const char *problem =
        is_cubin(bytes) ? elf_file_open(file, bytes) : "there is no CUDA ELF header at offset 0";
    if (problem)
        return problem;
    elf_file_read_symbols(file);
    return file->symbols.count ? NULL : "its symbol table is missing or cut";
}

bool cubin_read(Text bytes, ResultParts parts, Arena *arena, Cubin *cubin, Diagnostics *diagnostics)
{
    *cubin = (Cubin){.bytes = bytes};
    CubinReader reader = {.parts = parts, .arena = arena, .cubin = cubin, .diagnostics = diagnostics};
    const char *problem = open_cubin(&reader.file, bytes);
    if (problem) {
        diagnose(diagnostics, arena, SEVERITY_ERROR, "cannot read the cubin: %s", problem);
        elf_file_close(&reader.file);
        return false;
    }
    cubin->toolchain = cubin_toolchain(&reader.file, arena);
    cubin->target = cubin_target_name(&reader.file, &cubin->toolchain, arena);
    cubin->relocatable = reader.file.header.e_type == ET_REL;
    find_functions(&reader);
    find_subroutines(&reader);
    if (parts & PART_LINE_TABLE)
        read_lines(&reader);
    VECTOR_EACH (section, reader.file.sections)
        read_section(&reader, section);
    find_allocas(&reader);
    follow_call_graph(&reader);
    read_folded_callees(&reader);
    finish_functions(cubin);
    elf_file_close(&reader.file);
    return true;
}

const char *cubin_target(Text bytes, Arena *arena)
{
    g_auto(ElfFile) file = {0};
    if (elf_file_open(&file, bytes))
        return NULL;
    Toolchain toolchain = cubin_toolchain(&file, &file.arena);
    return cubin_target_name(&file, &toolchain, arena);
}
