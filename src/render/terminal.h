/* Prints coloured and wrapped text. */
#pragma once

#include <stdio.h>

#include "base/shorten.h"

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

/* Prints as given: pass the user's text through printable() first. */
void terminal_print(const Terminal *terminal, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints words from column `indent`, where the cursor is, on as many lines as they need, and a newline. */
void terminal_wrap(const Terminal *terminal, Style style, size_t indent, const char *text);
