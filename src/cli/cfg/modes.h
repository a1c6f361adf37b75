/* What the ways of running `cfg` share. Each function prints what goes wrong. */
#pragma once

#include "cli/output.h"
#include "cli/pick.h"
#include "cli/sources.h"
#include "render/graph/folding.h"
#include "render/graph/layout.h"

typedef enum {
    FORMAT_BY_EXTENSION,
    FORMAT_DOT,
    FORMAT_SVG,
} Format;

typedef struct {
    const char *file; /* NULL for a line of the PTX */
    uint32_t line;    /* 0 if there is no focus */
} Focus;

typedef struct {
    unsigned format, color_by, pick, most_nodes;
    bool all_instructions, no_fold, calls, all;
    IdVector expanded;
    Focus focus;
    const char *older;
    const char **roots;
    double timeout;
    SourceReader *sources; /* while the command runs */
    bool has_noted_source; /* that a file cannot be quoted */
} CfgSettings;

/* Has the pipeline build what a picture needs. */
void ask_for_listings(Invocation *invocation);

/* A function's DOT, to be freed, or NULL. `changes` may be NULL. */
char *draw_function(const Invocation *invocation, PickedFunction picked, const Changes *changes);

/* Writes the DOT, or lays it out as SVG, and commits the output. */
bool write_graph(const Invocation *invocation, const char *dot, Output *output);

/* `what` names the graph. */
void print_failed_layout(const CfgSettings *settings, const Layout *layout, const char *what);

/* Reads --diff's input for the same function as `new`. */
Status pick_older(const Invocation *invocation, PickedFunction new, PickedFunction *old);

Status draw_calls(Invocation *invocation, Output *output);
Status draw_all(Invocation *invocation);
