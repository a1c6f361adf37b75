/* A place in the source that the PTX was compiled from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* The longest chain of inlined locations, so that any code may walk a chain for each instruction. Real
       code nests a few dozen deep. */
    MOST_INLINED_FRAMES = 256
};

typedef struct SourceLocation SourceLocation;

struct SourceLocation {
    const char *file;                 /* NULL if no .file directive declares it */
    uint32_t line;                    /* from 1 */
    uint32_t column;                  /* 0 if not known */
    const char *function;             /* the inlined function's mangled name, or NULL */
    const SourceLocation *inlined_at; /* the call site, or NULL; set it with location_set_caller() */
    uint32_t depth;                   /* how many call sites the chain has */
    uint32_t file_time, file_bytes;   /* as the .file directive records them, or 0 */
};

/* `caller` may be NULL. If its chain is full, `location` replaces the innermost location of that chain. */
void location_set_caller(SourceLocation *location, const SourceLocation *caller);

/* The line of the function's own source from which `location` was inlined. */
static inline const SourceLocation *location_outermost(const SourceLocation *location)
{
    while (location && location->inlined_at)
        location = location->inlined_at;
    return location;
}

/* False if either is NULL. */
bool location_same_line(const SourceLocation *a, const SourceLocation *b);

/* True if the path looks like that of a toolkit's or a package's header. */
bool is_library_path(const char *path);

/* True if the location has a file, and that is not a library's. */
bool location_is_own(const SourceLocation *location);

/* The innermost location of the chain that is the user's own or, if none is, `location` itself. */
const SourceLocation *location_own(const SourceLocation *location);

/* The frame that stands for the chain where only one is shown. That is the outermost, unless it is in a
   library, whose kernels are often one line that calls all the rest. */
const SourceLocation *location_shown(const SourceLocation *location);
