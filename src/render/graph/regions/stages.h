/* The stages that build a RegionTree. Each adds regions as ranges of the blocks' order, and any two ranges
   either nest or are apart. */
#pragma once

#include "render/graph/regions.h"

typedef struct {
    Arena *arena; /* for scratch */
    const Listing *listing;
    uint32_t *order, *position;
    uint32_t reachable; /* the number of reachable blocks, which come first in the order */
    VECTOR(Region) regions;
} RegionBuilder;

/* A direct member of a loop or of the function: a block, or a whole inner loop. */
typedef struct {
    uint32_t begin, end;
    uint32_t loop;          /* NONE for a block */
    uint32_t first_entered; /* the earliest position with an edge to it; NONE for the entry */
} LoopMember;

typedef VECTOR(LoopMember) LoopMembers;

/* Fills in the order. Returns each loop's members, in order, and after them those of the function. */
LoopMembers *order_blocks(RegionBuilder *builder);

/* Adds the function, loops, branches, arms and unreachable code. */
void add_structure(RegionBuilder *builder, const LoopMembers *members);

/* The landmarks are the positions that are shown at first. No repeat covers one. The parts on each side of
   one are grouped, so that showing it takes few nodes. */
void add_repeats(RegionBuilder *builder, IdSpan landmarks);

void add_spans(RegionBuilder *builder);

/* Of two regions with the same range, the one that was added first is the outer. */
void add_region(RegionBuilder *builder, RegionKind kind, uint32_t begin, uint32_t end);

/* Sorts the regions into preorder, and sets their parents and their counts of parts. */
void nest_regions(RegionBuilder *builder);

static inline uint32_t region_size(const Region *region)
{
    return region->end - region->begin;
}
