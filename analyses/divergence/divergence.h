/* Which values and branches may differ between the threads of a warp that reach them together.

   Uniform is a proof, so everything starts uniform and is marked divergent for one of four reasons (Coutinho
   et al., "Divergence Analysis and Optimizations", 2011; Rosemann, Moll and Hack, "An Abstract Interpretation
   for SPMD Divergence on Reducible Control Flow Graphs", 2021):

   - Source: it is a thread's id, an atomic's result, a load from a thread's own memory, a call's result, or
     undefined (sources.c).
   - Data: it is computed from a divergent value. A guard, and the old value under one, count as inputs.
   - Join: threads that a divergent branch split can meet at its block by different edges, and those bring
     different values (joins.c).
   - Time: it changes in a loop that threads leave in different iterations, and is read after it (escapes.c).

   Values that are proven uniform in other ways are exempt (proofs.h).

   The proof holds whether split threads wait for each other at the branch's immediate post-dominator, or meet
   earlier at a join. Where they might meet in different iterations of a loop, or the loop is irreducible, the
   branch's whole region is "unsettled": there, only pure functions of what came before stay uniform. */
#pragma once

#include "analyses/analysis.h"
#include "base/bitset.h"

struct Divergence {
    Bitset values;
    Bitset late_inputs; /* they read a value after threads have left its loop at different times */
    Bitset branches;    /* by the block that they end */
    Bitset blocks;      /* between a divergent branch and its immediate post-dominator */
    Bitset loops;       /* threads may leave them in different iterations */
    uint8_t *joins;     /* by block: the ways in which split threads may meet there */
    /* By block: the post-dominator up to which it and all after it are unsettled, or NONE. */
    BlockId *unsettled_until;
};

const Divergence *divergence_of(Analysis *analysis);

/* The same for the model of a block whose shape is not known, in which a warp lies along x. It is no proof.
 */
const Divergence *divergence_along_x(Analysis *analysis);

/* One in which nothing diverges. */
Divergence *divergence_new(Arena *arena, const Function *function);

/* True if threads that were split may bring it different values. */
bool phi_is_split(const Function *function, const Divergence *divergence, ValueId phi);

/* True if each thread may have its own memory behind one address. */
bool loads_private_memory(Analysis *analysis, const Instruction *load);
bool address_is_divergent(const Function *function, const Variable *variable);

static inline bool is_unsettled(const Divergence *divergence, BlockId block)
{
    return divergence->unsettled_until[block] != NONE;
}

static inline bool input_is_divergent(const Function *function, const Divergence *divergence, InputId input)
{
    return bitset_has(divergence->values, function->inputs.items[input]) ||
           bitset_has(divergence->late_inputs, input);
}
