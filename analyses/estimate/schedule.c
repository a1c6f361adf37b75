/* ptxas overlaps the instructions of a block to hide their latency, but looks only so far ahead. This orders
   them as an out-of-order processor with a small window would. */
#include "analyses/estimate/curves.h"

enum {
    WINDOW = 16,
    LOAD_STEPS = 6,
    FRACTION_BITS = 16,
};

/* Time runs on from block to block, so that what those before have left is simply in the past. */
typedef struct {
    uint32_t floor, latest;
    uint32_t loads[2], stores[2]; /* the last of each, in other memory and in shared */
    uint32_t retired[WINDOW];     /* when each of the last few instructions left the window */
    uint32_t issued;
} Clock;

typedef struct {
    const Function *function;
    Placements placed;
    uint32_t *ready; /* by value */
    Point *moved;    /* within the block at hand it holds times, until spread() makes points of them */
    uint32_t now;
} Scheduler;

static inline uint32_t order_access(Clock *clock, const Operation *operation, uint32_t time)
{
    bool is_shared = operation->space == SPACE_SHARED;
    if (is_fence(operation))
        return clock->floor = MAX(time, clock->latest);
    if (writes_memory(operation))
        return clock->stores[is_shared] = MAX(time, MAX(clock->loads[is_shared], clock->stores[is_shared]));
    if (!has_latency(operation) || is_read_only(operation))
        return time;
    time = MAX(time, clock->stores[is_shared]);
    clock->loads[is_shared] = MAX(clock->loads[is_shared], time);
    return time;
}

static inline uint32_t issue(Scheduler *scheduler, Clock *clock, const Instruction *instruction)
{
    const Placement *values = scheduler->placed.values;
    uint32_t time = MAX(clock->floor, clock->retired[clock->issued % WINDOW] + 1);
    IdSpan inputs = instruction_inputs(scheduler->function, instruction);
    VECTOR_EACH (value, inputs)
        raise_to(&time, scheduler->ready[values[*value].root]);
    uint32_t steps = 1;
    if (moves_data_or_control(instruction->operation)) {
        time = order_access(clock, instruction->operation, time);
        steps = has_latency(instruction->operation) ? LOAD_STEPS : 1;
    }
    raise_to(&clock->latest, time);
    if (instruction->value_count && values[instruction->first_value].home <= HOME_SPLIT)
        steps = 0;
    else
        clock->retired[clock->issued++ % WINDOW] = clock->latest;
    for (uint32_t result = 0; result < instruction->value_count; result++)
        scheduler->ready[instruction->first_value + result] = time + steps;
    return time;
}

/* Fits the block's times into its points. */
static void spread(Scheduler *scheduler, BlockId id, uint32_t duration)
{
    const Block *block = &scheduler->function->blocks.items[id];
    uint64_t size = block->end - block->begin;
    uint64_t pace = duration > size ? (size << FRACTION_BITS) / duration : 1 << FRACTION_BITS;
    Point *moved = scheduler->moved + id;
    for (InstructionId at = block->begin; at < block->end; at++) {
        uint64_t offset = (moved[at] - scheduler->now) * pace >> FRACTION_BITS;
        moved[at] = id + (scheduler->placed.work[at] ? block->begin + (Point)offset : at);
    }
    moved[block->end] = id + block->end;
}

static void schedule_block(Scheduler *scheduler, BlockId id)
{
    const Function *function = scheduler->function;
    const Block *block = &function->blocks.items[id];
    Clock clock = {.floor = scheduler->now, .latest = scheduler->now};
    for (InstructionId at = block->begin; at < block->end; at++)
        scheduler->moved[at + id] =
            scheduler->placed.work[at] ? issue(scheduler, &clock, &function->instructions.items[at]) : 0;
    spread(scheduler, id, clock.latest + 1 - scheduler->now);
    scheduler->now = clock.latest + LOAD_STEPS + 1;
}

const Point *schedule_blocks(Arena *arena, const Function *function, Placements placed)
{
    Scheduler scheduler = {function, placed, ARENA_ZEROED(arena, uint32_t, function->values.count),
                           ARENA_ARRAY(arena, Point, point_count(function)), .now = 1};
    for (BlockId block = 0; block < function->blocks.count; block++)
        schedule_block(&scheduler, block);
    return scheduler.moved;
}
