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
    bool is_offset; /* it is another value with a constant added or mixed in, so it is the first to be made
                       again */
} Placement;

/* The registers in use at one point. */
typedef enum {
    /* Each value that takes a register is in one of the first five. */
    LEVEL_UNIFORM,
    LEVEL_SPLIT,
    LEVEL_CHEAP,      /* it could be computed again, and only its own block uses it */
    LEVEL_KEPT_CHEAP, /* it could be computed again, and other blocks use it */
    LEVEL_DATA,
    LEVEL_OFFSETS,   /* those of the last three that are offsets */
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

/* The peaks of a block whose instructions are in other orders than that of the text; see orders.c. */
typedef enum {
    ORDER_FRUGAL,
    ORDER_FRUGAL_BASES,  /* without offsets */
    ORDER_FRUGAL_DATA,   /* without what can be computed again */
    ORDER_FRUGAL_GLOBAL, /* with global loads where the text has them */
    ORDER_FRUGAL_LOADS,  /* with all loads there */
    ORDER_EAGER,
    ORDER_COUNT
} Order;

/* What ptxas would do with a loop; see unrolling.c. */
typedef struct {
    uint32_t operations, loaded_words; /* in one trip, with any loops inside it that are unrolled away */
    uint32_t counting;                 /* those of its own operations that unrolling removes */
    uint32_t stores, blocks;
    uint32_t trips;                         /* 0 if they are not known */
    uint32_t copies;                        /* of its body */
    uint32_t hoisted_indices, hoisted_data; /* the registers of what could be made ahead of it */
    uint32_t array_words;    /* that one trip accesses in local arrays which could be in registers */
    uint8_t index_variation; /* of the addresses of those accesses */
    bool is_counted, has_invariants;
    bool is_kept; /* it has no counter, or a pragma, an instruction or a loop inside it rules unrolling out */
    bool may_change; /* of an outermost loop: it or one inside it may be unrolled, so they are worth sizing */
    bool vanishes;
} Unrolling;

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
    Bitset final_reads;              /* the inputs after which a root is dead */
    Unrolling *unrollings;           /* by loop */
    Constants constants;
    Constants held_constants; /* those that must be in a thread's own registers */
} Compilation;

/* The steps, in order. */
void find_demands(Compilation *compilation);
void place_values(Compilation *compilation);
void schedule_blocks(Compilation *compilation);
void find_levels(Compilation *compilation);
void unroll_loops(Compilation *compilation);
void count_constants(Compilation *compilation);

/* Finds a block's peak in each Order, once the levels are known. */
typedef struct Orderer Orderer;
Orderer *orderer_new(const Compilation *compilation);
void reorder_block(Orderer *orderer, BlockId block, uint32_t *peaks);

/* True if ptxas can neither remove it nor put it off until its results are needed. */
static inline bool has_effect(const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->effect == EFFECT_LOAD)
        return has_modifier(operation, MOD_VOLATILE);
    return !instruction->value_count || operation->variance != VARIES_WITH_INPUTS;
}

/* The 32-bit registers that each element of an access takes. */
static inline uint32_t element_words(const Operation *access)
{
    return type_bits(access->types[0]) > 32 ? 2 : 1;
}

/* True if ptxas issues it well before its result is used. */
static inline bool has_latency(const Operation *operation)
{
    if (operation->effect == EFFECT_LOAD)
        return operation->space != SPACE_PARAM && operation->space != SPACE_CONST;
    return operation->opcode == OP_TEX || operation->opcode == OP_TLD4;
}

/* The halves of a thread's own registers that a value takes. */
static inline uint32_t own_halves(Placement placed)
{
    return placed.kind > KIND_SPLIT ? placed.halves : 0;
}

static inline uint32_t thread_level(const uint32_t *live)
{
    return live[LEVEL_DATA] + live[LEVEL_CHEAP] + live[LEVEL_KEPT_CHEAP];
}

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
