/* What a reader may ask of one function's text, registers and accesses. Instructions are indices into its
   Listing. */
#pragma once

#include "base/launch.h"
#include "base/vector.h"

/* Both ends are included. */
typedef struct {
    uint32_t first, last;
} Stretch;

typedef struct {
    const char *name; /* an element of a vector has its selector: v.x */
    const char *type;
    uint32_t width;         /* in 32-bit registers: 0 for a predicate */
    IdVector writes, reads; /* the instructions, in order */
    VECTOR(Stretch) live;   /* the instructions just before which it is live, in order */
    bool is_range_left_out; /* see MOST_STRETCHES_EACH */
} InspectedRegister;

enum {
    /* The ranges of one function have at most so many stretches for each instruction and register. */
    MOST_STRETCHES_EACH = 16
};

/* Where the lanes of the model warp point, in global or in shared memory. */
typedef struct {
    int64_t offsets[WARP_SIZE]; /* in bytes, from a multiple of 128 */
    uint8_t rows[WARP_SIZE];    /* the first lane of each one's row; rows are a run-time pitch apart */
    uint32_t lanes;             /* a mask of those that give an address; 0 if the addresses are not known */
    uint32_t active;            /* those of them that no guard or branch is known to keep away */
    uint32_t bytes;             /* at each address */
    uint32_t phase_lanes;       /* how many shared memory serves at once */
    uint32_t is_merged; /* it is the pattern of the vector that ptxas makes; as wide as leaves no padding */
    uint32_t swizzles;  /* if not 0, it is the first of so many patterns of one cost */
} LanePattern;

/* Among the patterns, or NONE. A cp.async has both. */
typedef struct {
    uint32_t global, shared;
} InspectedAccess;

/* In bytes of the function's text; `end` is the first after it. */
typedef struct {
    uint32_t begin, end;
} TextRange;

typedef struct {
    Text text;                /* as it stands in the input, from the function's line to its last brace */
    VECTOR(TextRange) ranges; /* by instruction */
    VECTOR(InspectedRegister) registers;
    VECTOR(InspectedAccess) accesses; /* by access site */
    VECTOR(LanePattern) patterns;     /* each once */
} Inspection;
