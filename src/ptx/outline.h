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

/* Where the first module from `end` on starts, or the text's length. `closes_end` is as below. */
size_t banner_end(Text text, size_t end, size_t *closes_end);

/* The end of the block comment that starts at `at`, or 0 if none does or it is not closed. No comment that
   opens at `closes_end` or after it is closed. A failed search lowers that, so it is never repeated. */
size_t block_comment_end(Text text, size_t at, size_t *closes_end);

/* True if the text starts with a directive that opens an item of a module. */
bool starts_module_directive(Text text);

/* True if this line is one with which cuobjdump starts an entry, and so ends the module before it. */
bool starts_dump_banner(Text line);

/* True if the text starts with `word`, and not with a longer name. */
static inline bool starts_with_word(Text text, const char *word)
{
    size_t end = strlen(word);
    return text_starts_with(text, word) &&
           (end == text.length || !(g_ascii_isalnum(text.data[end]) || text.data[end] == '_'));
}

static inline bool starts_function(Text text)
{
    return starts_with_word(text, ".entry") || starts_with_word(text, ".func");
}

/* source_section.c. ISA 9.4's section for a compiler's own IR is raw text that may hold anything. Nothing in
   it bears on a figure, so the outline and the scanner both take it whole. */
#define SOURCE_SECTION ".nv_intermediate_source_section"

/* From its keyword, with which the text starts, to its last brace; 0 if it is not closed. */
size_t source_section_length(Text text);
