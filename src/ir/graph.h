/* Directed graphs: depth-first order, dominators and loops. Nothing here knows of PTX. */
#pragma once

#include "ir/lists.h"

typedef struct {
    uint32_t count;
    IdLists successors, predecessors;
} Graph;

/* One depth-first search. The arrays by node hold NONE for a node that it did not reach. */
typedef struct {
    uint32_t reached;
    uint32_t *preorder; /* by node */
    uint32_t *last;     /* by node: the highest preorder number among its descendants */
    uint32_t *parent;   /* by node */
    uint32_t *rank;     /* by node: its place in reverse postorder, in which only back edges go down */
    uint32_t *in_preorder, *in_rank_order;
} Search;

Search graph_search(Arena *arena, uint32_t node_count, IdLists successors, uint32_t root);

typedef struct {
    uint32_t *parent; /* the immediate dominator; NONE for the root and for nodes not reached */
    uint32_t *depth;
    /* A higher dominator, chosen as in Myers's skew-binary lists, so that any is reached in logarithmic time.
     */
    uint32_t *leap;
    uint32_t *first, *size; /* the nodes that one dominates are numbered from first to first + size */
} Dominators;

Dominators graph_dominators(Arena *arena, const Graph *graph, const Search *search);

/* Both nodes must be reachable. A node dominates itself. */
static inline bool dominates(const Dominators *dominators, uint32_t above, uint32_t below)
{
    return dominators->first[below] - dominators->first[above] < dominators->size[above];
}

typedef uint32_t LoopId;

/* The root of the forest stands for the whole graph, and is not a cycle. */
enum {
    NO_LOOP = 0
};

/* The loops inside a loop are numbered straight after it. */
typedef struct {
    uint32_t header;     /* of an irreducible loop, the entry that the search met first */
    LoopId parent, leap; /* the second is further out, and chosen like a dominator's */
    uint32_t size;       /* itself and the loops inside it */
    uint32_t depth;
    LoopId outermost;
    bool irreducible;
    bool within_irreducible; /* it is irreducible, or a loop around it is */
    bool around_irreducible; /* it is irreducible, or a loop inside it is */
    bool is_wrapper;         /* it carries out one operation of the source; see sass/wrappers.h */
} Loop;

typedef struct {
    SPAN(Loop) all;
    LoopId *innermost; /* by node */
    bool any_irreducible;
} Loops;

/* The graph's predecessors must all be reachable, and its root must have none. */
Loops graph_loops(Arena *arena, const Graph *graph, const Search *search);

static inline bool loop_encloses(const Loops *loops, LoopId outer, LoopId inner)
{
    return inner - outer < loops->all.items[outer].size;
}

static inline bool loop_contains(const Loops *loops, LoopId loop, uint32_t node)
{
    return loop_encloses(loops, loop, loops->innermost[node]);
}

static inline const Loop *loop_of(const Loops *loops, uint32_t node)
{
    return &loops->all.items[loops->innermost[node]];
}

static inline bool is_loop_header(const Loops *loops, uint32_t node)
{
    return loops->innermost[node] != NO_LOOP && loop_of(loops, node)->header == node;
}
