/* Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems", 2005). The simple
   iterative method is quadratic on a ladder of early exits. Nodes here are preorder numbers. */
#include "ir/graph.h"

typedef struct {
    uint32_t *semi;
    uint32_t *ancestor; /* compressed as paths are walked */
    uint32_t *least;    /* the least semidominator on the path up to `ancestor` */
    uint32_t *path;
} Forest;

/* The least semidominator among the ancestors of `node` that are above `done`, itself included. */
static uint32_t least_on_path(Forest *forest, uint32_t node, uint32_t done)
{
    uint32_t length = 0;
    for (; forest->ancestor[node] > done; node = forest->ancestor[node])
        forest->path[length++] = node;
    while (length > 0) {
        uint32_t below = forest->path[--length];
        forest->least[below] = MIN(forest->least[below], forest->least[node]);
        forest->ancestor[below] = forest->ancestor[node];
        node = below;
    }
    return forest->least[node];
}

static uint32_t *find_semidominators(Arena *arena, const Graph *graph, const Search *search)
{
    uint32_t count = search->reached;
    Forest forest = {ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, uint32_t, count),
                     ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, uint32_t, count)};
    for (uint32_t at = count; at-- > 1;) {
        uint32_t node = search->in_preorder[at];
        uint32_t semi = forest.ancestor[at] = search->preorder[search->parent[node]];
        VECTOR_EACH (predecessor, lists_at(graph->predecessors, node)) {
            uint32_t from = search->preorder[*predecessor];
            uint32_t candidate = from == NONE || from <= at ? from : least_on_path(&forest, from, at);
            semi = MIN(semi, candidate);
        }
        forest.semi[at] = forest.least[at] = semi;
    }
    return forest.semi;
}

static void number_tree(Arena *arena, Dominators *tree, const Search *search, uint32_t node_count)
{
    for (uint32_t at = search->reached; at-- > 0;) {
        uint32_t node = search->in_preorder[at];
        tree->size[node]++;
        if (at > 0)
            tree->size[tree->parent[node]] += tree->size[node];
    }
    uint32_t *used = ARENA_ZEROED(arena, uint32_t, node_count);
    for (uint32_t at = 1; at < search->reached; at++) {
        uint32_t node = search->in_preorder[at];
        uint32_t parent = tree->parent[node];
        tree->first[node] = tree->first[parent] + 1 + used[parent];
        used[parent] += tree->size[node];
    }
}

static void attach(Dominators *tree, uint32_t node, uint32_t parent)
{
    const uint32_t *depth = tree->depth;
    uint32_t far = tree->leap[parent];
    bool is_even = depth[parent] - depth[far] == depth[far] - depth[tree->leap[far]];
    tree->parent[node] = parent;
    tree->leap[node] = is_even ? tree->leap[far] : parent;
    tree->depth[node] = depth[parent] + 1;
}

Dominators graph_dominators(Arena *arena, const Graph *graph, const Search *search)
{
    Dominators tree = {ARENA_NONES(arena, graph->count), ARENA_ZEROED(arena, uint32_t, graph->count),
                       ARENA_ZEROED(arena, uint32_t, graph->count),
                       ARENA_ZEROED(arena, uint32_t, graph->count),
                       ARENA_ZEROED(arena, uint32_t, graph->count)};
    const uint32_t *semi = find_semidominators(arena, graph, search);
    tree.leap[search->in_preorder[0]] = search->in_preorder[0];
    for (uint32_t at = 1; at < search->reached; at++) {
        uint32_t node = search->in_preorder[at];
        uint32_t above = search->parent[node];
        while (search->preorder[above] > semi[at])
            above = search->preorder[tree.leap[above]] > semi[at] ? tree.leap[above] : tree.parent[above];
        attach(&tree, node, above);
    }
    number_tree(arena, &tree, search, graph->count);
    return tree;
}
