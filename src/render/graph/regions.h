/* A function's blocks as a tree of regions that can be folded, so that any graph can be shown in few nodes.

   The blocks are put in one order, in which each region is a range. A view is a set of open regions: a block
   is a node if all the regions around it are open, and is otherwise part of the node for the outermost closed
   one. The edges of a view are the listing's, between the nodes that hold their ends.

   No region has more than MOST_PARTS parts (blocks and regions directly in it), and the tree's depth is
   logarithmic in the number of blocks. To keep it so, some loops and branches in a deep nest get no region.
 */
#pragma once

#include "results/results.h"

enum {
    MOST_PARTS = 10
};

typedef enum {
    REGION_FUNCTION, /* the root, region 0, which is always open */
    REGION_LOOP,
    REGION_BRANCH, /* from a branch to just before its ways meet again; entered only at its first block */
    REGION_ARM,    /* one of those ways */
    REGION_REPEAT, /* near copies of the same instructions, as unrolling leaves */
    REGION_SPAN,   /* neighbours, grouped only to keep their parent's parts few */
    REGION_UNREACHABLE,
    REGION_SUBROUTINE, /* a callee that lies inside the function's machine code */
} RegionKind;

typedef struct {
    uint32_t blocks, instructions;
    uint32_t loops;              /* that it holds; a block's is the loop that it heads */
    uint32_t divergent_branches; /* blocks that end in one */
    uint32_t divergent_blocks;   /* that may run with only some threads */
    uint32_t tensor_ops;
    uint32_t findings;                 /* 0 without PART_FINDINGS */
    uint32_t accesses[SPACE_REGISTER]; /* by resolved Space */
    uint32_t live_peak, loop_depth;    /* these are maxima, not sums */
    uint32_t first_line, last_line;    /* positions; other blocks may lie between them */
} RegionTotals;

typedef struct {
    RegionKind kind;
    uint32_t parent;     /* NONE for the root */
    uint32_t begin, end; /* all the blocks inside it, as a range of the tree's `order` */
    uint32_t parts;      /* how many nodes take its place when it is opened */
    uint32_t loop;       /* for REGION_LOOP, the loop in the listing; else NONE */
    uint32_t copies;     /* for REGION_REPEAT; else 0 */
    const char *title;   /* "loop, depth 2" or "8 copies"; it holds none of the user's text */
    RegionTotals totals;
} Region;

typedef struct {
    SPAN(Region) regions; /* a region comes before those inside it, and siblings are in `order` */
    uint32_t block_count;
    uint32_t *order;            /* blocks; between reachable ones, only back edges go backwards */
    uint32_t *position;         /* by block: its place in `order` */
    uint32_t *region_of;        /* by block: the innermost */
    RegionTotals *block_totals; /* by block */
    uint32_t peak_block;        /* holds the listing's peak_instruction; or NONE */
    uint32_t hottest_loop;      /* a region, or NONE: a guess at where the time goes */
} RegionTree;

/* The function must have its listing. This takes nearly linear time. */
RegionTree region_tree(Arena *arena, const FunctionResult *function);

typedef struct {
    const SourceLocation *first; /* NULL if no instruction has a source line */
    uint32_t last_line;
} SourceRange;

/* The lines that the region has from its first source file. `places` gives each instruction's line, or is
   NULL for the one that location_shown() picks. */
SourceRange region_source_range(const RegionTree *tree, const Listing *listing, const SourceLocation **places,
                                const Region *region);

/* Says of each region whether it starts open. All do if the blocks fit in `budget` nodes. Otherwise the
   peak's block is shown and the hottest loop is opened, whatever that takes, and then as many more regions as
   fit. */
bool *regions_open_by_default(Arena *arena, const RegionTree *tree, uint32_t budget);

/* Opens a region and all those around it. */
void regions_reveal(const RegionTree *tree, bool *open, uint32_t region);

/* Opens more regions, the largest first, while the view stays within `budget` nodes. Only `within` and the
   regions inside it are considered, and repeats stay folded. */
void regions_open_more(const RegionTree *tree, bool *open, uint32_t within, uint32_t budget);

/* Returns, for each block, the outermost closed region around it, or NONE if the block is itself a node. */
uint32_t *regions_folded_into(Arena *arena, const RegionTree *tree, const bool *open);

uint32_t regions_node_count(const RegionTree *tree, const bool *open);

/* "function", "loop", "branch", "arm", "repeat", "span", "unreachable" or "subroutine". */
const char *region_kind_name(RegionKind kind);

/* Returns NONE for a finding about the function as a whole. */
uint32_t block_of_finding(const Listing *listing, const Finding *finding);

static inline int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline bool region_holds(const RegionTree *tree, uint32_t region, uint32_t block)
{
    const Region *range = &tree->regions.items[region];
    return tree->position[block] - range->begin < range->end - range->begin;
}
