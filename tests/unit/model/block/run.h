/* Runs one block of a BlockProgram thread by thread, on real numbers and in one of many orders, and lists
   what goes wrong. */
#pragma once

#include "model/program.h"

typedef enum {
    OFFENCE_RACE,
    OFFENCE_ASYNC, /* a race in which one access is a copy */
    OFFENCE_BOUNDS,
    OFFENCE_MISALIGNED,
    OFFENCE_UNWRITTEN,
    OFFENCE_ABSENT_LANE, /* a shuffle reads it */
    OFFENCE_MASK,        /* it leaves out the thread itself */
    OFFENCE_BARRIER,     /* the arrivals of one round disagree, or could have been in another round */
    OFFENCE_DEADLOCK,
} OffenceKind;

typedef struct {
    OffenceKind kind;
    uint32_t line, other_line; /* the latter is 0 if there is none */
    Space space;               /* SPACE_GENERIC if no memory is concerned */
    bool is_harmless;          /* by itself: two stores of one value, or garbage that has only been read */
} Offence;

typedef enum {
    ORDER_FIRST_WARP, /* a warp's lanes take turns, and the next warp runs only when they all wait */
    ORDER_LAST_WARP,
    ORDER_ONE_THREAD, /* a random thread runs until it waits */
    ORDER_RANDOM,
    ORDER_COUNT
} ThreadOrder;

typedef struct {
    const BlockProgram *program;
    uint32_t block_id;
    uint32_t data;    /* the seed of global memory, and of the numbers that are not given */
    uint32_t garbage; /* the seed of unwritten shared memory, and of absent lanes */
    ThreadOrder order;
    uint32_t order_seed;
} BlockRun;

typedef struct {
    VECTOR(Offence) offences; /* no two are the same */
    uint64_t digest;          /* of every address, and of every value that is stored in global memory */
} BlockOutcome;

BlockOutcome block_run(Arena *arena, const BlockRun *run);
