/* Assembles one module with ptxas, or finds the outcome in the cache. Safe on any thread. */
#pragma once

#include "base/diagnostic.h"
#include "input/ptxas/cache.h"

typedef struct {
    const char *program;  /* a path, or a name to find on PATH */
    const char **options; /* the user's; NULL ends the list, or stands for none */
    double seconds;       /* for each run; 0 for the default */
    bool skips_cache;
    /* ptxas_open() sets the rest, and makes `program` a path. */
    const char *version;  /* NULL if it does not say */
    const char *identity; /* see input/ptxas/identity.h */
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
    PtxasOutput output; /* both NULL if it failed */
    const char *options;
} Assembly;

/* What ptxas complains of joins the diagnostics, at the lines of the file. */
Assembly ptxas_assemble(const Ptxas *ptxas, const PtxasInput *input, Arena *arena, Diagnostics *diagnostics);
