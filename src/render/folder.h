/* Writes whole files into a folder, and says which files no output may replace. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* Returns NULL if an output may replace the file, and otherwise a message that the caller frees. No output
   replaces a database, source code, or a file that the run has read. */
char *refusal_to_replace(const char *path);

typedef struct {
    const char *path;
    GHashTable *stems; /* how often each was asked for, in lower case, since some file systems ignore case */
} OutputFolder;

OutputFolder folder_new(const char *path);
void folder_free(OutputFolder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputFolder, folder_free)

/* The path in the folder for a stem, which must not hold a "+". The Nth request for a stem adds "+N" to it.
   The caller adds an extension, and frees the result. */
char *folder_distinct_path(OutputFolder *folder, const char *stem);

/* Writes a file so that it is never seen in part. Returns NULL, or a message that the caller frees. Any
   thread may call it. */
char *write_whole_file(const char *path, Text content);

/* Prints a path on a line of its own. */
void list_file(FILE *stream, const char *path);
