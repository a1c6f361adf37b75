/* From a function to a written picture. */
#include "cli/cfg/modes.h"
#include "cli/messages.h"

void ask_for_listings(Invocation *invocation)
{
    invocation->pipeline.parts = PART_LISTING | PART_FINDINGS;
}

static bool find_focus(Arena *arena, Focus focus, CfgView *view)
{
    if (!focus.line)
        return true;
    view->focused = instructions_on_line(arena, view->function, focus.file, focus.line);
    if (!view->focused && focus.file)
        print_error("no instruction of this function comes from %s:%u%s", focus.file, focus.line,
                    view->function->peak_source ? "" : "; source lines need -lineinfo");
    else if (!view->focused)
        print_error("--focus %u is outside the function, which is on PTX lines %u to %u; for a source line, "
                    "give FILE:LINE",
                    focus.line, view->function->line,
                    MAX(view->function->line, view->tree.regions.items[0].totals.last_line));
    return view->focused;
}

static bool check_regions(const RegionTree *tree, IdVector expanded)
{
    VECTOR_EACH (region, expanded)
        if (*region >= tree->regions.count) {
            print_error(
                "this function has no region r%u; a folded node shows its own name, and --focus takes a line",
                *region);
            return false;
        }
    return true;
}

static void note_unquoted_source(Arena *arena, CfgSettings *settings, const CfgView *view)
{
    SourceFiles files = cfg_source_files(arena, view);
    VECTOR_EACH (file, files)
        if ((*file)->status != SOURCE_FOUND && !settings->has_noted_source) {
            print_note("%s", source_file_caveat(arena, *file));
            settings->has_noted_source = true;
        }
}

char *draw_function(const Invocation *invocation, PickedFunction picked, const Changes *changes)
{
    const CfgSettings *settings = invocation->settings;
    g_auto(Arena) arena = {0};
    CfgView view = {picked.module,
                    picked.function,
                    region_tree(&arena, picked.function),
                    .color_by = settings->color_by,
                    .all_instructions = settings->all_instructions,
                    .changes = changes,
                    .sources = source_reader_finder(settings->sources, picked.module->source)};
    if (!find_focus(&arena, settings->focus, &view) || !check_regions(&view.tree, settings->expanded))
        return NULL;
    FoldOptions folding = {settings->no_fold ? UINT32_MAX : settings->most_nodes,
                           {settings->expanded.items, settings->expanded.count}};
    view.open = choose_open_regions(&arena, &view, folding);
    const char *folds = settings->all ? NULL : describe_folds(&arena, &view);
    if (folds)
        print_note("%s; see more with --expand rN, --focus LINE, --max-nodes N or --no-fold", folds);
    note_unquoted_source(&arena, invocation->settings, &view);
    return cfg_dot(&view);
}

void print_failed_layout(const CfgSettings *settings, const Layout *layout, const char *what)
{
    if (layout->timed_out)
        print_error("the layout of %s was not done after %g s", what, settings->timeout);
    else
        print_error("Graphviz failed to lay out %s: %s", what, layout->failure);
    print_note("try %s%s%s, or --format dot, which needs no layout",
               settings->no_fold ? "--focus LINE or --expand rN in place of --no-fold"
                                 : "a smaller --max-nodes",
               settings->all_instructions ? ", leaving out --all-instructions" : "",
               layout->timed_out ? ", a longer --timeout" : "");
}

bool write_graph(const Invocation *invocation, const char *dot, Output *output)
{
    const CfgSettings *settings = invocation->settings;
    if (settings->format == FORMAT_DOT) {
        fputs(dot, output->stream);
        return output_commit(output);
    }
    g_auto(Layout) layout = layout_svg(text_of(dot), settings->timeout);
    if (!layout.svg) {
        print_failed_layout(settings, &layout, "the graph");
        return false;
    }
    fwrite(g_bytes_get_data(layout.svg, NULL), 1, g_bytes_get_size(layout.svg), output->stream);
    return output_commit(output);
}
