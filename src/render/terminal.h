/* The streams that outputs are written to, and coloured and wrapped text on them. */
#pragma once

#include <stdio.h>

#include "base/shorten.h"

enum {
    EIGHTHS = 8 /* the steps in which bars and charts fill a cell */
};

typedef struct {
    FILE *stream;
    unsigned width; /* in columns; 0 for no limit */
    bool color;
} Terminal;

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_BAD,
    STYLE_WARNING,
    STYLE_GOOD,
    STYLE_ACCENT,
} Style;

/* Nothing is escaped, so pass the user's text through printable() first. */
void terminal_print(const Terminal *terminal, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints words from column `indent`, where the cursor is, on as many lines as they need, and a newline. */
void terminal_wrap(const Terminal *terminal, Style style, size_t indent, const char *text);

/* Takes as much as fits in `width`. It breaks after a space, a comma or a bracket, or else within a word. */
const char *take_line(Arena *arena, const char **rest, size_t width);

/* A bar in a field of `cells` columns. `blank` fills the cells that it does not reach. */
const char *draw_bar(Arena *arena, unsigned cells, uint64_t eighths, const char *blank);

/* Prints PTX, highlighted if the terminal has colour. Control characters are made printable. */
void terminal_print_ptx(const Terminal *terminal, Text text);

/* Opens a stream that writes to memory. Once it is closed, `text` is a string that the caller frees. */
FILE *open_memory(char **text, size_t *length);
void close_memory(FILE *stream);
