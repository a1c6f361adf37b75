#include "pipeline/callees.h"

#include "analyses/analysis.h"
#include "analyses/calls/totals.h"
#include "analyses/estimate/estimate.h"
#include "pipeline/stack.h"

typedef struct {
    ModuleResult *module;
    ModuleParts parts;
    PipelineOptions options;
    Workspace *workspace;
    Arena scratch;
    Interner sought; /* the functions that are there already, or were looked for */
    Interner aliases;
    VECTOR(const char *) aliased; /* by alias */
    Interner address_taken;       /* the names of such device functions */
    bool has_sought_addresses;
} CalleeSearch;

static void add_aliases(CalleeSearch *search, const SyntaxTree *tree)
{
    VECTOR_EACH (statement, tree->statements) {
        if (statement->kind != STATEMENT_ALIAS || statement->count != 2)
            continue;
        const Operand *names = statement_operands(tree, statement).begin;
        Text alias = interner_text(&tree->names, names[0].name);
        if (interner_add(&search->aliases, &search->scratch, alias) == search->aliased.count)
            VECTOR_PUSH(&search->scratch, search->aliased,
                        arena_text(&search->module->arena, interner_text(&tree->names, names[1].name)));
    }
}

static bool is_new(CalleeSearch *search, const char *name)
{
    uint32_t count = search->sought.texts.count;
    return interner_add(&search->sought, &search->scratch, text_of(name)) == count;
}

/* Its errors go unsaid, like those of all that --kernel leaves out; its callers' totals are then unknown. */
static void add_callee(CalleeSearch *search, const char *name)
{
    VECTOR_EACH (part, search->parts) {
        uint32_t at = module_find(&(*part)->ir, text_of(name)).function;
        const FunctionHeader *syntax = at == NONE ? NULL : &(*part)->syntax->tree.functions.items[at];
        if (!syntax || !syntax->is_defined)
            continue;
        Harvest harvest = {0};
        FunctionResult callee =
            process_function(&search->options, search->workspace, *part, syntax, &harvest);
        VECTOR_PUSH(&search->module->arena, search->module->functions, callee);
        arena_adopt(&search->module->arena, &harvest.arena);
        return;
    }
}

static void note_address(CalleeSearch *search, const LoweredModule *part, Text name)
{
    uint32_t at = module_find(&part->ir, name).function;
    if (at != NONE && !part->syntax->tree.functions.items[at].is_entry)
        interner_add_copy(&search->address_taken, &search->scratch, name);
}

static void note_initializers(CalleeSearch *search, const LoweredModule *part, const SyntaxTree *tree)
{
    VECTOR_EACH (initializer, tree->initializer_names)
        note_address(search, part, interner_text(&tree->names, initializer->name));
}

static void note_moves(CalleeSearch *search, const LoweredModule *part, const Function *function)
{
    VECTOR_EACH (instruction, function->instructions)
        if (instruction->operation->opcode == OP_MOV && instruction->has_symbols)
            OPERAND_EACH (operand, instruction->operands)
                if (operand->kind == OPERAND_FUNCTION)
                    note_address(search, part, operand_name(function, operand));
}

/* Any function may take an address, whichever --kernel keeps. */
static void find_addresses(CalleeSearch *search)
{
    Workspace *workspace = search->workspace;
    search->has_sought_addresses = true;
    VECTOR_EACH (part, search->parts) {
        const SyntaxTree *tree = &(*part)->syntax->tree;
        note_initializers(search, *part, tree);
        VECTOR_EACH (function, tree->functions) {
            if (!function->body.end)
                continue;
            LoweredBody body = lower_body(&workspace->parser, &workspace->scratch, *part, function);
            note_initializers(search, *part, &body.tree);
            if (body.function)
                note_moves(search, *part, body.function);
            arena_reset(&workspace->scratch);
        }
    }
}

static void follow_pointer(CalleeSearch *search, bool some_are_left_out)
{
    find_addresses(search);
    VECTOR_EACH (taken, search->address_taken.texts) {
        const char *name = arena_text(&search->scratch, *taken);
        if (some_are_left_out && is_new(search, name))
            add_callee(search, name);
    }
}

static void follow_calls(CalleeSearch *search, bool some_are_left_out)
{
    ModuleResult *module = search->module;
    for (uint32_t at = 0; at < module->functions.count; at++)
        is_new(search, module->functions.items[at].name);
    for (uint32_t at = 0; at < module->functions.count; at++) {
        VECTOR_EACH (call, module->functions.items[at].calls) {
            uint32_t alias = call->callee ? interner_find(&search->aliases, text_of(call->callee)) : NONE;
            if (alias < search->aliased.count)
                call->callee = search->aliased.items[alias];
            if (some_are_left_out && call->callee && is_new(search, call->callee))
                add_callee(search, call->callee);
            if (!call->callee && !search->has_sought_addresses)
                follow_pointer(search, some_are_left_out);
        }
    }
    VECTOR_EACH (function, module->functions)
        function->is_address_taken = interner_find(&search->address_taken, text_of(function->name)) != NONE;
}

void callees_total(ModuleResult *module, ModuleParts parts, const PipelineOptions *options,
                   Workspace *workspace)
{
    CalleeSearch search = {module, parts, *options, .workspace = workspace};
    search.options.kernel = NULL;
    search.options.parts =
        options->keeps_callees ? options->parts : options->parts & with_prerequisites(PART_ESTIMATE);
    uint32_t shown = module->functions.count;
    VECTOR_EACH (part, parts)
        add_aliases(&search, &(*part)->syntax->tree);
    if (parts.count)
        follow_calls(&search, options->kernel);
    calls_total(module, options->parts);
    stack_mark_unbounded(module);
    estimate_add_callees(module);
    if (!options->keeps_callees)
        module->functions.count = shown;
    arena_free(&search.scratch);
}
