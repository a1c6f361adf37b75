/* A rough model of how ptxas compiles one function, from which features.c takes its measures. Registers are
   counted in 16-bit halves throughout. */
#pragma once

#include "analyses/divergence/divergence.h"
#include "analyses/estimate/estimate.h"
#include "ir/liveness.h"

/* How much of a value matters to what the function does. */
typedef enum {
    DEMAND_NONE,
    DEMAND_LOW_WORD,
    DEMAND_ALL,
} Demand;

/* From the easiest to keep out of a thread's registers to the hardest. */
typedef enum {
    KIND_CONSTANT, /* a literal or a word of a constant bank, which can be read again wherever it is needed */
    KIND_UNIFORM,  /* it can be computed in the warp's uniform registers */
    KIND_SPLIT,    /* it is uniform, but made where the warp may be split, so ptxas often uses a thread's */
    KIND_INDEX,    /* it can be computed again from the thread's id and the kinds above */
    KIND_CHEAP,    /* it is one integer operation away from one other value */
    KIND_DATA,
} ValueKind;

/* Where ptxas would keep a value, if anywhere. */
typedef struct {
    ValueId root;   /* the value whose register serves for it: itself, unless it is a copy or is folded */
    uint8_t demand; /* Demand */
    uint8_t kind;   /* ValueKind */
    uint8_t halves; /* of the registers that it takes; for a constant, if it is read into them */
    bool can_wait;  /* making it later would free a register, because its inputs cost less than it does */
} Placement;

/* The registers in use at one point. */
typedef enum {
    /* Each value that takes a register is in one of the first five. */
    LEVEL_UNIFORM,
    LEVEL_SPLIT,
    LEVEL_CHEAP,      /* it could be computed again, and only its own block uses it */
    LEVEL_KEPT_CHEAP, /* it could be computed again, and other blocks use it */
    LEVEL_DATA,
    LEVEL_WAITING,   /* those of the last three that could be made later in their block */
    LEVEL_SCHEDULED, /* all of those three, with each block in the order of its schedule */
    LEVEL_COUNT = 8  /* a multiple of four lets the compiler add them as vectors */
} Level;

/* The registers that loads would add at one point if they were issued early. */
typedef enum {
    EARLY_NEAR,   /* by a few instructions */
    EARLY_GLOBAL, /* as early as they can be, if they are from global memory */
    EARLY_SHARED, /* likewise, from shared memory */
    EARLY_FAR,    /* even before branches that ptxas is unlikely to remove */
    EARLY_COUNT
} Early;

/* The distinct constants that each block reads, and each loop. */
typedef struct {
    uint32_t *of_block;
    uint32_t *of_loop; /* an outermost loop's include those of the loops inside it */
} Constants;

typedef struct {
    Arena *arena;
    const Function *function;
    const Divergence *divergence;
    Liveness *liveness;

    Placement *values;
    uint8_t *demands; /* by instruction: the Demand on its results; DEMAND_NONE if no code is left of it */
    Point *moved;     /* by the point before an instruction that is left: where the schedule moves it */
    uint32_t (*early)[EARLY_COUNT];  /* by text_point() */
    Reads reads;                     /* of each root, by the instructions that are left */
    uint32_t (*levels)[LEVEL_COUNT]; /* by Point */
    Constants constants;
    Constants held_constants; /* those that must be in a thread's own registers */
} Compilation;

/* The steps, in order. */
void find_demands(Compilation *compilation);
void place_values(Compilation *compilation);
void schedule_blocks(Compilation *compilation);
void find_levels(Compilation *compilation);
void count_constants(Compilation *compilation);

/* Numbers the point before an instruction, or at the end of a block, in the order of the text. */
static inline uint32_t text_point(BlockId block, InstructionId next)
{
    return block + next;
}

/* Turns rows of changes, which wrap if they are falls, into rows of running totals. */
static inline void sum_changes(uint32_t *rows, size_t width, size_t count)
{
    for (size_t at = width; at < count * width; at++)
        rows[at] += rows[at - width];
}
