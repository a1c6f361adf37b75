/* Adds up the live ranges of the roots. Each lives until the last use of anything that was folded into it. */
#include "analyses/estimate/compilation.h"

/* The point at which an instruction or a phi reads an input. */
static inline Point point_of_read(const Layout *layout, InputId input)
{
    const Function *function = layout->function;
    uint32_t owner = function->input_owners.items[input];
    if (input < function->first_phi_input)
        return layout->before[owner];
    const Value *phi = &function->values.items[owner];
    return layout->blocks[lists_at(function->graph.predecessors, phi->block).items[input - phi->first_input]]
        .last;
}

static inline void add_read(const Compilation *compilation, InputId input, Point point)
{
    Reads *reads = &compilation->reads[compilation->values[compilation->function->inputs.items[input]].root];
    Reads old = *reads;
    *reads = (Reads){{MIN(old.points.first, point), MAX(old.points.last, point)},
                     MAX(old.scheduled, compilation->moved[point]),
                     input};
    compilation->earlier_reads[input] = old.latest;
}

static void find_reads(Compilation *compilation)
{
    const Function *function = compilation->function;
    const Layout *layout = &compilation->liveness->layout;
    compilation->reads = ARENA_ARRAY(compilation->arena, Reads, function->values.count);
    compilation->earlier_reads = ARENA_ARRAY(compilation->arena, InputId, function->inputs.count);
    for (ValueId id = 0; id < function->values.count; id++)
        compilation->reads[id] = (Reads){{NONE, 0}, 0, NONE};
    InputId first_phi_input = function->first_phi_input;
    for (InputId input = 0; input < first_phi_input; input++) {
        InstructionId reader = function->input_owners.items[input];
        if (compilation->demands[reader])
            add_read(compilation, input, layout->before[reader]);
    }
    for (InputId input = first_phi_input; input < function->inputs.count; input++)
        if (compilation->values[function->input_owners.items[input]].halves)
            add_read(compilation, input, point_of_read(layout, input));
}

static inline void add_level(const Compilation *compilation, Level level, Point first, Point last,
                             uint32_t halves)
{
    compilation->levels[first][level] += halves;
    compilation->levels[last + 1][level] -= halves;
}

/* True if making the value later would free a register, because its inputs cost less than it does. */
static inline bool can_wait(const Function *function, ValueKind kind, const Value *value)
{
    if (kind <= KIND_SPLIT || value->instruction == NONE)
        return false;
    return kind != KIND_DATA ||
           function->instructions.items[value->instruction].operation->effect == EFFECT_LOAD;
}

/* Adds the range of a value that other blocks read. Returns its first read in its own block, or NONE. */
static Point add_long_range(const Compilation *compilation, ValueId id, Point made, Point *points)
{
    static const uint8_t levels[] = {[KIND_UNIFORM] = LEVEL_UNIFORM,
                                     [KIND_SPLIT] = LEVEL_SPLIT,
                                     [KIND_INDEX] = LEVEL_KEPT_CHEAP,
                                     [KIND_CHEAP] = LEVEL_KEPT_CHEAP,
                                     [KIND_DATA] = LEVEL_DATA};
    const Layout *layout = &compilation->liveness->layout;
    Placement placement = compilation->values[id];
    Interval own = layout->blocks[compilation->function->values.items[id].block];
    Point first_read = NONE;
    uint32_t count = 0;
    for (InputId input = compilation->reads[id].latest; input != NONE;
         input = compilation->earlier_reads[input]) {
        Point point = points[count++] = point_of_read(layout, input);
        first_read = MIN(first_read, interval_has(own, point) ? point : NONE);
    }
    Intervals range = live_range_to(compilation->liveness, id, (IdSpan){points, count});
    VECTOR_EACH (interval, range) {
        add_level(compilation, levels[placement.kind], interval->first, interval->last, placement.halves);
        Point first = interval->first > own.first && interval->first <= own.last ? made : interval->first;
        if (placement.kind > KIND_SPLIT)
            add_level(compilation, LEVEL_SCHEDULED, first, compilation->moved[interval->last],
                      placement.halves);
    }
    return first_read;
}

/* `points` has room for every read of the value. */
static inline void add_range(const Compilation *compilation, ValueId id, Point *points)
{
    static const uint8_t levels[] = {[KIND_UNIFORM] = LEVEL_UNIFORM,
                                     [KIND_SPLIT] = LEVEL_SPLIT,
                                     [KIND_INDEX] = LEVEL_CHEAP,
                                     [KIND_CHEAP] = LEVEL_CHEAP,
                                     [KIND_DATA] = LEVEL_DATA};
    const Layout *layout = &compilation->liveness->layout;
    const Value *value = &compilation->function->values.items[id];
    Placement placement = compilation->values[id];
    Reads reads = compilation->reads[id];
    Point start = point_of_value(layout, id);
    Point made = value->instruction == NONE ? start : compilation->moved[start - 1] + 1;
    Point first_read = reads.points.first;
    if (reads.points.first < start || reads.points.last > layout->blocks[value->block].last) {
        first_read = add_long_range(compilation, id, made, points);
    } else {
        add_level(compilation, levels[placement.kind], start, MAX(start, reads.points.last),
                  placement.halves);
        add_level(compilation, LEVEL_SCHEDULED, made, MAX(made, reads.scheduled),
                  placement.kind > KIND_SPLIT ? placement.halves : 0);
    }
    if (first_read != NONE && can_wait(compilation->function, placement.kind, value))
        add_level(compilation, LEVEL_WAITING, start, first_read - 1, placement.halves);
}

void find_levels(Compilation *compilation)
{
    const Function *function = compilation->function;
    size_t point_count = compilation->liveness->layout.point_count;
    find_reads(compilation);
    compilation->levels = arena_fill(compilation->arena, (point_count + 1) * sizeof *compilation->levels, 0);
    Point *points = ARENA_ARRAY(compilation->arena, Point, function->inputs.count);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
        if (compilation->values[id].halves)
            add_range(compilation, id, points);
    sum_changes(*compilation->levels, LEVEL_COUNT, point_count);
}
