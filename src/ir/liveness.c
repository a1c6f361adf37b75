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

static bool is_read(const Function *function, const Point *points, ValueId value)
{
    VECTOR_EACH (input, lists_at(function->uses, value))
        if (points[*input] != NONE)
            return true;
    return false;
}

/* A phi or a guarded write keeps older values of its register alive, but only if its own value is read. */
static void add_merged_reads(const Liveness *liveness, Point *points, IdVector pending)
{
    const Function *function = liveness->layout.function;
    while (pending.count) {
        ValueId id = VECTOR_POP(pending);
        const Value *value = &function->values.items[id];
        const Instruction *writer = value_writer(function, id);
        InputId input = writer && writer->guard
                            ? writer->first_input + instruction_read_count(writer) + id - writer->first_value
                            : value->first_input;
        if (input == NONE || points[input] != NONE || !is_read(function, points, id))
            continue;
        IdSpan edges = lists_at(function->graph.predecessors, value->block);
        for (uint32_t at = 0; at < (writer ? 1 : edges.count); at++) {
            points[input + at] = writer ? liveness->layout.before[value->instruction]
                                        : liveness->layout.blocks[edges.items[at]].last;
            VECTOR_PUSH(liveness->arena, pending, function->inputs.items[input + at]);
        }
    }
}

/* In an irreducible loop, a phi may merge nothing but undefined values. Such a phi is live nowhere. */
static void drop_unwritten_phis(Arena *arena, const Function *function, Point *points)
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
    for (InputId input = 0; input < function->inputs.count; input++)
        if (!bitset_has(written, function->inputs.items[input]))
            points[input] = NONE;
}

static IdLists find_uses(const Liveness *liveness, bool skips_ignored)
{
    Arena *arena = liveness->arena;
    const Function *function = liveness->layout.function;
    Point *points = ARENA_NONES(arena, function->inputs.count); /* by input */
    for (InputId input = 0; input < function->first_phi_input; input++)
        points[input] = liveness->layout.before[function->input_owners.items[input]];
    IdVector merges = {0};
    VECTOR_EACH (instruction, function->instructions) {
        for (uint32_t at = skips_ignored ? ignored_inputs(function, instruction) : 0; at-- > 0;)
            points[instruction->first_input + at] = NONE;
        for (uint32_t at = instruction->guard ? instruction->value_count : 0; at-- > 0;) {
            points[instruction->first_input + instruction_read_count(instruction) + at] = NONE;
            VECTOR_PUSH(arena, merges, instruction->first_value + at);
        }
    }
    for (uint32_t at = 0; at < function->phis.starts[function->blocks.count]; at++)
        VECTOR_PUSH(arena, merges, function->phis.ids[at]);
    add_merged_reads(liveness, points, merges);
    if (function->loops.any_irreducible)
        drop_unwritten_phis(arena, function, points);
    IdLists uses = {function->uses.starts, ARENA_ARRAY(arena, Point, function->inputs.count)};
    for (uint32_t at = 0; at < function->inputs.count; at++)
        uses.ids[at] = points[function->uses.ids[at]];
    return uses;
}

IdLists uses_of_contents(const Liveness *liveness)
{
    return find_uses(liveness, true);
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
    liveness->uses = find_uses(liveness, false);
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
static inline void reach(Liveness *liveness, BlockId writer, Point point)
{
    const Layout *layout = &liveness->layout;
    Intervals *range = &liveness->range;
    if (interval_has(range->items[0], point))
        return;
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

/* The range begins as the rest of the value's own block. Each run that it then reaches, but the value's own,
   has the value live into its head, and so out of the head's predecessors. */
static void walk_up(Liveness *liveness, BlockId writer, IdSpan uses)
{
    const Layout *layout = &liveness->layout;
    liveness->range_heads[0] = layout->heads[writer];
    liveness->interval_of[layout->heads[writer]] = 0;
    for (uint32_t at = uses.count; at-- > 0;)
        if (uses.items[at] != NONE)
            reach(liveness, writer, uses.items[at]);
    for (uint32_t at = 1; at < liveness->range.count; at++) {
        IdSpan predecessors = lists_at(layout->function->graph.predecessors, liveness->range_heads[at]);
        VECTOR_EACH (from, predecessors)
            reach(liveness, writer, layout->blocks[*from].last);
    }
    if (liveness->range.count > 1)
        intervals_join(&liveness->range);
}

Intervals live_range_to(Liveness *liveness, ValueId id, IdSpan uses)
{
    BlockId writer = liveness->layout.function->values.items[id].block;
    Interval rest = {point_of_value(&liveness->layout, id), liveness->layout.blocks[writer].last};
    /* One past the furthest use. NONE wraps to 0, and a use before the value counts as far away. */
    uint32_t length = 0;
    for (uint32_t at = 0; at < uses.count; at++)
        length = MAX(length, uses.items[at] == NONE ? 0 : MIN(uses.items[at] - rest.first, NONE - 1) + 1);
    liveness->range.count = length > 0;
    liveness->range.items[0] = (Interval){rest.first, rest.first + MIN(length - 1, rest.last - rest.first)};
    if (length > rest.last - rest.first + 1)
        walk_up(liveness, writer, uses);
    return liveness->range;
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
        Intervals range = live_range(liveness, id);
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
        Intervals range = live_range(liveness, *value);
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
