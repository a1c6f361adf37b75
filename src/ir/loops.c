/* The loop forest of Havlak, "Nesting of Reducible and Irreducible Loops" (1997). Headers are taken from the
   innermost out, and each loop that is found is collapsed into its header. As in Ramalingam, "Identifying
   Loops in Almost Linear Time" (1999), an edge into a loop's side is set aside until a header leads to its
   source too. */
#include "ir/graph.h"

typedef struct {
    uint32_t merged_into; /* union-find; itself until it joins a loop */
    uint32_t header;      /* of the innermost loop that it is in and does not head, or NONE */
    uint32_t loop_count;  /* if it heads a loop, that one and those inside it; else 0 */
    /* The lowest preorder number under which a side entry of its loop was set aside, or NONE. */
    uint32_t earliest_entry;
    IdPairs set_aside;     /* sources and headers of side entries, whose nearest common ancestor it is */
    IdVector side_entries; /* the sources of those into its loop that are no longer set aside */
} Node;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const Search *search;
    Node *nodes;
    IdVector work;
} Finder;

static uint32_t representative(Node *nodes, uint32_t node)
{
    while (nodes[node].merged_into != node)
        node = nodes[node].merged_into = nodes[nodes[node].merged_into].merged_into;
    return node;
}

static bool is_ancestor(const Search *search, uint32_t above, uint32_t below)
{
    return search->preorder[above] <= search->preorder[below] &&
           search->preorder[below] <= search->last[above];
}

static void set_entry_aside(Finder *finder, uint32_t source, uint32_t header)
{
    const Search *search = finder->search;
    uint32_t ancestor = source;
    while (!is_ancestor(search, ancestor, header))
        ancestor = search->parent[ancestor];
    VECTOR_PUSH(finder->arena, finder->nodes[ancestor].set_aside, (IdPair){source, header});
    finder->nodes[header].earliest_entry =
        MIN(finder->nodes[header].earliest_entry, search->preorder[ancestor]);
}

static void add_member(Finder *finder, uint32_t header, uint32_t node)
{
    Node *nodes = finder->nodes;
    node = representative(nodes, node);
    if (node == header)
        return;
    if (!is_ancestor(finder->search, header, node)) {
        set_entry_aside(finder, node, header);
        return;
    }
    nodes[node].merged_into = nodes[node].header = header;
    nodes[header].loop_count += nodes[node].loop_count;
    nodes[header].earliest_entry = MIN(nodes[header].earliest_entry, nodes[node].earliest_entry);
    VECTOR_PUSH(finder->arena, finder->work, node);
}

static void find_loop(Finder *finder, uint32_t header)
{
    VECTOR_EACH (entry, finder->nodes[header].set_aside) {
        Node *entered = &finder->nodes[representative(finder->nodes, entry->id)];
        VECTOR_PUSH(finder->arena, entered->side_entries, entry->key);
    }
    VECTOR_EACH (latch, lists_at(finder->graph->predecessors, header)) {
        if (is_ancestor(finder->search, header, *latch)) {
            finder->nodes[header].loop_count = MAX(1, finder->nodes[header].loop_count);
            add_member(finder, header, *latch);
        }
    }
    while (finder->work.count) {
        uint32_t member = VECTOR_POP(finder->work);
        VECTOR_EACH (predecessor, lists_at(finder->graph->predecessors, member))
            add_member(finder, header, *predecessor);
        VECTOR_EACH (entry, finder->nodes[member].side_entries)
            add_member(finder, header, *entry);
    }
}

/* Until all its inner loops are placed, a loop's size is the room taken so far. */
static LoopId place_loop(Loops *loops, LoopId parent, uint32_t header, const Node *node, bool irreducible)
{
    Loop *around = &loops->all.items[parent];
    LoopId id = parent + around->size;
    around->size += node->loop_count;
    const Loop *far = &loops->all.items[around->leap];
    bool is_even = around->depth - far->depth == far->depth - loops->all.items[far->leap].depth;
    loops->all.items[id] = (Loop){.header = header,
                                  .parent = parent,
                                  .leap = is_even ? far->leap : parent,
                                  .size = 1,
                                  .depth = around->depth + 1,
                                  .outermost = parent == NO_LOOP ? id : around->outermost,
                                  .irreducible = irreducible,
                                  .within_irreducible = irreducible || around->within_irreducible};
    loops->any_irreducible |= irreducible;
    return id;
}

Loops graph_loops(Arena *arena, const Graph *graph, const Search *search)
{
    Finder finder = {arena, graph, search, ARENA_ARRAY(arena, Node, graph->count), {0}};
    for (uint32_t node = 0; node < graph->count; node++)
        finder.nodes[node] = (Node){.merged_into = node, .header = NONE, .earliest_entry = NONE};
    uint32_t count = 1;
    for (uint32_t at = search->reached; at-- > 0;) {
        find_loop(&finder, search->in_preorder[at]);
        count += finder.nodes[search->in_preorder[at]].loop_count > 0;
    }

    Loops loops = {
        {ARENA_ARRAY(arena, Loop, count), count}, ARENA_ZEROED(arena, LoopId, graph->count), false};
    loops.all.items[NO_LOOP] = (Loop){.header = search->in_preorder[0], .size = 1};
    for (uint32_t at = 0; at < search->reached; at++) {
        uint32_t id = search->in_preorder[at];
        const Node *node = &finder.nodes[id];
        LoopId around = node->header == NONE ? NO_LOOP : loops.innermost[node->header];
        loops.innermost[id] =
            node->loop_count ? place_loop(&loops, around, id, node, node->earliest_entry < at) : around;
    }
    for (LoopId id = count; id-- > 0;) {
        Loop *loop = &loops.all.items[id];
        loop->around_irreducible |= loop->irreducible;
        loops.all.items[loop->parent].around_irreducible |= loop->around_irreducible;
    }
    return loops;
}
