/* Each scale grows darker step by step, so that it keeps its order in grey and with any colour vision. Every
   colour is light enough to carry dark text. */
#include "render/graph/shading.h"

#include "results/figures.h"

static const Shade ramp[] = {{"1", .color = "#fffef0"},
                             {"2", .color = "#fff8cf"},
                             {"3", .color = "#ffeba8"},
                             {"4", .color = "#ffd68a"},
                             {"5", .color = "#fdb97a"}};

/* These run from the cheapest space to the costliest. Parameters are too cheap to count. */
static const struct {
    Space space;
    const char *color;
} spaces[] = {
    {SPACE_CONST, "#eef6fc"},   {SPACE_SHARED, "#cfe6f7"}, {SPACE_GLOBAL, "#ffeba8"},
    {SPACE_GENERIC, "#e3cbe8"}, {SPACE_LOCAL, "#fdb97a"},
};

static const struct {
    const char *name, *title;
    const char *unshaded; /* what no shade means */
} colorings[COLOR_BY_COUNT] = {
    [COLOR_BY_PRESSURE] = {"pressure", "most live registers", "0"},
    [COLOR_BY_DIVERGENCE] = {"divergence", "threads that run the block", "all together"},
    [COLOR_BY_MEMORY] = {"memory", "costliest space used", "none"},
    [COLOR_BY_TENSOR] = {"tensor", "matrix multiplies", "0"},
    [COLOR_BY_LOOPS] = {"loops", "loop depth", "0"},
};

/* For divergence and memory, the amount is already an index in the legend. */
static uint32_t amount_of(ColorBy color_by, const RegionTotals *totals)
{
    uint32_t costliest = G_N_ELEMENTS(spaces);
    switch (color_by) {
    case COLOR_BY_PRESSURE:
        return totals->live_peak;
    case COLOR_BY_TENSOR:
        return totals->tensor_ops;
    case COLOR_BY_LOOPS:
        return totals->loop_depth;
    case COLOR_BY_DIVERGENCE:
        return totals->divergent_blocks > 0;
    case COLOR_BY_MEMORY:
        while (costliest && !totals->accesses[spaces[costliest - 1].space])
            costliest--;
        return costliest;
    default:
        return 0;
    }
}

/* Splits the amounts above 0 into equal ranges, of which the last is always the darkest. Then replaces each
   amount by its range. */
static void fit_scale(Arena *arena, Shading *shading, uint32_t count, uint32_t outliers)
{
    const uint32_t *amounts = arena_copy(arena, shading->shades, count * sizeof *amounts);
    IdVector sorted = {0};
    for (uint32_t node = 0; node < count; node++)
        if (amounts[node])
            VECTOR_PUSH(arena, sorted, amounts[node]);
    if (!sorted.count)
        return;
    VECTOR_SORT(sorted, compare_ids);
    uint32_t most = VECTOR_LAST(sorted);
    uint64_t steps = MIN(most - sorted.items[0] + 1, G_N_ELEMENTS(ramp));
    uint64_t least = MIN(sorted.items[MIN(outliers, sorted.count - 1)], most - steps + 1);
    for (uint32_t step = 0, low = sorted.items[0]; step < steps; step++) {
        uint32_t high = (uint32_t)(least + (most - least + 1) * (step + 1) / steps - 1);
        Shade shade = ramp[G_N_ELEMENTS(ramp) - steps + step];
        shade.meaning =
            low == high ? arena_format(arena, "%u", low) : arena_format(arena, "%u–%u", low, high);
        VECTOR_PUSH(arena, shading->legend, shade);
        for (uint32_t node = 0; node < count; node++)
            if (amounts[node] >= low)
                shading->shades[node] = step + 1;
        low = high + 1;
    }
}

Shading shade_nodes(Arena *arena, ColorBy color_by, const RegionTotals *nodes, uint32_t count,
                    uint32_t outliers)
{
    Shading shading = {colorings[color_by].name, colorings[color_by].title,
                       .shades = ARENA_ARRAY(arena, uint32_t, count)};
    for (uint32_t node = 0; node < count; node++)
        shading.shades[node] = amount_of(color_by, &nodes[node]);
    VECTOR_PUSH(arena, shading.legend, (Shade){"none", "#ffffff", colorings[color_by].unshaded});
    if (color_by == COLOR_BY_DIVERGENCE) {
        VECTOR_PUSH(arena, shading.legend, (Shade){ramp[2].name, ramp[2].color, "maybe only some"});
    } else if (color_by == COLOR_BY_MEMORY) {
        for (size_t at = 0; at < G_N_ELEMENTS(spaces); at++)
            VECTOR_PUSH(
                arena, shading.legend,
                (Shade){space_name(spaces[at].space), spaces[at].color, space_name(spaces[at].space)});
    } else {
        fit_scale(arena, &shading, count, outliers);
    }
    return shading;
}

const char *describe_shade(Arena *arena, ColorBy color_by, const RegionTotals *totals)
{
    if (!amount_of(color_by, totals))
        return NULL;
    if (color_by == COLOR_BY_TENSOR)
        return arena_format(arena, "%u tensor", totals->tensor_ops);
    if (color_by != COLOR_BY_MEMORY)
        return color_by == COLOR_BY_DIVERGENCE ? "under divergence" : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t at = G_N_ELEMENTS(spaces); at-- > 0;)
        if (totals->accesses[spaces[at].space])
            append_listed(text, ", ", "%u %s", totals->accesses[spaces[at].space],
                          space_name(spaces[at].space));
    return arena_string(arena, text->str);
}
