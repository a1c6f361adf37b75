/* Index arithmetic as kernels write it: thread and block ids that are scaled, masked, swizzled and compared,
   carried round loops and chosen between, and then used as addresses and conditions. */
#include "model/computations.h"
#include "model/generate.h"

#define SCRATCH register_in(BANK_32, FIRST_SCRATCH)
#define TEST_BIT register_in(BANK_PREDICATE, FIRST_SCRATCH)
#define POINTER register_in(BANK_POINTER, FIRST_SCRATCH)
#define ADDRESS register_in(BANK_64, FIRST_SCRATCH)

typedef struct {
    Builder builder;
    bool is_closed; /* nothing in it depends on the launch */
} Generator;

static StepArgument any_word(Builder *builder)
{
    return register_in(BANK_32, below(builder, builder->pool));
}

static StepArgument factor(Builder *builder)
{
    return literal(ONE_OF(builder, 1, 2, 3, 4, 8, 16, 32, 32, 33, 64, 96, 128, 256, 1024, -1, -32));
}

static StepArgument mask(Builder *builder)
{
    return literal(ONE_OF(builder, 1, 3, 7, 8, 15, 16, 24, 31, 32, 63, 96, 112, 255, -2, -8, -32, -64));
}

static void add_seed(Generator *generator, StepArgument word)
{
    Builder *builder = &generator->builder;
    if (generator->is_closed || chance(builder, 55)) {
        EMIT(builder, DO_READ_SPECIAL, word,
             special(
                 ONE_OF(builder, SREG_TID_X, SREG_TID_X, SREG_TID_X, SREG_TID_Y, SREG_TID_Z, SREG_LANEID)));
        return;
    }
    EMIT(builder, ONE_OF(builder, DO_READ_NUMBER, DO_READ_SPECIAL, DO_READ_EXTREME), word,
         special(ONE_OF(builder, SREG_CTAID_X, SREG_NTID_X)));
    if (chance(builder, 70))
        EMIT(builder, DO_MUL, word, word, factor(builder));
    if (chance(builder, 60)) {
        EMIT(builder, DO_READ_SPECIAL, SCRATCH, special(SREG_TID_X));
        EMIT(builder, DO_ADD, word, word, SCRATCH);
    }
}

static void add_arithmetic(Builder *builder)
{
    uint32_t kind = below(builder, 100);
    if (kind < 20)
        EMIT(builder, ONE_OF(builder, DO_AND, DO_AND, DO_OR, DO_XOR), ANY, ANY, mask(builder));
    else if (kind < 35)
        EMIT(builder, ONE_OF(builder, DO_SHL, DO_SHR, DO_SHR, DO_SHR_SIGNED), ANY, ANY,
             literal(ONE_OF(builder, 1, 2, 3, 4, 5, 5, 6, 8, 27, 31, 32)));
    else if (kind < 50)
        EMIT(builder, ONE_OF(builder, DO_MUL, DO_MAD, DO_DIV, DO_REM, DO_DIV_SIGNED, DO_REM_SIGNED), ANY, ANY,
             factor(builder));
    else if (kind < 70)
        EMIT(builder, ONE_OF(builder, DO_ADD, DO_ADD, DO_SUB, DO_OR, DO_XOR), ANY, any_word(builder),
             any_word(builder));
    else
        EMIT(builder, below(builder, DO_SETP_BOTH + 1), ANY);
    if (chance(builder, 5))
        guard(builder, &VECTOR_LAST(builder->program.steps), ANY);
}

/* The index is scaled by the width, so that the access is aligned. */
static void add_access(Builder *builder)
{
    static const uint32_t widths[] = {1, 2, 4, 8, 16, 8, 16, 16, 16, 1, 4, 8, 16};
    _Static_assert(G_N_ELEMENTS(widths) == DO_STORE_GLOBAL_16 - DO_STORE_SHARED_1 + 1, "one for each access");
    uint32_t which = below(builder, G_N_ELEMENTS(widths));
    bool is_shared = DO_STORE_SHARED_1 + which < DO_STORE_GLOBAL_1;
    EMIT(builder, is_shared ? DO_POINT_SHARED : DO_POINT_GLOBAL, POINTER);
    EMIT(builder, chance(builder, 50) ? DO_POINT_ON : DO_POINT_ON_SIGNED, POINTER, ANY,
         literal(widths[which] * ONE_OF(builder, 1, 1, 1, 2, 3, 8, 32)), POINTER);
    EMIT(builder, is_shared ? DO_TO_SHARED : DO_TO_GLOBAL, ADDRESS, POINTER);
    EMIT(builder, DO_STORE_SHARED_1 + which, ADDRESS, literal(widths[which] * below(builder, 4)));
}

static void add_test(Builder *builder, StepArgument word)
{
    EMIT(builder, DO_SETP_LT + below(builder, DO_SETP_BOTH - DO_SETP_LT), TEST_BIT, word,
         chance(builder, 60) ? factor(builder) : any_word(builder));
}

static void add_run(Generator *generator)
{
    Builder *builder = &generator->builder;
    for (uint32_t left = 1 + below(builder, 5); left > 0; left--) {
        if (chance(builder, 12))
            add_seed(generator, any_word(builder));
        else if (chance(builder, 30))
            add_access(builder);
        else
            add_arithmetic(builder);
    }
}

static void add_if(Generator *generator)
{
    Builder *builder = &generator->builder;
    uint32_t end = new_label(builder);
    add_test(builder, any_word(builder));
    guard(builder, emit_jump(builder, end), TEST_BIT);
    add_run(generator);
    place_label(builder, end);
}

static void add_loop(Generator *generator)
{
    Builder *builder = &generator->builder;
    StepArgument counter = register_in(BANK_32, FIRST_COUNTER);
    StepArgument carried = any_word(builder);
    uint32_t top = new_label(builder);
    EMIT(builder, DO_AND, counter, ANY, literal(chance(builder, 80) ? 0 : 1));
    place_label(builder, top);
    add_run(generator);
    EMIT(builder, ONE_OF(builder, DO_ADD, DO_ADD, DO_ADD, DO_XOR, DO_MUL), carried, carried,
         chance(builder, 80) ? factor(builder) : counter);
    EMIT(builder, DO_ADD, counter, counter, literal(1));
    EMIT(builder, DO_SETP_LT, TEST_BIT, counter, literal(2 + below(builder, 4)));
    emit_jump(builder, top)->guard = TEST_BIT;
}

static void start_registers(Generator *generator)
{
    Builder *builder = &generator->builder;
    for (uint32_t number = 0; number < builder->pool; number++) {
        StepArgument word = register_in(BANK_32, number);
        add_seed(generator, word);
        EMIT(builder, DO_WIDEN, register_in(BANK_64, number), word);
        EMIT(builder, DO_SETP_LT, register_in(BANK_PREDICATE, number), word, factor(builder));
        EMIT(builder, DO_TO_HALF, register_in(BANK_16, number), word);
    }
    EMIT(builder, DO_ADD_CC, SCRATCH, register_in(BANK_32, 0), literal(-2));
}

static ModelProgram generate(Arena *arena, GRand *random, bool is_closed)
{
    Generator generator = {builder_new(arena, random), is_closed};
    Builder *builder = &generator.builder;
    builder->program.is_kernel = true;
    builder->program.hint = ONE_OF(builder, SHAPE_HIDDEN, SHAPE_REQUIRED, SHAPE_REQUIRED, SHAPE_AS_OPTION);
    start_registers(&generator);
    for (uint32_t left = 1 + below(builder, 4); left > 0; left--) {
        add_run(&generator);
        if (!is_closed && chance(builder, 50))
            (chance(builder, 50) ? add_if : add_loop)(&generator);
    }
    add_access(builder);
    /* The proof is only made for what some branch depends on. */
    for (uint32_t number = 0; number < builder->pool; number++) {
        uint32_t skip = new_label(builder);
        add_test(builder, register_in(BANK_32, number));
        guard(builder, emit_jump(builder, skip), TEST_BIT);
        EMIT(builder, DO_ACTIVEMASK, SCRATCH);
        place_label(builder, skip);
    }
    EMIT(builder, DO_RET, ANY);
    return builder->program;
}

ModelProgram generate_indices(Arena *arena, GRand *random)
{
    return generate(arena, random, false);
}

ModelProgram generate_closed_indices(Arena *arena, GRand *random)
{
    return generate(arena, random, true);
}
