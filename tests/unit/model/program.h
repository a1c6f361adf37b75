/* A PTX function as tests make, print and run it. The model shares no code with the parser or the IR, so that
   it can be their oracle. */
#pragma once

#include "base/launch.h"
#include "base/space.h"
#include "base/vector.h"

typedef enum {
#define OPERATION(id, form, result) DO_##id,
#include "model/operations.def"
#undef OPERATION
    OPERATION_COUNT
} StepKind;

/* A register is its bank times BANK_SIZE, plus its number. */
typedef enum {
    BANK_PREDICATE,
    BANK_8,
    BANK_16,
    BANK_32,
    BANK_64,
    BANK_128,
    BANK_POINTER,
    BANK_ELEMENT, /* of the vector registers, four at a time */
    BANK_COUNT
} Bank;

enum {
    BANK_SIZE = 16,
    REGISTER_COUNT = BANK_COUNT * BANK_SIZE,
    MOST_ARGUMENTS = 6,
    MOST_TARGETS = 4,
    /* A device function has these as .reg parameters and as its .reg result. */
    WORD_PARAMETER = BANK_32 * BANK_SIZE,
    WIDE_PARAMETER = BANK_64 * BANK_SIZE,
    WORD_RESULT = WORD_PARAMETER + 1,
};

typedef enum {
    SREG_TID_X,
    SREG_TID_Y,
    SREG_TID_Z,
    SREG_LANEID,
    SREG_LANEMASK_LT,
    SREG_NTID_X,
    SREG_NTID_Y,
    SREG_CTAID_X,
    SREG_SMID,
    SREG_COUNT
} SpecialRegister;

/* The names that a BlockProgram declares. Its variables and buffers come first. */
typedef enum {
    SYMBOL_TILE,    /* shared */
    SYMBOL_STAGE,   /* shared */
    SYMBOL_OUTPUT,  /* a pointer parameter */
    SYMBOL_INPUT,   /* likewise */
    SYMBOL_RESULTS, /* likewise */
    SYMBOL_SIGNALS, /* shared */
    SYMBOL_FRAME,   /* local */
    SYMBOL_FIRST,   /* this and the next two are 32-bit parameters */
    SYMBOL_SECOND,
    SYMBOL_TRIPS,
    SYMBOL_COUNT,
    VARIABLE_COUNT = SYMBOL_FIRST,
    NUMBER_COUNT = SYMBOL_COUNT - SYMBOL_FIRST,
} ModelSymbol;

typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_REGISTER,
    ARGUMENT_VECTOR, /* `value` is its first element */
    ARGUMENT_LITERAL,
    ARGUMENT_SPECIAL,
    ARGUMENT_SYMBOL,
} StepArgumentKind;

typedef struct {
    StepArgumentKind kind;
    uint32_t value;
} StepArgument;

/* One instruction. */
typedef struct {
    StepKind operation;
    StepArgument guard;
    bool guard_negated;
    StepArgument arguments[MOST_ARGUMENTS]; /* in the order of its form, so the written ones are first */
    uint32_t written_count;
    Space space;                    /* for the @ of its form */
    uint32_t bytes;                 /* of each element, for the # of its form */
    uint32_t targets[MOST_TARGETS]; /* labels */
    uint32_t target_count;
    uint32_t line; /* set by program_print() */
} Step;

/* What the analysis is told of the block's shape. */
typedef enum {
    SHAPE_HIDDEN,
    SHAPE_BOUNDED, /* only a .maxntid with the same product */
    SHAPE_REQUIRED,
    SHAPE_AS_OPTION,
    SHAPE_HINT_COUNT
} ShapeHint;

typedef struct {
    bool is_kernel;
    BlockShape block;
    ShapeHint hint;
    VECTOR(Step) steps;
    IdVector labels; /* the step that each stands before; their count if it ends the body */
} ModelProgram;

/* A kernel whose threads work together, and the one function that it may call. */
typedef struct {
    ModelProgram kernel, callee;
    bool passes_registers; /* to the callee; else it has .param parameters */
    uint32_t variable_bytes[VARIABLE_COUNT];
    uint32_t blocks;
    uint32_t numbers[NUMBER_COUNT];
    bool is_given[NUMBER_COUNT]; /* else the number may be anything */
    bool is_correct;             /* by construction; else it only may be */
} BlockProgram;

const char *operation_form(StepKind operation);

/* The bank of the registers that a form's letter stands for. */
Bank bank_of_letter(char letter);

/* 1 for a predicate. */
uint32_t register_bits(uint32_t reg);
const char *register_name(Arena *arena, uint32_t reg);

static inline bool step_is_guarded(const Step *step)
{
    return step->guard.kind != ARGUMENT_NONE;
}

static inline bool step_ends_block(const Step *step)
{
    return step->operation >= DO_BRA && step->operation <= DO_TRAP;
}

static inline bool step_is_branch(const Step *step)
{
    return step->operation == DO_BRX || (step_ends_block(step) && step_is_guarded(step));
}

/* A whole module. */
const char *program_print(Arena *arena, ModelProgram *program);
const char *block_program_print(Arena *arena, BlockProgram *program);
