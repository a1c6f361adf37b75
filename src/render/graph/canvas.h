/* What all our graphs share: their look, Graphviz's HTML-like markup, and the calls to cgraph. That library
   has global state, so use it from one thread at a time. */
#pragma once

#include <cgraph.h>

#include "base/shorten.h"
#include "results/figures.h"

/* Whichever font of a list a viewer has, it is no wider than the one that the layout measured. */
#define CODE_FONT "DejaVu Sans Mono,Menlo,Liberation Mono,Consolas,monospace"
#define PROSE_FONT "Liberation Sans,Arial,Helvetica,sans-serif"

/* The hues are Okabe and Ito's blue, vermilion, green and purple, darkened to be read as text. */
#define INK "#1f2933"
#define FAINT_INK "#52606d"
#define LOOP_INK "#00629b"
#define DIVERGENT_INK "#b34700"
#define OPCODE_INK "#0b4f8a"
#define NUMBER_INK "#00684d"
#define LABEL_INK "#8f3a6b"
#define CHANGE_INK LABEL_INK
#define RULE_INK "#9aa5b1"
#define BAR_FILL "#6aa9cf"
#define QUOTE_FILL "#eef1f4"
#define DIVERGENT_FILL "#fde3d0"
#define FINDING_FILL "#fbf08a"
#define CHANGE_FILL "#f3dcea"
#define FOCUS_FILL "#c9ecfb"

#define DIVERGENT_MARK "◆"
#define REJOIN_MARK "◇"
#define PEAK_MARK "▲"
#define FOCUS_MARK "▶"
#define FINDING_MARK "⚠"

#define BARE_TABLE "<table border=\"0\" cellborder=\"0\" cellspacing=\"0\""

/* A sample and its meaning, for a line of a legend. */
#define KEY(color, sample, meaning) \
    "<font face=\"" CODE_FONT "\" color=\"" color "\">" sample " </font>" meaning "     "

/* The name of a loop's subgraph is this and its number. */
#define LOOP_CLUSTER "cluster_loop"

/* Returns a directed graph with our fonts and colours. */
Agraph_t *canvas_new(const char *name);

/* Closes the graph, and returns its DOT, which the caller frees. */
char *canvas_finish(Agraph_t *graph);

/* The value is not escaped, so it must not be the user's text. */
void set_attribute(void *object, const char *name, const char *value);
void set_label(void *object, const char *markup);
/* The text may hold any bytes, and several lines. */
void set_tooltip(void *object, const char *text);
/* Draws an edge dashed, with an open head, or as one that closes a cycle, or both. */
void style_edge(Agedge_t *edge, bool is_dashed, bool closes_cycle);

/* Returns markup that shows any bytes as text. It is never empty, since Graphviz refuses an empty tag. SVG
   viewers drop a space that leads a text, so a space between two texts belongs at the end of the first. */
const char *markup_text(Arena *arena, const char *string);
const char *markup_colored(Arena *arena, const char *color, const char *string);
/* Appends a row of one cell, aligned left. */
void markup_add_line(GString *table, const char *markup);
/* Appends a row that spans `columns`, on a coloured ground. */
void markup_add_band(GString *table, int columns, const char *fill, const char *markup);

/* Starts the table that heads a graph, with a title and the module under it. `line` may be 0. */
GString *caption_begin(Arena *arena, const char *title, const ModuleResult *module, uint32_t line);
/* Frees the table, and returns it as markup. */
const char *caption_end(Arena *arena, GString *caption);
const char *short_path(Arena *arena, const char *path);
