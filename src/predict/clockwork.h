/* The time of a launch, from what it asks of each part of the GPU.

   Each instruction makes a *demand* of some cycles on each resource of its SM. Barriers cut a block into
   *phases*. A block that runs alone takes, in each phase, the longer of its busiest resource and of one
   warp's latency. The blocks that share an SM then fill each other's gaps, until the busiest resource is
   full. Two things that take about as long never overlap fully, so each "longer of" is a p-norm. */
#pragma once

#include "predict/workload.h"

enum {
    SCHEDULERS = 4,
    PORT_BYTES = 64, /* between an SM and L2, for each cycle */
};

static const double ATOMIC_CYCLES = 2.5;      /* between two on one sector */
static const double BLOCK_START_CYCLES = 300; /* from one block's end until the next in its place runs */
static const double BLOCKS_PER_CYCLE = 1;     /* that the whole GPU can start */
static const double LAUNCH_US = 2.5;

typedef enum {
    ON_ISSUE,
    ON_FP32,
    ON_IMAD,
    ON_ALU,
    ON_FP16,
    ON_FP64,
    ON_SPECIAL,
    ON_TENSOR,
    ON_CONSTANT,
    /* Shared memory and L1 are one unit, with a stage that takes requests and one that moves data. */
    ON_SHARED_REQUESTS,
    ON_SHARED_DATA,
    ON_L1_REQUESTS,
    ON_L1_DATA,
    ON_PORT, /* for what a warp waits for */
    /* These are in bytes, and belong to the whole GPU. */
    ON_L2,
    ON_L2_AGAIN, /* a store takes two turns there, and so does a sector that comes without the rest of its
                    line */
    ON_DRAM,
    ON_LATENCY, /* of the busiest warp */
    RESOURCE_COUNT
} Resource;

typedef struct {
    double of[RESOURCE_COUNT];
} Demand;

struct Clockwork {
    const Profile *profile;
    const Placement *placement;
    Caches caches;
    Demand *demands;   /* by site, for the whole launch */
    uint32_t *phases;  /* by site */
    SPAN(Demand) sums; /* by phase */
};

/* demands.c */
void add_demand(Demand *sum, const Demand *more, double times);

/* In FLOPs for each SM and cycle. */
double tensor_rate(const Placement *placement, const WorkSite *site);

/* time.c */

/* The launch in one figure for each thing that can bound it. Cycles are for a block, on average. */
typedef struct {
    Demand total;
    double alone;
    double hertz;
} Summary;

Summary summarise(const Clockwork *clockwork, const Demand *phases);
double microseconds(const Clockwork *clockwork, const Summary *summary);

/* Of shared memory and L1 together. */
double memory_cycles(const Demand *demand);

/* For a block, while that many SMs share L2 and DRAM. */
double l2_cycles(const Placement *placement, const Summary *summary, double busy_sms);
double dram_cycles(const Placement *placement, const Summary *summary, double busy_sms);

/* The blocks of a full wave. */
double wave_blocks(const Placement *placement);
double cycles_of_wave(const Placement *placement, const Summary *summary, double blocks);
