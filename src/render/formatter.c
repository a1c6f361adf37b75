#include "render/formatter.h"

#include "input/ptx_text.h"
#include "ptx/print.h"
#include "results/names.h"

static bool is_named(const FunctionHeader *function, const char *name)
{
    return function->is_defined && text_is(function->name, name);
}

static bool matches(const Formatter *formatter, const FunctionHeader *function)
{
    const char *pattern = formatter->kernel;
    if (formatter->has_exact || !function->is_defined)
        return is_named(function, pattern);
    g_auto(Arena) arena = {0};
    return symbol_matches(pattern, arena_text(&arena, function->name));
}

/* A flag for each function, or NULL if --kernel matches none. */
static bool *choose_functions(Formatter *formatter, Arena *arena, const SyntaxTree *tree)
{
    VECTOR_EACH (function, tree->functions) {
        if (!formatter->has_exact && is_named(function, formatter->kernel)) {
            formatter->has_exact = true;
            g_string_truncate(formatter->text, 0);
        }
    }
    bool *wanted = ARENA_ARRAY(arena, bool, tree->functions.count);
    bool any = false;
    for (uint32_t at = 0; at < tree->functions.count; at++)
        any |= wanted[at] = matches(formatter, &tree->functions.items[at]);
    return any ? wanted : NULL;
}

static void print_selected(Formatter *formatter, const Printing *printing, const ModuleSyntax *module)
{
    if (formatter->target && !(module->target.length && text_is(module->target, formatter->target)))
        return;
    bool *wanted = formatter->kernel ? choose_functions(formatter, printing->arena, &module->tree) : NULL;
    if (formatter->kernel && !wanted)
        return;
    formatter->has_matched = true;
    if (wanted && diagnostics_have_error(&module->tree.diagnostics))
        diagnose(printing->diagnostics, printing->arena, SEVERITY_ERROR,
                 "no kernel is cut out of a module with errors outside its function bodies");
    else
        print_module(printing, module,
                     wanted ? cut_module(printing->parser, printing->arena, module, wanted) : NULL);
}

void format_text(Formatter *formatter, InputUnit *unit, Text text)
{
    Printing printing = {formatter->text, formatter->is_compact, &formatter->parser, &unit->arena,
                         &unit->diagnostics};
    Modules modules = parse_modules(&formatter->parser, &unit->arena, text);
    if (!modules.count)
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, "no PTX module was found in this text");
    VECTOR_EACH (module, modules) {
        diagnostics_append(&unit->diagnostics, &unit->arena, &module->tree.diagnostics);
        if (formatter->kernel || formatter->target)
            print_selected(formatter, &printing, module);
    }
    if (!formatter->kernel && !formatter->target && modules.count) {
        print_text(&printing, text, modules);
        formatter->has_matched = true;
    }
}

/* The file whose whole content is the unit's PTX. The result has no owner if the PTX came out of a
   container. */
static Blob own_file(const InputUnit *unit)
{
    if (!input_unit_has_ptx(unit) || !g_file_test(unit->source, G_FILE_TEST_IS_REGULAR))
        return (Blob){0};
    g_auto(Blob) file = blob_open(unit->source);
    g_auto(Blob) text = file.owner ? ptx_text_decode(&file) : (Blob){0};
    bool is_same = text.owner && text_equal(text.bytes, unit->ptx.stored.bytes);
    return is_same ? blob_part(&file, file.bytes) : (Blob){0};
}

bool format_whole_file(Formatter *formatter, InputUnit *unit, bool only_checks)
{
    g_auto(Blob) file = own_file(unit);
    bool is_piped = only_checks && input_unit_has_ptx(unit) && !unit->ptx.offset;
    Text text = file.owner || is_piped ? input_unit_load_ptx(unit) : (Text){0};
    if (!text.data)
        return false;
    g_string_truncate(formatter->text, 0);
    format_text(formatter, unit, text);
    if (!diagnostics_have_error(&unit->diagnostics))
        return !text_equal(file.owner ? file.bytes : unit->ptx.stored.bytes,
                           (Text){formatter->text->str, formatter->text->len});
    if (!only_checks)
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_NOTE,
                 "the file has errors, and is left as it is");
    return false;
}
