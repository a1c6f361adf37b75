/* A search over the names that statements declare and use. It does not resolve scopes, so a local name that
   hides one of the module's keeps a statement too many, and never one too few. */
#include "ptx/print.h"

#include "ptx/words.h"

typedef struct {
    Parser *parser;
    Arena *arena;
    const SyntaxTree *tree;
    Interner names;
    VECTOR(IdVector) declarers; /* by name; emptied once the name is needed */
    IdVector *initializers;     /* by variable: names among the tree's */
    bool *kept;
    IdVector pending;
} Cut;

/* These, a .file's number and a range's stem<> are names that no identifier can have. */
#define ALL_FILES "all files"
#define ALL_STRINGS "all strings"
#define FUNCTION_TABLES "function tables"

static Text file_name(Arena *arena, uint32_t index)
{
    return text_of(arena_format(arena, "%u", index));
}

static void declare(Cut *cut, Text name, uint32_t statement)
{
    uint32_t id = interner_add(&cut->names, cut->arena, name);
    if (id == cut->declarers.count)
        VECTOR_PUSH(cut->arena, cut->declarers, (IdVector){0});
    VECTOR_PUSH(cut->arena, cut->declarers.items[id], statement);
}

static void keep(Cut *cut, uint32_t statement)
{
    if (!cut->kept[statement])
        VECTOR_PUSH(cut->arena, cut->pending, statement);
    cut->kept[statement] = true;
}

static void need_exactly(Cut *cut, Text name)
{
    uint32_t id = interner_find(&cut->names, name);
    while (id != NONE && cut->declarers.items[id].count)
        keep(cut, VECTOR_POP(cut->declarers.items[id]));
}

static void need(Cut *cut, Text name)
{
    Text stem;
    uint32_t number;
    need_exactly(cut, name);
    if (name_split_number(name, &stem, &number))
        need_exactly(cut, text_of(arena_format(cut->arena, "%.*s<>", TEXT_ARGS(stem))));
}

static Text first_name(const SyntaxTree *tree, const Statement *statement)
{
    return interner_text(&tree->names, tree->operands.items[statement->first].name);
}

static void declare_variables(Cut *cut, const Interner *functions, uint32_t at)
{
    const Statement *statement = &cut->tree->statements.items[at];
    for (uint32_t id = statement->first; id < statement->first + statement->count; id++) {
        const Variable *variable = &cut->tree->variables.items[id];
        const char *suffix = variable->range == NONE ? "" : "<>";
        declare(cut, text_of(arena_format(cut->arena, "%.*s%s", TEXT_ARGS(variable->name), suffix)), at);
        VECTOR_EACH (name, cut->initializers[id])
            if (interner_find(functions, interner_text(&cut->tree->names, *name)) != NONE)
                declare(cut, text_of(FUNCTION_TABLES), at);
    }
}

static Text statement_text(const SyntaxTree *tree, const Statement *statement)
{
    return text_slice(tree->text, statement->offset, statement->end);
}

/* Each string of .debug_str goes by its label. DWARF describes the whole module, and cannot be cut: its
   sections are left empty, which is enough for a `debug` target. Returns the section's last statement. */
static uint32_t declare_section(Cut *cut, uint32_t at)
{
    const Statement *statements = cut->tree->statements.items;
    bool has_strings = text_contains(statement_text(cut->tree, &statements[at]), ".debug_str");
    Text label = text_of(ALL_STRINGS);
    for (keep(cut, at++); statements[at].kind != STATEMENT_CLOSE; at++) {
        if (!has_strings)
            continue;
        if (statements[at].kind == STATEMENT_LABEL)
            label = first_name(cut->tree, &statements[at]);
        declare(cut, label, at);
        declare(cut, text_of(ALL_STRINGS), at);
    }
    keep(cut, at);
    return at;
}

static void list_statements(Cut *cut, const bool *wanted)
{
    const SyntaxTree *tree = cut->tree;
    Interner functions = {0};
    VECTOR_EACH (function, tree->functions)
        interner_add(&functions, cut->arena, function->name);
    for (uint32_t at = 0; at < tree->statements.count; at++) {
        const Statement *statement = &tree->statements.items[at];
        if (statement->kind == STATEMENT_FILE)
            declare(cut, text_of(ALL_FILES), at);
        if (statement->kind == STATEMENT_FUNCTION)
            declare(cut, tree->functions.items[statement->first].name, at);
        else if (statement->kind == STATEMENT_DECLARATION)
            declare_variables(cut, &functions, at);
        else if (statement->kind == STATEMENT_ALIAS)
            declare(cut, first_name(tree, statement), at);
        else if (statement->kind == STATEMENT_FILE)
            declare(cut, file_name(cut->arena, tree->files.items[statement->first].index), at);
        else if (statement->kind == STATEMENT_SECTION)
            at = declare_section(cut, at);
        else if (statement->kind != STATEMENT_LOC && !text_starts_with(statement_text(tree, statement), "@@"))
            keep(cut, at);
    }
    for (uint32_t at = 0; at < tree->functions.count; at++)
        if (wanted[at])
            need_exactly(cut, tree->functions.items[at].name);
}

static void follow_loc(Cut *cut, Arena *scratch, const Loc *loc)
{
    need_exactly(cut, file_name(scratch, loc->at.file));
    if (loc->is_inlined)
        need_exactly(cut, file_name(scratch, loc->inlined_at.file));
    if (loc->function_label.length) {
        bool is_by_offset = loc->function_offset || loc->function_label.data[0] == '.';
        need_exactly(cut, is_by_offset ? text_of(ALL_STRINGS) : loc->function_label);
    }
}

static void follow_body(Cut *cut, const FunctionHeader *function)
{
    g_auto(Arena) scratch = {0};
    SyntaxTree body = parse_body(cut->parser, &scratch, cut->tree->text, function);
    VECTOR_EACH (name, body.names.texts)
        need(cut, *name);
    VECTOR_EACH (loc, body.locs)
        follow_loc(cut, &scratch, loc);
    /* An indirect call may reach any function in a table, and ptxas counts their registers. */
    VECTOR_EACH (statement, body.statements)
        if (statement->kind == STATEMENT_PROTOTYPE)
            need_exactly(cut, text_of(FUNCTION_TABLES));
}

static void follow(Cut *cut, const Statement *statement)
{
    const SyntaxTree *tree = cut->tree;
    if (statement->kind == STATEMENT_FUNCTION && tree->functions.items[statement->first].body.end)
        follow_body(cut, &tree->functions.items[statement->first]);
    /* Its blocks name their files by number. */
    if (statement->kind == STATEMENT_SOURCE_SECTION)
        need_exactly(cut, text_of(ALL_FILES));
    if (statement->kind == STATEMENT_ALIAS)
        OPERAND_EACH (operand, statement_operands(tree, statement))
            need(cut, interner_text(&tree->names, operand->name));
    if (statement->kind == STATEMENT_DECLARATION)
        for (uint32_t id = statement->first; id < statement->first + statement->count; id++)
            VECTOR_EACH (name, cut->initializers[id])
                need(cut, interner_text(&tree->names, *name));
}

bool *cut_module(Parser *parser, Arena *arena, const ModuleSyntax *module, const bool *wanted)
{
    const SyntaxTree *tree = &module->tree;
    Cut cut = {.parser = parser,
               .arena = arena,
               .tree = tree,
               .initializers = ARENA_ZEROED(arena, IdVector, tree->variables.count),
               .kept = ARENA_ZEROED(arena, bool, tree->statements.count)};
    VECTOR_EACH (use, tree->initializer_names)
        VECTOR_PUSH(arena, cut.initializers[use->variable], use->name);
    list_statements(&cut, wanted);
    while (cut.pending.count)
        follow(&cut, &tree->statements.items[VECTOR_POP(cut.pending)]);
    return cut.kept;
}
