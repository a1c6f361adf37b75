/* The one reader of the source files that .file directives name. docs/sources.md gives its rules. */
#pragma once

#include "results/source_file.h"

/* Each list ends in NULL, or is NULL. */
typedef struct {
    const char *const *roots;  /* of --source-root */
    const char *const *inputs; /* as the user named them; their projects may be quoted */
    const char *database;      /* that holds all the modules, or NULL; none is newer than it */
    bool takes_only_roots;     /* for a page, which holds whole files and is shown to others */
} SourceOptions;

/* Only one thread at a time may use it. */
typedef struct SourceReader SourceReader;

SourceReader *source_reader_new(SourceOptions options);
void source_reader_free(SourceReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceReader, source_reader_free)

/* Finds the file that a location names, for the module whose source is `input`, which may be NULL. The result
   is never NULL and lasts as long as the reader. Results are cached. */
const SourceFile *source_reader_find(SourceReader *reader, const char *input, const SourceLocation *location);

/* The source files of one module. */
typedef struct {
    SourceReader *reader;
    const char *input;
} SourceFinder;

static inline const SourceFile *source_finder_find(const SourceFinder *finder, const SourceLocation *location)
{
    return source_reader_find(finder->reader, finder->input, location);
}
