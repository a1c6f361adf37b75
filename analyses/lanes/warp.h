/* The lane values of one warp of the block, each computed when it is first asked for.

   A warp is used in one of two main ways. As a proof, its values hold for every launch with the block's
   shape, whatever wraps round. As the model behind sectors and conflicts, it also takes an index not to
   overflow or be made negative by its unknown part, a read not to be of an undefined register, and a block
   whose shape is not known to be at least a warp wide. */
#pragma once

#include "analyses/divergence/divergence.h"
#include "analyses/lanes/value.h"

typedef enum {
    WARP_AS_MODEL,
    WARP_AS_PROOF,      /* the shape must be known */
    WARP_AS_ONE_THREAD, /* any one, so that all is uniform and what is left is the bits that are known */
    WARP_AS_ASSEMBLER,  /* the same, with only what ptxas knows: constants, and the low zeros of the rest */
} WarpUse;

/* How much rests on the model's guess that a warp lies along x. */
typedef enum {
    GUESS_NONE,     /* the shape is known, or the function reads no thread id */
    GUESS_LIKELY,   /* it reads only %tid.x */
    GUESS_DOUBTFUL, /* it reads %tid.y or %tid.z, or another part of its kernel does */
} ShapeGuess;

struct Warp {
    Analysis *analysis;
    const Function *function;
    const Divergence *divergence;
    Arena *arena;
    WarpUse use;
    BlockShape shape; /* zeros if it is not known */
    uint32_t index;
    uint32_t lane_count;            /* in a last, partial warp the other lanes repeat these */
    uint32_t *slots;                /* by value: its place among the facts, or 0 */
    VECTOR(struct LaneFact) facts;  /* of the values asked for, and those that they are made from */
    VECTOR(struct LaneVisit) path;  /* the search's stack */
    IdVector stale;                 /* values whose inputs have moved */
    const LaneMask *reaching_lanes; /* by block; see variation.h */
    const LaneValue *variables;     /* the assembler's only: their addresses, by variable */

    /* The model's first warp only. */
    ShapeGuess guess;
    const struct Merge *merges; /* by instruction; see merging.c */
};

static inline bool is_one_thread(const Warp *warp)
{
    return warp->use == WARP_AS_ONE_THREAD || warp->use == WARP_AS_ASSEMBLER;
}

/* The first warp as the model sees it. */
Warp *model_warp(Analysis *analysis);

Warp *warp_new(Analysis *analysis, const Divergence *divergence, WarpUse use);
/* How many warps the block has; 0 if its shape is not known, or cannot be launched. */
uint32_t block_warp_count(const Analysis *analysis);
/* The lanes that the first warp can have where the shape is not known: fewer than 32 if .maxntid says so. */
uint32_t guessed_width(const Analysis *analysis);
/* Forgets every value, and becomes another warp of the block. */
void warp_move_to(Warp *warp, uint32_t index);

LaneValue warp_value(Warp *warp, ValueId value);
/* What a scalar operand, or the inside of an address, reads. `bits` is the width to give a literal. */
LaneValue warp_operand(Warp *warp, const Operand *operand, unsigned bits);

/* Every value that has been computed so far. */
IdVector warp_computed_values(const Warp *warp);

/* The unguarded instruction that wrote the operand's one register, or NULL. */
const Instruction *sole_writer(const Function *function, const Operand *operand);
