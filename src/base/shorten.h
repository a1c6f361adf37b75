/* Fits text into a number of terminal columns, so that different names and paths still look different. */
#pragma once

#include "base/arena.h"

#define ELLIPSIS "…"

/* Returns a copy that is valid UTF-8 and holds no control character. */
char *printable(Arena *arena, const char *string);

/* Counts terminal columns. This and elide() need valid UTF-8. */
size_t display_width(const char *string);

typedef enum {
    ELIDE_NEVER,
    ELIDE_START, /* for paths */
    ELIDE_MIDDLE,
    ELIDE_END,
} Elision;

/* Returns the string itself if it fits in `width` columns, and else a copy with an ellipsis in place of a
   part. */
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
