/* A parser and the arena that it builds in, which g_auto() frees together. */
#pragma once

#include "ptx/parse.h"

typedef struct {
    Arena arena;
    Parser parser;
} Parsing;

static inline void parsing_clear(Parsing *parsing)
{
    parser_free(&parsing->parser);
    arena_free(&parsing->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parsing, parsing_clear)
