/* The syntax tree, as flat arrays. A module's tree holds what stands outside its function bodies; each body
   is parsed on its own, into a tree of the same type. Offsets count bytes of the whole input text. */
#pragma once

#include "base/diagnostic.h"
#include "base/launch.h"
#include "ptx/mnemonic.h"

typedef enum {
    OPERAND_INTEGER, /* constant expressions are folded */
    OPERAND_FLOAT,
    OPERAND_SINK, /* _ */
    OPERAND_NAME, /* not resolved yet or, once the IR is built, not declared */
    /* What the IR resolves names to; see ir/function.h for `id`. */
    OPERAND_REGISTER,
    OPERAND_SPECIAL,
    OPERAND_VARIABLE,
    OPERAND_LABEL,
    OPERAND_FUNCTION,
    /* These hold the operands that follow them. */
    OPERAND_VECTOR,  /* {a, b} */
    OPERAND_ADDRESS, /* [a+4], [texture, {x, y}] */
    OPERAND_ELEMENT, /* array[index] */
    OPERAND_PAIR,    /* a|b */
    OPERAND_LIST,    /* (a, b) */
} OperandKind;

typedef enum {
    OPERAND_NEGATED = 1 << 0,   /* !p, or -a in a video instruction */
    OPERAND_UNSIGNED = 1 << 1,  /* an integer of type .u64 and not .s64 */
    OPERAND_SINGLE = 1 << 2,    /* a float written as 0f and eight digits */
    OPERAND_WRITTEN = 1 << 3,   /* a register that the instruction writes and does not read */
    OPERAND_DISPLACED = 1 << 4, /* a name with a constant added */
} OperandFlag;

/* 1 to 4 stand for .x to .w and .r to .a. */
enum {
    SELECTOR_NONE = 0,
    SELECTOR_X = 1,
    SELECTOR_Y = 2,
    SELECTOR_Z = 3,
    SELECTOR_W = 4,
    SELECTOR_OTHER = 5, /* .b0, .h1 and the like */
};

typedef struct {
    uint8_t kind; /* OperandKind */
    uint8_t flags;
    uint8_t selector;
    uint8_t registers; /* how many an OPERAND_REGISTER stands for: more than 1 if it is a whole vector */
    uint32_t offset;
    uint32_t nested; /* how many of the operands after this one are inside it, at any depth */
    uint32_t name;   /* among the tree's names */
    uint32_t id;
    uint32_t reg; /* of an OPERAND_REGISTER: its first, among the function's registers */
    union {
        int64_t value; /* of an integer, or the constant added to a name */
        double real;
    };
} Operand;

typedef struct {
    Operand *begin, *end;
} Operands;

static inline Operands operand_children(const Operand *operand)
{
    Operand *first = (Operand *)operand + 1;
    return (Operands){first, first + operand->nested};
}

/* Visits the outermost operands of a range. */
#define OPERAND_EACH(operand, range) \
    for (Operand *operand = (range).begin; operand < (range).end; operand += 1 + operand->nested)

/* The outermost operand at `index`, or NULL. */
const Operand *operands_at(Operands operands, uint32_t index);
uint32_t operands_count(Operands operands);

typedef struct {
    Text name;
    uint32_t offset;
    Space space;
    Type type;         /* TYPE_NONE for a .struct */
    uint32_t vector;   /* 1 for a scalar */
    uint32_t align;    /* 0 if not given */
    uint32_t range;    /* the N of name<N>, else NONE */
    uint64_t elements; /* the product of its dimensions: 1 if it has none, 0 if one is left out */
    bool is_array;
    bool is_extern;
    bool is_pointer; /* a parameter marked .ptr */
    Space pointee;
} Variable;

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
    const Mnemonic *mnemonic;
} Statement;

typedef struct {
    uint32_t file, line, column;
} SourcePoint;

typedef struct {
    SourcePoint at;
    bool is_inlined;
    SourcePoint inlined_at;
    Text function_label; /* in .debug_str */
    uint32_t function_offset;
} Loc;

typedef struct {
    uint32_t index;
    Text path;            /* without escapes */
    uint64_t time, bytes; /* of the file when it was compiled; 0 if not recorded */
} FileEntry;

/* A stretch of the input text. */
typedef struct {
    uint32_t begin, end;
    uint32_t line; /* of `begin` */
} Extent;

typedef struct {
    Text name;
    Place place; /* of .entry or .func */
    bool is_entry;
    bool is_external; /* .visible, .weak or .extern: other modules may call it */
    bool is_defined;  /* it has a body, or is damaged and may have had one */
    bool damaged;     /* outside its body; the body has a tree and diagnostics of its own */
    Extent body;      /* braces included; empty if there is none */
    uint32_t first_variable, result_count, parameter_count; /* its results, then its parameters */
    LaunchBounds bounds;
} FunctionSyntax;

/* A name in a variable's initialiser. */
typedef struct {
    uint32_t variable;
    uint32_t name;
} InitializerName;

typedef struct {
    const Mnemonic *mnemonic;
    uint32_t count;
} MnemonicTally;

typedef VECTOR(MnemonicTally) MnemonicTallies;

typedef struct {
    Text text; /* the whole input */
    VECTOR(Statement) statements;
    VECTOR(Operand) operands;
    MnemonicTallies tallies; /* of its instructions, in the order of first use */
    VECTOR(Variable) variables;
    VECTOR(InitializerName) initializer_names;
    VECTOR(FunctionSyntax) functions; /* prototypes too */
    VECTOR(Loc) locs;
    VECTOR(FileEntry) files;
    LaunchBounds bounds; /* a body's: its header's, and those that old writers put inside it */
    Interner names;
    Diagnostics diagnostics;
} SyntaxTree;

/* The strings of .debug_str, where .loc finds the names of inlined functions. */
typedef struct {
    VECTOR(char) bytes;
    Interner labels;
    IdVector label_offsets;
} DebugStrings;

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

/* In bytes; saturates, and is 0 for an unsized array or a type that is not known. */
uint64_t variable_size(const Variable *variable);
uint32_t variable_alignment(const Variable *variable);
