#include "render/terminal.h"

#include "ptx/highlight.h"

void terminal_print(const Terminal *terminal, Style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",     [STYLE_DIM] = "2",   [STYLE_BAD] = "1;31",
        [STYLE_WARNING] = "33", [STYLE_GOOD] = "32", [STYLE_ACCENT] = "36",
    };
    bool styled = terminal->color && style != STYLE_PLAIN;
    if (styled)
        fprintf(terminal->stream, "\033[%sm", codes[style]);
    va_list values;
    va_start(values, format);
    vfprintf(terminal->stream, format, values);
    va_end(values);
    if (styled)
        fputs("\033[0m", terminal->stream);
}

void terminal_wrap(const Terminal *terminal, Style style, size_t indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    size_t column = indent;
    for (char **word = words; *word; word++) {
        size_t width = display_width(*word);
        if (word != words && terminal->width && column + 1 + width > terminal->width) {
            fprintf(terminal->stream, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words) {
            fputc(' ', terminal->stream);
            column++;
        }
        terminal_print(terminal, style, "%s", *word);
        column += width;
    }
    fputc('\n', terminal->stream);
}

const char *take_line(Arena *arena, const char **rest, size_t width)
{
    const char *text = *rest, *end = text, *last_break = NULL;
    for (size_t used = 0; *end; end = g_utf8_next_char(end)) {
        last_break = end > text && (*end == ' ' || strchr(" ,<", end[-1])) ? end : last_break;
        used += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
        if (used > width && end > text)
            break;
    }
    end = *end && last_break ? last_break : end;
    *rest = end + strspn(end, " ");
    return g_strchomp(arena_text(arena, (Text){text, (size_t)(end - text)}));
}

/* A pager forgets a colour at the end of a line, so each stretch between tabs and line ends gets its own. */
static void print_token(Text token, Highlight highlight, void *context)
{
    static const char *const colors[HIGHLIGHT_COUNT] = {
        [HIGHLIGHT_OPCODE] = "1;34",  [HIGHLIGHT_MODIFIER] = "34", [HIGHLIGHT_TYPE] = "32",
        [HIGHLIGHT_DIRECTIVE] = "35", [HIGHLIGHT_REGISTER] = "36", [HIGHLIGHT_SPECIAL] = "1;36",
        [HIGHLIGHT_LABEL] = "1;33",   [HIGHLIGHT_NUMBER] = "33",   [HIGHLIGHT_STRING] = "31",
        [HIGHLIGHT_COMMENT] = "2",
    };
    const Terminal *terminal = context;
    for (size_t at = 0, end; at < token.length; at = end + 1) {
        for (end = at; end < token.length && token.data[end] != '\n' && token.data[end] != '\t';)
            end++;
        g_autofree char *shown = text_printable(text_slice(token, at, end));
        if (terminal->color && colors[highlight] && *shown)
            fprintf(terminal->stream, "\033[%sm%s\033[0m", colors[highlight], shown);
        else
            fputs(shown, terminal->stream);
        if (end < token.length)
            fputc(token.data[end], terminal->stream);
    }
}

void terminal_print_ptx(const Terminal *terminal, Text text)
{
    highlight_text(text, print_token, (void *)terminal);
}

const char *draw_bar(Arena *arena, unsigned cells, uint64_t eighths, const char *blank)
{
    const char *const parts[] = {blank, "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    g_autoptr(GString) bar = g_string_new(NULL);
    for (unsigned cell = 0; cell < cells; cell++, eighths -= MIN(eighths, EIGHTHS))
        g_string_append(bar, parts[MIN(eighths, EIGHTHS)]);
    return arena_string(arena, bar->str);
}

FILE *open_memory(char **text, size_t *length)
{
    FILE *stream = open_memstream(text, length);
    if (!stream)
        g_error("out of memory");
    return stream;
}

void close_memory(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        g_error("out of memory");
}
