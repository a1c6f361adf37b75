/* What the files of this folder share. */
#pragma once

#include "analyses/divergence/divergence.h"
#include "ir/dataflow.h"

typedef enum {
    JOIN_FORWARD = 1 << 0, /* split threads meet here by its forward edges */
    JOIN_BACK = 1 << 1,    /* or by its back edges */
    JOIN_ALWAYS = 1 << 2,  /* or in ways that are not known, so all its phis are divergent */
} Join;

/* Each is made on first use. */
typedef struct JoinTables {
    IdLists frontiers; /* by block: within the loop that it is in or, for a header, the loop around that */
    IdLists exits;     /* by loop: the target of each edge that leaves it */
    IdLists detours;   /* by loop: those of them from which every path comes back into it */
    IdLists escapes;   /* by loop: the inputs outside it that read what changes in it */
    uint32_t *labels;  /* by block; valid while the block is pending */
    Bitset pending;    /* by rank */
} JoinTables;

typedef struct {
    Analysis *analysis;
    const Function *function;
    Arena *arena;
    Divergence *divergence;
    Bitset proven; /* values known to be uniform, whatever they are made from */
    Dataflow flow;
    IdVector new_branches;
    IdVector work;
    /* By block: the post-dominator up to which it and all after it are in a divergent region, or NONE. */
    BlockId *divergent_until;
    JoinTables *tables;
    bool has_sought_shuffles, has_shuffles_apart; /* see sources.c */
    /* The steps left for finding joins and escapes, which are quadratic in contrived graphs. Once they are
       spent, each further branch makes its region unsettled, which is as sound and takes linear time. */
    int64_t budget;
} Solver;

/* divergence.c; `earlier` is the result of the last round, or NULL */
const Divergence *spread_divergence(Analysis *analysis, Bitset proven, const Divergence *earlier);

/* arguments.c and cancellation.c; they add to `proven`, and the second says whether it added any */
void prove_by_callers(const Analysis *analysis, Bitset proven);
bool prove_by_cancellation(const Function *function, const Divergence *divergence, Bitset proven);

/* sources.c */
bool result_is_divergent(Solver *solver, const Instruction *instruction, ValueId value);
bool operand_is_divergent(const Solver *solver, const Operand *operand);
bool reads_divergent(const Solver *solver, const Instruction *instruction);
bool varies_with_time(const Function *function, const Instruction *instruction);

/* regions.c */
void mark_divergent_region(Solver *solver, BlockId branch);
void unsettle_region(Solver *solver, BlockId branch);
void mark_join(Solver *solver, BlockId block, Join join);

/* joins.c and escapes.c; false if the branch's region must be unsettled instead */
bool find_joins(Solver *solver, BlockId branch);
bool mark_late_inputs(Solver *solver, LoopId loop);

static inline uint32_t count_divergent_inputs(const Solver *solver, InputId first, uint32_t count)
{
    const Divergence *divergence = solver->divergence;
    uint32_t divergent = 0;
    for (InputId input = first; input < first + count; input++)
        divergent += (uint32_t)bitset_has(divergence->values, solver->function->inputs.items[input]) |
                     (solver->tables->escapes.starts && bitset_has(divergence->late_inputs, input));
    return divergent;
}
