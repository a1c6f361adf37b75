/* Lays DOT out as SVG. Graphviz is neither thread-safe nor bounded in time, and some graphs crash it, so the
   work is done by a second process: this same program, started with LAYOUT_ARGUMENT. */
#pragma once

#include "base/text.h"

#define LAYOUT_ARGUMENT "--internal-layout"

typedef struct {
    GBytes *svg; /* NULL if it failed */
    bool timed_out;
    char *failure; /* why, unless it timed out */
} Layout;

/* Any thread may call this. */
Layout layout_svg(Text dot, double seconds);

void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

/* This is the second process's work. It reads DOT from stdin, and writes SVG to stdout. */
bool layout_serve(void);
