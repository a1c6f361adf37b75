/* Which of a thread's neighbouring shared loads or stores ptxas makes into one vector. The rules were found
   by assembling kernels, and bench/merging.py checks them against nvdisasm. docs/lanes.md lists them. */
#pragma once

#include "analyses/analysis.h"

enum {
    WIDEST_VECTOR = 16
};

typedef struct Merge {
    uint8_t bytes;      /* of the aligned vector that the access is part of; 0 if it stays as it is written */
    bool follows_first; /* an earlier access makes the vector's request */
} Merge;

Merge merge_of(Analysis *analysis, const Instruction *instruction);
