/* Liveness by walking up from each use to the definition (Brandner et al., "Computing Liveness Sets for
   SSA-Form Programs", 2011).

   The walk takes a run of blocks at a step. Each block of a run falls into the next, and only the first, its
   head, is entered from outside the run or from further down: so it is with `if`s and early exits. A value
   that is live at some point of a run is live all the way up to the head, or to where it is written. */
#include "analyses/liveness.h"

#include "ir/dataflow.h"

BlockId block_of_point(const Function *function, Point point)
{
    BlockId low = 0;
    for (BlockId high = exit_block(function); low < high;) {
        BlockId middle = low + (high - low) / 2;
        if (block_end(function, middle) < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The inputs through which an older value of the register lives on in this one. */
static IdSpan merged_values(const Function *function, ValueId id)
{
    const Value *value = &function->values.items[id];
    if (value->first_input != NONE)
        return phi_inputs(function, id);
    const Instruction *writer = value_writer(function, id);
    if (!writer || !writer->guard)
        return (IdSpan){0};
    return (IdSpan){instruction_inputs(function, writer).items + instruction_read_count(writer) +
                        (id - writer->first_value),
                    1};
}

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

/* The values that something reads, directly or through phis and guarded writes. */
static Bitset find_needed(Arena *arena, const Function *function, bool skips_ignored)
{
    Bitset needed = bitset_new(arena, function->values.count);
    ValueId *work = ARENA_ARRAY(arena, ValueId, function->values.count);
    uint32_t pending = 0;
    VECTOR_EACH (instruction, function->instructions) {
        uint32_t skipped = skips_ignored ? ignored_inputs(function, instruction) : 0;
        IdSpan reads = {instruction_inputs(function, instruction).items + skipped,
                        instruction_read_count(instruction) - skipped};
        VECTOR_EACH (value, reads)
            if (bitset_add(needed, *value))
                work[pending++] = *value;
    }
    while (pending) {
        IdSpan merged = merged_values(function, work[--pending]);
        VECTOR_EACH (value, merged)
            if (bitset_add(needed, *value))
                work[pending++] = *value;
    }
    return needed;
}

static void skip_instruction(G_GNUC_UNUSED Dataflow *flow, G_GNUC_UNUSED InstructionId id)
{
}

static void find_written_phi(Dataflow *flow, ValueId phi)
{
    const Bitset *written = flow->context;
    VECTOR_EACH (input, phi_inputs(flow->function, phi))
        if (bitset_has(*written, *input) && bitset_add(*written, phi))
            dataflow_changed(flow, phi);
}

/* Only an irreducible loop has phis that may merge nothing but undefined values. */
static void remove_unwritten_phis(Arena *arena, const Function *function, Bitset live)
{
    Bitset written = bitset_new(arena, function->values.count);
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++)
        if (function->values.items[value].first_input == NONE)
            bitset_add(written, value);
    Dataflow flow = dataflow_new(arena, function, skip_instruction, find_written_phi, &written);
    dataflow_solve(&flow);
    for (ValueId value = 0; value < function->values.count; value++)
        if (!bitset_has(written, value))
            bitset_remove(live, value);
}

static bool continues_run(const Function *function, BlockId head, BlockId block)
{
    bool is_fallen_into = false;
    VECTOR_EACH (from, lists_at(function->graph.predecessors, block)) {
        if (*from < head || *from >= block)
            return false;
        is_fallen_into |= *from + 1 == block;
    }
    return is_fallen_into;
}

Liveness liveness_without_uses(Arena *arena, const Function *function)
{
    uint32_t count = function->blocks.count;
    Liveness liveness = {.function = function,
                         .heads = ARENA_ARRAY(arena, BlockId, count),
                         .segment_of = ARENA_ZEROED(arena, uint32_t, count),
                         .segment_heads = ARENA_ARRAY(arena, BlockId, count)};
    VECTOR_RESERVE(arena, liveness.range, count);
    for (BlockId block = 0, head = 0; block < count; block++)
        head = liveness.heads[block] = continues_run(function, head, block) ? head : block;
    return liveness;
}

static Liveness liveness_with_uses(Arena *arena, const Function *function, bool skips_ignored)
{
    Liveness liveness = liveness_without_uses(arena, function);
    liveness.skips_ignored = skips_ignored;
    liveness.live = find_needed(arena, function, skips_ignored);
    bitset_remove(liveness.live, UNDEFINED_VALUE);
    if (function->loops.any_irreducible)
        remove_unwritten_phis(arena, function, liveness.live);
    return liveness;
}

Liveness liveness_new(Arena *arena, const Function *function)
{
    return liveness_with_uses(arena, function, false);
}

Liveness liveness_of_contents(Arena *arena, const Function *function)
{
    return liveness_with_uses(arena, function, true);
}

static inline void reach(Liveness *liveness, BlockId block, Point point)
{
    BlockId head = liveness->heads[block];
    uint32_t at = liveness->segment_of[head];
    if (at < liveness->range.count && liveness->segment_heads[at] == head) {
        liveness->range.items[at].last = MAX(liveness->range.items[at].last, point);
        return;
    }
    at = liveness->segment_of[head] = liveness->range.count++;
    liveness->segment_heads[at] = head;
    liveness->range.items[at] = (Segment){block_start(liveness->function, head), point};
}

static void reach_use(Liveness *liveness, InputId input)
{
    const Function *function = liveness->function;
    uint32_t owner = function->input_owners.items[input];
    if (input >= function->first_phi_input) {
        const Value *phi = &function->values.items[owner];
        BlockId from = lists_at(function->graph.predecessors, phi->block).items[input - phi->first_input];
        if (bitset_has(liveness->live, owner))
            reach(liveness, from, block_end(function, from));
        return;
    }
    const Instruction *reader = &function->instructions.items[owner];
    uint32_t position = input - reader->first_input;
    uint32_t reads = instruction_read_count(reader);
    if (liveness->skips_ignored && position < ignored_inputs(function, reader))
        return;
    if (position < reads || bitset_has(liveness->live, reader->first_value + position - reads))
        reach(liveness, reader->block, owner + reader->block);
}

/* The value is live into each run after its own, and so out of all that lead there. */
static void reach_predecessors(Liveness *liveness)
{
    const Function *function = liveness->function;
    for (uint32_t at = 1; at < liveness->range.count; at++) {
        IdSpan predecessors = lists_at(function->graph.predecessors, liveness->segment_heads[at]);
        VECTOR_EACH (from, predecessors)
            reach(liveness, *from, block_end(function, *from));
    }
}

static inline void begin_range(Liveness *liveness, ValueId id)
{
    const Function *function = liveness->function;
    Point start = point_of_value(function, id);
    liveness->range.count = 0;
    reach(liveness, function->values.items[id].block, start);
    liveness->range.items[0].first = start;
}

LiveRange live_range(Liveness *liveness, ValueId id)
{
    liveness->range.count = 0;
    if (!bitset_has(liveness->live, id))
        return liveness->range;
    begin_range(liveness, id);
    IdSpan uses = lists_at(liveness->function->uses, id);
    VECTOR_EACH (input, uses)
        reach_use(liveness, *input);
    reach_predecessors(liveness);
    return liveness->range;
}

LiveRange live_range_to(Liveness *liveness, ValueId id, const Use *uses)
{
    begin_range(liveness, id);
    for (const Use *use = uses; use; use = use->next)
        reach(liveness, use->block, use->point);
    reach_predecessors(liveness);
    return liveness->range;
}
