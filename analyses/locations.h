/* Where in the source each instruction came from. */
#pragma once

#include "analyses/analysis.h"
#include "base/id_map.h"

/* NULL if no .loc covers the instruction. The location is in the arena of the result. */
const SourceLocation *source_of(Analysis *analysis, InstructionId instruction);

/* The source of the first instruction that has one, which compilers put at the function's head; or NULL. */
const SourceLocation *first_source(Analysis *analysis);

/* These two mix a location and its call sites into a key, with their columns or without. A function's
   locations share the strings of their file names, so the addresses identify the files. */
static inline uint64_t mix_source_place(uint64_t key, const SourceLocation *source)
{
    for (; source; source = source->inlined_at)
        key = mix(mix(key, (uintptr_t)source->file), (uint64_t)source->line << 32 | source->column);
    return key;
}

static inline uint64_t mix_source_line(uint64_t key, const SourceLocation *source)
{
    for (; source; source = source->inlined_at)
        key = mix(mix(key, (uintptr_t)source->file), source->line);
    return key;
}
