/* The asynchronous units of sm_90 and later: wgmma, tcgen05, tensor maps and cluster launch control. */
#pragma once

#include "exec/mbarrier.h"

enum {
    /* Along K, a dense multiply reads this much of each row, whatever its type. */
    MULTIPLY_ROW_BYTES = 32,
};

/* A matrix in shared memory, as a descriptor gives it. */
typedef struct {
    uint64_t descriptor;
    uint32_t swizzle_bytes;   /* the width of its pattern; 16 if it has none */
    uint32_t first_row, rows; /* along M or N */
    uint32_t row_bytes;       /* along K */
    uint32_t element_bits;
    bool is_transposed; /* M or N is the direction in which its elements are adjacent */
} SharedMatrix;

/* descriptors.c */
void read_shared_matrix(const Toucher *toucher, unsigned lane, uint32_t block, SharedMatrix matrix);

/* wgmma.c */
StepResult run_wgmma(Step *step);
/* For an instruction that reads the result of a wgmma. True if it only moves one that is not ready, which
   this has then done. */
bool watch_accumulators(Step *step);

/* tcgen05.c */
StepResult run_tcgen05(Step *step);

/* launch_control.c */
void run_launch_control(Step *step);

/* maps.c */
typedef struct {
    uint64_t bytes;
    bool is_guessed;
} CopySize;

void run_map_instruction(Step *step);
/* The bytes of a box that the launch gives or the kernel sets, or else 0. `key` then stands for the map. */
uint64_t stated_box_bytes(Step *step, const Operand *operand, unsigned lane, uint64_t *key);
/* The bytes that one copy of the map moves to or from `shared`. Where that is not known, it is 0, and the run
   becomes a survey. `mbarrier` is NULL for a copy out of shared memory. */
CopySize box_size(Step *step, const Operand *operand, unsigned lane, const Location *shared,
                  const Mbarrier *mbarrier);

/* boxes.c: infers the boxes that the launch does not give, from what a survey saw. */
typedef struct {
    const char *name; /* "parameter 2" */
    CopySize size;    /* no bytes until it has been inferred */
    const char *basis;
    uint64_t bound; /* that the places of its copies put on it */
} Box;

/* The copies of one map to or from one place. */
typedef struct {
    uint32_t box;
    uint32_t mbarrier; /* NONE for copies out of shared memory */
    uint64_t address;
    uint32_t count;
} SurveyedCopies;

struct Boxes {
    Arena *arena;
    VECTOR(Box) all;
    IdMap ids;
    VECTOR(SurveyedCopies) copies;
    IdMap copy_ids;
};

void survey_copy(Step *step, uint32_t id, const Location *shared, const Mbarrier *mbarrier);
/* After a survey. Every box that it met then has a size. */
void infer_boxes(Machine *machine);
