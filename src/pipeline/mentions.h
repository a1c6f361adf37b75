/* Finds the functions that a body may name from its text alone, which is far quicker than parsing it. */
#pragma once

#include "ptx/lower.h"

/* A bit for each length, modulo 64, of the names that are sought. */
typedef uint64_t NameLengths;

static inline NameLengths name_length_of(Text name)
{
    return UINT64_C(1) << name.length % 64;
}

/* Of one of the module tree's functions; empty if it has no body. */
static inline Text body_text(const LoweredModule *module, uint32_t function)
{
    Extent body = module->syntax->tree.functions.items[function].body;
    return text_slice(module->syntax->tree.text, body.begin, body.end);
}

/* Returns the next one, and leaves `rest` after its name; or NONE. */
uint32_t next_mentioned_function(const LoweredModule *module, NameLengths lengths, Text *rest);
