/* One function's way from text to result. */
#pragma once

#include "pipeline/pipeline.h"
#include "ptx/lower.h"
#include "results/names.h"

/* What one thread reuses from function to function. A zeroed one is ready. */
typedef struct {
    Parser parser;
    Arena scratch;
    Demangler demangler;
} Workspace;

void workspace_free(Workspace *workspace);

/* Where results go. */
typedef struct {
    Arena arena;
    Diagnostics diagnostics;
} Harvest;

Launch launch_for(const PipelineOptions *options, const char *target, const char *name, LaunchBounds bounds);
Launch launch_of_body(const PipelineOptions *options, const LoweredModule *module,
                      const FunctionHeader *header);

/* Returns a result with a NULL name if the options leave the function out. */
FunctionResult process_function(const PipelineOptions *options, Workspace *workspace,
                                const LoweredModule *module, const FunctionHeader *syntax, Harvest *harvest);
