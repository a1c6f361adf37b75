/* Shortens and highlights an instruction for a row of a block. */
#include "ptx/highlight.h"
#include "render/graph/picture.h"

enum {
    WIDEST_OPERANDS = 48, /* in characters */
    WIDEST_MNEMONIC = 72,
    LONGEST_REPEATED_NAME = 8,
};

/* Turns {a, b, c, d} into {a … d}. The hundred accumulators of a multiply say less than the operands after
   them. */
static char *shorten_vectors(const char *operands)
{
    GString *shortened = g_string_new(NULL);
    for (const char *at = operands; *at;) {
        size_t length = *at == '{' ? strcspn(at, "}") : strcspn(at, "{");
        const char *first_comma = *at == '{' ? memchr(at, ',', length) : NULL;
        const char *last_comma = first_comma ? memrchr(at, ',', length) : NULL;
        const char *end = at + length;
        if (first_comma != last_comma) {
            g_string_append(g_string_append_len(shortened, at, first_comma - at), " " ELLIPSIS " ");
            at = last_comma + 1 + strspn(last_comma + 1, " ");
        }
        g_string_append_len(shortened, at, end - at);
        at = end;
    }
    return g_string_free(shortened, FALSE);
}

/* Parameters and shared variables are named after their function, whose name is in the title. */
static const char *without_function_name(Arena *arena, const char *text, const char *name)
{
    const char *stem = g_str_has_prefix(name, "_Z") ? name + strlen("_Z") : name;
    const char *found = strlen(stem) > LONGEST_REPEATED_NAME ? strstr(text, stem) : NULL;
    const char *rest = found ? found + strlen(stem) : "";
    if (*rest != '_' && *rest != 'E')
        return text;
    while (found > text && strchr("_Z", found[-1]))
        found--;
    return arena_format(arena, "%.*s" ELLIPSIS "%s", (int)(found - text), text, rest);
}

const char *shorten_instruction(Arena *arena, const char *instruction, const char *function_name)
{
    const char *text = printable(arena, without_function_name(arena, instruction, function_name));
    size_t head = text[0] == '@' ? strcspn(text, " ") : 0;
    head += strspn(text + head, " ");
    head += strcspn(text + head, " ");
    g_autofree char *operands =
        display_width(text + head) > WIDEST_OPERANDS ? shorten_vectors(text + head) : g_strdup(text + head);
    return arena_format(arena, "%s%s",
                        elide(arena, arena_text(arena, (Text){text, head}), WIDEST_MNEMONIC, ELIDE_MIDDLE),
                        elide(arena, operands, WIDEST_OPERANDS, ELIDE_END));
}

/* Graphviz spends most of a layout measuring each run of one colour, so neighbouring tokens are joined into
   runs. */
typedef struct {
    Arena *arena;
    GString *markup;
    Text run;
    const char *color;
    bool in_mnemonic;
} Painter;

static void end_run(Painter *painter)
{
    if (painter->run.length)
        g_string_append(painter->markup, markup_colored(painter->arena, painter->color,
                                                        arena_text(painter->arena, painter->run)));
    painter->run = text_slice(painter->run, painter->run.length, painter->run.length);
}

static const char *color_of(Highlight highlight)
{
    switch (highlight) {
    case HIGHLIGHT_SPECIAL:
        return DIVERGENT_INK;
    case HIGHLIGHT_LABEL:
        return LABEL_INK;
    case HIGHLIGHT_NUMBER:
        return NUMBER_INK;
    default:
        return INK;
    }
}

/* White space joins the run before it, since SVG viewers drop a space that leads a text. */
static void paint_piece(Text piece, Highlight highlight, void *context)
{
    Painter *painter = context;
    bool is_space = text_is(piece, " ");
    painter->in_mnemonic =
        highlight == HIGHLIGHT_OPCODE || (painter->in_mnemonic && !is_space && !text_is(piece, ";"));
    const char *color = is_space ? painter->color : painter->in_mnemonic ? OPCODE_INK : color_of(highlight);
    if (!g_str_equal(color, painter->color))
        end_run(painter);
    painter->color = color;
    painter->run.length += piece.length;
}

const char *instruction_markup(Arena *arena, const char *text)
{
    g_autoptr(GString) markup = g_string_new(NULL);
    const char *spaced = arena_format(arena, "%s ", text);
    Painter painter = {arena, markup, {spaced, 0}, .color = INK};
    highlight_text(text_of(spaced), paint_piece, &painter);
    end_run(&painter);
    return arena_string(arena, markup->str);
}
