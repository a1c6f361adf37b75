#include "render/graph/drawing.h"

#include "render/graph/calls.h"
#include "results/figures.h"

static bool find_focus(Drawing *drawing, Arena *arena, CfgView *view)
{
    const char *file = drawing->options->focus_file;
    uint32_t line = drawing->options->focus_line;
    if (!drawing->options->has_focus)
        return true;
    view->focused = instructions_on_line(arena, view->function, file, line);
    if (!view->focused && file)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR,
                 "no instruction of this function comes from %s:%u%s", file, line,
                 has_line_information(view->function->listing) ? "" : "; source lines need -lineinfo");
    else if (!view->focused && view->function->is_machine_code)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR,
                 "--focus 0x%04x is past the function's last instruction, at 0x%04x; for a source line, give "
                 "FILE:LINE",
                 line, view->tree.regions.items[0].totals.last_line);
    else if (!view->focused)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR,
                 "--focus %u is outside the function, which is on PTX lines %u to %u; for a source line, "
                 "give FILE:LINE",
                 line, view->function->line,
                 MAX(view->function->line, view->tree.regions.items[0].totals.last_line));
    return view->focused;
}

const char *shading_need(ColorBy color_by, const FunctionResult *code)
{
    if (color_by == COLOR_BY_DIVERGENCE && code->is_machine_code)
        return "PTX";
    return color_by == COLOR_BY_PRESSURE && !has_live_registers(code)
               ? "PTX, or the live registers that a successful --nvdisasm gives"
               : NULL;
}

static bool check_shading(Drawing *drawing, const FunctionResult *code)
{
    const char *need = shading_need(drawing->options->color_by, code);
    if (need)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR,
                 "this --color-by needs %s, so the machine code of %s cannot be shaded by it", need,
                 code->name);
    return !need;
}

static bool check_regions(Drawing *drawing, const RegionTree *tree)
{
    VECTOR_EACH (region, drawing->options->expanded) {
        if (*region >= tree->regions.count) {
            diagnose(
                &drawing->messages, drawing->arena, SEVERITY_ERROR,
                "this function has no region r%u; a folded node shows its own name, and --focus takes a line",
                *region);
            return false;
        }
    }
    return true;
}

/* Only the first file that cannot be quoted gets a note. */
static void note_unquoted_source(Drawing *drawing, Arena *arena, const CfgView *view)
{
    SourceFiles files = cfg_source_files(arena, view);
    VECTOR_EACH (file, files) {
        if ((*file)->status != SOURCE_FOUND && !drawing->has_noted_source) {
            diagnose(&drawing->messages, drawing->arena, SEVERITY_NOTE, "%s",
                     source_file_caveat(arena, *file));
            drawing->has_noted_source = true;
        }
    }
}

char *draw_function(Drawing *drawing, const ModuleResult *module, const FunctionResult *function,
                    const Changes *changes)
{
    const DrawingOptions *options = drawing->options;
    g_auto(Arena) arena = {0};
    CfgView view = {module,
                    function,
                    region_tree(&arena, function),
                    .color_by = options->color_by,
                    .all_instructions = options->all_instructions,
                    .changes = changes,
                    .sources = (SourceFinder){drawing->sources, module->source}};
    if (!check_shading(drawing, function) || !find_focus(drawing, &arena, &view) ||
        !check_regions(drawing, &view.tree))
        return NULL;
    view.open = choose_open_regions(&arena, &view, options->no_fold ? UINT32_MAX : options->most_nodes,
                                    (IdSpan){options->expanded.items, options->expanded.count});
    const char *folds = drawing->notes_folds ? describe_folds(&arena, &view) : NULL;
    if (folds)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_NOTE,
                 "%s; see more with --expand rN, --focus LINE, --max-nodes N or --no-fold", folds);
    note_unquoted_source(drawing, &arena, &view);
    return cfg_dot(&view);
}

char *draw_calls(Drawing *drawing, const ModuleResult *module, IdSpan roots)
{
    const DrawingOptions *options = drawing->options;
    uint32_t budget = options->most_nodes ? options->most_nodes : DEFAULT_CALL_NODES;
    uint32_t left_out = 0;
    char *dot = calls_dot(module, roots, options->no_fold ? UINT32_MAX : budget, &left_out);
    if (left_out)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_NOTE,
                 "left out %s; see more with --kernel, --max-nodes N or --no-fold",
                 format_count(drawing->arena, left_out, "function"));
    return dot;
}

void report_failed_layout(Drawing *drawing, const Layout *layout, const char *what)
{
    const DrawingOptions *options = drawing->options;
    if (layout->timed_out)
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR,
                 "the layout of %s was not done after %g s", what, options->timeout);
    else
        diagnose(&drawing->messages, drawing->arena, SEVERITY_ERROR, "Graphviz failed to lay out %s: %s",
                 what, layout->failure);
    diagnose(&drawing->messages, drawing->arena, SEVERITY_NOTE,
             "try %s%s%s, or --format dot, which needs no layout",
             options->no_fold ? "--focus LINE or --expand rN in place of --no-fold" : "a smaller --max-nodes",
             options->all_instructions ? ", leaving out --all-instructions" : "",
             layout->timed_out ? ", a longer --timeout" : "");
}

bool write_graph(Drawing *drawing, const char *dot, FILE *stream)
{
    if (!drawing->options->as_svg) {
        fputs(dot, stream);
        return true;
    }
    g_auto(Layout) layout = layout_svg(text_of(dot), drawing->options->timeout);
    if (layout.svg)
        fwrite(g_bytes_get_data(layout.svg, NULL), 1, g_bytes_get_size(layout.svg), stream);
    else
        report_failed_layout(drawing, &layout, "the graph");
    return layout.svg;
}
