/* What the sections of the text share. text.c lists them. */
#pragma once

#include "render/explain/explain.h"
#include "results/figures.h"

typedef struct {
    View view;
    const Subject *subject;
    const FunctionResult *function;
    const Listing *listing;         /* NULL with no PTX */
    const Explanation *explanation; /* likewise */
    Page *page;
    Arena *arena;
    uint32_t hot_loop;            /* NONE with no loop */
    GHashTable *files;            /* the SourceFiles that were asked for */
    VECTOR(const char *) caveats; /* about those, yet to be shown */
} Story;

/* "gemm.cu:40", with no word of inlining. */
const char *short_place(Arena *arena, const SourceLocation *location);
/* That for an instruction's place, or else "PTX line 12". */
const char *place_of(Story *story, uint32_t instruction);
const char *place_of_loop(Story *story, uint32_t loop);
/* With the call that it was inlined at, or the PTX lines that it spans. */
const char *place_of_group(Story *story, const HeldGroup *group);
/* The line's text, trimmed; NULL if it was not found. */
const char *source_line(Arena *arena, const SourceFinder *sources, const SourceLocation *location);
/* The same, and keeps what is to be said of its file for show_caveats(). */
const char *quote_line(Story *story, const SourceLocation *location);
void keep_caveat(Story *story, const SourceFile *file);
void show_caveats(Story *story);
bool has_line_information(const Listing *listing);

void cut_only_last_column(Table *table);
/* How many of `count` rows to show, and the line that owns up to the rest. */
uint32_t rows_to_show(const Story *story, uint32_t count, uint32_t most);
void say_rows_left(Story *story, uint32_t count, uint32_t shown);

void show_chart(Story *story);
void show_verdict(Story *story);
void show_held(Story *story);
void show_regions(Story *story);
void show_inlined(Story *story);
void show_changes(Story *story);
void show_loops(Story *story);
void show_annotation(Story *story);
