#include "render/terminal.h"

#include <stdarg.h>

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
