/* Walks up from each use to the definition (Brandner et al., "Computing Liveness Sets for SSA-Form Programs",
   2011). Each step of the walk covers a whole run or a whole loop; see layout.h. */
#include "ir/liveness.h"

#include "base/bitset.h"

uint32_t ignored_inputs(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->opcode != OP_WGMMA_MMA_ASYNC || instruction->guard)
        return 0;
    const Operand *scale = operands_at(instruction->operands, has_modifier(operation, MOD_SP) ? 5 : 3);
    int64_t adds;
    return operand_constant(function, scale, &adds) && !adds
               ? MIN(instruction->value_count, instruction_read_count(instruction))
               : 0;
}

static Point *find_input_points(Arena *arena, const Layout *layout)
{
    const Function *function = layout->function;
    Point *points = ARENA_ARRAY(arena, Point, function->inputs.count);
    for (InputId input = 0, end = function->first_phi_input; input < end; input++)
        points[input] = layout->before[function->input_owners.items[input]];
    for (uint32_t at = 0; at < function->phis.starts[function->blocks.count]; at++) {
        const Value *phi = &function->values.items[function->phis.ids[at]];
        IdSpan from = lists_at(function->graph.predecessors, phi->block);
        for (uint32_t edge = 0; edge < from.count; edge++)
            points[phi->first_input + edge] = layout->blocks[from.items[edge]].last;
    }
    return points;
}

Reads reads_new(Arena *arena, const Function *function)
{
    Reads reads = {ARENA_ARRAY(arena, ValueReads, function->values.count),
                   ARENA_ARRAY(arena, InputId, function->inputs.count)};
    for (ValueId id = 0, end = function->values.count; id < end; id++)
        reads.of[id] = (ValueReads){{NONE, 0}, NONE};
    return reads;
}

static void add_reads(const Liveness *liveness, Reads reads, InputId begin, InputId end)
{
    const ValueId *values = liveness->layout.function->inputs.items;
    const Point *points = liveness->input_points;
    for (InputId input = begin; input < end; input++)
        reads_add(reads, values[input], input, points[input]);
}

/* The inputs through which older values of its register live on in a phi or a guarded write. */
static IdSpan merged_values(const Function *function, ValueId id)
{
    if (function->values.items[id].first_input != NONE)
        return phi_inputs(function, id);
    const Instruction *writer = value_writer(function, id);
    if (!writer || !writer->guard)
        return (IdSpan){0};
    IdSpan reads = instruction_reads(function, writer);
    return (IdSpan){reads.items + reads.count + (id - writer->first_value), 1};
}

/* A value keeps alive those that it merges, but only if it is read itself. Each of `pending` is read. */
static void add_merged_reads(const Liveness *liveness, Reads reads, IdVector pending)
{
    const Function *function = liveness->layout.function;
    while (pending.count) {
        IdSpan merged = merged_values(function, VECTOR_POP(pending));
        VECTOR_EACH (value, merged) {
            InputId input = (InputId)(value - function->inputs.items);
            if (reads.of[*value].latest == NONE)
                VECTOR_PUSH(liveness->arena, pending, *value);
            reads_add(reads, *value, input, liveness->input_points[input]);
        }
    }
}

/* In an irreducible loop, a phi may merge nothing but undefined values. Such a phi is live nowhere. */
static void drop_unwritten_phis(Arena *arena, const Function *function, Reads reads)
{
    Bitset written = bitset_new(arena, function->values.count);
    IdVector pending = {0};
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++)
        if (function->values.items[value].first_input == NONE && bitset_add(written, value))
            VECTOR_PUSH(arena, pending, value);
    while (pending.count) {
        IdSpan uses = lists_at(function->uses, VECTOR_POP(pending));
        VECTOR_EACH (input, uses)
            if (*input >= function->first_phi_input &&
                bitset_add(written, function->input_owners.items[*input]))
                VECTOR_PUSH(arena, pending, function->input_owners.items[*input]);
    }
    for (ValueId value = 0; value < function->values.count; value++)
        if (!bitset_has(written, value))
            reads.of[value] = (ValueReads){{NONE, 0}, NONE};
}

/* Few instructions have inputs that they do not read, so the rest are added in long stretches. */
static Reads find_reads(const Liveness *liveness, bool skips_ignored)
{
    Arena *arena = liveness->arena;
    const Function *function = liveness->layout.function;
    Reads reads = reads_new(arena, function);
    IdVector merges = {0};
    InputId next = 0;
    VECTOR_EACH (instruction, function->instructions) {
        uint32_t ignored = skips_ignored ? ignored_inputs(function, instruction) : 0;
        if (!ignored && !(instruction->guard && instruction->value_count))
            continue;
        add_reads(liveness, reads, next,
                  instruction->first_input + (ignored ? 0 : instruction_read_count(instruction)));
        next = instruction->first_input + (ignored ? ignored : instruction->input_count);
        for (uint32_t at = 0; !ignored && at < instruction->value_count; at++)
            VECTOR_PUSH(arena, merges, instruction->first_value + at);
    }
    add_reads(liveness, reads, next, function->first_phi_input);
    for (uint32_t at = 0; at < function->phis.starts[function->blocks.count]; at++)
        VECTOR_PUSH(arena, merges, function->phis.ids[at]);
    IdVector pending = {0};
    VECTOR_EACH (merge, merges)
        if (reads.of[*merge].latest != NONE)
            VECTOR_PUSH(arena, pending, *merge);
    add_merged_reads(liveness, reads, pending);
    if (function->loops.any_irreducible)
        drop_unwritten_phis(arena, function, reads);
    return reads;
}

Reads reads_of_contents(const Liveness *liveness)
{
    return find_reads(liveness, true);
}

/* By loop: one around it. They are spaced so that a search outwards takes logarithmic time (Myers, "An
   Applicative Random-Access Stack", 1983). */
static LoopId *find_loop_skips(Arena *arena, const Loops *loops)
{
    const Loop *all = loops->all.items;
    LoopId *skips = ARENA_ZEROED(arena, LoopId, loops->all.count);
    for (LoopId loop = NO_LOOP + 1; loop < loops->all.count; loop++) {
        LoopId parent = all[loop].parent, once = skips[parent], twice = skips[once];
        bool are_equal = all[parent].depth - all[once].depth == all[once].depth - all[twice].depth;
        skips[loop] = are_equal ? twice : parent;
    }
    return skips;
}

Liveness *liveness_new(Arena *arena, const Function *function)
{
    Liveness *liveness = ARENA_ARRAY(arena, Liveness, 1);
    *liveness =
        (Liveness){arena, lay_out(arena, function), .loop_skips = find_loop_skips(arena, &function->loops),
                   .range_heads = ARENA_ARRAY(arena, BlockId, function->blocks.count),
                   .interval_of = ARENA_ZEROED(arena, uint32_t, function->blocks.count)};
    VECTOR_RESERVE(arena, liveness->range, function->blocks.count);
    liveness->input_points = find_input_points(arena, &liveness->layout);
    liveness->reads = find_reads(liveness, false);
    return liveness;
}

/* The outermost loop that holds `block` and does not hold `other`, or NO_LOOP. */
static LoopId outermost_without(const Liveness *liveness, BlockId block, BlockId other)
{
    const Loops *loops = &liveness->layout.function->loops;
    LoopId found = NO_LOOP;
    for (LoopId loop = loops->innermost[block]; !loop_contains(loops, loop, other);) {
        LoopId skip = liveness->loop_skips[loop];
        found = loop;
        loop = loop_contains(loops, skip, other) ? loops->all.items[loop].parent : skip;
    }
    return found;
}

/* Notes that the value, which block `writer` makes, is live at a point, and so back to the head of its run.
 */
static void reach(Liveness *liveness, BlockId writer, Point point)
{
    const Layout *layout = &liveness->layout;
    Intervals *range = &liveness->range;
    BlockId block = layout->block_at[point];
    Interval points = {point, point};
    LoopId loop = outermost_without(liveness, block, writer);
    if (loop != NO_LOOP && is_compact(layout, loop)) {
        block = layout->function->loops.all.items[loop].header;
        points = layout->loops[loop];
    }
    BlockId head = layout->heads[block];
    uint32_t at = liveness->interval_of[head];
    if (at >= range->count || liveness->range_heads[at] != head) {
        at = liveness->interval_of[head] = range->count++;
        liveness->range_heads[at] = head;
        range->items[at] = layout->blocks[head];
        range->items[at].last = points.last;
    }
    range->items[at].first = MIN(range->items[at].first, points.first);
    range->items[at].last = MAX(range->items[at].last, points.last);
}

/* The first interval is that of the value's own run. The value is live into the head of every other run that
   it reaches, and so out of that head's predecessors. */
Intervals live_range(Liveness *liveness, Reads reads, ValueId id)
{
    const Layout *layout = &liveness->layout;
    BlockId writer = layout->function->values.items[id].block;
    Intervals *range = &liveness->range;
    range->count = reads.of[id].latest != NONE;
    range->items[0] = (Interval){point_of_value(layout, id), reads.of[id].extent.last};
    if (is_local(liveness, reads, id))
        return *range;
    range->items[0].last = layout->blocks[writer].last;
    liveness->range_heads[0] = layout->heads[writer];
    liveness->interval_of[layout->heads[writer]] = 0;
    for (InputId input = reads.of[id].latest; input != NONE; input = reads.earlier[input])
        if (!interval_has(range->items[0], liveness->input_points[input]))
            reach(liveness, writer, liveness->input_points[input]);
    for (uint32_t at = 1; at < range->count; at++)
        VECTOR_EACH (from, lists_at(layout->function->graph.predecessors, liveness->range_heads[at]))
            if (!interval_has(range->items[0], layout->blocks[*from].last))
                reach(liveness, writer, layout->blocks[*from].last);
    if (range->count > 1)
        intervals_join(range);
    return *range;
}

IdVector values_live_at(Liveness *liveness, Point point)
{
    const Function *function = liveness->layout.function;
    IdVector live = {0};
    for (ValueId id = UNDEFINED_VALUE + 1; point != NONE && id < function->values.count; id++) {
        if (!value_register(function, id)->width ||
            !dominates(&function->dominators, function->values.items[id].block,
                       liveness->layout.block_at[point]))
            continue;
        Intervals range = live_range(liveness, liveness->reads, id);
        VECTOR_EACH (interval, range)
            if (interval_has(*interval, point))
                VECTOR_PUSH(liveness->arena, live, id);
    }
    return live;
}

static void append(Arena *arena, Intervals *intervals, Intervals more)
{
    VECTOR_EACH (interval, more)
        VECTOR_PUSH(arena, *intervals, *interval);
}

/* A segment tree over the points. Each node lists the instructions that follow its points, as intervals. */
static Intervals *index_stretches(Arena *arena, const Layout *layout)
{
    Intervals *nodes = ARENA_ZEROED(arena, Intervals, 2 * (size_t)layout->point_count);
    Interval *leaves = ARENA_ARRAY(arena, Interval, layout->function->instructions.count);
    for (InstructionId id = 0; id < layout->function->instructions.count; id++) {
        leaves[id] = (Interval){id, id};
        nodes[layout->point_count + layout->before[id]] = (Intervals){&leaves[id], 1, 1};
    }
    for (size_t node = layout->point_count - 1; node > 0; node--) {
        append(arena, &nodes[node], nodes[2 * node]);
        append(arena, &nodes[node], nodes[2 * node + 1]);
        intervals_join(&nodes[node]);
    }
    return nodes;
}

void find_live_instructions(Liveness *liveness, IdSpan values, Intervals *stretches)
{
    if (!liveness->stretches)
        liveness->stretches = index_stretches(liveness->arena, &liveness->layout);
    stretches->count = 0;
    VECTOR_EACH (value, values) {
        Intervals range = live_range(liveness, liveness->reads, *value);
        VECTOR_EACH (interval, range) {
            uint32_t low = liveness->layout.point_count + interval->first;
            for (uint32_t end = low + 1 + interval->last - interval->first; low < end; low /= 2, end /= 2) {
                if (low % 2)
                    append(liveness->arena, stretches, liveness->stretches[low++]);
                if (end % 2)
                    append(liveness->arena, stretches, liveness->stretches[--end]);
            }
        }
    }
    intervals_join(stretches);
}
