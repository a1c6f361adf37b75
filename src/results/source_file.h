/* A source file that a .file directive names, as input/sources.h found it. */
#pragma once

#include "results/results.h"

typedef enum {
    SOURCE_FOUND,
    SOURCE_MISSING,
    SOURCE_OUTSIDE,    /* it is there, but not in a folder from which source is quoted */
    SOURCE_HIDDEN,     /* it or one of its folders has a name that starts with a dot */
    SOURCE_OTHER_KIND, /* its name is not that of a source file */
    SOURCE_UNREADABLE, /* it is too large, or reading it failed */
} SourceStatus;

/* Unless it was found, it has only a name and a status. */
typedef struct {
    const char *name; /* as the directive has it */
    SourceStatus status;
    const char *path;   /* from the working directory if it lies under that, and else from the root */
    Text text;          /* valid UTF-8 with LF line ends and no byte-order mark */
    VECTOR(Text) lines; /* of the text */
    bool is_newer;      /* than the build, so its lines may not be those that were compiled */
    bool is_guess;      /* only the end of its path says that it is the file that was compiled */
} SourceFile;

typedef VECTOR(SourceLocation) NamedSources;

/* A location for each file that the function's listing, spills or findings name. */
NamedSources function_named_sources(Arena *arena, const FunctionResult *function);

/* A sentence, not yet escaped, on why the file is not quoted or may be the wrong one; NULL if all is well. */
const char *source_file_caveat(Arena *arena, const SourceFile *file);

/* The line without the white space around it, not yet escaped; NULL if the file has no such line. */
char *source_file_line(Arena *arena, const SourceFile *file, uint32_t line);

/* "found", "missing", "outside", "hidden", "not_source" or "unreadable". */
const char *source_status_name(SourceStatus status);
