/* The caption of a control-flow picture: its totals, what is folded or changed, and the legend. */
#include "render/graph/picture.h"

enum {
    WIDEST_MESSAGE = 110, /* in characters */
    MOST_LISTED = 6,
};

static const char *totals(Arena *arena, const FunctionResult *function)
{
    const double *metrics = function->metrics;
    const Listing *listing = function->listing;
    return arena_format(arena, "%s · %s · %s · peak of %s · divergent branches: %s of %s",
                        format_count(arena, listing->instructions.count, "instruction"),
                        format_count(arena, listing->blocks.count, "block"),
                        format_count(arena, (size_t)metrics[METRIC_LOOPS], "loop"),
                        format_count(arena, (size_t)metrics[METRIC_LIVE_PEAK], "live register"),
                        format_metric(arena, METRIC_DIVERGENT_BRANCHES, metrics[METRIC_DIVERGENT_BRANCHES]),
                        format_metric(arena, METRIC_BRANCHES, metrics[METRIC_BRANCHES]));
}

/* The band is padded, since viewers set long lines a little wider than Graphviz measures them. */
static void add_band(Arena *arena, GString *caption, const char *fill, const char *text)
{
    markup_add_band(caption, 1, fill, markup_text(arena, arena_format(arena, "%s%8s", text, "")));
}

static void add_changes(Arena *arena, GString *caption, const CfgView *view)
{
    const Changes *changes = view->changes;
    const double *old = changes->old->metrics;
    const double *new = view->function->metrics;
    g_autoptr(GString) blocks = g_string_new(NULL);
    g_string_printf(blocks, "blocks: %u changed, %u new, %u removed", changes->changed, changes->added,
                    changes->removed.count);
    for (uint32_t at = 0; at < MIN(changes->removed.count, MOST_LISTED); at++)
        g_string_append_printf(blocks, "%s %u", at ? "," : " at its lines",
                               changes->old->listing->blocks.items[changes->removed.items[at]].position);
    if (changes->removed.count > MOST_LISTED)
        g_string_append(blocks, ", " ELLIPSIS);
    add_band(arena, caption, CHANGE_FILL,
             arena_format(arena, "Changes since %s", short_path(arena, changes->old_source)));
    add_band(arena, caption, CHANGE_FILL,
             arena_format(arena, "instructions: %.0f → %.0f · live peak: %.0f → %.0f · %s",
                          old[METRIC_INSTRUCTIONS], new[METRIC_INSTRUCTIONS], old[METRIC_LIVE_PEAK],
                          new[METRIC_LIVE_PEAK], blocks->str));
}

static void add_findings(Arena *arena, GString *caption, Findings findings)
{
    for (uint32_t at = 0; at < MIN(findings.count, MOST_LISTED); at++) {
        const char *message = fit_text(arena, findings.items[at].message, WIDEST_MESSAGE, ELIDE_END);
        add_band(arena, caption, FINDING_FILL,
                 arena_format(arena, FINDING_MARK " %s: %s", findings.items[at].rule, message));
    }
}

static void add_source_caveats(Arena *arena, GString *caption, const CfgView *view)
{
    SourceFiles files = cfg_source_files(arena, view);
    VECTOR_EACH (file, files) {
        const char *caveat = (*file)->status == SOURCE_FOUND ? source_file_caveat(arena, *file) : NULL;
        if (caveat)
            add_band(arena, caption, QUOTE_FILL, fit_text(arena, caveat, WIDEST_MESSAGE, ELIDE_START));
    }
}

static const char *const keys[] = {
    KEY(INK, "──▶", "taken") KEY(INK, "╌╌▷", "not taken") KEY(LOOP_INK, "━▶▶", "back edge")
        KEY(DIVERGENT_INK, DIVERGENT_MARK "─▶", "divergent")
            KEY(DIVERGENT_INK, REJOIN_MARK, "threads meet again"),
    KEY(FAINT_INK, "12", "PTX line") KEY(LOOP_INK, "34 ▬", "registers live before it")
        KEY(LOOP_INK, PEAK_MARK, "reaches the peak") KEY(INK, FINDING_MARK, "lint finding"),
};

static const char *shade_key(Arena *arena, const Shading *shading)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key,
                    BARE_TABLE " cellpadding=\"2\"><tr><td align=\"left\" cellpadding=\"0\">%s: %s </td>\n",
                    shading->name, shading->title);
    VECTOR_EACH (shade, shading->legend)
        g_string_append_printf(
            key, "<td border=\"1\" color=\"" RULE_INK "\" bgcolor=\"%s\" width=\"36\">%s</td>\n",
            shade->color, shade->meaning);
    return arena_format(arena, "%s</tr></table>", key->str);
}

const char *cfg_caption(Arena *arena, const Picture *picture)
{
    const CfgView *view = picture->view;
    GString *caption = caption_begin(arena, view->function->demangled, view->module, view->function->line);
    markup_add_line(caption, totals(arena, view->function));
    const char *folds = describe_folds(arena, view);
    if (folds)
        markup_add_line(caption, arena_format(arena, "%s. Open one with --expand rN", folds));
    if (view->changes)
        add_changes(arena, caption, view);
    add_source_caveats(arena, caption, view);
    add_findings(arena, caption, picture->findings[view->tree.block_count]);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        markup_add_line(caption, keys[i]);
    if (picture->shading.title)
        markup_add_line(caption, shade_key(arena, &picture->shading));
    return caption_end(arena, caption);
}
