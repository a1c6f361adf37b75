/* Reference-counted bytes: all or part of a mapped file or of a buffer. */
#pragma once

#include <stdio.h>

#include "base/text.h"

typedef struct {
    GBytes *owner; /* NULL if there are no bytes at all */
    Text bytes;
    bool is_mapped;
} Blob;

/* Takes over the buffer. */
Blob blob_take(GBytes *buffer);

/* Reads a file, a pipe, or standard input for "-", and adds it to the files that no output may replace (see
   files.h). On failure the owner is NULL and errno says why. */
Blob blob_open(const char *path);

/* The same, but does not add the file to that set. It is for files that may turn out not to be inputs, such
   as an earlier output in a searched folder. */
Blob blob_peek(const char *path);

/* A new reference to some of the blob's bytes. */
Blob blob_part(const Blob *blob, Text part);

/* Lets the system take back mapped pages that were read. They can still be read again. */
void blob_drop_pages(const Blob *blob, Text part);

void blob_clear(Blob *blob);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blob, blob_clear)

/* Collects a stream: in memory while it is small, then in a temporary file with no name. A zeroed one is
   empty. */
typedef struct {
    GString *memory;
    FILE *file; /* NULL while it is small */
    uint64_t size;
} Spool;

/* The most that one stream or archive member may hold. */
#define SPOOL_SIZE_LIMIT ((uint64_t)8 << 30)

/* On failure errno says why. */
bool spool_append(Spool *spool, Text more);
Blob spool_finish(Spool *spool);
void spool_clear(Spool *spool);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spool, spool_clear)
