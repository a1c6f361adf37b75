/* Liveness again, but of the roots: each lives until the last use of anything that was folded into it. */
#include "analyses/estimate/curves.h"

typedef struct {
    Point first, last; /* its uses in its own block; 0 if there is none */
    Point scheduled;   /* the last of them, once the block is scheduled */
    const Use *others;
} Uses;

typedef struct {
    Arena *arena;
    const Function *function;
    const Placement *values;
    const Point *moved;
    Uses *uses; /* by root */
} UseFinder;

/* Each block's uses must come in order. */
static inline void add_use(UseFinder *finder, ValueId value, BlockId block, Point point)
{
    ValueId root = finder->values[value].root;
    if (!finder->values[root].halves)
        return;
    Uses *uses = &finder->uses[root];
    if (finder->function->values.items[root].block == block) {
        uses->first = uses->first ? uses->first : point;
        uses->last = point;
        raise_to(&uses->scheduled, finder->moved[point]);
    } else if (uses->others && uses->others->block == block) {
        ((Use *)uses->others)->point = point;
    } else {
        Use *use = ARENA_ARRAY(finder->arena, Use, 1);
        *use = (Use){uses->others, block, point};
        uses->others = use;
    }
}

static void add_phi_uses(UseFinder *finder, BlockId block)
{
    const Function *function = finder->function;
    IdSpan phis = lists_at(function->phis, block);
    IdSpan from = lists_at(function->graph.predecessors, block);
    VECTOR_EACH (phi, phis) {
        if (!finder->values[*phi].halves)
            continue;
        InputId first = function->values.items[*phi].first_input;
        for (uint32_t edge = 0; edge < from.count; edge++)
            add_use(finder, function->inputs.items[first + edge], from.items[edge],
                    block_end(function, from.items[edge]));
    }
}

static const Uses *find_uses(Arena *arena, const Function *function, Placements placed, const Point *moved)
{
    UseFinder finder = {arena, function, placed.values, moved,
                        ARENA_ZEROED(arena, Uses, function->values.count)};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!placed.work[id])
            continue;
        IdSpan inputs = instruction_inputs(function, instruction);
        for (uint32_t at = 0; at < inputs.count; at++)
            add_use(&finder, inputs.items[at], instruction->block, id + instruction->block);
    }
    for (BlockId block = 0; block < function->blocks.count; block++)
        add_phi_uses(&finder, block);
    return finder.uses;
}

/* True if making it later would free a register: its inputs cost less than it does. */
static inline bool can_wait(const Function *function, const Placement *placement, const Value *value)
{
    if (placement->home <= HOME_SPLIT || value->instruction == NONE)
        return false;
    return placement->home != HOME_DATA ||
           function->instructions.items[value->instruction].operation->effect == EFFECT_LOAD;
}

static inline Curve curve_of(Home home, bool leaves_block)
{
    if (home <= HOME_SPLIT)
        return home == HOME_SPLIT ? CURVE_SPLIT : CURVE_UNIFORM;
    return home == HOME_DATA ? CURVE_DATA : leaves_block ? CURVE_KEPT_CHEAP : CURVE_CHEAP;
}

static inline void add_segment(Levels *changes, Curve curve, uint32_t halves, Segment written,
                               Segment scheduled)
{
    add_span(changes, curve, written.first, written.last + 1, halves);
    if (curve > CURVE_SPLIT)
        add_span(changes, CURVE_SCHEDULED, scheduled.first, MAX(scheduled.first, scheduled.last) + 1, halves);
}

void add_live_values(Arena *arena, const Function *function, Placements placed, Levels *changes)
{
    const Point *moved = schedule_blocks(arena, function, placed);
    const Uses *all_uses = find_uses(arena, function, placed, moved);
    Liveness liveness = liveness_without_uses(arena, function);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++) {
        const Placement placement = placed.values[id];
        if (!placement.halves)
            continue;
        const Uses *uses = &all_uses[id];
        const Value *value = &function->values.items[id];
        Curve curve = curve_of(placement.home, uses->others);
        Point start = point_of_value(function, id);
        Point made = value->instruction == NONE ? start : moved[start - 1] + 1;
        if (uses->first > start && can_wait(function, &placement, value))
            add_span(changes, CURVE_WAITING, start, uses->first, placement.halves);
        if (!uses->others) {
            add_segment(changes, curve, placement.halves, (Segment){start, MAX(start, uses->last)},
                        (Segment){made, uses->scheduled});
            continue;
        }
        LiveRange range = live_range_to(&liveness, id, uses->others);
        VECTOR_EACH (segment, range)
            add_segment(changes, curve, placement.halves, *segment,
                        (Segment){segment == range.items ? made : segment->first, moved[segment->last]});
    }
}
