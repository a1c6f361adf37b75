/* What an analysis depends on, so that it can be told when one need not be done again. */
#pragma once

#include "pipeline/pipeline.h"
#include "store/selection.h"

/* 0.1.0+3f9a0c51e7d2: the version, and a hash of the analyser's sources. */
extern const char analyser_identity[];

/* The options that shape a unit's results. None if those also rest on something else: on included files, or
   on whether any other module has the name that --kernel gives. */
Digest recipe_of(const PipelineOptions *options);

/* The options that decide which of a file's modules and functions are kept. */
Selection recipe_selection(const PipelineOptions *options, Arena *arena);

/* All the code that the unit holds, but not where it was found. */
Digest recipe_content(const InputUnit *unit);

/* What its analysis is found by. */
Digest recipe_key(Digest recipe, Digest content, const InputUnit *unit);

/* Of only the size and the ends of the code. It decides the shard, so it never changes between releases. */
Digest recipe_sketch(const InputUnit *unit);
