/* Reads an ELF file in memory with libelf, and gives its sections as checked slices. Both host binaries and
   cubins are ELF files. */
#pragma once

#include <gelf.h>

#include "base/vector.h"

typedef struct {
    const char *name; /* never NULL */
    GElf_Shdr header;
    Text bytes; /* as much as the file holds */
    bool is_cut;
} ElfSection;

typedef struct {
    const char *name; /* never NULL */
    uint64_t value;
    uint32_t section; /* 0 if it lies in none */
    uint8_t type, other;
} ElfSymbol;

typedef struct {
    Arena arena;
    Elf *elf;
    GElf_Ehdr header;
    SPAN(ElfSection) sections;
    SPAN(ElfSymbol) symbols; /* after elf_file_read_symbols() */
} ElfFile;

static inline bool is_elf(Text bytes)
{
    return text_starts_with(bytes, ELFMAG);
}

/* Returns NULL, or what is wrong. Close the file either way. The bytes must outlast it. */
const char *elf_file_open(ElfFile *file, Text bytes);
void elf_file_read_symbols(ElfFile *file);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ElfFile, elf_file_close)

/* The first section of that name, or NULL. */
const ElfSection *elf_file_find(const ElfFile *file, const char *name);

/* The bytes of that section; empty if there is none. */
Text elf_file_bytes(const ElfFile *file, const char *name);
