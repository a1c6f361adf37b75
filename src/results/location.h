/* A place in the source that the PTX was compiled from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct SourceLocation SourceLocation;

struct SourceLocation {
    const char *file;                 /* NULL if no .file directive declares it */
    uint32_t line;                    /* from 1 */
    uint32_t column;                  /* 0 if not known */
    const char *function;             /* the inlined function's mangled name, or NULL */
    const SourceLocation *inlined_at; /* the call site, or NULL */
    uint32_t file_time, file_bytes;   /* as the .file directive records them, or 0 */
};

/* The line of the function's own source from which `location` was inlined. */
static inline const SourceLocation *location_outermost(const SourceLocation *location)
{
    while (location && location->inlined_at)
        location = location->inlined_at;
    return location;
}

/* True if the path looks like that of a toolkit's or a package's header. */
bool is_library_path(const char *path);

/* The innermost line of the chain that is the user's own or, if none is, `location` itself. */
const SourceLocation *location_own(const SourceLocation *location);
