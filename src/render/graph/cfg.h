/* Draws one function's control-flow graph. Each block or folded region is one node, and nothing else is. */
#pragma once

#include "render/graph/changes.h"
#include "render/graph/regions.h"
#include "results/source_file.h"

typedef enum {
    COLOR_BY_NOTHING,
    COLOR_BY_PRESSURE,
    COLOR_BY_DIVERGENCE,
    COLOR_BY_MEMORY,
    COLOR_BY_TENSOR,
} ColorBy;

typedef struct {
    const ModuleResult *module;
    const FunctionResult *function; /* with its listing and findings */
    RegionTree tree;
    const bool *open; /* by region; see folding.h */
    ColorBy color_by;
    bool all_instructions;  /* long blocks keep their middle */
    const bool *focused;    /* by instruction; or NULL */
    const Changes *changes; /* since an older build; or NULL */
    SourceFinder sources;
} CfgView;

typedef VECTOR(const SourceFile *) SourceFiles;

/* The files that its blocks quote, or would if they could be had. */
SourceFiles cfg_source_files(Arena *arena, const CfgView *view);

/* The graph as DOT, to be freed. It needs no layout, so it is quick at any size. cgraph has global state:
   call this from one thread at a time. */
char *cfg_dot(const CfgView *view);
