/* Cuts the instructions into blocks, and joins those into a graph. */
#include "base/bitset.h"
#include "ir/stages.h"

enum {
    MOST_JUMP_TARGETS = 1000 * 1000
};

/* The labels to which an instruction may jump. `single` is room for the answer when there is one. */
static IdSpan targets_of(const Function *function, const Instruction *instruction, uint32_t *single)
{
    Effect effect = instruction->operation->effect;
    if (effect != EFFECT_JUMP && effect != EFFECT_TABLE_JUMP)
        return (IdSpan){0};
    OPERAND_EACH (operand, instruction->operands) {
        if (operand->kind != OPERAND_LABEL)
            continue;
        IdVector table = function->labels.items[operand->id].targets;
        *single = operand->id;
        return table.count ? (IdSpan){table.items, table.count} : (IdSpan){single, 1};
    }
    return (IdSpan){0};
}

/* For each instruction, a label of it that something branches to, or NONE. NULL if there are too many. */
static uint32_t *find_branch_targets(Arena *arena, const Function *function)
{
    uint32_t *labels = ARENA_NONES(arena, function->instructions.count + 1);
    uint64_t table_targets = 0;
    VECTOR_EACH (label, function->subroutines)
        labels[function->labels.items[*label].instruction] = *label;
    VECTOR_EACH (instruction, function->instructions) {
        if (!ends_block(instruction->operation))
            continue;
        uint32_t single;
        IdSpan targets = targets_of(function, instruction, &single);
        table_targets += targets.count > 1 ? targets.count : 0;
        if (table_targets > MOST_JUMP_TARGETS)
            return NULL;
        VECTOR_EACH (label, targets)
            labels[function->labels.items[*label].instruction] = *label;
    }
    return labels;
}

static void cut_blocks(Arena *arena, Function *function, const uint32_t *labels)
{
    InstructionId count = function->instructions.count;
    Instruction *instructions = function->instructions.items;
    VECTOR_PUSH(arena, function->blocks, (Block){0, 0, NONE});
    for (InstructionId begin = 0, end = 0; begin < count; begin = end) {
        BlockId block = function->blocks.count;
        do
            instructions[end].block = block;
        while (!ends_block(instructions[end++].operation) && end < count && labels[end] == NONE);
        VECTOR_PUSH(arena, function->blocks, (Block){begin, end, labels[begin]});
    }
    VECTOR_PUSH(arena, function->blocks, (Block){count, count, NONE});
}

typedef struct {
    Arena *arena;
    IdPairs edges;
    BlockId *last_source; /* by target, so that no edge is added twice */
} EdgeList;

static void add_edge(EdgeList *list, BlockId from, BlockId to)
{
    if (list->last_source[to] != from)
        VECTOR_PUSH(list->arena, list->edges, (IdPair){from, to});
    list->last_source[to] = from;
}

/* A label that ends the body leads out of the function. */
static BlockId block_at(const Function *function, uint32_t label)
{
    InstructionId target = function->labels.items[label].instruction;
    bool is_end = target == function->instructions.count;
    return is_end ? exit_block(function) : function->instructions.items[target].block;
}

/* A jump to a label that is not declared leaves the function. */
static void add_successors(EdgeList *list, const Function *function, BlockId block)
{
    const Instruction *last = last_instruction(function, block);
    if (ends_block(last->operation)) {
        uint32_t single;
        IdSpan targets = targets_of(function, last, &single);
        VECTOR_EACH (label, targets)
            add_edge(list, block, block_at(function, *label));
        if (!targets.count)
            add_edge(list, block, exit_block(function));
    }
    if (!ends_block(last->operation) || last->guard)
        add_edge(list, block, block + 1);
}

static IdPairs list_edges(Arena *arena, const Function *function)
{
    EdgeList list = {arena, {0}, ARENA_NONES(arena, function->blocks.count)};
    VECTOR_RESERVE(arena, list.edges, 2 * function->blocks.count);
    add_edge(&list, ENTRY_BLOCK, ENTRY_BLOCK + 1);
    VECTOR_EACH (label, function->subroutines)
        add_edge(&list, ENTRY_BLOCK, block_at(function, *label));
    for (BlockId block = ENTRY_BLOCK + 1; block < exit_block(function); block++)
        add_successors(&list, function, block);
    return list.edges;
}

/* The edges that start in a reachable block, turned round. */
static IdPairs reverse_edges(Arena *arena, const Function *function, IdPairs edges)
{
    IdPairs reversed = {0};
    VECTOR_RESERVE(arena, reversed, edges.count);
    VECTOR_EACH (edge, edges)
        if (is_reachable(function, edge->key))
            VECTOR_PUSH(arena, reversed, (IdPair){edge->id, edge->key});
    return reversed;
}

/* Where an iteration ends, so that the threads that part within one are seen to meet within it. */
static BlockId iteration_end(const Function *function, LoopId loop)
{
    BlockId header = function->loops.all.items[loop].header;
    BlockId end = NONE;
    VECTOR_EACH (latch, lists_at(function->graph.predecessors, header)) {
        if (!loop_contains(&function->loops, loop, *latch))
            continue;
        if (end != NONE || lists_at(function->graph.successors, *latch).count > 1)
            return header;
        end = *latch;
    }
    return end;
}

/* Adds an edge to the exit from each outermost loop that nothing leaves. */
static void end_endless_loops(Arena *arena, const Function *function, IdPairs *edges)
{
    const Loops *loops = &function->loops;
    Bitset left = bitset_new(arena, loops->all.count);
    VECTOR_EACH (edge, *edges) {
        LoopId outermost = loop_of(loops, edge->key)->outermost;
        if (!loop_contains(loops, outermost, edge->id))
            bitset_add(left, outermost);
    }
    for (LoopId loop = NO_LOOP + 1; loop < loops->all.count; loop += loops->all.items[loop].size)
        if (!bitset_has(left, loop))
            VECTOR_PUSH(arena, *edges, (IdPair){iteration_end(function, loop), exit_block(function)});
}

static Dominators find_post_dominators(Arena *arena, const Function *function, IdPairs edges)
{
    uint32_t real_count = edges.count;
    end_endless_loops(arena, function, &edges);
    Graph reversed = {function->graph.count, function->graph.predecessors, function->graph.successors};
    if (edges.count > real_count) {
        reversed.successors = lists_from_pairs(arena, reversed.count, reverse_edges(arena, function, edges));
        reversed.predecessors = lists_from_pairs(arena, reversed.count, edges);
    }
    Search search = graph_search(arena, reversed.count, reversed.successors, exit_block(function));
    return graph_dominators(arena, &reversed, &search);
}

const char *build_cfg(Arena *arena, Function *function)
{
    const uint32_t *labels = find_branch_targets(arena, function);
    if (!labels)
        return arena_format(
            arena,
            "this function's brx.idx instructions have too many targets between them (the limit is %d)",
            MOST_JUMP_TARGETS);
    cut_blocks(arena, function, labels);
    IdPairs edges = list_edges(arena, function);
    Graph *graph = &function->graph;
    graph->count = function->blocks.count;
    graph->successors = lists_from_pairs(arena, graph->count, edges);
    function->search = graph_search(arena, graph->count, graph->successors, ENTRY_BLOCK);
    graph->predecessors = lists_from_pairs(arena, graph->count, reverse_edges(arena, function, edges));
    function->dominators = graph_dominators(arena, graph, &function->search);
    function->loops = graph_loops(arena, graph, &function->search);
    function->post_dominators = find_post_dominators(arena, function, edges);
    return NULL;
}
