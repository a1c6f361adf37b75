/* What the generators of random programs share. */
#pragma once

#include "model/program.h"

typedef struct {
    Arena *arena;
    GRand *random;
    ModelProgram program;
    uint32_t pool; /* random operands come from this many registers of each bank; the rest are for scratch */
} Builder;

/* Starts an empty program with a random heading and block shape. */
Builder builder_new(Arena *arena, GRand *random);

uint32_t below(Builder *builder, uint32_t limit);
bool chance(Builder *builder, uint32_t percent);

#define ONE_OF(builder, ...) \
    ((const uint32_t[]){__VA_ARGS__}[below(builder, sizeof(uint32_t[]){__VA_ARGS__} / sizeof(uint32_t))])

static inline StepArgument literal(uint32_t value)
{
    return (StepArgument){ARGUMENT_LITERAL, value};
}

static inline StepArgument special(SpecialRegister which)
{
    return (StepArgument){ARGUMENT_SPECIAL, which};
}

static inline StepArgument symbol(ModelSymbol which)
{
    return (StepArgument){ARGUMENT_SYMBOL, which};
}

static inline StepArgument register_in(Bank bank, uint32_t number)
{
    return (StepArgument){ARGUMENT_REGISTER, bank * BANK_SIZE + number};
}

/* Stands for a random operand among those given to EMIT. */
#define ANY ((StepArgument){ARGUMENT_NONE, 0})

/* Appends a step, which is valid until the next. Operands that are left out are random. */
Step *emit(Builder *builder, StepKind operation, const StepArgument given[MOST_ARGUMENTS]);
#define EMIT(builder, operation, ...) emit(builder, operation, (StepArgument[MOST_ARGUMENTS]){__VA_ARGS__})

/* Guards a step by a predicate, which may be ANY, or at random by its negation. */
void guard(Builder *builder, Step *step, StepArgument predicate);

uint32_t new_label(Builder *builder);
void place_label(Builder *builder, uint32_t label);
Step *emit_jump(Builder *builder, uint32_t label);
