/* Says which lanes pass a guard that rests on an Unknown. The answer depends only on the scenario, the place
   and the iteration, so the warps of a block agree wherever the guard is the same for all. */
#include "exec/checks/checks.h"
#include "exec/count/counter.h"

typedef enum {
    CAUSE_NOT_YET_KNOWN,
    CAUSE_IS_DATA,
    CAUSE_IS_ARGUMENT, /* that the launch does not give */
} Cause;

enum {
    MOST_ROOTS = 16,
    /* For telling which side of a branch is the heavier. */
    WEIGHED_TRIPS = 8,
};

static const LaneMask EVEN_LANES = 0x55555555;

/* A guard whose outcome is open in some lanes. */
typedef struct {
    Step *step;
    Counter *counter;
    const Function *function;
    LaneMask open;
    Condition condition; /* of the first of those */
    bool varies;         /* among them */
} Doubtful;

static void add_argument(const Machine *machine, StringVector *names, const Definition *root)
{
    Arena *arena = machine->program->arena;
    g_auto(Arena) scratch = {0};
    const char *name = name_argument(machine, &scratch, root);
    VECTOR_EACH (known, *names)
        if (g_str_equal(*known, name))
            return;
    VECTOR_PUSH(arena, *names, arena_string(arena, name));
}

void list_absent_arguments(Machine *machine, StringVector *names)
{
    VECTOR_EACH (definition, machine->unknowns.definitions)
        if (definition->kind == DEFINED_AS_ARGUMENT)
            add_argument(machine, names, definition);
}

/* Adds the arguments among the roots to `names`, and returns true if there is no other root. A float hides
   what it was made from, but until something has been read from memory, that can only be an argument. */
static bool list_arguments(const Doubtful *doubtful, StringVector *names)
{
    Machine *machine = doubtful->step->machine;
    IdVector roots = {0};
    list_roots(&machine->unknowns, doubtful->condition, &roots, MOST_ROOTS);
    bool has_other = false, has_hidden = false;
    VECTOR_EACH (id, roots) {
        const Definition *root = &machine->unknowns.definitions.items[*id];
        if (root->kind == DEFINED_AS_ARGUMENT)
            add_argument(machine, names, root);
        else if (root->kind == DEFINED_AS_DATA && !doubtful->counter->has_read_data)
            has_hidden = true;
        else
            has_other = true;
    }
    if (has_hidden)
        list_absent_arguments(machine, names);
    return names->count && !has_other;
}

static Cause cause_of(const Doubtful *doubtful)
{
    uint8_t *cause = &doubtful->counter->causes[doubtful->step->site];
    if (*cause == CAUSE_NOT_YET_KNOWN)
        *cause = list_arguments(doubtful, &(StringVector){0}) ? CAUSE_IS_ARGUMENT : CAUSE_IS_DATA;
    return *cause;
}

/* The bits that a compared Unknown can have bound the trips, as in the rest of an unrolled loop. */
static uint64_t largest_compared(const Doubtful *doubtful)
{
    const Unknowns *unknowns = &doubtful->step->machine->unknowns;
    const Definition *comparison =
        &unknowns->definitions.items[unknowns->nodes.items[doubtful->condition].comparison];
    uint64_t open = 0;
    for (unsigned at = 0; at < 2 && comparison->kind == DEFINED_AS_EQUAL; at++)
        open |=
            comparison->sources[at] == NONE ? 0 : unknowns->definitions.items[comparison->sources[at]].open;
    return open > 1 && open < UINT8_MAX ? open : UINT32_MAX;
}

/* An argument decides the trips even if data may end the loop sooner, as in `i < n && x < 4`. */
static bool needs_argument(const Doubtful *doubtful)
{
    Unknowns *unknowns = &doubtful->step->machine->unknowns;
    Doubtful part = *doubtful;
    for (Condition rest = doubtful->condition; rest > ALWAYS;) {
        part.condition = first_test_of(unknowns, rest);
        if (list_arguments(&part, &(StringVector){0}))
            return list_arguments(&part, &doubtful->counter->needed_arguments);
        rest = MAX(unknowns->nodes.items[rest].then, unknowns->nodes.items[rest].otherwise);
    }
    return false;
}

static uint32_t guess_trips(const Doubtful *doubtful, LoopId loop, const LoopState *state)
{
    Counter *counter = doubtful->counter;
    Step *step = doubtful->step;
    bool is_new = counter->causes[step->site] == CAUSE_NOT_YET_KNOWN;
    if ((cause_of(doubtful) == CAUSE_IS_ARGUMENT || is_new) && needs_argument(doubtful)) {
        counter->needing_site = MIN(counter->needing_site, step->site);
        return 1;
    }
    const Routine *routine = step->path->frame->routine;
    const Definition *roots = step->machine->unknowns.definitions.items;
    IdVector ids = {0};
    if (!state->iteration && routine->loop_behaviours[loop] & BEHAVIOUR_POLLS)
        list_roots(&step->machine->unknowns, doubtful->condition, &ids, MOST_ROOTS);
    VECTOR_EACH (id, ids) {
        Site origin = roots[*id].kind == DEFINED_AS_ARGUMENT ? NONE : roots[*id].origin;
        const Operation *source = origin == NONE ? NULL : instruction_at(counter->program, origin)->operation;
        if (source && origin - routine->first_site < routine->function->instructions.count &&
            routine->behaviours[origin - routine->first_site] & BEHAVIOUR_POLLS &&
            (source->effect == EFFECT_LOAD || !has_modifier(source, MOD_ADD))) {
            note_guess(step, GUESSED_POLL);
            return 1;
        }
    }
    note_guess(step, GUESSED_TRIPS);
    uint64_t bound = largest_compared(doubtful);
    if (counter->scenario == SCENARIO_MOST && state->has_known_end)
        return (uint32_t)bound;
    return MIN(counter->trips.of[counter->scenario],
               counter->scenario == SCENARIO_MOST ? bound : bound / 2 + 1);
}

static bool stays_in_loop(const Doubtful *doubtful, LoopId loop)
{
    LoopState *state = &doubtful->step->path->frame->storage->loops[loop];
    state->guessed_trips = guess_trips(doubtful, loop, state);
    return state->iteration + 1 < state->guessed_trips;
}

/* Sums of the blocks' sizes in the order of the dominator tree, so that any subtree's is a difference. */
static const double *sum_dominated(Arena *arena, const Function *function)
{
    double *sums = ARENA_ZEROED(arena, double, function->blocks.count + 1);
    for (BlockId id = 0; id < function->blocks.count; id++)
        if (is_reachable(function, id))
            sums[function->dominators.first[id] + 1] =
                (function->blocks.items[id].end - function->blocks.items[id].begin) *
                pow(WEIGHED_TRIPS, MIN(loop_depth(function, id), 8));
    for (uint32_t at = 0; at < function->blocks.count; at++)
        sums[at + 1] += sums[at];
    return sums;
}

/* The code that runs only if the branch goes there. */
static double size_of_side(const Doubtful *doubtful, BlockId side)
{
    const Function *function = doubtful->function;
    const double **sums = &doubtful->counter->dominated_sizes[doubtful->step->path->frame->routine->index];
    *sums = *sums ? *sums : sum_dominated(doubtful->counter->program->arena, function);
    VECTOR_EACH (from, lists_at(function->graph.predecessors, side))
        if (*from != doubtful->step->path->block && !dominates(&function->dominators, side, *from))
            return 0;
    uint32_t first = function->dominators.first[side];
    return (*sums)[first + function->dominators.size[side]] - (*sums)[first];
}

static bool may_split(Routine *routine, BlockId block)
{
    return !(region_behaviour(routine, block) & (BEHAVIOUR_SYNCS | BEHAVIOUR_COLLECTIVE));
}

/* Lanes whose data differ are taken to go both ways, unless they must stay together. */
static LaneMask guess_side(const Doubtful *doubtful, double taken_size, double other_size, bool can_split)
{
    bool is_argument = cause_of(doubtful) == CAUSE_IS_ARGUMENT;
    note_guess(doubtful->step, is_argument ? GUESSED_ARGUMENT : GUESSED_BRANCH);
    bool does_least = doubtful->counter->scenario == SCENARIO_LEAST && !is_argument;
    if (!does_least && !is_argument && doubtful->varies && can_split && taken_size && other_size)
        return EVEN_LANES;
    return (taken_size > other_size) != does_least ? ALL_LANES : 0;
}

/* False unless ordinary numbers decide the guard in all the open lanes. */
static bool guess_ordinary(const Doubtful *doubtful, LaneMask *holds)
{
    Outcomes outcomes =
        cause_of(doubtful) == CAUSE_IS_DATA ? ordinary_outcomes(doubtful->step) : (Outcomes){0};
    if (doubtful->open & ~(outcomes.holds | outcomes.fails))
        return false;
    note_guess(doubtful->step, GUESSED_ORDINARY);
    *holds = outcomes.holds;
    return true;
}

static LaneMask guess_branch(const Doubtful *doubtful)
{
    const Function *function = doubtful->function;
    Routine *routine = doubtful->step->path->frame->routine;
    BlockId block = doubtful->step->path->block, other = block + 1;
    BlockId taken = lists_at(function->graph.successors, block).items[0];
    bool is_trap = doubtful->step->operation->opcode == OP_TRAP;
    if (is_trap || bitset_has(routine->fatal, taken) != bitset_has(routine->fatal, other)) {
        note_guess(doubtful->step, GUESSED_ORDINARY);
        return !is_trap && bitset_has(routine->fatal, other) ? ALL_LANES : 0;
    }
    LoopId loop = function->loops.innermost[block];
    bool taken_stays = loop_contains(&function->loops, loop, taken);
    /* Some test has to end a loop, so there an ordinary number may pass any. */
    if (taken_stays != loop_contains(&function->loops, loop, other))
        return taken_stays == stays_in_loop(doubtful, loop) ? ALL_LANES : 0;
    LaneMask holds;
    if (guess_ordinary(doubtful, &holds))
        return holds;
    return guess_side(doubtful, size_of_side(doubtful, taken), size_of_side(doubtful, other),
                      may_split(routine, block));
}

/* A guard on plain arithmetic costs no more either way, so all that is lost is the count of its FLOPs. */
static LaneMask guess_guard(const Doubtful *doubtful)
{
    LaneMask holds;
    return guess_ordinary(doubtful, &holds) ? holds : guess_side(doubtful, 1, 0, false);
}

LaneMask guess_outcomes(Step *step, const Condition conditions[WARP_SIZE])
{
    Doubtful doubtful = {step, step->machine->plan.counter, .function = step->path->frame->routine->function};
    LaneMask sure = 0;
    EACH_LANE_OF (lane, step->lanes) {
        sure |= conditions[lane] == ALWAYS ? lane_bit(lane) : 0;
        if (conditions[lane] <= ALWAYS)
            continue;
        doubtful.condition = doubtful.open ? doubtful.condition : conditions[lane];
        doubtful.varies |= conditions[lane] != doubtful.condition;
        doubtful.open |= lane_bit(lane);
    }
    return sure | (doubtful.open & (ends_block(step->operation) ? guess_branch : guess_guard)(&doubtful));
}

/* As at a branch, lanes whose data differ go every way, and others where there is most to do. */
void guess_entries(Step *step, WarpValue *index, IdVector labels)
{
    Routine *routine = step->path->frame->routine;
    Doubtful doubtful = {step, step->machine->plan.counter, .function = routine->function};
    bool does_least = doubtful.counter->scenario == SCENARIO_LEAST;
    bool splits =
        labels.count > 1 && index->unknowns_vary && !does_least && may_split(routine, step->path->block);
    uint32_t chosen = 0;
    double best = 0;
    for (uint32_t at = 0; at < labels.count; at++) {
        double size = size_of_side(&doubtful, block_of_label(routine->function, labels.items[at]));
        if (at && (does_least ? size >= best : size <= best))
            continue;
        chosen = at;
        best = size;
    }
    vary_lanes(&step->machine->arena, index);
    EACH_LANE_OF (lane, step->lanes)
        if (index->unknowns[lane]) {
            set_lane(index, lane, known_scalar(splits ? (chosen + lane) % labels.count : chosen), 0);
            doubtful.counter->causes[step->site] = CAUSE_IS_DATA;
            note_guess(step, GUESSED_BRANCH);
        }
}

static bool is_under_guess(const Counter *counter, const Routine *routine, BlockId block)
{
    const Function *function = routine->function;
    for (BlockId above = function->dominators.parent[block]; above != NONE && above != ENTRY_BLOCK;
         above = function->dominators.parent[above])
        if (counter->causes[routine->first_site + function->blocks.items[above].end - 1] &&
            !dominates(&function->post_dominators, block, above))
            return true;
    return false;
}

bool ends_recursion(Step *step, const Routine *callee)
{
    static const uint32_t depths[SCENARIO_COUNT] = {
        [SCENARIO_USUAL] = 4, [SCENARIO_LEAST] = 1, [SCENARIO_MOST] = 6};
    const Counter *counter = step->machine->plan.counter;
    uint32_t depth = 0;
    bool is_guessed = false;
    BlockId block = step->path->block;
    for (const CallFrame *frame = step->path->frame; frame->caller; frame = frame->caller) {
        is_guessed |= !depth && is_under_guess(counter, frame->routine, block);
        depth += frame->routine == callee;
        block = calling_block(frame);
    }
    if (!is_guessed || depth < depths[counter->scenario])
        return false;
    note_guess(step, GUESSED_DEPTH);
    return true;
}

bool spins_on_memory(Machine *machine, RunningWarp *warp, Path *path, LoopId loop)
{
    const CallFrame *frame = path->frame;
    if (!(frame->routine->loop_behaviours[loop] & BEHAVIOUR_POLLS) ||
        frame->storage->loops[loop].guessed_trips ||
        !probes_of(machine->plan.counter, frame, loop)->awaits_memory)
        return false;
    Step step = step_of_path(machine, warp, path);
    note_guess(&step, GUESSED_SPINS);
    return true;
}
