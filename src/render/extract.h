/* Writes the PTX and cubins of units into a folder. */
#pragma once

#include "input/input.h"
#include "render/folder.h"

typedef enum {
    EXTRACT_ALL,
    EXTRACT_PTX,
    EXTRACT_CUBIN,
} ExtractKind;

typedef struct {
    OutputFolder folder;
    ExtractKind kind;
    const char *target, *source; /* the filters; either may be NULL */
    FILE *listing;               /* gets the path of each file */
    size_t written;
} Extraction;

/* Returns NULL or, if a file could not be written, a message that the caller frees. */
char *extract_unit(Extraction *extraction, InputUnit *unit);
