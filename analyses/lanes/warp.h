/* The lane values of one warp of the block. Each is computed when it is first asked for, from the values that
   it is made of and from a Divergence that the caller gives; see divergence/divergence.h for the order. */
#pragma once

#include "analyses/divergence/divergence.h"
#include "values/lanes.h"

typedef enum {
    /* The model behind sectors and conflicts. It makes every Assumption of values/meaning.h and those of
       guess_lanes(). It also takes no read to be of an undefined register, and a block whose shape is not
       known to be at least a warp wide. */
    WARP_AS_MODEL,
    /* The values hold for every launch with the block's shape, which must be known, whatever overflows. */
    WARP_AS_PROOF,
    /* Any one thread. Everything is then uniform, and a value is just its known bits. */
    WARP_AS_ONE_THREAD,
    /* The same, but with only what ptxas knows: constants, and the low zeros of other values. */
    WARP_AS_ASSEMBLER,
} WarpUse;

typedef struct Warp Warp;

Warp *warp_new(Analysis *analysis, const Divergence *divergence, WarpUse use);
/* Forgets every value, and becomes another warp of the block. A new one is the first. */
void warp_move_to(Warp *warp, uint32_t index);

LaneValue warp_value(Warp *warp, ValueId value);
/* What a scalar operand, or the inside of an address, reads. `bits` is the width to give a literal. */
LaneValue warp_operand(Warp *warp, const Operand *operand, unsigned bits);
/* Every value that has been computed so far. */
IdVector warp_computed_values(const Warp *warp);

/* How many warps the block has; 0 if its shape is not known, or cannot be launched. */
uint32_t block_warp_count(const Analysis *analysis);
