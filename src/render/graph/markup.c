/* Graphviz's HTML-like markup, and the start of the caption that every graph has. */
#include "render/graph/canvas.h"

enum {
    WIDEST_TITLE = 80, /* in characters */
    WIDEST_PATH = 70,
};

static void append_escaped(GString *markup, gunichar character)
{
    /* Graphviz expands \N, \G and the like even in markup. */
    static const char *const escapes[] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\\'] = "\\\\"};
    if (character < G_N_ELEMENTS(escapes) && escapes[character])
        g_string_append(markup, escapes[character]);
    else /* U+FFFE and U+FFFF are valid UTF-8, but not valid XML. */
        g_string_append_unichar(markup, character == 0xFFFE || character == 0xFFFF ? 0xFFFD : character);
}

const char *markup_text(Arena *arena, const char *string)
{
    g_autofree char *shown = text_printable(text_of(string));
    g_autoptr(GString) markup = g_string_new(NULL);
    for (const char *at = shown; *at; at = g_utf8_next_char(at))
        append_escaped(markup, g_utf8_get_char(at));
    /* Graphviz's reader of labels loses its place after a text that ends in a bracket. */
    if (!markup->len || markup->str[markup->len - 1] == ']')
        g_string_append_c(markup, ' ');
    return arena_string(arena, markup->str);
}

const char *markup_colored(Arena *arena, const char *color, const char *string)
{
    return arena_format(arena, "<font color=\"%s\">%s</font>", color, markup_text(arena, string));
}

void markup_add_line(GString *table, const char *markup)
{
    g_string_append_printf(table, "<tr><td align=\"left\">%s</td></tr>\n", markup);
}

void markup_add_band(GString *table, int columns, const char *fill, const char *markup)
{
    g_string_append_printf(
        table, "<tr><td colspan=\"%d\" align=\"left\" cellpadding=\"2\" bgcolor=\"%s\">%s</td></tr>\n",
        columns, fill, markup);
}

const char *short_path(Arena *arena, const char *path)
{
    return fit_text(arena, path, WIDEST_PATH, ELIDE_START);
}

GString *caption_begin(Arena *arena, const char *title, const ModuleResult *module, uint32_t line)
{
    GString *caption = g_string_new(BARE_TABLE " cellpadding=\"2\">\n");
    markup_add_line(caption, arena_format(arena, "<font point-size=\"16\"><b>%s</b></font>",
                                          markup_text(arena, shorten_name(arena, title, WIDEST_TITLE))));
    const char *before_line = module_is_ptx_text(module) ? ":" : ", PTX line ";
    markup_add_line(
        caption,
        markup_colored(arena, FAINT_INK,
                       arena_format(arena, "%s%s · %s", short_path(arena, module->source),
                                    line ? arena_format(arena, "%s%u", before_line, line) : "",
                                    module->target ? short_path(arena, module->target) : "no target")));
    return caption;
}

const char *caption_end(Arena *arena, GString *caption)
{
    g_autofree char *rows = g_string_free(caption, false);
    return arena_format(arena, "%s<tr><td height=\"8\"></td></tr></table>", rows);
}
