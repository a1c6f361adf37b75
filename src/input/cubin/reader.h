/* What the parts of the cubin reader share. This header is private to src/input/cubin. */
#pragma once

#include "input/cubin/cubin.h"
#include "input/elf_file.h"

/* lines.c: the DWARF line tables, which lead from machine code to a line of source or of PTX. */

/* The file's symbols must have been read. The table is empty if the section is missing or corrupt. */
LineTable line_table_read(const ElfFile *file, const char *name, Arena *arena);

/* NULL if the table does not cover the address. */
const SourceLocation *line_table_find(const LineTable *table, uint32_t section, uint32_t offset);

/* records.c: the attribute records of .nv.info and .nv.compat, and what the cubin says of its own build. */

typedef struct {
    uint8_t attribute;
    uint16_t value; /* of a record with no data */
    Text data;
} CubinRecord;

/* Takes the next record off `rest`. After the last one, `rest` is empty unless the section was cut. */
bool record_next(Text *rest, CubinRecord *record);

/* The ABI of CUDA 13, and of 12.8 for Blackwell. It moved the SM number and added the spill records. */
static inline bool cubin_has_new_abi(const ElfFile *file)
{
    return file->header.e_ident[EI_ABIVERSION] >= 8;
}

uint32_t cubin_sm_number(const ElfFile *file);
Toolchain cubin_toolchain(const ElfFile *file, Arena *arena);
const char *cubin_target_name(const ElfFile *file, const Toolchain *toolchain, Arena *arena);

/* cubin.c reads the records, and then calls the three functions below in their order here. */

typedef struct {
    ElfFile file;
    ResultParts parts;
    Arena *arena;
    Cubin *cubin;
    Diagnostics *diagnostics;
    CubinFunction **by_section, **by_symbol; /* an entry is NULL where there is no function */
    double *frames;                          /* by symbol */
    const char **names;                      /* by symbol: the copy that relocations share, or NULL */
    bool lines_are_read;
} CubinReader;

/* Marks the functions whose own code has an alloca. */
void find_allocas(const CubinReader *reader);

/* Sets the stack and linkage of a relocatable cubin's kernels, and the total frame of any kernel whose stack
   has no bound. */
void follow_call_graph(const CubinReader *reader);

/* Lists the folded callees, and marks the kernels whose recorded stack leaves them out. */
void read_folded_callees(const CubinReader *reader);
