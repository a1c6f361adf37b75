/* Marks a branch's region: the blocks that it reaches before its immediate post-dominator. */
#include "analyses/divergence/solver.h"

typedef void BlockMarker(Solver *solver, BlockId block);

static void push_successors(Solver *solver, BlockId block)
{
    VECTOR_EACH (successor, lists_at(solver->function->graph.successors, block))
        VECTOR_PUSH(solver->arena, solver->work, *successor);
}

/* A block that is marked already is stepped over, with the rest of that earlier region, so that all the
   regions of a function together take linear time. */
static void mark_region(Solver *solver, BlockId branch, BlockId *until, BlockMarker *mark)
{
    const Dominators *tree = &solver->function->post_dominators;
    BlockId end = tree->parent[branch];
    push_successors(solver, branch);
    while (solver->work.count) {
        BlockId block = VECTOR_POP(solver->work);
        BlockId earlier = until[block];
        if (block == end || (earlier != NONE && tree->depth[earlier] <= tree->depth[end]))
            continue;
        until[block] = end;
        if (earlier == NONE) {
            mark(solver, block);
            push_successors(solver, block);
        } else {
            VECTOR_PUSH(solver->arena, solver->work, earlier);
        }
    }
}

/* The phis after a block count its edge once split threads may take it. */
static void revisit_joins_after(Solver *solver, BlockId block)
{
    VECTOR_EACH (successor, lists_at(solver->function->graph.successors, block))
        if (solver->divergence->joins[*successor])
            dataflow_revisit_phis(&solver->flow, *successor);
}

static void mark_divergent_block(Solver *solver, BlockId block)
{
    bitset_add(solver->divergence->blocks, block);
    revisit_joins_after(solver, block);
}

void mark_divergent_region(Solver *solver, BlockId branch)
{
    revisit_joins_after(solver, branch);
    mark_region(solver, branch, solver->divergent_until, mark_divergent_block);
}

void mark_join(Solver *solver, BlockId block, Join join)
{
    if (!(solver->divergence->joins[block] & join))
        dataflow_revisit_phis(&solver->flow, block);
    solver->divergence->joins[block] |= join;
}

static void unsettle_block(Solver *solver, BlockId id)
{
    const Block *block = &solver->function->blocks.items[id];
    mark_join(solver, id, JOIN_ALWAYS);
    for (InstructionId instruction = block->begin; instruction < block->end; instruction++)
        dataflow_revisit(&solver->flow, instruction);
}

void unsettle_region(Solver *solver, BlockId branch)
{
    mark_region(solver, branch, solver->divergence->unsettled_until, unsettle_block);
    mark_join(solver, solver->function->post_dominators.parent[branch], JOIN_ALWAYS);
}
