/* Syntax trees back to text. The trees give the layout and the tokens their own spelling, so no literal or
   directive changes. What has errors is copied as it stands. */
#pragma once

#include "ptx/parse.h"

typedef struct {
    GString *out;
    bool is_compact; /* no comments and no optional white space */
    Parser *parser;
    Arena *arena;
    Diagnostics *diagnostics; /* gains those of the bodies printed, in `arena` */
} Printing;

/* `kept` has a flag for each of the module's statements; NULL keeps all. A module with errors outside its
   bodies is copied whole. */
void print_module(const Printing *printing, const ModuleSyntax *module, const bool *kept);

/* Every module of a text and, in the spaced layout, the banners around them. */
void print_text(const Printing *printing, Text text, Modules modules);

/* Finds what some of a module's functions need, so that they can be printed as a module of their own. Given a
   flag for each of the tree's functions, it returns one for each of its statements. The module must have no
   error outside its bodies. */
bool *cut_module(Parser *parser, Arena *arena, const ModuleSyntax *module, const bool *wanted);
