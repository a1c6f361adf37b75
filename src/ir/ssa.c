/* Pruned SSA, by Braun et al.'s lookup ("Simple and Efficient Construction of SSA Form", 2013). The loop
   forest takes the place of their recursion and of their removal of trivial phis.

   Most reads follow a write in their own block, or are dominated by the only block that writes their
   register. From each other read, a search goes up to the blocks where values may meet, and one pass over
   those in reverse postorder gives each a value. A block needs a phi if its forward edges bring different
   values, or if it heads a loop that writes the register, is irreducible, or holds an irreducible loop and so
   its phis.

   The search leaps over the dominators between which nothing is written, so a register costs no more for
   being live across many blocks. For that, blocks have positions in an order where forward edges rise and
   each loop is contiguous. Every path from a block's immediate dominator to the block then stays between the
   two, unless the header of an irreducible loop lies between them too. */
#include "ir/stages.h"

enum {
    MOST_PHI_INPUTS = 20 * 1000 * 1000
};

typedef struct {
    ValueId last_write;   /* in a reachable block; UNDEFINED_VALUE if there is none */
    InputId last_exposed; /* a read that follows no write in its block, or NONE */
} Chains;

/* A ValueId or, with this bit, the value at the start of a block, which is not known yet. */
typedef uint32_t Source;
#define AT_START_OF (UINT32_C(1) << 31)

typedef struct {
    uint32_t position;
    uint32_t loop_end; /* the position after the loop that it heads, or 0 */
    /* The position of the last header, up to this block, that gets a phi for every live register; or 0. */
    uint32_t last_forced_phi;
    uint32_t leap_loop_end; /* the highest loop_end of the blocks that its leap among the dominators leaves */

    /* Where values may meet, of the register in hand. */
    RegisterId reg;
    bool needs_phi;
    uint32_t first_source; /* it has one for each predecessor */
    ValueId value;
} BlockState;

typedef struct {
    Arena *arena;
    Function *function;
    Chains *chains;           /* by register */
    ValueId *earlier_write;   /* by value: the last write in an earlier block */
    InputId *earlier_exposed; /* by input */
    BlockState *blocks;       /* NULL until a register needs a search */

    /* Of the register in hand. */
    RegisterId reg;
    IdPairs writes;   /* the position of each block that writes it, in order, and that block's last write */
    IdPairs meetings; /* the rank of each block where values may meet, and the block */
    VECTOR(Source) sources;
    uint32_t floor; /* no write reaches a block of lower rank */
} SsaBuilder;

static inline void note_write(SsaBuilder *builder, Value *values, ValueId id, BlockId block)
{
    ValueId *last = &builder->chains[values[id].reg].last_write;
    values[id].block = block;
    builder->earlier_write[id] = values[*last].block == block ? builder->earlier_write[*last] : *last;
    *last = id;
}

static void link_within_block(SsaBuilder *builder, BlockId block)
{
    const Function *function = builder->function;
    uint32_t *inputs = function->inputs.items;
    Value *values = function->values.items;
    for (InstructionId id = function->blocks.items[block].begin, end = function->blocks.items[block].end;
         id < end; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        for (InputId input = instruction->first_input, last = input + instruction->input_count; input < last;
             input++) {
            Chains *chains = &builder->chains[inputs[input]];
            function->input_owners.items[input] = id;
            inputs[input] = chains->last_write;
            /* Whether it is exposed is hard to predict, so this takes no branch. */
            builder->earlier_exposed[input] = chains->last_exposed;
            chains->last_exposed = values[chains->last_write].block == block ? chains->last_exposed : input;
        }
        for (ValueId value = instruction->first_value, last = value + instruction->value_count; value < last;
             value++)
            note_write(builder, values, value, block);
    }
}

/* Code that never runs reads undefined values, and its writes reach nothing. */
static void link_unreachable_block(Function *function, BlockId block)
{
    for (InstructionId id = function->blocks.items[block].begin; id < function->blocks.items[block].end;
         id++) {
        const Instruction *instruction = &function->instructions.items[id];
        for (uint32_t at = 0; at < instruction->input_count; at++) {
            function->input_owners.items[instruction->first_input + at] = id;
            function->inputs.items[instruction->first_input + at] = UNDEFINED_VALUE;
        }
        for (uint32_t at = 0; at < instruction->value_count; at++)
            function->values.items[instruction->first_value + at].block = block;
    }
}

static void link_within_blocks(SsaBuilder *builder)
{
    Function *function = builder->function;
    Value *values = function->values.items;
    builder->earlier_write[UNDEFINED_VALUE] = UNDEFINED_VALUE;
    for (ValueId parameter = UNDEFINED_VALUE + 1;
         parameter < function->values.count && values[parameter].instruction == NONE; parameter++)
        note_write(builder, values, parameter, ENTRY_BLOCK);
    for (BlockId block = ENTRY_BLOCK + 1; block < exit_block(function); block++)
        if (is_reachable(function, block))
            link_within_block(builder, block);
        else
            link_unreachable_block(function, block);
}

static bool only_write_dominates_reads(const SsaBuilder *builder, Chains chains)
{
    const Function *function = builder->function;
    if (builder->earlier_write[chains.last_write] != UNDEFINED_VALUE)
        return false;
    BlockId writer = function->values.items[chains.last_write].block;
    for (InputId input = chains.last_exposed; input != NONE; input = builder->earlier_exposed[input]) {
        BlockId reader = input_block(function, input);
        if (reader == writer || !dominates(&function->dominators, writer, reader))
            return false;
    }
    return true;
}

static void position_blocks(SsaBuilder *builder)
{
    const Function *function = builder->function;
    BlockOrder order = order_by_loops(builder->arena, function);
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        BlockId block = function->search.in_rank_order[rank];
        builder->blocks[block] = (BlockState){.position = order.positions[block], .reg = NONE};
    }
    for (LoopId loop = NO_LOOP + 1; loop < function->loops.all.count; loop++)
        builder->blocks[function->loops.all.items[loop].header].loop_end = order.loop_ends[loop];
}

static void find_forced_phis(SsaBuilder *builder)
{
    const Function *function = builder->function;
    uint32_t position_count = function->search.reached + function->loops.all.count;
    uint32_t *last = ARENA_ZEROED(builder->arena, uint32_t, position_count);
    VECTOR_EACH (loop, function->loops.all)
        if (loop->around_irreducible)
            last[builder->blocks[loop->header].position] = builder->blocks[loop->header].position;
    for (uint32_t position = 1; position < position_count; position++)
        last[position] = MAX(last[position], last[position - 1]);
    for (BlockId block = 0; block < function->blocks.count; block++)
        builder->blocks[block].last_forced_phi = last[builder->blocks[block].position];
}

/* A long leap spans the parent's leap and the one after that. */
static void measure_leaps(SsaBuilder *builder)
{
    const Function *function = builder->function;
    const uint32_t *leap = function->dominators.leap;
    BlockState *blocks = builder->blocks;
    for (uint32_t rank = 1; rank < function->search.reached; rank++) {
        BlockId block = function->search.in_rank_order[rank];
        BlockId parent = function->dominators.parent[block];
        uint32_t above =
            leap[block] == parent ? 0 : MAX(blocks[parent].leap_loop_end, blocks[leap[parent]].leap_loop_end);
        blocks[block].leap_loop_end = MAX(blocks[block].loop_end, above);
    }
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(((const IdPair *)left)->key, ((const IdPair *)right)->key);
}

/* Nearly all lists are too short to be worth qsort's calls. */
static void sort_by_key(IdPairs pairs)
{
    if (pairs.count > 16) {
        VECTOR_SORT(pairs, compare_keys);
        return;
    }
    for (uint32_t next = 1; next < pairs.count; next++) {
        IdPair pair = pairs.items[next];
        uint32_t at = next;
        for (; at > 0 && pairs.items[at - 1].key > pair.key; at--)
            pairs.items[at] = pairs.items[at - 1];
        pairs.items[at] = pair;
    }
}

static void list_writes(SsaBuilder *builder, ValueId write)
{
    const Function *function = builder->function;
    builder->writes.count = 0;
    builder->floor = NONE;
    for (; write != UNDEFINED_VALUE; write = builder->earlier_write[write]) {
        BlockId block = function->values.items[write].block;
        VECTOR_PUSH(builder->arena, builder->writes, (IdPair){builder->blocks[block].position, write});
        LoopId outermost = loop_of(&function->loops, block)->outermost;
        BlockId first = outermost == NO_LOOP ? block : function->loops.all.items[outermost].header;
        builder->floor = MIN(builder->floor, function->search.rank[first]);
    }
    sort_by_key(builder->writes);
}

static inline uint32_t count_writes_before(const SsaBuilder *builder, uint32_t position)
{
    const IdPair *writes = builder->writes.items;
    uint32_t first = 0;
    for (uint32_t count = builder->writes.count; count > 1; count -= count / 2)
        first += writes[first + count / 2].key < position ? count / 2 : 0;
    return first + (writes[first].key < position);
}

/* The highest dominator that starts with the same value as the block. It lies after the position `last`, and
   no loop that holds the position `next` is left on the way. */
static inline BlockId climb(const SsaBuilder *builder, BlockId block, uint32_t last, uint32_t next)
{
    const BlockState *blocks = builder->blocks;
    while (blocks[block].loop_end <= next) {
        BlockId leap = builder->function->dominators.leap[block];
        BlockId parent = builder->function->dominators.parent[block];
        if (blocks[parent].position <= last)
            break;
        block = blocks[leap].position > last && blocks[block].leap_loop_end <= next ? leap : parent;
    }
    return block;
}

static inline Source find_source(SsaBuilder *builder, BlockId block, bool at_end)
{
    const Function *function = builder->function;
    uint32_t position = builder->blocks[block].position;
    uint32_t before = count_writes_before(builder, position + at_end);
    IdPair last = before ? builder->writes.items[before - 1] : (IdPair){0, UNDEFINED_VALUE};
    uint32_t next = before < builder->writes.count ? builder->writes.items[before].key : NONE;
    if (last.key == position)
        return last.id;
    uint32_t last_forced_phi = builder->blocks[block].last_forced_phi;
    block = climb(builder, block, MAX(last.key, last_forced_phi), next);
    if (function->search.rank[block] < builder->floor)
        return UNDEFINED_VALUE;
    BlockState *state = &builder->blocks[block];
    bool heads_writing_loop = state->loop_end > next;
    if (!heads_writing_loop && last_forced_phi <= last.key &&
        builder->blocks[function->dominators.parent[block]].position == last.key)
        return last.id;
    if (state->reg != builder->reg) {
        state->reg = builder->reg;
        state->needs_phi = heads_writing_loop || state->position == last_forced_phi;
        VECTOR_PUSH(builder->arena, builder->meetings, (IdPair){function->search.rank[block], block});
    }
    return AT_START_OF | block;
}

/* The list grows as it is read. */
static void search_from_meetings(SsaBuilder *builder)
{
    for (uint32_t at = 0; at < builder->meetings.count; at++) {
        BlockId block = builder->meetings.items[at].id;
        builder->blocks[block].first_source = builder->sources.count;
        VECTOR_EACH (predecessor, lists_at(builder->function->graph.predecessors, block)) {
            Source source = find_source(builder, *predecessor, true);
            VECTOR_PUSH(builder->arena, builder->sources, source);
        }
    }
}

static inline ValueId source_value(const SsaBuilder *builder, Source source)
{
    return source & AT_START_OF ? builder->blocks[source & ~AT_START_OF].value : source;
}

/* The one value that all forward edges bring, or NONE. */
static ValueId common_value(const SsaBuilder *builder, BlockId block)
{
    const Function *function = builder->function;
    const Source *source = builder->sources.items + builder->blocks[block].first_source;
    ValueId common = NONE;
    VECTOR_EACH (predecessor, lists_at(function->graph.predecessors, block)) {
        ValueId value = source_value(builder, *source++);
        if (is_back_edge(function, *predecessor, block))
            continue;
        if (common != NONE && common != value)
            return NONE;
        common = value;
    }
    return common;
}

static void place_phis(SsaBuilder *builder)
{
    Function *function = builder->function;
    sort_by_key(builder->meetings);
    VECTOR_EACH (meeting, builder->meetings) {
        BlockState *state = &builder->blocks[meeting->id];
        state->value = state->needs_phi ? NONE : common_value(builder, meeting->id);
        if (state->value != NONE)
            continue;
        state->value = function->values.count;
        VECTOR_PUSH(builder->arena, function->values, (Value){builder->reg, meeting->id, NONE, NONE});
    }
}

static void fill_phis(SsaBuilder *builder, ValueId first)
{
    Function *function = builder->function;
    for (ValueId phi = first; phi < function->values.count; phi++) {
        Value *value = &function->values.items[phi];
        const Source *sources = builder->sources.items + builder->blocks[value->block].first_source;
        value->first_input = function->inputs.count;
        for (uint32_t at = 0; at < lists_at(function->graph.predecessors, value->block).count; at++) {
            VECTOR_PUSH(builder->arena, function->inputs, source_value(builder, sources[at]));
            VECTOR_PUSH(builder->arena, function->input_owners, phi);
        }
    }
}

static void link_by_search(SsaBuilder *builder, Chains chains)
{
    Function *function = builder->function;
    if (!builder->blocks) {
        builder->blocks = ARENA_ZEROED(builder->arena, BlockState, function->blocks.count);
        position_blocks(builder);
        measure_leaps(builder);
        if (function->loops.any_irreducible)
            find_forced_phis(builder);
    }
    list_writes(builder, chains.last_write);
    builder->meetings.count = builder->sources.count = 0;
    for (InputId input = chains.last_exposed; input != NONE; input = builder->earlier_exposed[input])
        function->inputs.items[input] = find_source(builder, input_block(function, input), false);
    search_from_meetings(builder);
    ValueId first_phi = function->values.count;
    place_phis(builder);
    fill_phis(builder, first_phi);
    for (InputId input = chains.last_exposed; input != NONE; input = builder->earlier_exposed[input])
        function->inputs.items[input] = source_value(builder, function->inputs.items[input]);
}

static void link_across_blocks(SsaBuilder *builder, RegisterId reg)
{
    Chains chains = builder->chains[reg];
    builder->reg = reg;
    if (chains.last_write != UNDEFINED_VALUE && !only_write_dominates_reads(builder, chains)) {
        link_by_search(builder, chains);
        return;
    }
    for (InputId input = chains.last_exposed; input != NONE; input = builder->earlier_exposed[input])
        builder->function->inputs.items[input] = chains.last_write;
}

static IdLists list_phis(Arena *arena, const Function *function, ValueId first)
{
    IdPairs pairs = {0};
    VECTOR_RESERVE(arena, pairs, function->values.count - first);
    for (ValueId phi = first; phi < function->values.count; phi++)
        VECTOR_PUSH(arena, pairs, (IdPair){function->values.items[phi].block, phi});
    return lists_from_pairs(arena, function->blocks.count, pairs);
}

const char *build_ssa(Arena *arena, Function *function)
{
    SsaBuilder builder = {.arena = arena,
                          .function = function,
                          .chains = ARENA_ARRAY(arena, Chains, function->registers.count),
                          .earlier_write = ARENA_ARRAY(arena, ValueId, function->values.count),
                          .earlier_exposed = ARENA_ARRAY(arena, InputId, function->inputs.count)};
    for (RegisterId reg = 0; reg < function->registers.count; reg++)
        builder.chains[reg] = (Chains){UNDEFINED_VALUE, NONE};
    VECTOR_RESERVE(arena, function->input_owners, function->inputs.capacity);
    function->first_phi_input = function->input_owners.count = function->inputs.count;
    ValueId first_phi = function->values.count;

    link_within_blocks(&builder);
    for (RegisterId reg = 0; reg < function->registers.count; reg++) {
        if (builder.chains[reg].last_exposed != NONE)
            link_across_blocks(&builder, reg);
        if (function->inputs.count - function->first_phi_input > MOST_PHI_INPUTS)
            return arena_format(arena,
                                "too many registers bring different values along too many paths in this "
                                "function (the limit is %d such values)",
                                MOST_PHI_INPUTS);
    }
    function->phis = list_phis(arena, function, first_phi);
    function->uses = lists_from_keys(arena, function->values.count,
                                     (IdSpan){function->inputs.items, function->inputs.count});
    return NULL;
}
