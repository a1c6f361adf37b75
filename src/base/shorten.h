/* Fits text into a number of terminal columns, so that different names and paths still look different. */
#pragma once

#include "base/arena.h"

#define ELLIPSIS "…"

/* text_printable() into an arena. */
const char *printable(Arena *arena, const char *string);

size_t display_width(const char *string);

typedef enum {
    ELIDE_NEVER,
    ELIDE_START, /* for paths */
    ELIDE_MIDDLE,
    ELIDE_END,
} Elision;

/* The string itself if it fits in `width` columns, else a copy with an ellipsis for the part left out. */
const char *elide(Arena *arena, const char *string, size_t width, Elision where);

/* Makes any bytes printable, and then elides them. */
const char *fit_text(Arena *arena, const char *string, size_t width, Elision where);

/* A printable form of a demangled name in at most `width` columns. What says least goes first: the return
   type, the parameters, the namespaces, and then template arguments from the innermost out. */
const char *shorten_name(Arena *arena, const char *demangled, size_t width);

/* Replaces each demangled name by a short form, the same for equal names and different for the others.
   Names that would look alike show the words in which they differ or, failing that, a number. */
void shorten_names(Arena *arena, const char **names, size_t count, size_t width);

/* The same for paths. */
void shorten_paths(Arena *arena, const char **paths, size_t count, size_t width);
