/* The model of a block's warps, and what it knows to differ between threads. That is a stronger claim than
   the divergence analysis makes, which only fails to prove a value uniform. */
#pragma once

#include "analyses/lanes/warp.h"

/* The block's first warp, as WARP_AS_MODEL. */
Warp *model_warp(Analysis *analysis);

/* How much rests on the model's guess that a warp lies along x. */
typedef enum {
    GUESS_NONE,     /* the shape is known, or the function reads no thread id */
    GUESS_LIKELY,   /* it reads only %tid.x */
    GUESS_DOUBTFUL, /* it reads %tid.y or %tid.z, or another part of its kernel does */
} ShapeGuess;

ShapeGuess shape_guess(Analysis *analysis);
/* The lanes that the first warp can have where the shape is not known: fewer than 32 if .maxntid says so. */
uint32_t guessed_width(const Analysis *analysis);

/* From the weakest evidence to the strongest. */
typedef enum {
    VARIATION_NOT_KNOWN,     /* it may or may not be uniform */
    VARIATION_AT_A_BOUND,    /* it compares the thread's index with a run-time value */
    VARIATION_BETWEEN_WARPS, /* whole warps of a block of the known shape go different ways */
    VARIATION_WITHIN_WARP,
} Variation;

typedef struct {
    Variation variation;
    /* For VARIATION_WITHIN_WARP: the first warp that it splits, and the lanes in which the guard holds. */
    uint32_t warp;
    LaneMask lanes;
} GuardVariation;

/* How the guard of any instruction, if it has one, varies among the threads that can reach it. */
GuardVariation guard_variation(Analysis *analysis, const Instruction *instruction);

/* The lanes of one of the block's warps that no branch is known to keep from the basic block. */
LaneMask lanes_reaching(Analysis *analysis, uint32_t index, BlockId asked);
