/* Assembles one module with ptxas, or finds the outcome in the cache. It is safe on any thread. */
#pragma once

#include "base/diagnostic.h"
#include "input/tool/tool.h"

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
PtxasOutput ptxas_assemble(const Tool *ptxas, const PtxasInput *input, Arena *arena,
                           Diagnostics *diagnostics);

void ptxas_output_clear(PtxasOutput *output);
