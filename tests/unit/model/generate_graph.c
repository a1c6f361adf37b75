#include "model/builder.h"
#include "model/generate.h"

static void add_plain_step(Builder *builder)
{
    StepKind operation = chance(builder, 50) ? below(builder, DO_BRA)
                                             : DO_TO_BYTE + below(builder, DO_NANOSLEEP + 1 - DO_TO_BYTE);
    Step *step = EMIT(builder, operation, ANY);
    if (chance(builder, 25))
        guard(builder, step, ANY);
}

static void add_ending(Builder *builder, uint32_t block, uint32_t forward_percent)
{
    uint32_t label_count = builder->program.labels.count;
    Step *step = EMIT(builder, ONE_OF(builder, DO_BRA, DO_BRA, DO_BRA, DO_BRA, DO_BRX, DO_RET), ANY);
    if (step->operation == DO_RET)
        step->operation = ONE_OF(builder, DO_RET, DO_RET, DO_EXIT, DO_TRAP);
    else
        step->target_count = step->operation == DO_BRA ? 1 : 1 + below(builder, MOST_TARGETS);
    for (uint32_t at = 0; at < step->target_count; at++) {
        uint32_t first = block + 1 < label_count && chance(builder, forward_percent) ? block + 1 : 0;
        step->targets[at] = first + below(builder, label_count - first);
    }
    if (chance(builder, step->operation == DO_BRX ? 20 : 75))
        guard(builder, step, ANY);
}

ModelProgram generate_graph(Arena *arena, GRand *random)
{
    Builder builder = builder_new(arena, random);
    uint32_t block_count = 1 + below(&builder, chance(&builder, 10) ? 40 : 12);
    uint32_t forward_percent = below(&builder, 100);
    for (uint32_t block = 0; block < block_count; block++)
        new_label(&builder);
    for (uint32_t block = 0; block < block_count; block++) {
        place_label(&builder, block);
        for (uint32_t left = below(&builder, 6) + (block == 0); left > 0; left--)
            add_plain_step(&builder);
        if (chance(&builder, 80))
            add_ending(&builder, block, forward_percent);
    }
    if (chance(&builder, 80))
        EMIT(&builder, DO_RET, ANY);
    return builder.program;
}
