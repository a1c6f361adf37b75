#include "ptx/lower.h"

static Symbol *symbol_named(Module *module, Arena *arena, Text name)
{
    uint32_t id = interner_add(&module->names, arena, name);
    if (id == module->symbols.count)
        VECTOR_PUSH(arena, module->symbols, (Symbol){NONE, NONE, NONE});
    return &module->symbols.items[id];
}

static void add_variables(Module *module, Arena *arena, const Statement *declaration)
{
    for (uint32_t at = declaration->first; at < declaration->first + declaration->count; at++) {
        const Variable *variable = &module->variables.items[at];
        Symbol *symbol = symbol_named(module, arena, variable->name);
        uint32_t *known = variable->range == NONE ? &symbol->variable : &symbol->range;
        if (*known == NONE || !variable->is_extern)
            *known = at;
    }
}

/* The default is 32 bits, but a text with no header at all is newer than that default. */
static uint32_t pointer_bits(const ModuleSyntax *syntax)
{
    return syntax->address_size == 32 || (!syntax->address_size && syntax->version.length) ? 32 : 64;
}

LoweredModule lower_module(Arena *arena, const ModuleSyntax *syntax)
{
    const SyntaxTree *tree = &syntax->tree;
    Module module = {.text = tree->text,
                     .pointer_bits = pointer_bits(syntax),
                     .is_debug = syntax->is_debug,
                     .variables = {tree->variables.items, tree->variables.count},
                     .functions = {tree->functions.items, tree->functions.count},
                     .debug_strings = &syntax->debug_strings};
    VECTOR_EACH (statement, tree->statements)
        if (statement->kind == STATEMENT_DECLARATION)
            add_variables(&module, arena, statement);
    for (uint32_t at = 0; at < tree->functions.count; at++) {
        Symbol *symbol = symbol_named(&module, arena, tree->functions.items[at].name);
        if (symbol->function == NONE || !tree->functions.items[symbol->function].is_defined)
            symbol->function = at;
    }
    VECTOR_EACH (file, tree->files)
        if (interner_add(&module.file_indices, arena, BYTES_OF(file->index)) == module.files.count)
            VECTOR_PUSH(arena, module.files, file);
    return (LoweredModule){module, syntax};
}
