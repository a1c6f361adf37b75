/* The syntax tree, as flat arrays. A module's tree holds what stands outside its function bodies; each body
   is parsed on its own, into a tree of the same type. Offsets count bytes of the whole input text.

   The tree borrows the IR's types for operands, variables and headers. Its names are never resolved: each is
   an OPERAND_NAME. Its constant expressions are folded. */
#pragma once

#include "ir/function.h"
#include "ptx/words.h"

typedef enum {
    /* `first` and `count` are a range of operands, nested ones included. */
    STATEMENT_INSTRUCTION,    /* a guard is its first operand */
    STATEMENT_LABEL,          /* its name */
    STATEMENT_BRANCH_TARGETS, /* names; one with a value N stands for name<N> */
    STATEMENT_CALL_TARGETS,
    STATEMENT_ALIAS,
    /* `first` and `count` are a range of variables. */
    STATEMENT_DECLARATION,
    STATEMENT_PROTOTYPE,
    /* `first` is an index among the tree's functions, locs or files. */
    STATEMENT_FUNCTION, /* from its linkage to the end of its body or prototype */
    STATEMENT_LOC,
    STATEMENT_FILE,
    /* These have only their text. */
    STATEMENT_OPEN,
    STATEMENT_CLOSE,   /* of a scope or a section */
    STATEMENT_SECTION, /* .section NAME {, which data and labels follow */
    STATEMENT_DATA,
    STATEMENT_SOURCE_SECTION,
    STATEMENT_HEADER, /* .version, .target, .address_size */
    STATEMENT_DIRECTIVE,
} StatementKind;

typedef struct {
    uint8_t kind; /* StatementKind */
    bool guarded;
    uint32_t offset, end;
    uint32_t line;
    uint32_t first, count;
} Statement;

/* A name in a variable's initialiser. */
typedef struct {
    uint32_t variable;
    uint32_t name;
} InitializerName;

typedef struct {
    Text text; /* the whole input */
    VECTOR(Statement) statements;
    VECTOR(Operand) operands;
    VECTOR(Variable) variables;
    VECTOR(InitializerName) initializer_names;
    VECTOR(FunctionHeader) functions; /* prototypes too */
    VECTOR(Loc) locs;
    VECTOR(FileEntry) files;
    LaunchBounds bounds; /* a body's: its header's, and those that old writers put inside it */
    Interner names;
    Diagnostics diagnostics;
} SyntaxTree;

typedef struct {
    Extent extent; /* without the banners around it */
    SyntaxTree tree;
    Text version; /* as written; empty if there is none */
    uint32_t major, minor;
    Text target;           /* the sm_ name; empty if there is none */
    uint32_t address_size; /* 0 if not given */
    bool is_debug;         /* its .target says debug, so ptxas does not optimise it */
    DebugStrings debug_strings;
} ModuleSyntax;

static inline Operands statement_operands(const SyntaxTree *tree, const Statement *statement)
{
    Operand *first = tree->operands.items + statement->first;
    return (Operands){first, first + statement->count};
}

/* Gives a float the value that 0f and eight digits spell. */
static inline void set_single(Operand *operand, uint32_t bits)
{
    union {
        uint32_t bits;
        float real;
    } single = {bits};
    operand->real = single.real;
    operand->flags = OPERAND_SINGLE;
}
