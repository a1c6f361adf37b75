/* A kernel as the machine instructions that one warp issues, in order. There is one schedule of what the PTX
   is expected to become and, with a cubin, another of what ptxas made. */
#pragma once

#include "analyses/analysis.h"

typedef enum {
    PIPE_FP32,
    PIPE_IMAD,
    PIPE_ALU,
    PIPE_FP16,
    PIPE_FP64,
    PIPE_XU,
    PIPE_TENSOR,
    PIPE_LSU,
    PIPE_TEX,
    PIPE_CONSTANT,
    PIPE_UNIFORM,
    PIPE_CONTROL,
    PIPE_COUNT
} Pipe;

/* The work that ptxas keeps, however it arranges the code. The two schedules are matched by these. */
typedef enum {
    LANDMARK_GLOBAL_LOAD,
    LANDMARK_GLOBAL_STORE,
    LANDMARK_SHARED_LOAD,
    LANDMARK_SHARED_STORE,
    LANDMARK_ATOMIC,
    LANDMARK_COPY,
    LANDMARK_BARRIER,
    LANDMARK_SHUFFLE,
    LANDMARK_MULTIPLY,
    LANDMARK_FLOAT,
    LANDMARK_DOUBLE,
    LANDMARK_SPECIAL,
    /* ptxas adds and removes these freely. */
    LANDMARK_LOCAL_LOAD,
    LANDMARK_LOCAL_STORE,
    LANDMARK_OTHER,
    LANDMARK_COUNT,
    FIRST_LOOSE_LANDMARK = LANDMARK_LOCAL_LOAD
} Landmark;

enum {
    SCOREBOARD_COUNT = 32,
    WORD_BYTES = 4,
};

/* One machine instruction, or several alike that one PTX instruction becomes. */
typedef struct {
    union {
        uint32_t site;   /* in PTX */
        uint32_t callee; /* in machine code: the first block of the subroutine that it calls, or NONE */
    };
    uint32_t awaited; /* a bit for each scoreboard */
    float size;       /* of its landmark: words for each thread, FLOPs, or instructions */
    uint16_t stall;   /* the cycles before the next can issue, if nothing has to be waited for */
    uint8_t count;
    uint8_t pipe, landmark;
    uint8_t scoreboard; /* that it sets; SCOREBOARD_COUNT for none */
    uint8_t pending;    /* the latest groups of copies that it does not wait for */
    bool is_guarded;
    bool is_commit; /* its scoreboard stands for a group of copies */
} Issue;

/* Blocks are in reverse postorder, with each region's together. */
typedef struct {
    uint32_t begin, end;    /* its issues */
    uint32_t region;        /* the innermost */
    uint32_t dominator;     /* the immediate one; NONE for the first block of a routine */
    BlockId original;       /* in its function */
    IdVector successors;    /* NONE stands for leaving the routine */
    bool follows_dominator; /* every way on from that comes here */
} FlowBlock;

/* A routine or a loop. Its first block is its header, and the regions inside it come straight after it. */
typedef struct {
    uint32_t begin, end;
    uint32_t parent; /* NONE for a routine */
    uint32_t depth;
    const char *name; /* of a routine; NULL for the kernel */
} Region;

struct Schedule {
    VECTOR(Issue) issues;
    VECTOR(FlowBlock) blocks;
    VECTOR(Region) regions;
};

/* Adds the issues of one block. */
typedef void BlockScheduler(void *context, BlockId block);

/* Adds a function, and the subroutines in its machine code. Returns the place of each of its blocks. */
const uint32_t *schedule_function(Schedule *schedule, Analysis *analysis, Arena *kept,
                                  BlockScheduler *scheduler, void *context);

Landmark landmark_of_access(const Operation *operation, Space space);

/* The loose landmarks are summed as instructions, all under the first of them. */
void add_landmark_sizes(const Schedule *schedule, uint32_t block, double sizes[LANDMARK_COUNT]);
/* A multiply's size as a landmark. */
float size_of_multiply(Analysis *analysis, const Instruction *instruction);

static inline bool region_has(const Region *region, uint32_t block)
{
    return block >= region->begin && block < region->end;
}

static inline bool is_header(const Schedule *schedule, uint32_t block)
{
    return schedule->regions.items[schedule->blocks.items[block].region].begin == block;
}

#define ISSUE_EACH(issue, schedule, block)                                                      \
    for (const Issue *issue = (schedule)->issues.items + (schedule)->blocks.items[block].begin; \
         issue < (schedule)->issues.items + (schedule)->blocks.items[block].end; issue++)

/* expansion.c: what ptxas is expected to make of one PTX instruction. */
typedef struct {
    uint8_t counts[PIPE_COUNT];
    Pipe pipe; /* that gives its result */
    Landmark landmark;
    float size;
} Expansion;

Expansion expansion_of(Analysis *analysis, const Instruction *instruction);

/* The FLOPs of one thread, which are 0 for all but adds and multiplies. */
unsigned thread_flops(const Operation *operation);

/* modelled.c: adds a function of PTX, in the order that ptxas is expected to give it. */
const uint32_t *schedule_ptx(Schedule *schedule, Analysis *analysis, uint32_t first_site, Arena *kept);
