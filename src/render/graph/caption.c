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
    g_autoptr(GString) text = g_string_new(function->is_machine_code ? "machine code" : "");
    append_listed(text, " · ", "%s · %s · %s",
                  format_count(arena, listing->instructions.count, "instruction"),
                  format_count(arena, listing->blocks.count, "block"),
                  format_count(arena, (size_t)metrics[METRIC_LOOPS], "loop"));
    if (has_live_registers(function))
        append_listed(text, " · ", "peak of %s",
                      format_count(arena, (size_t)metrics[METRIC_LIVE_PEAK], "live register"));
    if (!function->is_machine_code)
        append_listed(text, " · ", "divergent branches: %.0f of %.0f", metrics[METRIC_DIVERGENT_BRANCHES],
                      metrics[METRIC_BRANCHES]);
    else if (is_known(metrics[METRIC_REGISTERS]))
        append_listed(text, " · ", "%s allocated",
                      format_count(arena, (size_t)metrics[METRIC_REGISTERS], "register"));
    if (function->is_machine_code && metrics[METRIC_SASS_UNKNOWN_INSTRUCTIONS] > 0)
        append_listed(text, " · ", "%.0f not decoded", metrics[METRIC_SASS_UNKNOWN_INSTRUCTIONS]);
    return arena_string(arena, text->str);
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
        g_string_append_printf(
            blocks, "%s %s",
            at                              ? ","
            : changes->old->is_machine_code ? " at"
                                            : " at its lines",
            format_position(arena, changes->old,
                            changes->old->listing->blocks.items[changes->removed.items[at]].position));
    if (changes->removed.count > MOST_LISTED)
        g_string_append(blocks, ", " ELLIPSIS);
    add_band(arena, caption, CHANGE_FILL,
             arena_format(arena, "Changes since %s", short_path(arena, changes->old_source)));
    Metric registers = changes->old->is_machine_code ? METRIC_REGISTERS : METRIC_LIVE_PEAK;
    add_band(arena, caption, CHANGE_FILL,
             arena_format(arena, "instructions: %.0f → %.0f · %s: %s → %s · %s", old[METRIC_INSTRUCTIONS],
                          new[METRIC_INSTRUCTIONS], registers == METRIC_REGISTERS ? "registers" : "live peak",
                          format_metric(arena, registers, old[registers]),
                          format_metric(arena, registers, new[registers]), blocks->str));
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

static void add_keys(Arena *arena, GString *caption, const FunctionResult *code)
{
    const char *edges =
        KEY(INK, "──▶", "taken") KEY(INK, "╌╌▷", "not taken") KEY(LOOP_INK, "━▶▶", "back edge");
    const char *divergence = KEY(DIVERGENT_INK, DIVERGENT_MARK "─▶", "divergent")
        KEY(DIVERGENT_INK, REJOIN_MARK, "threads meet again");
    const char *live = code->is_machine_code ? KEY(LOOP_INK, "34 ▬", "registers live, with its result")
                                             : KEY(LOOP_INK, "34 ▬", "registers live before it");
    live = arena_format(arena, "%s%s", live, KEY(LOOP_INK, PEAK_MARK, "reaches the peak"));
    markup_add_line(caption, arena_format(arena, "%s%s", edges,
                                          code->is_machine_code ? "divergence is not known" : divergence));
    markup_add_line(caption, arena_format(arena, "%s%s%s",
                                          code->is_machine_code ? KEY(FAINT_INK, "0x0040", "address")
                                                                : KEY(FAINT_INK, "12", "PTX line"),
                                          has_live_registers(code) ? live : "",
                                          KEY(INK, FINDING_MARK, "lint finding")));
}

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
    add_keys(arena, caption, view->function);
    if (picture->shading.title)
        markup_add_line(caption, shade_key(arena, &picture->shading));
    return caption_end(arena, caption);
}
