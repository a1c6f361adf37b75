/* Finds where a register is next read, by a breadth-first search that stops at each write of it. The search
   follows the register and not the value, so it ignores phis. */
#include "analyses/explain/explainer.h"

enum {
    MOST_MOVES_FOLLOWED = 4
};

/* The course of a search that meets nothing. It answers most other searches from the same block. */
typedef struct {
    BlockId start;
    uint32_t *ranks;   /* by block: its place in the queue, or NONE */
    Bitset finds_more; /* the blocks that add others to the queue */
} SearchOrder;

typedef struct {
    Arena *arena;
    const Function *function;
    IdLists mentions; /* by register: the instructions that read or surely write it, in order */
    SearchOrder in_loop, anywhere;
    uint32_t *stamps, stamp; /* a block has been queued if it holds the present stamp */
    BlockId *queue;
    uint32_t queued;
    size_t steps; /* taken by searches since an order was last found */
} UseSearch;

static IdLists find_mentions(Arena *arena, const Function *function)
{
    IdPairs pairs = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        VECTOR_EACH (read, instruction_reads(function, instruction))
            if (*read != UNDEFINED_VALUE)
                VECTOR_PUSH(arena, pairs, (IdPair){function->values.items[*read].reg, id});
        for (uint32_t at = 0; !instruction->guard && at < instruction->value_count; at++)
            VECTOR_PUSH(arena, pairs,
                        (IdPair){function->values.items[instruction->first_value + at].reg, id});
    }
    return lists_from_pairs(arena, function->registers.count, pairs);
}

/* The first mention from `begin` up to `end`, or NONE. */
static InstructionId first_between(IdSpan mentions, InstructionId begin, InstructionId end)
{
    uint32_t low = 0;
    for (uint32_t high = mentions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mentions.items[middle] < begin)
            low = middle + 1;
        else
            high = middle;
    }
    return low < mentions.count && mentions.items[low] < end ? mentions.items[low] : NONE;
}

static bool reads(const Function *function, InstructionId id, RegisterId reg)
{
    const Instruction *instruction = &function->instructions.items[id];
    IdSpan values = instruction_reads(function, instruction);
    for (uint32_t at = ignored_inputs(function, instruction); at < values.count; at++)
        if (values.items[at] != UNDEFINED_VALUE && function->values.items[values.items[at]].reg == reg)
            return true;
    return false;
}

/* True if some successor is new. */
static bool queue_successors(UseSearch *search, BlockId block, LoopId within)
{
    uint32_t before = search->queued;
    VECTOR_EACH (next, lists_at(search->function->graph.successors, block))
        if (search->stamps[*next] != search->stamp &&
            loop_contains(&search->function->loops, within, *next)) {
            search->stamps[*next] = search->stamp;
            search->queue[search->queued++] = *next;
        }
    return search->queued > before;
}

static void start_search(UseSearch *search, BlockId block, LoopId within)
{
    search->stamp++;
    search->queued = 0;
    queue_successors(search, block, within);
}

static SearchOrder find_order(UseSearch *search, BlockId start, LoopId within)
{
    uint32_t count = search->function->blocks.count;
    SearchOrder order = {start, ARENA_NONES(search->arena, count), bitset_new(search->arena, count)};
    start_search(search, start, within);
    for (uint32_t rank = 0; rank < search->queued; rank++) {
        order.ranks[search->queue[rank]] = rank;
        if (queue_successors(search, search->queue[rank], within))
            bitset_add(order.finds_more, search->queue[rank]);
    }
    search->steps = 0;
    return order;
}

/* The first mention that ends a search in this order or changes its course, or NONE. */
static InstructionId first_in_order(const UseSearch *search, const SearchOrder *order, RegisterId reg)
{
    InstructionId first = NONE;
    uint32_t lowest = NONE;
    BlockId previous = NONE;
    VECTOR_EACH (mention, lists_at(search->mentions, reg)) {
        BlockId block = search->function->instructions.items[*mention].block;
        if (block != previous && order->ranks[block] < lowest &&
            (bitset_has(order->finds_more, block) || reads(search->function, *mention, reg))) {
            first = *mention;
            lowest = order->ranks[block];
        }
        previous = block;
    }
    return first;
}

static InstructionId next_read(UseSearch *search, RegisterId reg, InstructionId from, BlockId start,
                               LoopId within)
{
    const Function *function = search->function;
    IdSpan mentions = lists_at(search->mentions, reg);
    InstructionId found = first_between(mentions, from, function->blocks.items[start].end);
    if (found != NONE)
        return reads(function, found, reg) ? found : NONE;
    /* An order is found only once searches have cost as much as it does. */
    SearchOrder *order = within == NO_LOOP ? &search->anywhere : &search->in_loop;
    if (order->start != start && search->steps >= function->blocks.count)
        *order = find_order(search, start, within);
    if (order->start == start) {
        found = first_in_order(search, order, reg);
        if (found == NONE || reads(function, found, reg))
            return found;
    }
    start_search(search, start, within);
    for (uint32_t rank = 0; rank < search->queued; rank++, search->steps++) {
        Block block = function->blocks.items[search->queue[rank]];
        found = first_between(mentions, block.begin, block.end);
        if (found == NONE)
            queue_successors(search, search->queue[rank], within);
        else if (reads(function, found, reg))
            return found;
    }
    return NONE;
}

static InstructionId nearest_read(UseSearch *search, RegisterId reg, InstructionId from, BlockId block,
                                  LoopId loop)
{
    InstructionId next = next_read(search, reg, from, block, loop);
    return next == NONE && loop != NO_LOOP ? next_read(search, reg, from, block, NO_LOOP) : next;
}

/* If the use is a move, goes on to the next read of its result. */
static InstructionId follow_move(UseSearch *search, InstructionId use, LoopId loop)
{
    const Instruction *reader = use == NONE ? NULL : &search->function->instructions.items[use];
    if (!reader || !moves_registers(reader) || !reader->value_count)
        return use;
    RegisterId reg = search->function->values.items[reader->first_value].reg;
    InstructionId next = nearest_read(search, reg, use + 1, reader->block, loop);
    return next == NONE ? use : next;
}

/* All the values take each step together, since their searches then tend to start in the same block. */
const InstructionId *find_next_uses(Liveness *liveness, IdVector values, Point point, LoopId loop)
{
    const Layout *layout = &liveness->layout;
    const Function *function = layout->function;
    g_auto(Arena) brief = {0};
    UseSearch search = {&brief,
                        function,
                        find_mentions(&brief, function),
                        .in_loop.start = NONE,
                        .anywhere.start = NONE,
                        .stamps = ARENA_ZEROED(&brief, uint32_t, function->blocks.count),
                        .queue = ARENA_ARRAY(&brief, BlockId, function->blocks.count)};
    BlockId block = layout->block_at[point];
    InstructionId from = function->blocks.items[block].begin + point - layout->blocks[block].first;
    InstructionId *uses = ARENA_ARRAY(liveness->arena, InstructionId, values.count);
    for (uint32_t at = 0; at < values.count; at++)
        uses[at] = nearest_read(&search, function->values.items[values.items[at]].reg, from, block, loop);
    for (unsigned moves = 0; moves < MOST_MOVES_FOLLOWED; moves++)
        for (uint32_t at = 0; at < values.count; at++)
            uses[at] = follow_move(&search, uses[at], loop);
    return uses;
}
