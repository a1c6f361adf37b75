/* Finds the fatbins in the sections of objects, libraries and programs, for Linux and for Windows. */
#include "input/bytes.h"
#include "input/cubin/cubin.h"
#include "input/elf_file.h"
#include "input/fatbin.h"

/* Offsets and sizes from Microsoft's PE format. */
enum {
    DOS_PE_OFFSET = 0x3C,
    COFF_SECTION_COUNT = 2,
    COFF_SYMBOLS = 8,
    COFF_SYMBOL_COUNT = 12,
    COFF_OPTIONAL_SIZE = 16,
    COFF_HEADER_SIZE = 20,
    COFF_SYMBOL_SIZE = 18,
    BIG_SECTION_COUNT = 44,
    BIG_SYMBOLS = 48,
    BIG_SYMBOL_COUNT = 52,
    BIG_HEADER_SIZE = 56,
    BIG_SYMBOL_SIZE = 20,
    SECTION_NAME_SIZE = 8,
    SECTION_VIRTUAL_SIZE = 8,
    SECTION_RAW_SIZE = 16,
    SECTION_RAW_OFFSET = 20,
    SECTION_FLAGS = 36,
    SECTION_HEADER_SIZE = 40,
    SECTION_HOLDS_DATA = 0x40,
    MACHINE_X86_64 = 0x8664,
    MACHINE_ARM64 = 0xAA64,
};

/* Modules are numbered in this order of their sections, and users' scripts rely on the numbers. */
typedef enum {
    ROLE_LINKED,
    ROLE_RELOCATABLE,
    ROLE_DATA,
    ROLE_OTHER, /* code, notes and tables */
} SectionRole;

typedef struct {
    SectionRole role;
    Text bytes;
    bool is_cut;
} HostSection;

typedef struct {
    Arena arena;
    VECTOR(HostSection) sections;
    VECTOR(Text) object_ids; /* of the relocatable fatbins, in their order */
    Interner linked_ids;
    const char *problem; /* with the section table */
} HostBinary;

/* Each object of `nvcc -dc` adds a fatbin to `__nv_relfatbin` and its id to `__nv_module_id`, and the host
   linker keeps one order in both. The device linker's object adds "def ID" for each object that it took (the
   toolkit's crt/link.stub), and an ordinary object adds a placeholder. Stripping removes none of these. */
static void read_module_ids(HostBinary *host, Text section)
{
    for (Text rest = section; rest.length;) {
        Text id = text_take_until(&rest, '\0');
        if (text_starts_with(id, "def "))
            interner_add(&host->linked_ids, &host->arena, bytes_from(id, strlen("def ")));
        else if (id.length && !text_is(id, "__NV_MODULE_ID"))
            VECTOR_PUSH(&host->arena, host->object_ids, id);
    }
}

static void add_section(HostBinary *host, Text name, bool is_data, Text bytes, bool is_cut)
{
    /* A Windows image keeps eight characters of a name. */
    if (text_is(name, "__nv_module_id") || text_is(name, "__nv_mod"))
        read_module_ids(host, bytes);
    SectionRole role = text_is(name, ".nv_fatbin") || text_is(name, ".nv_fatb")       ? ROLE_LINKED
                       : text_is(name, "__nv_relfatbin") || text_is(name, "__nv_rel") ? ROLE_RELOCATABLE
                       : is_data                                                      ? ROLE_DATA
                                                                                      : ROLE_OTHER;
    /* DWARF holds no fatbin, and may be most of the file. */
    if ((bytes.length || is_cut) && !text_starts_with(name, ".debug_"))
        VECTOR_PUSH(&host->arena, host->sections, (HostSection){role, bytes, is_cut});
}

static void list_elf_sections(HostBinary *host, Text bytes)
{
    g_auto(ElfFile) file = {0};
    host->problem = arena_string(&host->arena, elf_file_open(&file, bytes));
    VECTOR_EACH (section, file.sections) {
        bool is_data = section->header.sh_type == SHT_PROGBITS && !(section->header.sh_flags & SHF_EXECINSTR);
        add_section(host, text_of(section->name), is_data, section->bytes, section->is_cut);
    }
    if (!file.sections.count)
        VECTOR_PUSH(&host->arena, host->sections, (HostSection){.role = ROLE_DATA, .bytes = bytes});
}

static bool is_pe(Text bytes)
{
    return text_starts_with(bytes, "MZ") &&
           bytes_u32(bytes, bytes_u32(bytes, DOS_PE_OFFSET)) == ('P' | 'E' << 8);
}

static bool is_machine(uint16_t machine)
{
    return machine == MACHINE_X86_64 || machine == MACHINE_ARM64;
}

/* True for an object that MSVC built with /bigobj. */
static bool is_big_coff(Text bytes)
{
    return bytes_u32(bytes, 0) == 0xFFFF0000 && bytes_u16(bytes, 4) == 2 && is_machine(bytes_u16(bytes, 6));
}

static bool is_coff(Text bytes)
{
    return is_machine(bytes_u16(bytes, 0)) && bytes.length > COFF_HEADER_SIZE &&
           !bytes_u16(bytes, COFF_OPTIONAL_SIZE);
}

typedef struct {
    uint64_t table, count; /* of sections */
    uint64_t strings;
} CoffLayout;

static CoffLayout coff_layout(Text bytes)
{
    if (is_big_coff(bytes))
        return (CoffLayout){BIG_HEADER_SIZE, bytes_u32(bytes, BIG_SECTION_COUNT),
                            bytes_u32(bytes, BIG_SYMBOLS) +
                                (uint64_t)bytes_u32(bytes, BIG_SYMBOL_COUNT) * BIG_SYMBOL_SIZE};
    uint64_t at = is_pe(bytes) ? bytes_u32(bytes, DOS_PE_OFFSET) + UINT64_C(4) : 0;
    return (CoffLayout){at + COFF_HEADER_SIZE + bytes_u16(bytes, at + COFF_OPTIONAL_SIZE),
                        bytes_u16(bytes, at + COFF_SECTION_COUNT),
                        bytes_u32(bytes, at + COFF_SYMBOLS) +
                            (uint64_t)bytes_u32(bytes, at + COFF_SYMBOL_COUNT) * COFF_SYMBOL_SIZE};
}

/* An object keeps a long name in its string table, and "/offset" in the header. */
static Text coff_name(HostBinary *host, Text header, Text strings)
{
    Text name = bytes_string(bytes_range(header, 0, SECTION_NAME_SIZE), 0);
    if (!text_starts_with(name, "/"))
        return name;
    uint64_t offset = g_ascii_strtoull(arena_text(&host->arena, name) + 1, NULL, 10);
    return bytes_string(bytes_range(strings, offset, sizeof "__nv_relfatbin"), 0);
}

static void list_coff_sections(HostBinary *host, Text bytes)
{
    CoffLayout layout = coff_layout(bytes);
    if (!bytes_hold(bytes, layout.table, layout.count * SECTION_HEADER_SIZE)) {
        host->problem = arena_format(&host->arena, "the section table at offset %ju is cut or corrupt",
                                     (uintmax_t)layout.table);
        add_section(host, text_of(""), true, bytes, false);
        return;
    }
    for (uint64_t i = 0; i < layout.count; i++) {
        Text header = bytes_range(bytes, layout.table + i * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE);
        uint32_t offset = bytes_u32(header, SECTION_RAW_OFFSET);
        uint32_t size = offset ? bytes_u32(header, SECTION_RAW_SIZE) : 0;
        if (is_pe(bytes) && bytes_u32(header, SECTION_VIRTUAL_SIZE))
            size = MIN(size, bytes_u32(header, SECTION_VIRTUAL_SIZE));
        add_section(host, coff_name(host, header, bytes_from(bytes, layout.strings)),
                    bytes_u32(header, SECTION_FLAGS) & SECTION_HOLDS_DATA, bytes_range(bytes, offset, size),
                    !bytes_hold(bytes, offset, size));
    }
}

bool is_host_binary(Text bytes)
{
    return (is_elf(bytes) && !is_cubin(bytes)) || is_pe(bytes) || is_coff(bytes) || is_big_coff(bytes);
}

/* A Java class has the same magic number as a universal binary, but then has a version of 45 or more where
   the binary has its number of CPUs. */
bool is_mach_o(Text bytes)
{
    enum {
        FIRST_JAVA_VERSION = 45
    };
    uint32_t little = bytes_u32(bytes, 0) & ~1U, big = GUINT32_SWAP_LE_BE(bytes_u32(bytes, 0)) & ~1U;
    return little == 0xFEEDFACE || big == 0xFEEDFACE ||
           (big == 0xCAFEBABE && GUINT32_SWAP_LE_BE(bytes_u32(bytes, 4)) < FIRST_JAVA_VERSION);
}

static int compare_sections(const void *left, const void *right)
{
    const HostSection *a = left;
    const HostSection *b = right;
    if (a->role != b->role)
        return COMPARE(a->role, b->role);
    return a->bytes.data != b->bytes.data ? COMPARE(a->bytes.data, b->bytes.data)
                                          : COMPARE(b->bytes.length, a->bytes.length);
}

static void read_fatbin_section(FatbinReader *reader, const HostSection *section)
{
    size_t errors = reader->errors;
    fatbin_read_run(reader, section->bytes);
    if (section->is_cut && reader->errors == errors)
        walk_report(reader->walk, reader->content->source, SEVERITY_ERROR,
                    "the fatbin section is cut at offset %zu", reader->content->blob->bytes.length);
}

/* The usual section is the linked one, or else the relocatable one, or the whole of a file with no table. */
static bool is_usual(const FatbinReader *reader, const HostBinary *host, const HostSection *section)
{
    return section->role <= ROLE_RELOCATABLE ? section->role == host->sections.items[0].role
                                             : section->bytes.length == reader->content->blob->bytes.length;
}

static void read_sections(FatbinReader *reader, const HostBinary *host)
{
    const HostSection *previous = NULL;
    VECTOR_EACH (section, host->sections) {
        if (previous && previous->role == section->role &&
            section->bytes.data < previous->bytes.data + previous->bytes.length)
            continue;
        previous = section;
        reader->is_outside_usual_section = !is_usual(reader, host, section);
        bool may_hold_copies = section->role == ROLE_RELOCATABLE && reader->is_outside_usual_section;
        reader->leaves_out_copies = may_hold_copies && !reader->walk->options->all_sections;
        if (section->role <= ROLE_RELOCATABLE)
            read_fatbin_section(reader, section);
        else
            fatbin_search(reader, section->bytes);
    }
}

void binary_read_fatbins(Walk *walk, const Content *content)
{
    HostBinary host = {0};
    Text bytes = content->blob->bytes;
    if (is_fatbin(bytes))
        add_section(&host, text_of(".nv_fatbin"), true, bytes, false);
    else if (is_elf(bytes))
        list_elf_sections(&host, bytes);
    else
        list_coff_sections(&host, bytes);
    VECTOR_SORT(host.sections, compare_sections);

    FatbinReader reader = {.walk = walk, .content = content};
    VECTOR_EACH (id, host.object_ids)
        VECTOR_PUSH(&host.arena, reader.is_linked, interner_find(&host.linked_ids, *id) != NONE);
    read_sections(&reader, &host);
    fatbin_finish(&reader);
    if (host.problem && (content->named || reader.modules || reader.errors))
        walk_report(walk, content->source, SEVERITY_ERROR, "%s", host.problem);
    arena_free(&host.arena);
}
