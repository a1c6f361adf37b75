/* What a baseline keeps of a function's PTX or machine code, to explain a later change. */
#pragma once

#include "results/sites.h"

/* Machine code has only TALLY_TENSOR, TALLY_NARROW and, for what runs in loops, TALLY_LOCAL and TALLY_F64. */
typedef enum {
    TALLY_HELD,    /* registers that are written here and live at the peak */
    TALLY_COPIES,  /* the most instructions with one mnemonic from one place; unrolling raises it */
    TALLY_LOCAL,   /* accesses to local memory */
    TALLY_INDEXED, /* local accesses with an index that is computed at run time */
    TALLY_F64,
    TALLY_TENSOR,
    TALLY_CALLS,
    TALLY_SECTORS,    /* its share of wasted_sectors */
    TALLY_WAVEFRONTS, /* its share of wasted_wavefronts */
    TALLY_NARROW,     /* its share of the requests that move under 16 bytes a thread */
    TALLY_COUNT
} TallyKind;

/* For each tally, a summary keeps this many of the lines where it is highest. */
static inline uint32_t summary_kept_lines(TallyKind kind)
{
    return kind == TALLY_HELD ? 10 : 4;
}

/* A line of the user's own source or, where the code has none, an inlined function. */
typedef struct {
    const char *name; /* of the file, without its folder, or of the function */
    uint32_t line;    /* 0 for a function */
    uint32_t mark;    /* a hash of its columns and opcodes, which identifies the line after it has moved */
    uint32_t tallies[TALLY_COUNT];
    /* Baselines keep neither of these, so both may be NULL. */
    const char *path;
    const char *context; /* the FILE:LINE where it was inlined or, for a function, a line in it */
} LineCosts;

typedef enum {
    MEMORY_GLOBAL,
    MEMORY_SHARED,
    MEMORY_COUNT
} Memory;

/* Figures that tell a costlier pattern of accesses from more copies of the same pattern. Waste is in sectors
   for global memory, and in wavefronts for shared memory. Each term of the first two is weighted by its
   deepest loop, and each term of the last three by the weight of its access. */
typedef enum {
    PATTERN_BY_PLACE, /* the sum over source places of their accesses' mean waste, in 64ths */
    PATTERN_BY_KIND,  /* the sum of the distinct wastes */
    PATTERN_WORST,    /* the most that one access wastes */
    PATTERN_VECTORS,  /* the sum over vector accesses of their width squared, so that halving one shows */
    PATTERN_NARROW,   /* the sum over all accesses of the bytes by which they fall short of 16 */
    PATTERN_UNKNOWN,  /* the accesses whose waste is not known */
    PATTERN_COUNT
} PatternFigure;

/* The loop of machine code that likely takes most time, with the loops inside it. */
typedef struct {
    uint32_t instructions; /* 0 if there is no loop */
    MnemonicCounts mix;    /* by opcode, the most frequent first; a baseline keeps only the first few */
} HotLoop;

typedef struct Widths Widths; /* see results/widths.h */

/* That of machine code has only first_line and its lines, and alone has a hot loop and widths. */
typedef struct {
    uint32_t hash;       /* see analyses/summary/hash.c; never 0 */
    uint32_t loop_body;  /* the instructions in its largest innermost loop */
    uint32_t first_line; /* of its source; 0 if there is no line information */
    double patterns[MEMORY_COUNT][PATTERN_COUNT];
    VECTOR(LineCosts) lines; /* sorted by name and line */
    HotLoop hot_loop;
    const Widths *widths;
} BodySummary;
