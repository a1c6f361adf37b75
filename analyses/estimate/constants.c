/* While it has registers to spare, ptxas loads the parameters that a loop reads ahead of the loop. From
   sm_100 on it must load each somewhere, since arithmetic can no longer read a constant bank. */
#include "analyses/estimate/curves.h"

/* Where a constant was last counted. */
typedef struct {
    BlockId block;
    LoopId inner, outer;
} Counted;

typedef struct {
    Counted all, held;
} Marks;

static inline void count(const Function *function, Constants *constants, Counted *counted, BlockId block,
                         uint32_t halves)
{
    if (counted->block == block)
        return;
    LoopId inner = function->loops.innermost[block];
    LoopId outer = inner == NO_LOOP ? NO_LOOP : function->loops.all.items[inner].outermost;
    constants->of_block[block] += halves;
    if (counted->inner != inner && inner != outer)
        constants->of_loop[inner] += halves;
    if (counted->outer != outer)
        constants->of_loop[outer] += halves;
    *counted = (Counted){block, inner, outer};
}

/* An instruction has room for one operand that is not a thread's register, and an access has room for none. A
   wide product that is folded into the instruction brings its literal with it. */
static bool must_be_held(const Function *function, const Placement *values, const Instruction *reader,
                         InputId input)
{
    if (reader->value_count && values[reader->first_value].home <= HOME_SPLIT &&
        values[reader->first_value].halves)
        return false;
    if (moves_data_or_control(reader->operation))
        return true;
    for (InputId other = reader->first_input; other < reader->first_input + reader->input_count; other++) {
        ValueId id = function->inputs.items[other];
        const Value *value = &function->values.items[id];
        if (other == input || id == UNDEFINED_VALUE || !function->registers.items[value->reg].width)
            continue;
        if (values[id].home <= HOME_SPLIT && other < input)
            return true;
        if (value->instruction != NONE &&
            has_modifier(function->instructions.items[value->instruction].operation, MOD_WIDE))
            return true;
    }
    return reader->operation->opcode != OP_SETP && reader->operands.end > reader->operands.begin &&
           reader->operands.end[-1].kind <= OPERAND_FLOAT;
}

static Constants no_constants(Arena *arena, const Function *function)
{
    return (Constants){ARENA_ZEROED(arena, uint32_t, function->blocks.count),
                       ARENA_ZEROED(arena, uint32_t, function->loops.all.count)};
}

ConstantUse count_constants(Arena *arena, const Function *function, Placements placed)
{
    ConstantUse use = {no_constants(arena, function), no_constants(arena, function)};
    const Placement *values = placed.values;
    Marks *marks = ARENA_ARRAY(arena, Marks, function->values.count);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
        if (values[id].loaded)
            marks[id] = (Marks){0};
    for (InputId input = 0; input < function->first_phi_input; input++) {
        ValueId root = values[function->inputs.items[input]].root;
        if (!values[root].loaded)
            continue;
        InstructionId id = function->input_owners.items[input];
        const Instruction *reader = &function->instructions.items[id];
        if (!placed.work[id] || marks[root].held.block == reader->block ||
            (reader->value_count && values[reader->first_value].home == HOME_CONSTANT))
            continue;
        count(function, &use.all, &marks[root].all, reader->block, values[root].loaded);
        if (must_be_held(function, values, reader, input))
            count(function, &use.held, &marks[root].held, reader->block, values[root].loaded);
    }
    return use;
}
