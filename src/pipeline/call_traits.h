/* Finds what each of a module's functions takes from its callees and its callers. */
#pragma once

#include "pipeline/function.h"

/* Sets the module's `call_traits`. Every function is read, whichever --kernel keeps. */
void find_call_traits(const PipelineOptions *options, Workspace *workspace, Arena *arena,
                      LoweredModule *module);
