/* How an operand can fail its pattern. Checks return these and allocate nothing; only the fault of the
   nearest form is put into words. Private to this folder. */
#pragma once

#include "ptx/forms/match.h"
#include "ptx/lower.h"

/* The later a kind, the nearer the operand came to fitting. */
typedef enum {
    FAULT_NONE,
    FAULT_KIND,
    FAULT_LENGTH,
    FAULT_TYPE,
    FAULT_MIXED, /* a vector's elements differ */
    FAULT_DECORATION,
    FAULT_SPECIAL,
    FAULT_SYMBOL,
    FAULT_RANGE,
    FAULT_SPACE,
    FAULT_BASE, /* of an address */
    FAULT_ABSOLUTE,
} FaultKind;

typedef struct {
    FaultKind kind;
    const Operand *operand; /* it may be inside the one that was checked */
} Fault;

typedef struct {
    Arena *arena;
    const ModuleSyntax *module;
    const SyntaxTree *body; /* without its instructions */
    Function *function;     /* gains the defects */
    Dialect dialect;
    uint64_t module_signature;
} Validator;

typedef struct {
    const char *message; /* NULL if all is well */
    uint32_t offset;
    bool is_mild; /* a warning, not an error */
} Complaint;

static inline Complaint complaint_at(uint32_t offset, const char *message)
{
    return (Complaint){message, offset, false};
}

#define COMPLAIN(validator, offset, ...) complaint_at(offset, arena_format((validator)->arena, __VA_ARGS__))

/* operands.c. An undeclared name fits any pattern, since it has a finding of its own. */
Fault check_operand(const Validator *validator, const Pattern *pattern, const Operand *operand);
bool register_fits(Type declared, Type wanted, bool may_be_wider);
/* Of a register or a special register; TYPE_NONE for the rest. */
Type operand_type(const Function *function, const Operand *operand);
/* 0 for a scalar. */
uint32_t operand_length(const Operand *operand);

/* wording.c. The result follows "operand 2 of 'add.s32' ". */
const char *describe_fault(const Validator *validator, const Pattern *pattern, Fault fault);
const char *describe_operand(const Validator *validator, const Operand *operand);

/* What each scope around a statement has declared so far, the innermost last. */
typedef VECTOR(struct DeclaredNames) OpenScopes;

/* redeclared.c. The first is given a body's statements in order. */
Complaint check_redeclaration(const Validator *validator, OpenScopes *scopes, const Statement *statement);
Complaint check_redefinition(const Validator *validator);

/* precedent.c. A signature is 0 where the instruction has to be checked in full. */
uint64_t signature_of_module(Dialect dialect, uint32_t address_size);
uint64_t signature_of(const Validator *validator, const Instruction *instruction);

/* symbols.c */
Complaint check_call(const Validator *validator, const Instruction *instruction);
Complaint check_address_size(const Validator *validator, const Instruction *instruction);
Complaint check_symbol_use(const Validator *validator, const Instruction *instruction,
                           const Operand *operand);
const char *describe_undeclared(const Validator *validator, const Operand *operand, bool with_suggestion);

static inline const FunctionVariable *operand_variable(const Function *function, const Operand *operand)
{
    return &function->variables.items[operand->id];
}
