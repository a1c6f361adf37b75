/* One function's code section, with what its cubin records about the flow of control in it. */
#pragma once

#include "base/register_set.h"
#include "base/vector.h"

enum {
    SASS_INSTRUCTION_BYTES = 16
};

/* A callee that ptxas copied into the section, or one of ptxas's own routines. */
typedef struct {
    uint32_t address;
    const char *name;
} Subroutine;

/* A symbol whose address the linker or the loader puts into an instruction. Under -rdc, calls have one. */
typedef struct {
    uint32_t address;
    const char *symbol;
} CodeRelocation;

/* Where the indirect branch at `address` may go. */
typedef struct {
    uint32_t address;
    IdVector targets;
} JumpTable;

/* What nvdisasm says of one instruction. */
typedef struct {
    const char *text; /* NULL for the padding and the dead code that it leaves out */
    RegisterSet reads, writes;
    RegisterSet occupied; /* those that it reads or writes, and those that are live across it */
} DisassembledInstruction;

typedef struct {
    Text bytes;
    VECTOR(Subroutine) subroutines;
    VECTOR(CodeRelocation) relocations; /* only those that name a function */
    VECTOR(JumpTable) jump_tables;
    IdVector spills; /* the addresses of the loads and stores that ptxas marks as spills */
    const DisassembledInstruction *disassembly; /* one for each instruction in the bytes; or NULL */
} MachineCode;
