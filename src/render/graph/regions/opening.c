/* Chooses which regions are open, and works out what a view then shows. */
#include "render/graph/regions.h"

void regions_reveal(const RegionTree *tree, bool *open, uint32_t region)
{
    for (; region != NONE; region = tree->regions.items[region].parent)
        open[region] = true;
}

uint32_t *regions_folded_into(Arena *arena, const RegionTree *tree, const bool *open)
{
    uint32_t *folded = ARENA_NONES(arena, tree->block_count);
    for (uint32_t index = 1, done = 0; index < tree->regions.count; index++) {
        const Region *region = &tree->regions.items[index];
        if (open[index] || region->begin < done)
            continue;
        for (done = region->begin; done < region->end; done++)
            folded[tree->order[done]] = index;
    }
    return folded;
}

uint32_t regions_node_count(const RegionTree *tree, const bool *open)
{
    uint32_t nodes = tree->block_count;
    for (uint32_t index = 1, done = 0; index < tree->regions.count; index++) {
        const Region *region = &tree->regions.items[index];
        if (open[index] || region->begin < done)
            continue;
        nodes -= region->totals.blocks - 1;
        done = region->end;
    }
    return nodes;
}

/* A region has at least as many instructions as one inside it, so it is sorted before that one. */
static int compare_by_size(const void *left, const void *right)
{
    const Region *a = *(const Region *const *)left;
    const Region *b = *(const Region *const *)right;
    return a->totals.instructions != b->totals.instructions
               ? COMPARE(b->totals.instructions, a->totals.instructions)
               : COMPARE(a, b);
}

void regions_open_more(const RegionTree *tree, bool *open, uint32_t within, uint32_t budget)
{
    g_auto(Arena) scratch = {0};
    const Region *regions = tree->regions.items;
    VECTOR(const Region *) candidates = {0};
    for (uint32_t at = within; at < tree->regions.count && regions[at].begin < regions[within].end; at++)
        if (!open[at] && regions[at].kind != REGION_REPEAT)
            VECTOR_PUSH(&scratch, candidates, &regions[at]);
    VECTOR_SORT(candidates, compare_by_size);
    uint32_t nodes = regions_node_count(tree, open);
    VECTOR_EACH (candidate, candidates) {
        const Region *region = *candidate;
        if (open[region->parent] && (region->parts == 1 || nodes + region->parts - 1 <= budget)) {
            open[region - regions] = true;
            nodes += region->parts - 1;
        }
    }
}

bool *regions_open_by_default(Arena *arena, const RegionTree *tree, uint32_t budget)
{
    bool *open = arena_fill(arena, tree->regions.count, tree->block_count <= budget);
    open[0] = true;
    if (tree->peak_block != NONE)
        regions_reveal(tree, open, tree->region_of[tree->peak_block]);
    if (tree->hottest_loop != NONE) {
        regions_reveal(tree, open, tree->hottest_loop);
        regions_open_more(tree, open, tree->hottest_loop, budget);
    }
    regions_open_more(tree, open, 0, budget);
    return open;
}
