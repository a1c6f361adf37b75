/* Assembles one module with ptxas, or finds the outcome in the cache. It is safe on any thread. */
#pragma once

#include "base/diagnostic.h"

typedef struct {
    const char *program;  /* a path, or a name to find on PATH */
    const char **options; /* the user's; the list ends in NULL, or is NULL */
    double seconds;       /* for each run; 0 for the default */
    bool skips_cache;
    /* ptxas_open() sets the rest, and makes `program` a path. */
    const char *version;  /* NULL if it does not say */
    const char *identity; /* changes whenever the same input could give another output */
    const char *cache;    /* the folder, or NULL */
} Ptxas;

/* Returns NULL, or why the program cannot be used. */
const char *ptxas_open(Ptxas *ptxas, Arena *arena);

typedef struct {
    Text file;
    Text module; /* a part of the file */
    uint32_t first_line;
    const char *target;           /* or NULL */
    const char *recorded_options; /* or NULL */
    bool has_kernel;
} PtxasInput;

typedef struct {
    GBytes *printed, *cubin; /* both are NULL if the run failed */
    const char *options;
} PtxasOutput;

/* ptxas's errors and warnings are added to the diagnostics, at their lines in the file. */
PtxasOutput ptxas_assemble(const Ptxas *ptxas, const PtxasInput *input, Arena *arena,
                           Diagnostics *diagnostics);

void ptxas_output_clear(PtxasOutput *output);
