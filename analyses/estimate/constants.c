/* Counts the constants that each block and loop reads. While it has registers to spare, ptxas loads the
   parameters that a loop reads ahead of the loop. From sm_100 on it must load each of them somewhere, since
   arithmetic can no longer read a constant bank. */
#include "analyses/estimate/compilation.h"

/* Counts a constant in a block and its loops, unless they are those of `*last`, where it was last counted. */
static void count(const Loops *loops, Constants constants, BlockId *last, BlockId block, uint32_t halves)
{
    if (*last == block)
        return;
    LoopId inner = loops->innermost[block];
    LoopId outer = loop_of(loops, block)->outermost;
    constants.of_block[block] += halves;
    if (loops->innermost[*last] != inner && inner != outer)
        constants.of_loop[inner] += halves;
    if (loop_of(loops, *last)->outermost != outer)
        constants.of_loop[outer] += halves;
    *last = block;
}

/* An instruction has room for one operand that is not a thread's register, and an access has room for none. A
   wide product that is folded into the instruction brings its literal with it. */
static bool must_be_held(const Function *function, const Placement *values, const Instruction *reader,
                         InputId input)
{
    if (reader->value_count && values[reader->first_value].kind <= KIND_SPLIT &&
        values[reader->first_value].halves)
        return false;
    if (moves_data_or_control(reader->operation))
        return true;
    for (InputId other = reader->first_input; other < reader->first_input + reader->input_count; other++) {
        ValueId id = function->inputs.items[other];
        if (other == input || id == UNDEFINED_VALUE || !value_register(function, id)->width)
            continue;
        const Instruction *writer = value_writer(function, id);
        if ((values[id].kind <= KIND_SPLIT && other < input) ||
            (writer && has_modifier(writer->operation, MOD_WIDE)))
            return true;
    }
    return reader->operation->opcode != OP_SETP && reader->operands.end > reader->operands.begin &&
           reader->operands.end[-1].kind <= OPERAND_FLOAT;
}

static void count_constant(const Compilation *compilation, ValueId id)
{
    const Function *function = compilation->function;
    const Placement *values = compilation->values;
    BlockId last = ENTRY_BLOCK;
    BlockId last_held = ENTRY_BLOCK;
    for (InputId input = compilation->reads.latest[id]; input != NONE;
         input = compilation->reads.earlier[input]) {
        const Instruction *reader = input_reader(function, input);
        if (!reader)
            continue;
        if (last_held == reader->block ||
            (reader->value_count && values[reader->first_value].kind == KIND_CONSTANT))
            continue;
        count(&function->loops, compilation->constants, &last, reader->block, values[id].halves);
        if (must_be_held(function, values, reader, input))
            count(&function->loops, compilation->held_constants, &last_held, reader->block,
                  values[id].halves);
    }
}

static Constants no_constants(Arena *arena, const Function *function)
{
    return (Constants){ARENA_ZEROED(arena, uint32_t, function->blocks.count),
                       ARENA_ZEROED(arena, uint32_t, function->loops.all.count)};
}

void count_constants(Compilation *compilation)
{
    compilation->constants = no_constants(compilation->arena, compilation->function);
    compilation->held_constants = no_constants(compilation->arena, compilation->function);
    for (ValueId id = UNDEFINED_VALUE + 1; id < compilation->function->values.count; id++)
        if ((compilation->values[id].kind == KIND_CONSTANT) & (compilation->values[id].halves > 0))
            count_constant(compilation, id);
}
