/* What the two halves of generate_block() share.

   A program is a series of phases, each of which ends in a barrier. A phase's plan gives each array one use
   that cannot race, whatever the threads do within it. That makes the program correct, unless it *slips*: at
   one or two places, it does something that the plan does not allow or leaves out something that it needs. */
#pragma once

#include "model/builder.h"

enum {
    ARRAY_COUNT = SYMBOL_OUTPUT + 1,
    INPUT_WORDS = 512,
    FRAME_WORDS = 4,
    MOST_NESTED_LOOPS = 3,
};

#define WORD(number) register_in(BANK_32, number)
#define PARITY WORD(0) /* of the mbarriers' next phase */
#define SPARE WORD(1)
#define THREAD WORD(2)
#define INDEX WORD(8)
#define SCRATCH WORD(9)
#define PREDICATE register_in(BANK_PREDICATE, 0)
#define INPUT register_in(BANK_POINTER, 0)

enum {
    FIRST_UNIFORM = 3, /* these words are the same in all threads, and change only between phases */
    FIRST_VARYING = 5,
    VARYING_COUNT = 3,
    FIRST_LOOP_COUNTER = 10,
    FIRST_LOOP_BOUND = FIRST_LOOP_COUNTER + MOST_NESTED_LOOPS,
};

typedef enum {
    USE_NONE,
    USE_READ,   /* any thread reads any element */
    USE_OWN,    /* each thread reads and writes one element of its own */
    USE_ATOMIC, /* any thread updates any element */
    USE_SAME,   /* any thread writes one value to any element */
    USE_SINGLE, /* one thread reads and writes any element */
    USE_EITHER, /* as USE_READ or as USE_OWN, by a test on which all threads agree */
} ArrayUse;

typedef enum {
    OWNER_SAME,
    OWNER_REVERSED,
    OWNER_ROTATED,
    OWNER_FLIPPED,
} Ownership;

typedef struct {
    ArrayUse uses[ARRAY_COUNT];
    Ownership ownership;
    StepArgument amount; /* of the rotation or the flip; and what the last three uses rest on */
    bool suits_callee;
} Plan;

/* Which threads are sure to run a statement together. */
typedef enum {
    TOGETHER_NONE,
    TOGETHER_WARP,
    TOGETHER_BLOCK,
} Together;

typedef struct {
    Builder builder; /* of the function that is being written */
    BlockProgram *program;
    uint32_t threads;
    uint32_t element_bytes;   /* of every array, each of which has an element for each thread */
    uint32_t unknown_percent; /* how often a choice falls on data, and not on thread ids */
    uint32_t slips_left;
    bool allows_exits; /* of single threads, so nothing may count on all of them */
    bool has_mbarriers, callee_has_phases;
    Plan plan, callee_plan;
    uint32_t depth, loop_depth;
    uint32_t uniform_loops; /* the outermost ones, whose counters are the same in all threads */
} Generator;

/* An address operand. */
typedef struct {
    Space space;
    StepArgument base;
} Address;

typedef void Body(Generator *generator, Together together);

/* statements.c */
bool slips(Generator *generator, uint32_t percent);
StepArgument pick_uniform(Generator *generator);
StepArgument pick_varying(Generator *generator);
/* Sets PREDICATE to something on which those threads agree. */
void add_test(Generator *generator, Together together);
void guard_by_predicate(Step *step, bool is_negated);
Step *add_access(Generator *generator, StepKind operation, Address address, uint32_t bytes,
                 const StepArgument arguments[MOST_ARGUMENTS]);
#define ACCESS(generator, operation, address, bytes, ...) \
    add_access(generator, operation, address, bytes, (StepArgument[MOST_ARGUMENTS]){__VA_ARGS__})
/* These two return INDEX, or another operand that holds it. */
StepArgument add_own_index(Generator *generator);
StepArgument add_any_index(Generator *generator, uint32_t limit);
/* `needs_word` asks for a 32-bit address in the shared space. */
Address add_address(Generator *generator, ModelSymbol array, StepArgument index, uint32_t scale,
                    bool needs_word);
/* `is_whole` asks for all of the element. */
void add_read(Generator *generator, Address address, bool is_whole);
void add_write(Generator *generator, Address address, bool is_whole);
void add_arithmetic(Generator *generator, StepArgument target, bool is_uniform);
void add_input_load(Generator *generator, StepArgument target, bool is_uniform);
void add_result_store(Generator *generator);
void add_call(Generator *generator, bool is_uniform);
/* The threads of `together` all go the same way. */
void add_branch(Generator *generator, Together together, Body *body);
void add_loop(Generator *generator, Together together, Body *body);
void add_statements(Generator *generator, Together together);
