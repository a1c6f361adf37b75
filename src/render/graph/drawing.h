/* Draws functions and call graphs as DOT or SVG, one at a time or many into a folder. */
#pragma once

#include <stdio.h>

#include "input/sources.h"
#include "render/graph/cfg.h"
#include "render/graph/layout.h"

/* The options of `cfg`. */
typedef struct {
    bool as_svg;
    bool prefers_machine_code; /* to the PTX of a function that has both */
    unsigned color_by;         /* a ColorBy */
    unsigned most_nodes;       /* 0 for the default */
    bool no_fold, all_instructions;
    IdVector expanded;      /* regions */
    const char *focus_file; /* NULL if the focus is a line of the PTX or an address */
    uint32_t focus_line;
    bool has_focus;
    double timeout; /* of one layout, in seconds */
} DrawingOptions;

typedef struct {
    const DrawingOptions *options;
    SourceReader *sources;
    Arena *arena;
    Diagnostics messages; /* errors and notes for the user; the caller takes them out */
    bool notes_folds;     /* a note says how much of each graph is folded */
    bool has_noted_source;
} Drawing;

/* What that shading needs and the code lacks, or NULL. */
const char *shading_need(ColorBy color_by, const FunctionResult *code);

/* These return DOT, which the caller frees. draw_function() returns NULL after an error, and `changes` may be
   NULL. */
char *draw_function(Drawing *drawing, const ModuleResult *module, const FunctionResult *function,
                    const Changes *changes);
char *draw_calls(Drawing *drawing, const ModuleResult *module, IdSpan roots);

/* Writes the DOT, or lays it out and writes the SVG. Returns false after an error. */
bool write_graph(Drawing *drawing, const char *dot, FILE *stream);

/* Adds an error, and a note on what to try. `what` names the graph. */
void report_failed_layout(Drawing *drawing, const Layout *layout, const char *what);

/* A folder with a file for each function. */
typedef struct Gallery Gallery;

/* `kernel` is the pattern of --kernel, or NULL. Returns NULL after an error. */
Gallery *gallery_new(Drawing *drawing, const char *folder, const char *kernel);
void gallery_free(Gallery *gallery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gallery, gallery_free)

/* A ModuleSink that draws each function, and keeps the DOT for gallery_write(). */
bool gallery_take(ModuleResult *module, void *context);

/* Writes the files with up to `jobs` layouts at once, and lists them on the stream. Returns false after an
   error, or if there is no file, which it reports only if the inputs were read whole. */
bool gallery_write(Gallery *gallery, unsigned jobs, bool is_read_whole, FILE *listing);
