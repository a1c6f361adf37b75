/* All the runs of a kernel with one shape of block. */
#pragma once

#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"
#include "results/results.h"

typedef struct {
    KernelCode *program;
    Launch launch; /* with a block, a grid and a cluster */
    Arena *room;
    uint64_t most_steps;
    uint64_t spare_steps; /* of those, for trying other sides of branches */
    SliceKind slice;
    Checks checks;
    Boxes boxes;
    uint32_t blocks, runs;
    bool is_refused; /* the kernel traps or fails an assertion, whatever its arguments are */
    uint64_t steps;
} Trial;

/* runs.c */
void run_trial(Trial *trial);

/* shapes.c */
typedef VECTOR(BlockShape) BlockShapes;
/* The shapes that a kernel may be meant for, with the likeliest first. */
BlockShapes guess_shapes(const KernelCode *program);
/* The axes of that special register which the kernel or its callees read, as bits. */
unsigned axes_read(const KernelCode *program, Special special);

/* merging.c */
/* A fault that stands for all those of one bug. */
typedef struct {
    Fault fault; /* a conflict's `other` comes first in the program */
    Rule rule;
    uint32_t copies;
    IdVector other_objects;  /* that the same bug affects */
    Site gap_begin, gap_end; /* a barrier anywhere after the first, up to the second, orders all its races */
} Bug;

typedef VECTOR(Bug) Bugs;
Bugs merge_faults(const Trial *trial);
/* True for an access past the end of dynamic shared memory. */
bool exceeds_launch(const KernelCode *program, const Fault *fault);
uint32_t iteration_at(uint64_t iterations, uint32_t depth);
/* How many of the loops around a site have their iterations recorded. */
uint32_t named_loop_count(const KernelCode *program, Site site);

/* elements.c */
/* "tile", or "the buffer in parameter 2". */
const char *name_object(Arena *arena, const KernelCode *program, uint32_t id);
/* Fills in the variable, the element and the offset. */
void describe_location(Arena *arena, const KernelCode *program, const Fault *fault, Story *story);

/* story.c */
Finding tell_story(Arena *arena, const Trial *trial, const Bug *bug);
