/* Finds the reads that keep each value alive. ranges.c turns them into live ranges. */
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
    return (Reads){ARENA_NONES(arena, function->values.count),
                   ARENA_ARRAY(arena, InputId, function->inputs.count)};
}

/* The inputs through which older values of its register live on in a phi or a guarded write. */
static inline IdSpan merged_values(const Function *function, ValueId id)
{
    if (function->values.items[id].first_input != NONE)
        return phi_inputs(function, id);
    const Instruction *writer = value_writer(function, id);
    if (!writer || !writer->guard)
        return (IdSpan){0};
    IdSpan reads = instruction_reads(function, writer);
    return (IdSpan){reads.items + reads.count + (id - writer->first_value), 1};
}

/* A value keeps alive those that it merges, but only if it is read itself. */
static void add_merged_reads(const Liveness *liveness, Reads reads)
{
    const Function *function = liveness->layout.function;
    IdVector pending = {0};
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
        if (merged_values(function, id).count && reads.latest[id] != NONE)
            VECTOR_PUSH(liveness->arena, pending, id);
    while (pending.count) {
        IdSpan merged = merged_values(function, VECTOR_POP(pending));
        VECTOR_EACH (value, merged) {
            if (reads.latest[*value] == NONE)
                VECTOR_PUSH(liveness->arena, pending, *value);
            reads_add(reads, *value, (InputId)(value - function->inputs.items));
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
            reads.latest[value] = NONE;
}

static Reads find_reads(const Liveness *liveness, bool skips_ignored)
{
    const Function *function = liveness->layout.function;
    Reads reads = reads_new(liveness->arena, function);
    VECTOR_EACH (instruction, function->instructions) {
        InputId input = instruction->first_input, end = input + instruction_read_count(instruction);
        for (input += skips_ignored ? ignored_inputs(function, instruction) : 0; input < end; input++)
            reads_add(reads, function->inputs.items[input], input);
    }
    add_merged_reads(liveness, reads);
    if (function->loops.any_irreducible)
        drop_unwritten_phis(liveness->arena, function, reads);
    return reads;
}

Reads reads_of_contents(const Liveness *liveness)
{
    return find_reads(liveness, true);
}

Liveness *liveness_new(Arena *arena, const Function *function)
{
    Liveness *liveness = ARENA_ARRAY(arena, Liveness, 1);
    *liveness = (Liveness){arena, .layout = lay_out(arena, function)};
    liveness->input_points = find_input_points(arena, &liveness->layout);
    liveness->reads = find_reads(liveness, false);
    liveness->finder = range_finder_new(arena, &liveness->layout);
    return liveness;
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

/* A segment tree over the points. Each node lists the instructions that follow its points, as intervals. */
static Intervals *build_stretch_tree(Arena *arena, const Layout *layout)
{
    Intervals *nodes = ARENA_ZEROED(arena, Intervals, 2 * (size_t)layout->point_count);
    Interval *leaves = ARENA_ARRAY(arena, Interval, layout->function->instructions.count);
    for (InstructionId id = 0; id < layout->function->instructions.count; id++) {
        leaves[id] = (Interval){id, id};
        nodes[layout->point_count + layout->before[id]] = (Intervals){&leaves[id], 1, 1};
    }
    for (size_t node = layout->point_count - 1; node > 0; node--) {
        intervals_append(arena, &nodes[node], nodes[2 * node]);
        intervals_append(arena, &nodes[node], nodes[2 * node + 1]);
        intervals_join(&nodes[node]);
    }
    return nodes;
}

void find_live_instructions(Liveness *liveness, IdSpan values, Intervals *stretches)
{
    if (!liveness->stretch_tree)
        liveness->stretch_tree = build_stretch_tree(liveness->arena, &liveness->layout);
    stretches->count = 0;
    VECTOR_EACH (value, values) {
        Intervals range = live_range(liveness, liveness->reads, *value);
        VECTOR_EACH (interval, range) {
            uint32_t low = liveness->layout.point_count + interval->first;
            for (uint32_t end = low + 1 + interval->last - interval->first; low < end; low /= 2, end /= 2) {
                if (low % 2)
                    intervals_append(liveness->arena, stretches, liveness->stretch_tree[low++]);
                if (end % 2)
                    intervals_append(liveness->arena, stretches, liveness->stretch_tree[--end]);
            }
        }
    }
    intervals_join(stretches);
}
