/* A quick pass that finds the modules in a text and the function bodies in each. It lets bodies be parsed in
   parallel, and keeps the damage of a lost brace within one function. */
#pragma once

#include "ptx/syntax.h"

typedef struct {
    Place header; /* of .entry or .func; if that is mistyped or lost, of the start of its line */
    Extent body;  /* empty if there is none */
    uint32_t end_line;
    bool lost_opening; /* it has no body, yet a '}' that matches nothing follows it */
} FunctionOutline;

typedef struct {
    Extent extent;
    VECTOR(FunctionOutline) functions; /* prototypes too */
    VECTOR(Place) doubtful_comments;   /* that seem to have lost their end, and to run to another's */
} ModuleOutline;

typedef VECTOR(ModuleOutline) Outline;

/* The text must be shorter than 4 GiB. */
Outline outline_text(Arena *arena, Text text);

/* banner.c. A banner is text that is not PTX, above or between modules, such as cuobjdump's headings. */

/* How much of the text comes before its first module: all of it if it holds none. No comment that opens past
   `last_close`, a pointer into the same text, is closed. */
size_t banner_length(Text text, const char *last_close);

/* The end of the block comment that starts at `at`, or 0 if none does or it is not closed. */
size_t block_comment_end(Text text, size_t at, const char *last_close);

/* True if the text starts with a directive that opens an item of a module. */
bool starts_module_directive(Text text);

/* True if this line is one with which cuobjdump starts an entry, and so ends the module before it. */
bool starts_dump_banner(Text line);

/* True if the text starts with `word`, and not with a longer name. */
bool starts_with_word(Text text, const char *word);

/* source_section.c. ISA 9.4's section for a compiler's own IR is raw text that may hold anything. Nothing in
 * it bears on a figure, so the outline and the scanner both take it whole. */
#define SOURCE_SECTION ".nv_intermediate_source_section"

/* From its keyword, with which the text starts, to its last brace; 0 if it is not closed. */
size_t source_section_length(Text text);
