/* Guesses the shape of a block that the launch does not give. */
#include "exec/verify/trial.h"

unsigned axes_read(const KernelCode *program, Special special)
{
    unsigned axes = 0;
    VECTOR_EACH (routine, program->routines)
        VECTOR_EACH (instruction, (*routine)->function->instructions)
            for (const Operand *operand = instruction->operands.begin;
                 instruction->has_symbols && operand < instruction->operands.end; operand++)
                if (operand->kind == OPERAND_SPECIAL && operand->id == special)
                    axes |= operand->selector ? 1u << (operand->selector - SELECTOR_X) : 7;
    return axes & 7;
}

static void add_shape(Arena *arena, BlockShapes *shapes, BlockShape shape)
{
    VECTOR_EACH (known, *shapes)
        if (!memcmp(known, &shape, sizeof shape))
            return;
    VECTOR_PUSH(arena, *shapes, shape);
}

/* __launch_bounds__ nearly always gives the very size of the block. */
static void add_bounded_shapes(Arena *arena, BlockShapes *shapes, uint32_t threads, bool has_rows)
{
    static const uint32_t widths[] = {32, 16, 64, 8, 128, 4};
    for (size_t at = 0; has_rows && at < G_N_ELEMENTS(widths); at++)
        if (threads % widths[at] == 0)
            add_shape(arena, shapes, (BlockShape){widths[at], threads / widths[at], 1});
    add_shape(arena, shapes, (BlockShape){threads, 1, 1});
}

BlockShapes guess_shapes(const KernelCode *program)
{
    static const BlockShape lines[] = {{256, 1, 1}, {128, 1, 1}, {64, 1, 1},
                                       {32, 1, 1},  {512, 1, 1}, {1024, 1, 1}};
    static const BlockShape tiles[] = {{16, 16, 1}, {32, 8, 1}, {32, 4, 1},  {32, 32, 1}, {8, 8, 1},
                                       {32, 16, 1}, {64, 4, 1}, {128, 1, 1}, {32, 1, 1}};
    uint64_t bound = block_threads(kernel_of(program)->bounds.maximum);
    bool has_rows = axes_read(program, SPECIAL_TID) & 2;
    BlockShapes shapes = {0};
    /* Code that cannot tell its threads apart is meant for one. */
    if (!axes_read(program, SPECIAL_TID) && !axes_read(program, SPECIAL_LANEID) &&
        !program_has(program, BEHAVIOUR_COLLECTIVE | BEHAVIOUR_ASYNC_PROXY))
        add_shape(program->arena, &shapes, (BlockShape){1, 1, 1});
    if (bound && bound <= MOST_THREADS_PER_BLOCK)
        add_bounded_shapes(program->arena, &shapes, (uint32_t)bound, has_rows);
    for (size_t at = 0; at < (has_rows ? G_N_ELEMENTS(tiles) : G_N_ELEMENTS(lines)); at++) {
        BlockShape shape = has_rows ? tiles[at] : lines[at];
        if (!bound || bound >= MOST_THREADS_PER_BLOCK)
            add_shape(program->arena, &shapes, shape);
    }
    return shapes;
}
