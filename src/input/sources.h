/* The one reader of the source files that .file directives name. docs/sources.md gives its rules. */
#pragma once

#include "results/source_file.h"

/* NULL ends each list, or stands for none. */
typedef struct {
    const char *const *roots;  /* of --source-root */
    const char *const *inputs; /* as the user named them; their projects may be quoted */
    const char *database;      /* that all the modules come from, or NULL; none was built after it */
    bool takes_only_roots;     /* for a page, which holds whole files and is shown to others */
} SourceOptions;

/* For one thread at a time. */
typedef struct SourceReader SourceReader;

SourceReader *source_reader_new(SourceOptions options);
void source_reader_free(SourceReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceReader, source_reader_free)

/* The file of a location, which must have one, in the module whose source is `input`. `input` may be NULL.
   The result is never NULL and lasts as long as the reader. Asking again is cheap. */
const SourceFile *source_reader_find(SourceReader *reader, const char *input, const SourceLocation *location);

/* The same for the renderers. It lasts as long as the reader. */
SourceFinder source_reader_finder(SourceReader *reader, const char *input);
