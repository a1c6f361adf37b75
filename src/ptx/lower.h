/* PTX into the IR. */
#pragma once

#include "ptx/parse.h"

typedef struct {
    Module ir;
    const ModuleSyntax *syntax;
} LoweredModule;

LoweredModule lower_module(Arena *arena, const ModuleSyntax *syntax);

/* The operands of a .branchtargets or .calltargets, resolved. Those from a range name<N> have a `value`. */
typedef struct {
    Operands targets;
    uint32_t label; /* of a .branchtargets, or NONE */
} TargetList;

typedef struct {
    Function *function; /* NULL if the body has an error; not connected yet */
    SyntaxTree tree;    /* its diagnostics, and its statements other than instructions and .loc */
    VECTOR(TargetList) target_lists;
    Diagnostics unknowns; /* warnings of unknown instructions and undeclared names, which defects repeat */
} LoweredBody;

/* Parses one function's body straight into the IR. */
LoweredBody lower_body(Parser *parser, Arena *arena, const LoweredModule *module,
                       const FunctionHeader *header);

/* These two fill in the parts of a Function that are made only on request. */
void list_instruction_texts(Parser *parser, Arena *arena, Function *function);
void list_defects(Arena *arena, const LoweredModule *module, const LoweredBody *body);
