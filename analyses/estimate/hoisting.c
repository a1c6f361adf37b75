/* ptxas issues a load well before its use, to hide the latency, and so holds its result for longer. A load
   can rise to the start of its scheduling region, but not above a barrier, a store that it may alias, or a
   load that its address comes from. */
#include "analyses/estimate/curves.h"

enum {
    NEAR_POINTS = 24,
    FAR_POINTS = 400,
    MOST_PREDICATED = 14, /* ptxas turns a branch around so few instructions into guards */
};

typedef struct {
    const Function *function;
    Placements placed;
    Levels *changes;
    Point *ready; /* by value: after the last load that it depends on */
    Point region, barrier, global_store, shared_store;
} Hoister;

/* A short block that only its neighbour in the text enters. */
static bool is_predicated(const Function *function, BlockId id)
{
    const Block *block = &function->blocks.items[id];
    IdSpan from = lists_at(function->graph.predecessors, id);
    return block->end - block->begin <= MOST_PREDICATED && from.count == 1 && id - from.items[0] <= 2;
}

static void enter_block(Hoister *hoister, BlockId block)
{
    const Function *function = hoister->function;
    const LoopId *loops = function->loops.innermost;
    IdSpan from = lists_at(function->graph.predecessors, block);
    bool runs_on = from.count == 1 && from.items[0] == block - 1 &&
                   lists_at(function->graph.successors, block - 1).count == 1;
    bool rejoins = from.count == 2 && is_predicated(function, block - 1);
    if (loops[block] != loops[block - 1])
        hoister->barrier = block_start(function, block);
    if (!runs_on && !rejoins && !is_predicated(function, block))
        hoister->region = block_start(function, block);
}

static void hoist(Hoister *hoister, const Instruction *load, Point ready, Point point)
{
    uint32_t halves = 0;
    for (uint32_t at = 0; at < load->value_count; at++)
        halves += hoister->placed.values[load->first_value + at].halves;
    bool is_shared = load->operation->space == SPACE_SHARED;
    Point store = is_shared                       ? hoister->shared_store
                  : is_read_only(load->operation) ? 0
                                                  : hoister->global_store;
    Point far = MAX(MAX(ready, store), hoister->barrier);
    Point earliest = MAX(far, hoister->region);
    if (far >= point)
        return;
    add_span(hoister->changes, is_shared ? CURVE_SHARED : CURVE_GLOBAL, earliest, point, halves);
    add_span(hoister->changes, CURVE_NEAR, MAX(earliest, point - MIN(point, NEAR_POINTS)), point, halves);
    add_span(hoister->changes, CURVE_FAR, MAX(far, point - MIN(point, FAR_POINTS)), point, halves);
}

static inline void note_obstacle(Hoister *hoister, const Operation *operation, Point after)
{
    if (is_fence(operation))
        hoister->barrier = after;
    else if (writes_memory(operation))
        *(operation->space == SPACE_SHARED ? &hoister->shared_store : &hoister->global_store) = after;
}

static inline void visit(Hoister *hoister, const Instruction *instruction, Point after)
{
    Point ready = 0;
    IdSpan inputs = instruction_inputs(hoister->function, instruction);
    VECTOR_EACH (value, inputs)
        ready = MAX(ready, hoister->ready[hoister->placed.values[*value].root]);
    note_obstacle(hoister, instruction->operation, after);
    if (has_latency(instruction->operation)) {
        hoist(hoister, instruction, ready, after);
        ready = after;
    }
    for (uint32_t at = 0; ready && at < instruction->value_count; at++)
        hoister->ready[instruction->first_value + at] = ready;
}

void add_hoisted_loads(Arena *arena, const Function *function, Placements placed, Levels *changes)
{
    Hoister hoister = {function, placed, changes,
                       .ready = ARENA_ZEROED(arena, Point, function->values.count)};
    for (BlockId id = ENTRY_BLOCK + 1; id < exit_block(function); id++) {
        const Block *block = &function->blocks.items[id];
        enter_block(&hoister, id);
        for (InstructionId at = block->begin; at < block->end; at++)
            if (placed.work[at])
                visit(&hoister, &function->instructions.items[at], at + id + 1);
    }
}
