/* What ptxas knows of a shared address: how it is aligned, and how far it lies from others. It knows where a
   kernel's variables lie, and nothing of the launch. */
#pragma once

#include "analyses/lanes/merging.h"
#include "analyses/lanes/warp.h"

/* The address is an unknown root plus `offset`, and is `remainder` above a multiple of `alignment`. */
typedef struct {
    uint64_t root; /* a hash of the terms that are not constant */
    uint32_t offset;
    uint32_t alignment, remainder;
} Placement;

/* A zeroed one, with its `analysis` set, is ready. */
typedef struct {
    Analysis *analysis;
    Warp *warp;
    uint8_t *web_bits; /* by value; 0 until it is asked for */
    Interner roots;
    VECTOR(Placement) best_aligned; /* by root */
} Placer;

/* What an earlier address showed of a root's alignment holds for the later ones. */
Placement place_address(Placer *placer, const Operand *inside);

/* From sm_90, shared variables lie above a base that is read at run time. */
bool has_relocated_shared(const Function *function);
