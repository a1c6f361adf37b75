/* What the readers of traces share. */
#pragma once

#include "input/blob.h"
#include "input/trace/trace.h"

/* One record of a trace, or the sum of several that are alike. It is not yet checked. */
typedef struct {
    int64_t block[3], grid[3];
    int64_t cluster[3];   /* zeros if there is none */
    int64_t shared_bytes; /* negative if not recorded */
    bool includes_static_shared;
    double microseconds;
} TraceRecord;

void trace_add(Trace *trace, const char *name, const TraceRecord *record);

/* Each returns NULL, or what is wrong. */
const char *read_pytorch_trace(Trace *trace, const Blob *file);
const char *read_nsight_export(Trace *trace, const char *path);

/* A form of a demangled name that is the same whichever demangler spelt it. */
const char *name_in_common_form(Arena *arena, const char *demangled);
