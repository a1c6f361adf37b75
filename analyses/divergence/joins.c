/* Finds where the threads that a branch splits can meet again.

   Each edge out of the branch starts a label. Labels flow forward within the branch's loop, and a block that
   two reach is a join and starts a new one. A block hands its label straight to its dominance frontier, since
   nothing that it dominates can get another. If the threads can leave the loop apart, the loop as a whole is
   a divergent branch in the loop around it, with its exits as edges. */
#include "analyses/divergence/solver.h"

typedef struct {
    Solver *solver;
    LoopId loop;
    BlockId meeting; /* the branch's immediate post-dominator */
    uint32_t label_count, pending_count;
    uint32_t lowest;     /* no pending block has a lower rank */
    uint32_t back_label; /* the one that came round to the loop's header, or NONE */
    bool failed;
} Labelling;

static LoopId level_of(const Loops *loops, BlockId block)
{
    return is_loop_header(loops, block) ? loop_of(loops, block)->parent : loops->innermost[block];
}

/* Adds `to` to the frontier of the dominators of `from`, but not of those inside inner loops. */
static void add_to_frontiers(Solver *solver, IdPairs *pairs, BlockId *last_added, BlockId from, BlockId to)
{
    const Function *function = solver->function;
    const Dominators *tree = &function->dominators;
    const Loops *loops = &function->loops;
    bool goes_round = dominates(tree, to, from);
    LoopId level = goes_round ? loops->innermost[to] : level_of(loops, to);
    uint32_t stop = tree->depth[goes_round ? to : tree->parent[to]];
    for (BlockId block = from;
         tree->depth[block] > stop && last_added[block] != to && solver->budget-- > 0;) {
        LoopId own = level_of(loops, block);
        if (own != level && loop_encloses(loops, level, own) && !loops->all.items[own].within_irreducible) {
            block = loops->all.items[own].header;
            continue;
        }
        VECTOR_PUSH(solver->arena, *pairs, (IdPair){block, to});
        last_added[block] = to;
        block = tree->parent[block];
    }
}

static void add_to_exits(Solver *solver, IdPairs *pairs, BlockId from, BlockId to)
{
    const Loops *loops = &solver->function->loops;
    for (LoopId loop = loops->innermost[from]; !loop_contains(loops, loop, to) && solver->budget-- > 0;
         loop = loops->all.items[loop].parent)
        VECTOR_PUSH(solver->arena, *pairs, (IdPair){loop, to});
}

static IdLists find_detours(Solver *solver, IdPairs exits)
{
    const Function *function = solver->function;
    IdPairs pairs = {0};
    VECTOR_EACH (exit, exits)
        if (dominates(&function->post_dominators, function->loops.all.items[exit->key].header, exit->id))
            VECTOR_PUSH(solver->arena, pairs, *exit);
    return lists_from_pairs(solver->arena, function->loops.all.count, pairs);
}

static void find_frontiers(Solver *solver)
{
    const Function *function = solver->function;
    Arena *arena = solver->arena;
    IdPairs frontier_pairs = {0};
    IdPairs exit_pairs = {0};
    BlockId *last_added = ARENA_NONES(arena, function->blocks.count);
    for (BlockId to = 0; to < function->blocks.count; to++) {
        VECTOR_EACH (from, lists_at(function->graph.predecessors, to)) {
            add_to_frontiers(solver, &frontier_pairs, last_added, *from, to);
            add_to_exits(solver, &exit_pairs, *from, to);
        }
    }
    JoinTables *tables = solver->tables;
    tables->frontiers = lists_from_pairs(arena, function->blocks.count, frontier_pairs);
    tables->exits = lists_from_pairs(arena, function->loops.all.count, exit_pairs);
    tables->detours = find_detours(solver, exit_pairs);
    tables->labels = ARENA_ARRAY(arena, uint32_t, function->blocks.count);
    tables->pending = bitset_new(arena, function->blocks.count);
}

static void come_round(Labelling *labelling, BlockId header, uint32_t label)
{
    /* Some threads start the next iteration while others wait within this one. */
    labelling->failed |= labelling->meeting != header && loop_contains(&labelling->solver->function->loops,
                                                                       labelling->loop, labelling->meeting);
    if (labelling->back_label != NONE && labelling->back_label != label)
        mark_join(labelling->solver, header, JOIN_BACK);
    labelling->back_label = label;
}

static void arrive(Labelling *labelling, BlockId block, uint32_t label)
{
    const Function *function = labelling->solver->function;
    JoinTables *tables = labelling->solver->tables;
    uint32_t rank = function->search.rank[block];
    labelling->solver->budget--;
    if (!loop_contains(&function->loops, labelling->loop, block))
        return;
    if (block == function->loops.all.items[labelling->loop].header) {
        come_round(labelling, block, label);
    } else if (loop_of(&function->loops, block)->within_irreducible) {
        labelling->failed = true;
    } else if (bitset_add(tables->pending, rank)) {
        tables->labels[block] = label;
        labelling->pending_count++;
        labelling->lowest = MIN(labelling->lowest, rank);
    } else if (tables->labels[block] != label) {
        mark_join(labelling->solver, block, JOIN_FORWARD);
        tables->labels[block] = labelling->label_count++;
    }
}

static bool spread_labels(Solver *solver, IdSpan targets, LoopId loop, BlockId meeting)
{
    const Search *search = &solver->function->search;
    JoinTables *tables = solver->tables;
    Labelling labelling = {
        .solver = solver, .loop = loop, .meeting = meeting, .lowest = NONE, .back_label = NONE};
    VECTOR_EACH (target, targets)
        arrive(&labelling, *target, labelling.label_count++);
    while (labelling.pending_count) {
        labelling.lowest = bitset_next(tables->pending, labelling.lowest, search->reached);
        BlockId block = search->in_rank_order[labelling.lowest];
        bitset_remove(tables->pending, labelling.lowest);
        bool is_alone = --labelling.pending_count == 0 && labelling.back_label == NONE;
        /* Threads that are past the meeting can come to it only in a later iteration. */
        labelling.failed |= block == meeting && labelling.pending_count;
        if (is_alone || block == meeting || labelling.failed || solver->budget <= 0)
            continue;
        VECTOR_EACH (next, lists_at(tables->frontiers, block))
            arrive(&labelling, *next, tables->labels[block]);
    }
    return !labelling.failed && solver->budget > 0;
}

/* True if some threads may leave a loop around the meeting, and enter it afresh before they meet. */
static bool may_detour(Solver *solver, LoopId loop, BlockId meeting)
{
    const Function *function = solver->function;
    while (!loop_contains(&function->loops, loop, meeting) && solver->budget-- > 0)
        loop = function->loops.all.items[loop].parent;
    VECTOR_EACH (target, lists_at(solver->tables->detours, loop))
        if (solver->budget-- <= 0 || (bitset_has(solver->divergence->blocks, *target) &&
                                      dominates(&function->post_dominators, meeting, *target)))
            return true;
    return false;
}

bool find_joins(Solver *solver, BlockId branch)
{
    const Function *function = solver->function;
    const Loops *loops = &function->loops;
    if (!solver->tables->labels)
        find_frontiers(solver);
    BlockId meeting = function->post_dominators.parent[branch];
    LoopId loop = loops->innermost[branch];
    bool found = !loops->all.items[loop].within_irreducible && solver->budget > 0 &&
                 !may_detour(solver, loop, meeting) &&
                 spread_labels(solver, lists_at(function->graph.successors, branch), loop, meeting);
    /* Every branch that can leave a loop apart has the same post-dominator, so each loop is done once. */
    for (; !loop_contains(loops, loop, meeting) && bitset_add(solver->divergence->loops, loop);
         loop = loops->all.items[loop].parent)
        found = found && mark_late_inputs(solver, loop) &&
                spread_labels(solver, lists_at(solver->tables->exits, loop), loops->all.items[loop].parent,
                              meeting);
    return found;
}
