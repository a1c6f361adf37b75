/* What one step does to the registers and memory of a warp. */
#pragma once

#include "base/space.h"
#include "model/program.h"

typedef uint32_t LaneMask;

#define LANE_EACH(lane, mask)                                                                           \
    for (uint32_t lane##_left = (mask), lane; lane##_left && (lane = __builtin_ctz(lane##_left), true); \
         lane##_left &= lane##_left - 1)

enum {
    LOCAL_WORDS = 64
};

/* Global and shared memory hold nothing: other warps are taken to rewrite all of them at every step. */
typedef struct {
    BlockShape block;
    bool is_kernel;
    uint32_t first_thread; /* of the warp, within its block */
    uint64_t launch;       /* parameters and block ids follow from it */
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
    bool is_access;
    uint32_t bytes;                /* for each lane; given only by the accesses of every width */
    Space spaces[WARP_SIZE];       /* never generic */
    uint64_t addresses[WARP_SIZE]; /* within that space */
} Event;

/* Fills registers and local memory with garbage. Returns the lanes that the warp has. */
LaneMask machine_start(Machine *machine, const ModelProgram *program, uint32_t warp, GRand *random);

/* Completes an event of which `together` is given, all but for `split`. */
void machine_execute(Machine *machine, const Step *step, Event *event);
