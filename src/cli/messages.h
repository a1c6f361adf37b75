/* Everything that goes to stderr. All of it is made printable here, so it may quote the user's text. */
#pragma once

#include "base/diagnostic.h"
#include "render/terminal.h"

typedef enum {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
} ColorMode;

/* The width and colour that suit a stream. */
Terminal terminal_of(FILE *stream, ColorMode mode);

void messages_set_color(ColorMode mode);

/* "ptxstat: error: ...", and so on. */
void print_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* An error that ends in "did you mean", unless `meant` is NULL. */
void print_mistyped(const char *meant, const char *format, ...) G_GNUC_PRINTF(2, 3);
void print_unknown_metric(Text name);

/* "source:line:column: error: ...", the line, and a caret. */
void print_diagnostics(const char *source, const Diagnostics *diagnostics);

/* Prints messages that are not about an input, as print_error() and its kin do, and empties the list. */
void print_messages(Diagnostics *messages);
