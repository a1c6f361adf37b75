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

   The proof holds whether split threads wait for each other at the branch's immediate post-dominator, or meet
   earlier at a join. Where they might meet in different iterations of a loop, or the loop is irreducible, the
   branch's whole region is "unsettled": there, only pure functions of what came before stay uniform.

   The analyses of values run in this order, and none calls a later one:

   1. Pointers (analyses/pointers.h) tell which loads may read a thread's own memory.
   2. Divergence is spread as above, except to a given set of values that are proven uniform.
   3. Lane values (analyses/lanes/warp.h) take a Divergence as given. They need it because a phi at a join, or
   a read after a divergent loop, does not have one unknown part for the whole warp.
   4. The model of a warp (analyses/lanes/model.h) is lane values on the final Divergence.

   Only rounds.c goes back. Lane values and cancellation can prove more values uniform, such as tid >> 5. If a
   branch then becomes uniform its joins go, which may let them prove still more. So it repeats steps 2 and 3
   until nothing is gained. Every round is sound by itself, so it may stop after any. */
#pragma once

#include "analyses/analysis.h"
#include "base/bitset.h"

struct Divergence {
    Bitset values;
    Bitset late_inputs; /* they read a value after threads have left its loop at different times */
    Bitset may_cancel;  /* the pure instructions that have several divergent inputs */
    Bitset branches;    /* by the block that they end */
    Bitset blocks;      /* between a divergent branch and its immediate post-dominator */
    Bitset loops;       /* threads may leave them in different iterations */
    uint8_t *joins;     /* by block: the ways in which split threads may meet there */
    /* By block: the post-dominator up to which it and all after it are unsettled, or NONE. */
    BlockId *unsettled_until;
    struct JoinTables *tables; /* these depend only on the function, so the next round uses them again */
};

const Divergence *divergence_of(Analysis *analysis);

/* The same for the model of a block whose shape is not known, in which %tid.y and %tid.z are taken to be
   uniform. It proves nothing. */
const Divergence *divergence_along_x(Analysis *analysis);

/* One in which nothing diverges. */
Divergence *divergence_new(Arena *arena, const Function *function);

/* Why a branch, or the guard of any other instruction, may diverge: the shortest chain of instructions back
   to something that differs by thread. NULL if it is uniform. The answer lasts as long as the result. */
const DivergenceReason *divergence_reason(Analysis *analysis, const Instruction *instruction);

typedef struct {
    const Operand *callee;
    ParameterSet uniform; /* the arguments that it passes uniformly */
    bool is_apart;        /* other threads of the warp may be elsewhere in the function meanwhile */
} CallArguments;

typedef VECTOR(CallArguments) Calls;

/* Each call that names its target, in the order of the text. */
Calls describe_calls(Analysis *analysis);

/* True if threads that were split may bring the phi different values. */
bool phi_is_split(const Function *function, const Divergence *divergence, ValueId phi);

/* True if each thread may have its own memory behind one address. */
bool loads_private_memory(Analysis *analysis, const Instruction *load);

/* Threads may be in a device function at different depths of the stack. */
static inline bool address_is_divergent(const Function *function, const Variable *variable)
{
    return !function->header->is_entry && (variable->space == SPACE_LOCAL || variable->space == SPACE_PARAM);
}

/* True for a special register, a variable and an undeclared name, any of which may differ by thread. */
static inline bool is_data_symbol(const Operand *operand)
{
    return operand->kind == OPERAND_SPECIAL || operand->kind == OPERAND_VARIABLE ||
           operand->kind == OPERAND_NAME;
}

static inline bool is_unsettled(const Divergence *divergence, BlockId block)
{
    return divergence->unsettled_until[block] != NONE;
}

static inline bool input_is_divergent(const Function *function, const Divergence *divergence, InputId input)
{
    return bitset_has(divergence->values, function->inputs.items[input]) ||
           bitset_has(divergence->late_inputs, input);
}
