/* Colours the nodes of a control-flow graph by one of their figures, for `cfg --color-by` and for the
   page. */
#pragma once

#include "render/graph/regions.h"

typedef enum {
    COLOR_BY_NOTHING,
    COLOR_BY_PRESSURE,
    COLOR_BY_DIVERGENCE,
    COLOR_BY_MEMORY,
    COLOR_BY_TENSOR,
    COLOR_BY_LOOPS,
    COLOR_BY_COUNT
} ColorBy;

typedef struct {
    const char *name;  /* of its class in the page's style sheet */
    const char *color; /* in a picture */
    const char *meaning;
} Shade;

typedef struct {
    const char *name, *title; /* NULL if nothing is shaded */
    VECTOR(Shade) legend;     /* from the lightest, which leaves a node unshaded, to the darkest */
    uint32_t *shades;         /* by node: an index in the legend */
} Shading;

/* A scale of amounts is fitted to the nodes, apart from the `outliers` that have the least. Those share the
   lightest colour of the scale. */
Shading shade_nodes(Arena *arena, ColorBy color_by, const RegionTotals *nodes, uint32_t count,
                    uint32_t outliers);

/* Puts a node's shade into words, so that nothing rests on colour alone. Returns NULL if there is nothing to
   add. */
const char *describe_shade(Arena *arena, ColorBy color_by, const RegionTotals *totals);
