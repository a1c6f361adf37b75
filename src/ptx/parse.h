/* Text to syntax trees. Errors never stop a parse: they join the tree's diagnostics. */
#pragma once

#include "ptx/scanner.h"

/* What one thread keeps from parse to parse. A zeroed Parser is ready. The IR points into its mnemonics. */
typedef struct {
    Scanner scanner;
    MnemonicTable mnemonics;
    bool takes_no_shortcut; /* so that tests can compare lower/ordinary.c with the grammar */
} Parser;

void parser_free(Parser *parser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_free)

typedef VECTOR(ModuleSyntax) Modules;

/* Parses all but the function bodies. Every function that the text defines is in its module's tree, in order,
   even if its header is damaged. The text must be shorter than 2 GiB, and outlive the trees. */
Modules parse_modules(Parser *parser, Arena *arena, Text text);

/* Parses one function's body, braces included, for printing. To analyse it, see ptx/lower.h. */
SyntaxTree parse_body(Parser *parser, Arena *arena, Text text, const FunctionHeader *header);
