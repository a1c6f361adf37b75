/* What a baseline keeps of a function's PTX, to explain a later change. */
#pragma once

#include "base/vector.h"

typedef enum {
    TALLY_HELD,   /* registers that were written here and are live at the peak */
    TALLY_COPIES, /* the most instructions alike that one place on the line became; unrolling multiplies it */
    TALLY_LOCAL,  /* accesses to local memory */
    TALLY_INDEXED, /* those of them at an index that is decided at run time */
    TALLY_F64,
    TALLY_TENSOR,
    TALLY_CALLS,
    TALLY_SECTORS,    /* its share of wasted_sectors */
    TALLY_WAVEFRONTS, /* and of wasted_wavefronts */
    TALLY_NARROW,     /* its share of the requests that move under 16 bytes a thread */
    TALLY_COUNT
} TallyKind;

/* For each tally, a profile keeps this many lines: those where it is highest. */
static inline uint32_t profile_kept_lines(TallyKind kind)
{
    return kind == TALLY_HELD ? 10 : 4;
}

/* A line of the user's own source or, where the code has none, an inlined function. */
typedef struct {
    const char *name; /* the file's, without its folder; or the function's */
    uint32_t line;    /* 0 for a function */
    uint32_t mark;    /* from its columns and opcodes, to know it again after it has moved */
    uint32_t tallies[TALLY_COUNT];
    /* Baselines keep neither of these, so both may be NULL. */
    const char *path;
    const char
        *context; /* FILE:LINE: where it was inlined into the function or, for a function, a line in it */
} ProfileLine;

typedef enum {
    MEMORY_GLOBAL,
    MEMORY_SHARED,
    MEMORY_COUNT
} Memory;

/* What tells a costlier pattern of accesses from more copies of the same one. Waste is in sectors for global
   memory, and in wavefronts for shared memory. The first two are weighted by the deepest loop depth in each
   term, and the last three by each access's weight. */
typedef enum {
    PATTERN_BY_PLACE, /* the sum over source places of their accesses' mean waste, in 64ths */
    PATTERN_BY_KIND,  /* the sum of the distinct wastes */
    PATTERN_WORST,    /* the most that one access wastes */
    PATTERN_VECTORS,  /* the sum over vector accesses of their width squared, so that halving one shows */
    PATTERN_NARROW,   /* the sum over all accesses of the bytes that they lack of the widest vector */
    PATTERN_UNKNOWN,  /* the accesses whose waste is not known */
    PATTERN_COUNT
} PatternFigure;

typedef struct {
    uint32_t hash;       /* of the PTX, whatever its comments, line information, names and numbering; not 0 */
    uint32_t loop_body;  /* the instructions in its largest loop that holds no other */
    uint32_t first_line; /* of its source; 0 if there is no line information */
    double patterns[MEMORY_COUNT][PATTERN_COUNT];
    VECTOR(ProfileLine) lines; /* by name and line */
} Profile;
