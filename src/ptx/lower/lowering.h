/* The state of lowering one body, which the grammar drives statement by statement. The steps that every
   instruction takes are inline. Private to this folder. */
#pragma once

#include "ptx/lower.h"
#include "ptx/lower/scopes.h"

/* A label is known throughout its scope, so it may be used before it is declared. */
typedef struct {
    VECTOR(struct EarlyUse) early_uses;
    uint32_t waiting_count;     /* of the early uses */
    VECTOR(IdPair) open_scopes; /* the number of each, counted as they open, and the offset of its brace */
    uint32_t scope_count;
    IdVector scopes;    /* by label */
    bool are_misread;   /* a label turned out to hide what its name had been taken for */
    const Label *known; /* from an earlier pass, or NULL */
    IdLists known_by_scope;
} LabelScopes;

typedef struct {
    Arena *arena;
    const LoweredModule *module;
    LoweredBody *body;
    Function *function;
    Scopes scopes;
    LabelScopes labels;
    Operands room;    /* for operands, which never move once they are written */
    IdVector results; /* the registers that a ret reads */
    RegisterId carry;
    uint32_t loc;
    uint32_t ordinary_end;       /* the shortcut starts no instruction at this offset or after it */
    uint32_t lowered_statements; /* of the tree */
    bool forbids_unrolling;      /* a .pragma has said so since the last instruction */
} Lowering;

/* labels.c */
void open_label_scope(Lowering *lowering, uint32_t offset);
void declare_label(Lowering *lowering, uint32_t name);
/* For a name that nothing declares yet, once the operand has its final place. */
void note_early_use(Lowering *lowering, Operand *operand);
void lower_target_list(Lowering *lowering, const Statement *statement);
void fill_jump_tables(Lowering *lowering);

/* instruction.c */
/* Makes room for so many more operands, side by side. */
void reserve_operands(Lowering *lowering, uint32_t count);
/* Turns an operand with a `name` into what that names. */
void resolve_name(Lowering *lowering, Operand *operand);
/* The same within an instruction, which then reads or writes it. */
void lower_name(Lowering *lowering, Instruction *instruction, Operand *operand, unsigned role);
void note_early_uses(Lowering *lowering, const Instruction *instruction);
void add_implicit_operands(Lowering *lowering, const Instruction *instruction);
void lower_instruction(Lowering *lowering, const Statement *statement, Mnemonic *mnemonic);

/* ordinary.c */
/* The offset of a ';' that stops every reader, and after which a MnemonicKey can be read; or 0. */
uint32_t ordinary_end(Text text, Extent body);

/* body.c. Lowers the statements that the tree has gained. */
void lower_new_statements(Lowering *lowering);

/* parse.c. Parses a body into the tree, which is empty. `lowering` may be NULL. */
void parse_body_into(Parser *parser, Arena *arena, SyntaxTree *tree, const FunctionHeader *header,
                     Lowering *lowering);

/* For what runs on every operand, where a call would cost as much as the work. */
#define INLINE static inline __attribute__((always_inline))

typedef enum {
    ROLE_READ = 1,
    ROLE_WRITE = 2,
} Role;

/* For the outermost operand at `index`, if none before it is only read. After such a one, all are. */
INLINE unsigned role_of(OperandKind kind, Writes writes, uint32_t index)
{
    if (kind == OPERAND_ADDRESS || kind == OPERAND_ELEMENT || writes == WRITES_NOTHING)
        return ROLE_READ;
    if (index)
        return writes == WRITES_LEADING || (writes == WRITES_FIRST_TWO && index == 1) ? ROLE_WRITE
                                                                                      : ROLE_READ;
    if (writes == WRITES_RESULTS)
        return kind == OPERAND_LIST ? ROLE_WRITE : ROLE_READ;
    return writes == WRITES_UPDATED ? ROLE_READ | ROLE_WRITE : ROLE_WRITE;
}

/* Until the function is connected, an input holds a register. */
INLINE void add_input(Lowering *lowering, RegisterId reg)
{
    VECTOR_PUSH(lowering->arena, lowering->function->inputs, reg);
}

INLINE void add_value(Lowering *lowering, RegisterId reg, InstructionId instruction)
{
    VECTOR_PUSH(lowering->arena, lowering->function->values, (Value){reg, ENTRY_BLOCK, instruction, NONE});
}

/* Adds the inputs and values of a register operand of the next instruction. */
INLINE void use_register(Lowering *lowering, Operand *operand, unsigned role)
{
    const Function *function = lowering->function;
    operand->id = role & ROLE_READ ? function->inputs.count : function->values.count;
    operand->flags |= role & ROLE_READ ? 0 : OPERAND_WRITTEN;
    for (uint32_t element = 0; element < operand->registers; element++) {
        if (role & ROLE_READ)
            add_input(lowering, operand->reg + element);
        if (role & ROLE_WRITE)
            add_value(lowering, operand->reg + element, function->instructions.count);
    }
}

/* The next instruction. It is not counted until finish_instruction(). */
INLINE Instruction *start_instruction(Lowering *lowering, Place place)
{
    Function *function = lowering->function;
    VECTOR_RESERVE(lowering->arena, function->instructions, function->instructions.count + 1);
    Instruction *instruction = &function->instructions.items[function->instructions.count];
    *instruction = (Instruction){.operands = {lowering->room.begin, lowering->room.begin},
                                 .first_input = function->inputs.count,
                                 .first_value = function->values.count,
                                 .loc = lowering->loc,
                                 .place = place,
                                 .forbids_unrolling = lowering->forbids_unrolling};
    return instruction;
}

INLINE void tally_operation(Lowering *lowering, Mnemonic *mnemonic)
{
    Function *function = lowering->function;
    if (G_UNLIKELY(mnemonic->tally >= function->tallies.count ||
                   function->tallies.items[mnemonic->tally].operation != &mnemonic->operation)) {
        mnemonic->tally = function->tallies.count;
        VECTOR_PUSH(lowering->arena, function->tallies, (OperationTally){&mnemonic->operation, 0});
    }
    function->tallies.items[mnemonic->tally].count++;
}

/* Its operands and its end are set. */
INLINE void finish_instruction(Lowering *lowering, Instruction *instruction, Mnemonic *mnemonic)
{
    Function *function = lowering->function;
    const Operation *operation = instruction->operation = &mnemonic->operation;
    if (instruction->guard || operation->traits & TRAIT_READS_CARRY || has_modifier(operation, MOD_CC) ||
        operation->effect == EFFECT_RETURN)
        add_implicit_operands(lowering, instruction);
    if (instruction->has_symbols)
        note_early_uses(lowering, instruction);
    instruction->input_count = function->inputs.count - instruction->first_input;
    instruction->value_count = function->values.count - instruction->first_value;
    tally_operation(lowering, mnemonic);
    lowering->room.begin = instruction->operands.end;
    lowering->forbids_unrolling = false;
    function->instructions.count++;
}
