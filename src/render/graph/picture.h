/* What the parts of a control-flow picture share while it is drawn. */
#pragma once

#include "render/graph/canvas.h"
#include "render/graph/cfg.h"

typedef struct {
    uint32_t block;  /* the first, if it is a folded region */
    uint32_t region; /* NONE for a block */
    Agnode_t *drawn;
} PictureNode;

typedef struct {
    Arena arena;
    const CfgView *view;
    const Listing *listing;
    Agraph_t *graph;
    VECTOR(PictureNode) nodes; /* in the tree's order */
    uint32_t *node_of;         /* by block */
    Shading shading;
    Findings *findings;  /* by block, in the order of their lines; after them, the function's own */
    IdVector *rejoining; /* by block: the blocks whose divergent branch reconverges there */
} Picture;

/* "line 12", or an address. */
const char *position_name(Arena *arena, const Picture *picture, uint32_t position);
/* "lines 12–20" with `kind` before it, or a range of addresses. */
const char *range_name(Arena *arena, const Picture *picture, const char *kind, const RegionTotals *totals);

/* The callee that a REGION_SUBROUTINE is a copy of. */
const char *subroutine_name(Arena *arena, const Picture *picture, uint32_t index);

/* Labels are markup. */
const char *block_label(Arena *arena, const Picture *picture, uint32_t block);
const char *region_label(Arena *arena, const Picture *picture, uint32_t index);

/* Appends the rows of a block's instructions to a table of BLOCK_COLUMNS. */
void add_block_rows(Arena *arena, GString *table, const Picture *picture, uint32_t block);
enum {
    BLOCK_COLUMNS = 5
};

/* Makes an instruction printable, and cuts long operand lists and the function's own name from it. */
const char *shorten_instruction(Arena *arena, const char *instruction, const char *function_name);
/* Highlights the result of that. */
const char *instruction_markup(Arena *arena, const char *text);

/* Tooltips are plain text. */
const char *block_tooltip(Arena *arena, const Picture *picture, uint32_t index);
const char *region_tooltip(Arena *arena, const Picture *picture, uint32_t index);

/* The title and the legend. They are the graph's own label, so that neither is a node. */
const char *cfg_caption(Arena *arena, const Picture *picture);

void add_edges(Picture *picture);
