/* One function's code section, with what its cubin records about the flow of control in it. */
#pragma once

#include "base/vector.h"

/* A callee that ptxas copied into the section, or one of ptxas's own routines. */
typedef struct {
    uint32_t address;
    const char *name;
} Subroutine;

/* Where the indirect branch at `address` may go. */
typedef struct {
    uint32_t address;
    IdVector targets;
} JumpTable;

typedef struct {
    Text bytes;
    VECTOR(Subroutine) subroutines;
    VECTOR(JumpTable) jump_tables;
    IdVector spills; /* the addresses of the loads and stores that ptxas marks as spills */
} MachineCode;
