/* A model program's control flow, step by step and by brute force. The node after the last step is the exit.
 */
#pragma once

#include "model/program.h"

typedef struct {
    uint32_t
        header; /* the member that a depth-first search meets first, taking jumps before falling through */
    const bool *members;
    bool has_side_entry;
    bool is_natural; /* its header dominates a step that goes to it */
} Cycle;

/* The arrays are by node. Where a node is not reachable, its rank and both its dominators are NONE. */
typedef struct {
    uint32_t exit;
    IdVector *successors, *predecessors;
    const bool *reachable;
    uint32_t *blocks;    /* the basic block of each; NONE for the exit */
    uint32_t *rank;      /* in reverse postorder */
    uint32_t *dominator; /* the immediate one */
    uint32_t
        *post_dominator;  /* likewise; an endless loop exits at its one latch, else after its first block */
    VECTOR(Cycle) cycles; /* each comes before those inside it */
} Flow;

Flow flow_of(Arena *arena, const ModelProgram *program);

/* The nodes that `edges` lead to from `start`, itself included, on paths that enter no node of `barred`. */
bool *flow_reach(Arena *arena, const Flow *flow, const IdVector *edges, uint32_t start, const bool *barred);
