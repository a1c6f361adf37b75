/* A rough model of how ptxas compiles one function, from which features.c takes its measures. Registers are
   counted in 16-bit halves throughout. */
#pragma once

#include "analyses/divergence/divergence.h"
#include "analyses/estimate/model.h"
#include "ir/liveness.h"

/* How much of a value matters to what the function does. */
typedef enum {
    DEMAND_NONE,
    DEMAND_LOW_WORD,
    DEMAND_ALL,
} Demand;

/* When the users of an instruction that has one input can read that input instead. */
typedef enum {
    FOLDS_NEVER,
    FOLDS_ALWAYS,
    FOLDS_IF_ONE_RESULT,
    FOLDS_INTO_INSTRUCTION, /* if its first use is not a phi */
    FOLDS_INTO_SHARED_ACCESS,
} Folding;

/* What an instruction is counted as. */
typedef enum {
    WORK_NONE, /* no code is left of it */
    WORK_OTHER,
    WORK_FLOAT,
    WORK_DOUBLE,
    WORK_LONG,
    WORK_LONG_PRODUCT,
    WORK_SHUFFLE,
    /* These are measured as well as counted. */
    WORK_ACCESS,
    WORK_EXPANSION, /* ptxas puts a sequence or a subroutine in its place */
    WORK_CALL,
    WORK_COUNT
} Work;

/* What ptxas makes of an operation, whatever its operands. */
typedef struct {
    uint8_t input_demand[DEMAND_ALL + 1]; /* by the Demand on its results */
    uint8_t folding;                      /* Folding */
    uint8_t work;                         /* Work */
    bool is_integer_work;
    bool is_fence;    /* no load can pass it */
    bool has_latency; /* ptxas issues it well before its result is used */
    bool is_ordered;  /* it is either of those, or moves data or control */
} OperationClass;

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
    uint8_t halves; /* of the registers that it takes; 0 unless it is `held` or `loaded` */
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

    OperationClass *classes; /* by the operation's id */
    Placement *values;
    uint8_t *work;                   /* by instruction: its Work */
    IdVector held;                   /* the values that take registers */
    IdVector loaded;                 /* the constants that would take registers if they were read into them */
    IdLists code;                    /* by block: the instructions that are left */
    Point *moved;                    /* by the point before one of those: where the schedule moves it */
    uint32_t (*early)[EARLY_COUNT];  /* by text_point() */
    Reads reads;                     /* of each root, by the instructions that are left */
    uint32_t (*levels)[LEVEL_COUNT]; /* by Point */
    Constants constants;
    Constants held_constants; /* those that must be in a thread's own registers */
} Compilation;

/* The steps, in order. */
void classify_operations(Compilation *compilation);
void find_demands(Compilation *compilation);
void place_values(Compilation *compilation);
void schedule_blocks(Compilation *compilation);
void find_levels(Compilation *compilation);
void count_constants(Compilation *compilation);

/* The registers that the sequence for a division or a root needs; 0 if it is one instruction. */
uint32_t temporaries_of(const Operation *operation);

static inline const OperationClass *class_of(const Compilation *compilation, const Instruction *instruction)
{
    return &compilation->classes[instruction->operation->id];
}

/* Numbers the point before an instruction, or at the end of a block, in the order of the text. */
static inline uint32_t text_point(BlockId block, InstructionId next)
{
    return block + next;
}

/* Turns rows of changes, which wrap if they are falls, into rows of running totals. */
static inline void sum_changes(uint32_t *rows, size_t width, size_t count)
{
    for (uint32_t *row = rows + width; row < rows + count * width; row += width)
        for (size_t at = 0; at < width; at++)
            row[at] += row[at - width];
}
