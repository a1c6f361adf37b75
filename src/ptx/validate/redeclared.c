/* Finds labels and variables that one scope declares twice, and functions that a module defines twice. */
#include "ptx/validate/validator.h"

typedef struct DeclaredNames {
    Interner plain, ranges; /* %r and %r<4> may stand together */
} DeclaredNames;

static bool is_new_variable(Arena *arena, DeclaredNames *scope, const Variable *variable)
{
    return variable->is_extern ||
           interner_insert(variable->range == NONE ? &scope->plain : &scope->ranges, arena, variable->name);
}

/* Parameters belong to the outermost scope. */
static void open_scope(const Validator *validator, OpenScopes *scopes)
{
    const FunctionHeader *header = validator->function->header;
    const Variable *variables = validator->function->module->variables.items;
    VECTOR_PUSH(validator->arena, *scopes, (DeclaredNames){0});
    for (uint32_t at = 0; scopes->count == 1 && at < header->result_count + header->parameter_count; at++)
        is_new_variable(validator->arena, scopes->items, &variables[header->first_variable + at]);
}

#define REDECLARED "'%.*s' is already declared in this scope"

Complaint check_redeclaration(const Validator *validator, OpenScopes *scopes, const Statement *statement)
{
    const SyntaxTree *body = validator->body;
    if (statement->kind == STATEMENT_OPEN) {
        open_scope(validator, scopes);
    } else if (statement->kind == STATEMENT_CLOSE) {
        scopes->count--;
    } else if (statement->kind == STATEMENT_LABEL) {
        Text name = interner_text(&body->names, body->operands.items[statement->first].name);
        if (!interner_insert(&VECTOR_LAST(*scopes).plain, validator->arena, name))
            return COMPLAIN(validator, statement->offset, REDECLARED, TEXT_ARGS(name));
    } else if (statement->kind == STATEMENT_DECLARATION) {
        for (uint32_t at = 0; at < statement->count; at++) {
            const Variable *variable = &body->variables.items[statement->first + at];
            if (!is_new_variable(validator->arena, &VECTOR_LAST(*scopes), variable))
                return COMPLAIN(validator, variable->offset, REDECLARED, TEXT_ARGS(variable->name));
        }
    }
    return (Complaint){0};
}

/* A damaged function may have been meant as a prototype. */
Complaint check_redefinition(const Validator *validator)
{
    const Module *module = validator->function->module;
    const FunctionHeader *own = validator->function->header;
    const FunctionHeader *first = &module->functions.items[module_find(module, own->name).function];
    if (first->place.offset == own->place.offset || first->damaged)
        return (Complaint){0};
    return COMPLAIN(validator, own->place.offset, "this function is already defined on line %u",
                    first->place.line);
}
