/* What the files that write the Kernel view share. */
#pragma once

#include "base/interner.h"
#include "render/page/data.h"

/* Numbers the frames of source locations, so that a chain of inlined calls is written only once. */
typedef struct {
    Arena arena;
    GHashTable *numbers; /* by SourceLocation */
    Interner frames;     /* the key of each is its file, line and caller */
    Interner paths;
    VECTOR(const SourceLocation *) pending;
} FrameTable;

/* Returns the number of the location's innermost frame, or NONE for NULL. */
uint32_t frame_number(FrameTable *table, const SourceLocation *location);

/* Adds "code", which is all that needs the function's listing. */
void add_code(JsonWriter *json, const FunctionResult *function, FrameTable *frames);
/* Adds the blocks, loops, regions and branches to that. */
void add_graph(JsonWriter *json, const FunctionResult *function, FrameTable *frames);
