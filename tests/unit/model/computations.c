#include "model/computations.h"

#define SCRATCH register_in(BANK_32, FIRST_SCRATCH)
#define MASK register_in(BANK_32, FIRST_SCRATCH + 1)
#define TEST_BIT register_in(BANK_PREDICATE, FIRST_SCRATCH)
#define POINTER register_in(BANK_POINTER, FIRST_SCRATCH)
#define ADDRESS register_in(BANK_64, FIRST_SCRATCH)

static void sometimes_guard(Builder *builder, Step *step)
{
    if (chance(builder, 15))
        guard(builder, step, ANY);
}

static StepArgument word_offset(Builder *builder)
{
    return literal(4 * below(builder, 4));
}

static StepKind pointer_source(Builder *builder)
{
    return ONE_OF(builder, DO_POINT_GLOBAL, DO_POINT_GLOBAL, DO_POINT_SHARED, DO_POINT_LOCAL);
}

void add_prologue(Builder *builder)
{
    for (uint32_t number = 0; number < builder->pool; number++) {
        StepArgument word = register_in(BANK_32, number);
        EMIT(builder, pointer_source(builder), register_in(BANK_POINTER, number));
        if (chance(builder, 8))
            continue;
        EMIT(builder, chance(builder, 50) ? DO_READ_NUMBER : DO_MOV, word, literal(below(builder, 5)));
        EMIT(builder, DO_WIDEN, register_in(BANK_64, number), word);
        EMIT(builder, DO_TO_HALF, register_in(BANK_16, number), word);
        EMIT(builder, DO_SETP_LT, register_in(BANK_PREDICATE, number), word, literal(below(builder, 5)));
    }
    if (chance(builder, 80))
        EMIT(builder, DO_ADD_CC, SCRATCH, register_in(BANK_32, 0), literal(-2));
}

/* Moves a pointer on by a random register's low bits. */
static void add_index(Builder *builder, StepArgument to, StepArgument from)
{
    EMIT(builder, DO_AND, SCRATCH, ANY, literal(ONE_OF(builder, 1, 3, 7)));
    EMIT(builder, DO_POINT_ON, to, SCRATCH, literal(4), from);
}

static void add_named_access(Builder *builder, StepKind operation, StepKind source, StepKind conversion)
{
    EMIT(builder, source, POINTER);
    if (chance(builder, 40))
        add_index(builder, POINTER, POINTER);
    EMIT(builder, conversion, ADDRESS, POINTER);
    bool stores = operation == DO_ST_GLOBAL || operation == DO_ST_SHARED || operation == DO_ST_LOCAL;
    StepArgument offset = word_offset(builder);
    sometimes_guard(builder, stores ? EMIT(builder, operation, ADDRESS, offset)
                                    : EMIT(builder, operation, ANY, ADDRESS, offset));
}

static void add_common_access(Builder *builder)
{
    if (chance(builder, 70))
        add_named_access(builder, chance(builder, 85) ? DO_LD_GLOBAL : DO_ST_GLOBAL, DO_POINT_GLOBAL,
                         DO_TO_GLOBAL);
    else
        add_named_access(builder, chance(builder, 70) ? DO_LD_SHARED : DO_ST_SHARED, DO_POINT_SHARED,
                         DO_TO_SHARED);
}

/* One address for the whole warp, which may be in each thread's own memory. */
static void add_ambiguous_load(Builder *builder)
{
    EMIT(builder, DO_POINT_LOCAL, POINTER);
    EMIT(builder, DO_POINT_EITHER, POINTER, POINTER);
    EMIT(builder, DO_LD, ANY, POINTER, literal(0));
}

static void add_generic_step(Builder *builder)
{
    StepArgument offset = word_offset(builder);
    StepKind operation = ONE_OF(builder, DO_LD, DO_LD, DO_ST, DO_POINT_EITHER, DO_POINT_ON, DO_POINT_GLOBAL);
    if (operation == DO_POINT_ON)
        add_index(builder, ANY, ANY);
    else if (operation == DO_LD)
        EMIT(builder, DO_LD, ANY, ANY, offset);
    else if (operation == DO_ST)
        EMIT(builder, DO_ST, ANY, offset);
    else
        EMIT(builder, operation == DO_POINT_EITHER ? operation : pointer_source(builder), ANY);
    sometimes_guard(builder, &VECTOR_LAST(builder->program.steps));
}

/* The threads that are together or, if `halved`, those of them in the thread's own half of the warp. */
static void add_member_mask(Builder *builder, bool halved)
{
    EMIT(builder, DO_ACTIVEMASK, MASK);
    if (!halved)
        return;
    EMIT(builder, DO_READ_SPECIAL, SCRATCH, special(SREG_LANEID));
    EMIT(builder, DO_SETP_LT, TEST_BIT, SCRATCH, literal(16));
    EMIT(builder, DO_SELP, SCRATCH, literal(0xFFFF), literal(0xFFFF0000), TEST_BIT);
    EMIT(builder, DO_AND, MASK, MASK, SCRATCH);
}

static void add_collective(Builder *builder)
{
    StepKind operation = DO_BALLOT + below(builder, DO_SHFL_XOR - DO_BALLOT + 1);
    StepArgument control = literal(ONE_OF(builder, 31, 31, 3, 0x101F, 0x181F));
    add_member_mask(builder, operation < DO_SHFL_IDX && chance(builder, 30));
    StepArgument shuffled = chance(builder, 50) ? SCRATCH : ANY;
    if (operation >= DO_SHFL_IDX)
        EMIT(builder, DO_READ_SPECIAL, SCRATCH, special(SREG_LANEID));
    if (operation == DO_SHFL_DOWN)
        EMIT(builder, operation, ANY, ANY, shuffled, ANY, control, MASK);
    else if (operation >= DO_SHFL_IDX)
        EMIT(builder, operation, ANY, shuffled, ANY, control, MASK);
    else
        sometimes_guard(builder, EMIT(builder, operation, ANY, ANY, MASK));
}

static void add_varying(Builder *builder)
{
    uint32_t kind = below(builder, 100);
    if (kind < 55)
        sometimes_guard(builder, EMIT(builder, DO_READ_SPECIAL, ANY));
    else if (kind < 62)
        add_named_access(builder, DO_ATOM, DO_POINT_GLOBAL, DO_TO_GLOBAL);
    else if (kind < 72)
        add_named_access(builder, chance(builder, 50) ? DO_LD_LOCAL : DO_ST_LOCAL, DO_POINT_LOCAL,
                         DO_TO_LOCAL);
    else if (kind < 80)
        add_ambiguous_load(builder);
    else
        add_generic_step(builder);
}

void add_computation(Builder *builder, uint32_t varying_percent)
{
    uint32_t kind = below(builder, 100);
    if (chance(builder, varying_percent))
        add_varying(builder);
    else if (kind < 15)
        EMIT(builder, DO_MOV, ANY, literal(below(builder, 8)));
    else if (kind < 27)
        add_common_access(builder);
    else if (kind < 35)
        add_collective(builder);
    else if (kind < 38)
        EMIT(builder, DO_READ_SPECIAL, ANY, special(SREG_NTID_X + below(builder, SREG_COUNT - SREG_NTID_X)));
    else
        sometimes_guard(builder, EMIT(builder, below(builder, DO_SETP_BOTH + 1), ANY));
}

/* A bit of a sum, which changes often enough for loops to end and for both ways to be taken. */
static void add_parity(Builder *builder, SpecialRegister which)
{
    EMIT(builder, DO_READ_SPECIAL, SCRATCH, special(which));
    EMIT(builder, DO_READ_SPECIAL, MASK, special(SREG_SMID));
    EMIT(builder, DO_MAD, SCRATCH, SCRATCH, literal(1 + 2 * below(builder, 4)), MASK);
    EMIT(builder, DO_AND, SCRATCH, SCRATCH, literal(1 << below(builder, 3)));
    EMIT(builder, DO_SETP_EQ, TEST_BIT, SCRATCH, literal(0));
}

StepArgument add_condition(Builder *builder, uint32_t varying_percent)
{
    if (chance(builder, varying_percent))
        add_parity(builder, ONE_OF(builder, SREG_LANEID, SREG_TID_X));
    else if (chance(builder, 35))
        add_parity(builder, SREG_CTAID_X);
    else if (chance(builder, 15))
        return register_in(BANK_PREDICATE, below(builder, builder->pool));
    else
        EMIT(builder, ONE_OF(builder, DO_SETP_LT, DO_SETP_GT_SIGNED, DO_SETP_EQ), ANY);
    return VECTOR_LAST(builder->program.steps).arguments[0];
}
