/* Adds up the live ranges of the roots. Each lives until the last use of anything that was folded into it. */
#include "analyses/estimate/compilation.h"

/* By value: the point to which the schedule moves its last read, if all its reads are in one block. */
static const Point *find_reads(Compilation *compilation)
{
    const Function function = *compilation->function;
    const Placement *values = compilation->values;
    const Point *points = compilation->liveness->input_points;
    Reads reads = compilation->reads = reads_new(compilation->arena, &function);
    Point *scheduled = ARENA_ZEROED(compilation->arena, Point, function.values.count);
    for (InputId input = 0; input < function.inputs.count; input++) {
        uint32_t owner = function.input_owners.items[input];
        if (input < function.first_phi_input ? !compilation->work[owner] : !values[owner].halves)
            continue;
        ValueId root = values[function.inputs.items[input]].root;
        Point point = points[input];
        raise_to(&scheduled[root], compilation->moved[point]);
        reads_add(reads, root, input, point);
    }
    return scheduled;
}

static inline void add_level(const Compilation *compilation, Level level, Point first, Point last,
                             uint32_t halves)
{
    compilation->levels[first][level] += halves;
    compilation->levels[last + 1][level] -= halves;
}

static Level level_of(ValueKind kind)
{
    static const uint8_t levels[] = {[KIND_UNIFORM] = LEVEL_UNIFORM,
                                     [KIND_SPLIT] = LEVEL_SPLIT,
                                     [KIND_INDEX] = LEVEL_CHEAP,
                                     [KIND_CHEAP] = LEVEL_CHEAP,
                                     [KIND_DATA] = LEVEL_DATA};
    return levels[kind];
}

/* The value's first read among these points, or NONE. */
static Point first_read_in(const Compilation *compilation, ValueId id, Interval points)
{
    Point first = NONE;
    for (InputId input = compilation->reads.of[id].latest; input != NONE;
         input = compilation->reads.earlier[input]) {
        Point point = compilation->liveness->input_points[input];
        first = MIN(first, interval_has(points, point) ? point : NONE);
    }
    return first;
}

/* For a value that other blocks read. The schedule moves its `start` to `made`. */
static void add_long_range(const Compilation *compilation, ValueId id, Point start, Point made)
{
    const Layout *layout = &compilation->liveness->layout;
    Placement value = compilation->values[id];
    Level level = level_of(value.kind) == LEVEL_CHEAP ? LEVEL_KEPT_CHEAP : level_of(value.kind);
    Intervals range = live_range(compilation->liveness, compilation->reads, id);
    VECTOR_EACH (interval, range) {
        add_level(compilation, level, interval->first, interval->last, value.halves);
        add_level(compilation, LEVEL_SCHEDULED, interval->first == start ? made : interval->first,
                  compilation->moved[interval->last], value.halves * (value.kind > KIND_SPLIT));
    }
    Point first =
        value.can_wait ? first_read_in(compilation, id, layout->blocks[layout->block_at[start]]) : NONE;
    if (first != NONE)
        add_level(compilation, LEVEL_WAITING, start, first - 1, value.halves);
}

static inline void add_range(const Compilation *compilation, ValueId id, Point last_scheduled)
{
    Point start = point_of_value(&compilation->liveness->layout, id);
    bool is_moved = compilation->function->values.items[id].instruction != NONE;
    Point made = is_moved ? compilation->moved[start - 1] + 1 : start;
    if (!is_local(compilation->liveness, compilation->reads, id)) {
        add_long_range(compilation, id, start, made);
        return;
    }
    Placement value = compilation->values[id];
    Interval reads = compilation->reads.of[id].extent;
    Point last = MAX(start, reads.last);
    add_level(compilation, level_of(value.kind), start, last, value.halves);
    add_level(compilation, LEVEL_SCHEDULED, made, MAX(made, last_scheduled),
              value.halves * (value.kind > KIND_SPLIT));
    add_level(compilation, LEVEL_WAITING, start, MIN(reads.first, last) - 1, value.halves * value.can_wait);
}

void find_levels(Compilation *compilation)
{
    size_t point_count = compilation->liveness->layout.point_count;
    const Point *scheduled = find_reads(compilation);
    compilation->levels = arena_fill(compilation->arena, (point_count + 1) * sizeof *compilation->levels, 0);
    VECTOR_EACH (id, compilation->held)
        add_range(compilation, *id, scheduled[*id]);
    sum_changes(*compilation->levels, LEVEL_COUNT, point_count);
}
