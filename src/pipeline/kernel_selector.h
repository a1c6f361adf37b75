/* Stands before a sink, and lets a function whose mangled name is exactly that of --kernel win over the globs
   and substrings that match in any module. It drops the modules that are left with nothing to say. */
#pragma once

#include "pipeline/pipeline.h"

/* The caller sets the first four members, and zeroes the rest. */
typedef struct {
    const PipelineOptions *options;
    ModuleSink *sink;
    void *context;
    bool takes_every_match; /* an exact name does not win, so no module is held back */

    GQueue held; /* while a later module may yet have the exact name */
    bool has_exact_match;
    bool has_stopped; /* the sink ended the run */
} KernelSelector;

/* Takes over the module. False if the sink ended the run. */
bool kernel_selector_take(KernelSelector *selector, ModuleResult *module);

/* Delivers the modules that are held. It must follow the last module. */
void kernel_selector_flush(KernelSelector *selector);
