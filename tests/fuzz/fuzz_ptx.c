/* libFuzzer target for the parser, the IR and its verifier, the printer, every analysis, the pictures and the
   page's data. scripts/fuzz runs it. */
#include <jansson.h>

#include "../unit/both_lowerings.h"
#include "input/walk.h"
#include "pipeline/pipeline.h"
#include "ptx/highlight.h"
#include "ptx/print.h"
#include "render/graph/cfg.h"
#include "render/page/data.h"

enum {
    STEPS = 10000 /* an endless loop would take minutes to use up the usual budget under the sanitizers */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_regions(const RegionTree *tree)
{
    VECTOR_EACH (region, tree->regions)
        g_assert(region->parts <= MOST_PARTS);
    for (uint32_t block = 0; block < tree->block_count; block++)
        g_assert(tree->order[tree->position[block]] == block &&
                 region_holds(tree, tree->region_of[block], block));
}

/* The function's size picks the colours and the budget, which is small so that short inputs are folded too.
 */
static void draw(const ModuleResult *module, const FunctionResult *function)
{
    g_auto(Arena) arena = {0};
    CfgView view = {module, function, region_tree(&arena, function),
                    .color_by = function->ptx_bytes % (COLOR_BY_TENSOR + 1)};
    check_regions(&view.tree);
    view.open = choose_open_regions(&arena, &view, function->ptx_bytes % 8, (IdSpan){0});
    g_autofree char *dot = cfg_dot(&view);
    g_assert(g_utf8_validate(dot, -1, NULL));
}

static bool render(ModuleResult *module, G_GNUC_UNUSED void *context)
{
    VECTOR_EACH (function, module->functions) {
        if (function->listing)
            draw(module, function);
        JsonWriter json;
        json_open_memory(&json);
        write_kernel_view(&json, NULL, module, function);
        g_autofree char *text = json_take_memory(&json);
        json_t *parsed = json_loads(text, 0, NULL);
        g_assert(parsed);
        json_decref(parsed);
    }
    module_result_free(module);
    return true;
}

static void analyse(Text text, BlockShape block)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text.data, text.length);
    PipelineOptions options = {.input = {(const char *[]){"input.ptx", NULL}, .content = bytes},
                               .parts = ~0U,
                               .single_steps = STEPS,
                               .launch = launch_of_block(block, LAUNCH_FROM_OPTION)};
    pipeline_run(&options, render, NULL);
}

/* Where a module with no .version starts, after a banner, depends on how its lines are broken. */
static bool starts_with_version(const ModuleSyntax *module)
{
    const SyntaxTree *tree = &module->tree;
    return module->version.length && tree->statements.items[0].kind == STATEMENT_HEADER;
}

/* NULL if the text has errors, or a module with no header. */
static GString *format(Parser *parser, Text text, bool is_compact)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    Diagnostics diagnostics = {0};
    Modules modules = parse_modules(parser, &arena, text);
    bool has_headers = true;
    VECTOR_EACH (module, modules) {
        diagnostics_append(&diagnostics, &arena, &module->tree.diagnostics);
        has_headers &= starts_with_version(module);
    }
    print_text(&(Printing){out, is_compact, parser, &arena, &diagnostics}, text, modules);
    return diagnostics_have_error(&diagnostics) || !has_headers ? NULL : g_steal_pointer(&out);
}

static Text text_in(const GString *string)
{
    return (Text){string->str, string->len};
}

static bool is_same(const GString *a, const GString *b)
{
    return a && b && g_string_equal(a, b);
}

/* Both layouts are stable, and hold the same tokens. */
static void check_printer(Parser *parser, Text text)
{
    g_autoptr(GString) spaced = format(parser, text, false);
    if (!spaced)
        return;
    g_autoptr(GString) compact = format(parser, text, true);
    g_autoptr(GString) spaced_again = format(parser, text_in(spaced), false);
    g_autoptr(GString) compact_again = format(parser, text_in(compact), true);
    g_autoptr(GString) both = format(parser, text_in(spaced), true);
    g_assert(is_same(spaced, spaced_again));
    g_assert(is_same(compact, compact_again));
    g_assert(is_same(compact, both));
}

static void cut_last_function(Parser *parser, Arena *arena, const ModuleSyntax *module)
{
    uint32_t count = module->tree.functions.count;
    if (!count || diagnostics_have_error(&module->tree.diagnostics))
        return;
    bool *wanted = ARENA_ZEROED(arena, bool, count);
    wanted[count - 1] = true;
    g_autoptr(GString) out = g_string_new(NULL);
    Diagnostics diagnostics = {0};
    print_module(&(Printing){out, false, parser, arena, &diagnostics}, module,
                 cut_module(parser, arena, module, wanted));
}

static void count_bytes(Text piece, G_GNUC_UNUSED Highlight highlight, void *total)
{
    *(size_t *)total += piece.length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Arena) arena = {0};
    Parser parser = {0};
    Text text = {(const char *)data, size};
    /* Archives are libarchive's to parse. */
    if (!is_archive(text))
        analyse(text, size % 2 ? (BlockShape){16, 4, 2} : (BlockShape){0});
    Modules modules = parse_modules(&parser, &arena, text);
    VECTOR_EACH (module, modules)
        cut_last_function(&parser, &arena, module);
    check_printer(&parser, text);
    g_assert_cmpstr(check_both_lowerings(&parser, &arena, text), ==, NULL);
    size_t highlighted = 0;
    highlight_text(text, count_bytes, &highlighted);
    g_assert(highlighted == size);
    parser_free(&parser);
    return 0;
}
