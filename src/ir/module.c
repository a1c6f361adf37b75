#include "ir/module.h"

static const Symbol no_symbol = {NONE, NONE, NONE};

static Symbol *symbol_named(Module *module, Arena *arena, Text name)
{
    uint32_t id = interner_add(&module->names, arena, name);
    if (id == module->symbols.count)
        VECTOR_PUSH(arena, module->symbols, no_symbol);
    return &module->symbols.items[id];
}

static void add_variables(Module *module, Arena *arena, const Statement *declaration)
{
    for (uint32_t at = declaration->first; at < declaration->first + declaration->count; at++) {
        const Variable *variable = &module->syntax->tree.variables.items[at];
        Symbol *symbol = symbol_named(module, arena, variable->name);
        uint32_t *known = variable->range == NONE ? &symbol->variable : &symbol->range;
        if (*known == NONE || !variable->is_extern)
            *known = at;
    }
}

Module module_build(Arena *arena, const ModuleSyntax *syntax)
{
    Module module = {.syntax = syntax};
    const SyntaxTree *tree = &syntax->tree;
    VECTOR_EACH (statement, tree->statements)
        if (statement->kind == STATEMENT_DECLARATION)
            add_variables(&module, arena, statement);
    for (uint32_t at = 0; at < tree->functions.count; at++) {
        Symbol *symbol = symbol_named(&module, arena, tree->functions.items[at].name);
        if (symbol->function == NONE || !tree->functions.items[symbol->function].is_defined)
            symbol->function = at;
        module.requires_shapes |= tree->functions.items[at].bounds.required.x != 0;
    }
    VECTOR_EACH (file, tree->files)
        if (interner_add(&module.file_indices, arena, BYTES_OF(file->index)) == module.files.count)
            VECTOR_PUSH(arena, module.files, file);
    return module;
}

Symbol module_find(const Module *module, Text name)
{
    uint32_t id = interner_find(&module->names, name);
    return id == NONE ? no_symbol : module->symbols.items[id];
}

const FileEntry *module_file(const Module *module, uint32_t index)
{
    uint32_t id = interner_find(&module->file_indices, BYTES_OF(index));
    return id == NONE ? NULL : module->files.items[id];
}

Text module_inlined_name(const Module *module, const Loc *loc)
{
    const DebugStrings *strings = &module->syntax->debug_strings;
    uint32_t label = loc->function_label.length ? interner_find(&strings->labels, loc->function_label) : NONE;
    if (label == NONE)
        return (Text){0};
    Text all = {strings->bytes.items, strings->bytes.count};
    size_t begin = (size_t)strings->label_offsets.items[label] + loc->function_offset;
    return begin < all.length ? text_slice(all, begin, text_find(all, begin, '\0')) : (Text){0};
}
