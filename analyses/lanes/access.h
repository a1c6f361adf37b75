/* What one warp's memory access costs, in the model that docs/lanes.md describes. */
#pragma once

#include "analyses/analysis.h"

enum {
    WIDEST_VECTOR = 16 /* in bytes */
};

/* A figure is 0 where it is not known, or does not apply to the space. */
typedef struct {
    /* With all the lanes active. */
    uint8_t sectors, conflict_ways;
    /* Without the lanes that a guard or a branch is known to keep away; the verdicts rest on these. */
    uint8_t active_sectors, active_ways;
    uint8_t needed_sectors; /* the fewest that would hold the same bytes */
    /* Where a run-time pitch scales the lanes' global addresses: how many rows they fall into, and the
       sectors that they touch if no two rows share one. `needed_sectors` is then set too. */
    uint8_t pitched_rows, pitched_sectors;
    int64_t stride; /* bytes from each lane to the next if that is one number, else 0 */
    bool is_uncoalesced, is_conflicting;
    /* Beyond the sectors needed, if the access is uncoalesced or its rows are far apart. */
    uint8_t wasted_sectors;
    /* The sum over the phases of their ways less one. A merged vector's are counted at its first access. */
    uint8_t wasted_wavefronts;
    /* What each lane moves in the request that the access makes to that space; 0 if it makes none, as when
       ptxas merges it into an earlier one. */
    uint8_t global_request_bytes, shared_request_bytes;
    uint8_t merged_bytes;        /* of the vector that ptxas makes it part of, whose figures it has; else 0 */
    bool rests_on_guessed_shape; /* the block's shape is not known, and the function reads %tid.y or %tid.z */
    bool may_be_split_vector;    /* it is in a -G build, and an optimiser would end the waste with a vector */
} AccessCost;

/* For any instruction of which is_access() holds. A cp.async has the sectors of its source, and the conflicts
   of its destination. */
AccessCost access_cost(Analysis *analysis, const Instruction *instruction);

/* The addresses behind that cost. */
typedef struct {
    LanePattern global, shared;
} AccessLanes;

AccessLanes access_lanes(Analysis *analysis, const Instruction *instruction);

static inline bool is_within_a_vector(int64_t stride)
{
    return stride && stride >= -WIDEST_VECTOR && stride <= WIDEST_VECTOR;
}

/* True if at least half of the sectors are wasted, and more than the one that misalignment costs. */
static inline bool wastes_sectors(unsigned sectors, unsigned needed)
{
    return sectors >= 2 * needed && sectors > needed + 1;
}
