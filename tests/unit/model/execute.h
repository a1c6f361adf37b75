/* What one step does to the registers and memory of a warp. */
#pragma once

#include "model/program.h"

typedef uint32_t LaneMask;

#define LANE_EACH(lane, mask)                                                                           \
    for (uint32_t lane##_left = (mask), lane; lane##_left && (lane = __builtin_ctz(lane##_left), true); \
         lane##_left &= lane##_left - 1)

enum {
    LOCAL_WORDS = 64,
    WINDOW_BITS = 40,
};

/* Where a space starts among generic addresses. */
static inline uint64_t window(Space space)
{
    return (uint64_t)space << WINDOW_BITS;
}

/* 32 bits that look random. */
uint64_t scramble(uint64_t a, uint64_t b);

/* Global and shared memory hold nothing: other warps are taken to rewrite all of them at every step. */
typedef struct {
    BlockShape block;
    bool is_kernel;
    uint32_t first_thread; /* of the warp, within its block */
    uint64_t launch;       /* parameters follow from it */
    uint32_t block_id;
    const uint64_t *symbols; /* a variable's address, or a parameter's value */
    uint64_t time;
    uint64_t registers[REGISTER_COUNT][WARP_SIZE];
    bool carries[WARP_SIZE];
    uint32_t local[WARP_SIZE][LOCAL_WORDS];
} Machine;

/* What the threads that reached a step together did there. */
typedef struct {
    uint32_t step;
    LaneMask together;
    LaneMask executing; /* those whose guard held */
    uint64_t first_operands[WARP_SIZE];
    uint64_t results[WARP_SIZE]; /* of the operation, for those */
    bool split;                  /* they did not all go the same way */
    LaneMask misled;             /* those that shuffled from a lane that took no part */
    bool is_access;
    uint32_t bytes;                /* for each lane; given only by the accesses of every width */
    Space spaces[WARP_SIZE];       /* never generic */
    uint64_t addresses[WARP_SIZE]; /* within that space */
} Event;

/* Fills registers and local memory with garbage. Returns the lanes that the warp has. */
LaneMask machine_start(Machine *machine, const ModelProgram *program, uint32_t warp, GRand *random);

/* Completes an event of which `together` is given, all but for `split`. */
void machine_execute(Machine *machine, const Step *step, Event *event);

/* The same for one lane, in an event of which `executing` and `first_operands` are given. */
void machine_execute_lane(Machine *machine, const Step *step, Event *event, uint32_t lane);

uint64_t machine_read(const Machine *machine, StepArgument argument, uint32_t lane);
/* Does nothing if the step has fewer results. */
void machine_write(Machine *machine, const Step *step, uint32_t index, uint32_t lane, uint64_t value);

static inline bool guard_holds(const Machine *machine, const Step *step, uint32_t lane)
{
    return !step_is_guarded(step) || machine_read(machine, step->guard, lane) != step->guard_negated;
}
