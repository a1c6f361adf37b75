/* The paths of a warp: which runs next, how they cross edges and meet, and how a forked loop ends. */
#include "exec/checks/checks.h"
#include "exec/count/counter.h"

enum {
    /* The iterations that a forked loop runs as they are, before one more stands for all the rest. */
    FORKED_ITERATIONS = 1,
    FORKED_ITERATIONS_SHARING = 4,
    POLLS_PER_TURN = 16,
};

Path *add_path(Machine *machine, RunningWarp *warp, const Path *like, LaneMask lanes)
{
    Path *path =
        machine->free_paths.count ? VECTOR_POP(machine->free_paths) : ARENA_ARRAY(&machine->arena, Path, 1);
    memcpy(path, like, like->is_forked ? sizeof *path : offsetof(Path, conditions));
    path->lanes = lanes;
    path->state = PATH_READY;
    VECTOR_PUSH(&machine->arena, warp->paths, path);
    return path;
}

void remove_path(Machine *machine, RunningWarp *warp, Path *path)
{
    VECTOR_EACH (each, warp->paths)
        if (*each == path) {
            *each = VECTOR_POP(warp->paths);
            break;
        }
    VECTOR_PUSH(&machine->arena, machine->free_paths, path);
}

static void join_lanes(Machine *machine, Path *path, LaneMask lanes, const Condition *conditions)
{
    if (!path->is_forked && !conditions) {
        path->lanes |= lanes;
        return;
    }
    bool is_forked = false;
    EACH_LANE_OF (lane, path->lanes | lanes) {
        Condition old = !has_lane(path->lanes, lane) ? NEVER
                        : path->is_forked            ? path->conditions[lane]
                                                     : ALWAYS;
        Condition new = !has_lane(lanes, lane) ? NEVER : conditions ? conditions[lane] : ALWAYS;
        path->conditions[lane] = settle(&machine->unknowns, either(&machine->unknowns, old, new)) == ALWAYS
                                     ? ALWAYS
                                     : either(&machine->unknowns, old, new);
        is_forked |= path->conditions[lane] != ALWAYS;
    }
    path->lanes |= lanes;
    path->is_forked = is_forked;
}

/* A path in a call runs before those outside it. */
static uint64_t order_of(const Path *path)
{
    const Routine *routine = path->frame->routine;
    uint32_t position = path->is_at_latch
                            ? routine->order.loop_ends[routine->function->loops.innermost[path->block]]
                            : routine->order.positions[path->block];
    return (uint64_t)(UINT8_MAX - path->frame->depth) << 56 | (uint64_t)position << 28 | path->next;
}

Path *next_path(Machine *machine, RunningWarp *warp)
{
    Path *first = NULL;
    VECTOR_EACH (path, warp->paths)
        if ((*path)->state == PATH_READY && (!first || order_of(*path) < order_of(first)))
            first = *path;
    for (uint32_t at = warp->paths.count; first && at-- > 0;) {
        Path *other = warp->paths.items[at];
        if (other == first || other->state != PATH_READY || other->frame != first->frame ||
            order_of(other) != order_of(first))
            continue;
        join_lanes(machine, first, other->lanes, other->is_forked ? other->conditions : NULL);
        remove_path(machine, warp, other);
    }
    return first;
}

/* Lanes that cross an edge. Those among `again` have come the same way before, under another condition. */
typedef struct {
    Machine *machine;
    RunningWarp *warp;
    const CallFrame *frame;
    LaneMask lanes, again;
    const Condition *conditions;
} Crossing;

static void move_value(const Crossing *crossing, ValueId value, Slot from, Slot to)
{
    WarpValue *values = crossing->frame->storage->values;
    LaneMask merged = crossing->conditions ? crossing->again & values[to].held : 0;
    LaneMask defined = from == UNDEFINED_VALUE ? 0 : values[from].held;
    copy_lanes(&crossing->machine->arena, &values[to], &values[from], crossing->lanes & ~merged,
               crossing->warp->live);
    if (merged & defined)
        merge_lanes(&crossing->machine->unknowns, &values[to], &values[from], merged & defined,
                    crossing->conditions, MAX(1, value_bits(crossing->frame->routine->function, value)));
    crossing->machine->steps += 1 + __builtin_popcount(merged) / 4;
}

static void leave_loops(Crossing crossing, BlockId from, BlockId to)
{
    const Routine *routine = crossing.frame->routine;
    const Loops *loops = &routine->function->loops;
    for (LoopId loop = loops->innermost[from]; !loop_contains(loops, loop, to);
         loop = loops->all.items[loop].parent) {
        LoopState *state = &crossing.frame->storage->loops[loop];
        crossing.again = crossing.lanes & state->left;
        state->left |= crossing.lanes;
        VECTOR_EACH (id, lists_at(routine->loop_escapes, loop)) {
            const Escape *escape = &routine->escapes.items[*id];
            if (crossing.frame->slice->tracking[escape->value])
                move_value(&crossing, escape->value, escape->from, escape->to);
        }
    }
}

static void enter_loops(const Crossing *crossing, BlockId from, BlockId to)
{
    const Loops *loops = &crossing->frame->routine->function->loops;
    for (LoopId loop = loops->innermost[to]; !loop_contains(loops, loop, from);
         loop = loops->all.items[loop].parent) {
        LoopState *state = &crossing->frame->storage->loops[loop];
        *state = (LoopState){.left = state->left & ~crossing->lanes};
    }
}

static void move_phis(const Crossing *crossing, BlockId from, BlockId to, bool is_at_latch)
{
    const Routine *routine = crossing->frame->routine;
    IdSpan phis = lists_at(crossing->frame->slice->phis, to);
    IdSpan predecessors = lists_at(routine->function->graph.predecessors, to);
    uint32_t index = 0;
    while (phis.count && index < predecessors.count && predecessors.items[index] != from)
        index++;
    crossing->machine->steps += index / 16;
    for (const ValueId *phi = phis.items; index < predecessors.count && phi < phis.items + phis.count; phi++)
        move_value(crossing, *phi, routine->slots[routine->function->values.items[*phi].first_input + index],
                   is_at_latch ? routine->pending_slots[*phi] : *phi);
}

static Path *find_path(const RunningWarp *warp, const Path *from, BlockId block, bool is_at_latch)
{
    VECTOR_EACH (each, warp->paths) {
        Path *path = *each;
        if (path != from && path->frame == from->frame && path->block == block && !path->next &&
            path->is_at_latch == is_at_latch && (path->state == PATH_READY || is_at_latch))
            return path;
    }
    return NULL;
}

/* A loop that polls must not keep the thread that it waits for from running. */
static bool gives_way(const Path *path, LoopId loop)
{
    return !path->is_forked && path->frame->routine->loop_behaviours[loop] & BEHAVIOUR_POLLS &&
           path->frame->storage->loops[loop].iteration % POLLS_PER_TURN == POLLS_PER_TURN - 1;
}

void take_edge(Machine *machine, RunningWarp *warp, const Path *from, BlockId to, LaneMask lanes,
               const Condition *conditions)
{
    const Routine *routine = from->frame->routine;
    const Loops *loops = &routine->function->loops;
    bool is_at_latch = is_loop_header(loops, to) && loop_contains(loops, loops->innermost[to], from->block);
    Path *path = find_path(warp, from, to, is_at_latch);
    Crossing crossing = {machine, warp, from->frame, lanes, path ? path->lanes & lanes : 0, conditions};
    move_phis(&crossing, from->block, to, is_at_latch);
    if (loops->innermost[from->block] != loops->innermost[to]) {
        leave_loops(crossing, from->block, to);
        enter_loops(&crossing, from->block, to);
    }
    if (!path)
        path = add_path(machine, warp, &(Path){from->frame, to, .is_at_latch = is_at_latch}, 0);
    join_lanes(machine, path, lanes, conditions);
    bool polls =
        is_at_latch && (machine->plan.counter ? spins_on_memory(machine, warp, path, loops->innermost[to])
                                              : gives_way(path, loops->innermost[to]));
    path->state = polls ? PATH_POLLS : PATH_READY;
}

static bool follows_loop(const Path *path, const CallFrame *frame, LoopId loop)
{
    const Function *function = frame->routine->function;
    if (path->frame != frame || path->next || loop_contains(&function->loops, loop, path->block))
        return false;
    VECTOR_EACH (from, lists_at(function->graph.predecessors, path->block))
        if (loop_contains(&function->loops, loop, *from))
            return true;
    return false;
}

/* The lane is taken to leave the loop in the end, by one of the exits that it may have taken. */
static void pass_on_condition(Machine *machine, RunningWarp *warp, const Path *dropped, LoopId loop,
                              unsigned lane)
{
    Unknowns *unknowns = &machine->unknowns;
    Condition rest = dropped->conditions[lane], conditions[WARP_SIZE];
    Path *last = NULL;
    VECTOR_EACH (path, warp->paths) {
        if (!has_lane((*path)->lanes, lane) || !follows_loop(*path, dropped->frame, loop))
            continue;
        if (last) {
            Condition share = opaque_condition(unknowns);
            conditions[lane] = both(unknowns, rest, share);
            rest = both(unknowns, rest, negation(unknowns, share));
            join_lanes(machine, last, lane_bit(lane), conditions);
        }
        last = *path;
    }
    conditions[lane] = rest;
    if (last)
        join_lanes(machine, last, lane_bit(lane), conditions);
}

/* The known part stays, since it says which space and which buffer a pointer is in. */
static void widen(Machine *machine, WarpValue *value, LaneMask lanes, unsigned bits)
{
    if (is_uniform(value)) {
        value->common.unknown = fresh_unknown(&machine->unknowns);
    } else {
        vary_lanes(&machine->arena, value);
        EACH_LANE_OF (lane, lanes)
            value->unknowns[lane] = fresh_unknown(&machine->unknowns);
    }
    value->open = low_bits(bits);
}

/* Returns the lanes that go round again. */
static LaneMask count_forked_iteration(Machine *machine, RunningWarp *warp, Path *path, LoopId loop)
{
    const Routine *routine = path->frame->routine;
    LoopState *state = &path->frame->storage->loops[loop];
    LaneMask forked = path->is_forked ? path->lanes & state->left : 0;
    if (forked && state->is_widened) {
        EACH_LANE_OF (lane, forked)
            pass_on_condition(machine, warp, path, loop, lane);
        state->is_widened = false;
        state->forked_iterations = 0;
        return path->lanes & ~forked;
    }
    bool shares = routine->loop_behaviours[loop] & BEHAVIOUR_SHARES;
    if (!forked || ++state->forked_iterations <= (shares ? FORKED_ITERATIONS_SHARING : FORKED_ITERATIONS))
        return path->lanes;
    state->is_widened = machine->has_lost_values = true;
    VECTOR_EACH (phi, lists_at(path->frame->slice->phis, path->block))
        widen(machine, &path->frame->storage->values[routine->pending_slots[*phi]], forked,
              value_bits(routine->function, *phi));
    state->oldest_settled = machine->unknowns.definitions.count;
    return path->lanes;
}

bool leave_latch(Machine *machine, RunningWarp *warp, Path *path)
{
    const CallFrame *frame = path->frame;
    LoopId loop = frame->routine->function->loops.innermost[path->block];
    path->lanes = count_forked_iteration(machine, warp, path, loop);
    if (!path->lanes) {
        remove_path(machine, warp, path);
        return false;
    }
    if (machine->plan.counter)
        leap_ahead(machine, warp, path, loop);
    Crossing crossing = {machine, warp, frame, path->lanes, 0, NULL};
    VECTOR_EACH (phi, lists_at(frame->slice->phis, path->block))
        move_value(&crossing, *phi, frame->routine->pending_slots[*phi], *phi);
    frame->storage->loops[loop].iteration++;
    path->is_at_latch = false;
    return true;
}

uint64_t iterations_of(const Path *path)
{
    const Loops *loops = &path->frame->routine->function->loops;
    uint64_t iterations = 0;
    for (LoopId loop = loops->innermost[path->block]; loop != NO_LOOP; loop = loops->all.items[loop].parent)
        iterations = iterations << ITERATION_BITS |
                     MIN(path->frame->storage->loops[loop].iteration, low_bits(ITERATION_BITS));
    return iterations;
}

Forking forking_of(const Path *path)
{
    Forking forking = {0};
    BlockId block = path->block;
    for (const CallFrame *frame = path->frame; frame && path->is_forked; frame = frame->caller) {
        const Loops *loops = &frame->routine->function->loops;
        for (LoopId loop = loops->innermost[block]; loop != NO_LOOP; loop = loops->all.items[loop].parent) {
            const LoopState *state = &frame->storage->loops[loop];
            forking.is_in_forked_loop |= state->forked_iterations > 0;
            forking.oldest_settled =
                MAX(forking.oldest_settled, state->is_widened ? state->oldest_settled : 0);
        }
        if (frame->caller)
            block = calling_block(frame);
    }
    return forking;
}
