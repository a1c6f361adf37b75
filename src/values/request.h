/* What it costs for a warp to access memory at known addresses, in the model that docs/lanes.md describes. */
#pragma once

#include "ir/operation.h"
#include "values/lanes.h"

enum {
    SECTOR_BYTES = 32,
    BANK_BYTES = 4,
    BANK_COUNT = 32,
    WAVEFRONT_BYTES = BANK_COUNT * BANK_BYTES,
    CACHE_LINE_SECTORS = 4,
    MATRIX_ROW_BYTES = 16,
    ROWS_PER_MATRIX = 8,
    MOST_LANE_BYTES = 32,
    MOST_SECTORS = 2 * WARP_SIZE, /* a lane's bytes may lie across two */
};

/* The vector that ptxas makes an access part of. */
typedef struct {
    uint8_t bytes;      /* 0 if the access stays as it is written */
    bool follows_first; /* an earlier access makes the vector's request */
} Merge;

typedef struct {
    uint64_t addresses[WARP_SIZE];
    LaneMask lanes; /* that are active */
    uint32_t bytes; /* at each address */
} WarpRequest;

typedef struct {
    uint64_t numbers[MOST_SECTORS]; /* in order */
    unsigned count;
    unsigned bytes; /* that the request moves, each counted once */
} Sectors;

void list_sectors(const WarpRequest *request, Sectors *sectors);

static inline unsigned sectors_needed(unsigned bytes)
{
    return (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
}

/* How many lanes shared memory serves at once. Only those of a plain load may pair up. */
unsigned phase_lanes(const WarpRequest *request, bool is_plain_load);

typedef struct {
    unsigned ways;       /* of the worst phase */
    unsigned wavefronts; /* the ways of all the phases */
    unsigned phases;     /* that have an active lane */
} BankCost;

BankCost bank_cost(const WarpRequest *request, unsigned lanes_per_phase);

/* The lanes that give the address of a row to ldmatrix or stmatrix. */
LaneMask row_lanes(const Operation *operation);
