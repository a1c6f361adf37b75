/* Draws one function's control-flow graph. Each block or folded region is one node, and nothing else is. */
#pragma once

#include "input/sources.h"
#include "render/graph/shading.h"

typedef struct {
    uint32_t before; /* the new instruction that now follows the place where it was */
    const char *text;
} RemovedInstruction;

typedef struct {
    enum {
        BLOCK_SAME,
        BLOCK_CHANGED,
        BLOCK_ADDED,
    } kind;
    uint32_t added; /* instructions */
    VECTOR(RemovedInstruction) removed;
} BlockChange;

/* How a function's blocks differ from those of an older build. */
typedef struct {
    const FunctionResult *old;
    const char *old_source;
    BlockChange *blocks; /* by new block */
    bool *is_added;      /* by new instruction; it is set only in changed blocks */
    uint32_t changed, added;
    IdVector removed; /* old blocks */
} Changes;

/* Both functions need their listings, and must outlast the result. The names of registers and labels are
   ignored, since a small edit renumbers them all. */
Changes changes_between(Arena *arena, const FunctionResult *old, const char *old_source,
                        const FunctionResult *new);

typedef struct {
    const ModuleResult *module;
    const FunctionResult *function; /* with its listing and findings */
    RegionTree tree;
    const bool *open; /* by region, from choose_open_regions() */
    ColorBy color_by;
    bool all_instructions;  /* long blocks are shown whole */
    const bool *focused;    /* by instruction; or NULL */
    const Changes *changes; /* or NULL */
    SourceFinder sources;
} CfgView;

/* Says of each instruction whether it is on that line of the PTX or, if `file` is not NULL, of a source file
   whose path ends in `file`. A PTX line with no instruction stands for the next that has one. Returns NULL if
   the function has no such line. */
bool *instructions_on_line(Arena *arena, const FunctionResult *function, const char *file, uint32_t line);

/* Says of each region whether it is open, so that about `budget` nodes are drawn; 0 is the default budget. It
   opens what is in focus, or else what changed, or else the peak and the hottest loop. The regions in
   `expanded` are opened whatever the budget. */
bool *choose_open_regions(Arena *arena, const CfgView *view, uint32_t budget, IdSpan expanded);

/* "2790 of 2815 blocks are folded into 14 nodes: 2 loops, 12 stretches", or NULL if nothing is folded. */
const char *describe_folds(Arena *arena, const CfgView *view);

typedef VECTOR(const SourceFile *) SourceFiles;

/* The files that the blocks quote, or would quote if they were found. */
SourceFiles cfg_source_files(Arena *arena, const CfgView *view);

/* Returns the graph as DOT, which the caller frees. It does no layout, so it is quick at any size. cgraph has
   global state, so call this from one thread at a time. */
char *cfg_dot(const CfgView *view);
