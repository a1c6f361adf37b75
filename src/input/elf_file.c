#include "input/elf_file.h"

#include <inttypes.h>

#include "input/bytes.h"

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static const char *string_at(const ElfFile *file, size_t table, size_t offset)
{
    const char *string = elf_strptr(file->elf, table, offset);
    return string ? string : "";
}

static bool read_section(ElfFile *file, Text bytes, uint32_t index, size_t names)
{
    ElfSection *section = &file->sections.items[index];
    if (!gelf_getshdr(elf_getscn(file->elf, index), &section->header))
        return false;
    uint64_t size = index && section->header.sh_type != SHT_NOBITS ? section->header.sh_size : 0;
    section->name = string_at(file, names, section->header.sh_name);
    section->bytes = bytes_range(bytes, section->header.sh_offset, size);
    section->is_cut = section->bytes.length < size;
    return true;
}

const char *elf_file_open(ElfFile *file, Text bytes)
{
    /* libelf writes to the image only in calls that we do not make. */
    *file = (ElfFile){.elf = elf_memory((char *)bytes.data, bytes.length)};
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return "the ELF header at offset 0 is cut or corrupt";

    size_t count = 0;
    size_t names = 0;
    bool whole = elf_getshdrnum(file->elf, &count) == 0 && (count || !file->header.e_shoff) &&
                 (!count || elf_getshdrstrndx(file->elf, &names) == 0);
    file->sections.items = ARENA_ARRAY(&file->arena, ElfSection, count);
    for (uint32_t i = 0; whole && i < count; i++)
        whole = read_section(file, bytes, i, names);
    if (!whole)
        return arena_format(&file->arena, "the ELF section table at offset %" PRIu64 " is cut or corrupt",
                            file->header.e_shoff);
    file->sections.count = (uint32_t)count;
    return NULL;
}

static uint32_t section_of_type(const ElfFile *file, uint32_t type)
{
    for (uint32_t i = 0; i < file->sections.count; i++)
        if (file->sections.items[i].header.sh_type == type)
            return i;
    return 0;
}

void elf_file_read_symbols(ElfFile *file)
{
    uint32_t table = section_of_type(file, SHT_SYMTAB);
    uint32_t large_table = section_of_type(file, SHT_SYMTAB_SHNDX);
    Elf_Data *data = table ? elf_getdata(elf_getscn(file->elf, table), NULL) : NULL;
    if (!data)
        return;
    Elf_Data *large_indices = large_table ? elf_getdata(elf_getscn(file->elf, large_table), NULL) : NULL;
    size_t count = data->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    file->symbols.items = ARENA_ARRAY(&file->arena, ElfSymbol, count);
    GElf_Sym symbol;
    Elf32_Word large = 0;
    for (size_t i = 0; i < count && gelf_getsymshndx(data, large_indices, (int)i, &symbol, &large); i++) {
        uint32_t section = symbol.st_shndx == SHN_XINDEX     ? large
                           : symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx
                                                             : SHN_UNDEF;
        file->symbols.items[file->symbols.count++] = (ElfSymbol){
            .name = string_at(file, file->sections.items[table].header.sh_link, symbol.st_name),
            .value = symbol.st_value,
            .section = section < file->sections.count ? section : 0,
            .type = GELF_ST_TYPE(symbol.st_info),
            .other = symbol.st_other,
        };
    }
}

void elf_file_close(ElfFile *file)
{
    elf_end(file->elf);
    arena_free(&file->arena);
    *file = (ElfFile){0};
}

const ElfSection *elf_file_find(const ElfFile *file, const char *name)
{
    VECTOR_EACH (section, file->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

Text elf_file_bytes(const ElfFile *file, const char *name)
{
    const ElfSection *section = elf_file_find(file, name);
    return section ? section->bytes : text_of("");
}
