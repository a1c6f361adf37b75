/* The stages that build a RegionTree. Each adds ranges of the order, and all the ranges nest. */
#pragma once

#include "render/graph/regions.h"

typedef struct {
    Arena *arena; /* for scratch */
    const Listing *listing;
    uint32_t *order, *position;
    uint32_t reachable; /* how many blocks are; they come first in the order */
    VECTOR(Region) regions;
} RegionBuilder;

/* A block, or a whole loop, among the members of the loop around it. */
typedef struct {
    uint32_t begin, end;
    uint32_t loop;          /* NONE for a block */
    uint32_t first_entered; /* the earliest position with an edge to it; NONE for the entry */
} Member;

typedef VECTOR(Member) Members;

/* Fills in the order. Returns each loop's members, in order, and after them those of the function. */
Members *order_blocks(RegionBuilder *builder);

/* Adds the function, loops, branches, arms and unreachable code. */
void add_structure(RegionBuilder *builder, const Members *members);

/* The landmarks are positions that start open. No run covers one, and the parts to each side of one are
   grouped, so that showing it takes few nodes. */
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
