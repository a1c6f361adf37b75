#include "model/builder.h"

uint32_t below(Builder *builder, uint32_t limit)
{
    return g_rand_int(builder->random) % limit;
}

bool chance(Builder *builder, uint32_t percent)
{
    return below(builder, 100) < percent;
}

static BlockShape random_shape(Builder *builder)
{
    enum {
        MOST_THREADS = 1024
    };
    BlockShape shape;
    do {
        shape.x = ONE_OF(builder, 1, 2, 3, 4, 8, 16, 24, 32, 32, 33, 48, 64, 96, 128, 256);
        shape.y = ONE_OF(builder, 1, 1, 1, 2, 3, 4, 8, 16, 32);
        shape.z = ONE_OF(builder, 1, 1, 1, 2, 3, 8);
    } while (block_threads(shape) > MOST_THREADS);
    return shape;
}

Builder builder_new(Arena *arena, GRand *random)
{
    Builder builder = {.arena = arena, .random = random};
    builder.pool = 2 + below(&builder, 5);
    builder.program.is_kernel = chance(&builder, 85);
    builder.program.block = random_shape(&builder);
    builder.program.hint = builder.program.is_kernel ? below(&builder, SHAPE_HINT_COUNT)
                                                     : ONE_OF(&builder, SHAPE_HIDDEN, SHAPE_AS_OPTION);
    return builder;
}

static StepArgument random_argument(Builder *builder, char letter)
{
    if (letter == 'i' || (letter == 'n' && chance(builder, 50)))
        return literal(chance(builder, 70) ? below(builder, 6)
                                           : ONE_OF(builder, 7, 8, 16, 31, 32, 64, -1, -32));
    if (letter == 's')
        return special(below(builder, SREG_COUNT));
    StepArgument argument = register_in(bank_of_letter(letter), below(builder, builder->pool));
    return g_ascii_tolower(letter) == 'v' ? (StepArgument){ARGUMENT_VECTOR, argument.value & ~3U} : argument;
}

/* One instruction may not write a register twice. */
static bool is_taken(const Step *step, StepArgument argument)
{
    for (uint32_t at = 0; at < step->written_count; at++)
        if (step->arguments[at].value == argument.value)
            return true;
    return false;
}

Step *emit(Builder *builder, StepKind operation, const StepArgument given[MOST_ARGUMENTS])
{
    Step step = {.operation = operation};
    uint32_t at = 0;
    for (const char *form = operation_form(operation); (form = strchr(form, '$')); form++, at++) {
        bool is_written = g_ascii_isupper(form[1]);
        step.arguments[at] = given[at];
        while (step.arguments[at].kind == ARGUMENT_NONE ||
               (is_written && is_taken(&step, step.arguments[at])))
            step.arguments[at] = random_argument(builder, form[1]);
        step.written_count += is_written;
    }
    VECTOR_PUSH(builder->arena, builder->program.steps, step);
    return &VECTOR_LAST(builder->program.steps);
}

void guard(Builder *builder, Step *step, StepArgument predicate)
{
    step->guard = predicate.kind == ARGUMENT_NONE ? random_argument(builder, 'p') : predicate;
    step->guard_negated = chance(builder, 50);
}

uint32_t new_label(Builder *builder)
{
    VECTOR_PUSH(builder->arena, builder->program.labels, NONE);
    return builder->program.labels.count - 1;
}

void place_label(Builder *builder, uint32_t label)
{
    builder->program.labels.items[label] = builder->program.steps.count;
}

Step *emit_jump(Builder *builder, uint32_t label)
{
    Step *jump = EMIT(builder, DO_BRA, ANY);
    jump->targets[jump->target_count++] = label;
    return jump;
}
