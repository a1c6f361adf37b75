/* Chooses what a picture leaves folded. */
#include "render/graph/cfg.h"
#include "results/figures.h"

enum {
    FOLDED_PICTURE_NODES = 30,
    MOST_UNFOLDED_BLOCKS = 64, /* by default, a function with no more blocks than this is drawn whole */
};

/* True if the block is in focus or, in a view with no focus, if it changed. */
static bool is_wanted(const CfgView *view, uint32_t index)
{
    const ListedBlock *block = &view->function->listing->blocks.items[index];
    if (view->focused)
        return memchr(view->focused + block->begin, true, block->end - block->begin);
    return view->changes && view->changes->blocks[index].kind != BLOCK_SAME;
}

/* Shows the wanted blocks, from the top, until the budget is spent. Returns the first, or NONE. */
static uint32_t reveal_blocks(const CfgView *view, bool *open, uint32_t budget)
{
    const RegionTree *tree = &view->tree;
    uint32_t first = NONE;
    for (uint32_t position = 0; position < tree->block_count; position++) {
        uint32_t block = tree->order[position];
        if (!is_wanted(view, block))
            continue;
        if (first != NONE && !open[tree->region_of[block]] && regions_node_count(tree, open) >= budget)
            break;
        first = first == NONE ? block : first;
        regions_reveal(tree, open, tree->region_of[block]);
    }
    return first;
}

static bool *open_within_budget(Arena *arena, const CfgView *view, uint32_t budget)
{
    const RegionTree *tree = &view->tree;
    if (tree->block_count <= budget)
        return regions_open_by_default(arena, tree, budget);
    bool *open = ARENA_ZEROED(arena, bool, tree->regions.count);
    open[0] = true;
    uint32_t first = reveal_blocks(view, open, budget);
    if (first == NONE)
        return regions_open_by_default(arena, tree, budget);
    for (uint32_t region = tree->region_of[first]; view->focused && region != NONE;
         region = tree->regions.items[region].parent)
        regions_open_more(tree, open, region, budget);
    return open;
}

bool *choose_open_regions(Arena *arena, const CfgView *view, uint32_t budget, IdSpan expanded)
{
    const RegionTree *tree = &view->tree;
    if (!budget)
        budget = tree->block_count <= MOST_UNFOLDED_BLOCKS ? MOST_UNFOLDED_BLOCKS : FOLDED_PICTURE_NODES;
    bool *open = open_within_budget(arena, view, budget);
    VECTOR_EACH (region, expanded) {
        uint32_t allowed = regions_node_count(tree, open) + FOLDED_PICTURE_NODES;
        regions_reveal(tree, open, *region);
        regions_open_more(tree, open, *region, allowed);
    }
    return open;
}

const char *describe_folds(Arena *arena, const CfgView *view)
{
    static const char *const nouns[][2] = {
        [REGION_LOOP] = {"loop", "loops"},
        [REGION_BRANCH] = {"branch", "branches"},
        [REGION_ARM] = {"arm", "arms"},
        [REGION_REPEAT] = {"run of copies", "runs of copies"},
        [REGION_SPAN] = {"stretch", "stretches"},
        [REGION_UNREACHABLE] = {"unreachable part", "unreachable parts"},
        [REGION_SUBROUTINE] = {"subroutine", "subroutines"},
    };
    uint32_t counts[G_N_ELEMENTS(nouns)] = {0};
    uint32_t blocks = 0;
    uint32_t nodes = 0;
    VECTOR_EACH (region, view->tree.regions)
        if (!view->open[region - view->tree.regions.items] && view->open[region->parent]) {
            counts[region->kind]++;
            blocks += region->totals.blocks;
            nodes++;
        }
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (size_t kind = 0; kind < G_N_ELEMENTS(nouns); kind++)
        if (counts[kind])
            append_listed(kinds, ", ", "%u %s", counts[kind], nouns[kind][counts[kind] > 1]);
    return nodes ? arena_format(arena, "%u of %u blocks are folded into %s: %s", blocks,
                                view->tree.block_count, format_count(arena, nodes, "node"), kinds->str)
                 : NULL;
}

static bool path_ends_in(const char *path, const char *end)
{
    if (!path || !g_str_has_suffix(path, end))
        return false;
    size_t before = strlen(path) - strlen(end);
    return !before || strchr("/\\", path[before - 1]);
}

static bool comes_from(const SourceLocation *location, const char *file, uint32_t line)
{
    for (; location; location = location->inlined_at)
        if (location->line == line && path_ends_in(location->file, file))
            return true;
    return false;
}

bool *instructions_on_line(Arena *arena, const FunctionResult *function, const char *file, uint32_t line)
{
    const Listing *listing = function->listing;
    bool *marked = ARENA_ZEROED(arena, bool, listing->instructions.count);
    bool found = false;
    for (uint32_t at = 0; at < listing->instructions.count; at++) {
        const ListedInstruction *instruction = &listing->instructions.items[at];
        bool is_next = !found && instruction->position > line && line >= function->line;
        marked[at] =
            file ? comes_from(instruction->source, file, line) : instruction->position == line || is_next;
        found |= marked[at];
    }
    return found ? marked : NULL;
}
