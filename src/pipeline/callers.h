/* Finds the parameters of a module's private functions that every call makes uniform. */
#pragma once

#include "pipeline/function.h"

/* Sets the module's `uniform_parameters`. Every caller is read, whichever --kernel keeps. */
void find_uniform_parameters(const PipelineOptions *options, Workspace *workspace, Arena *arena,
                             LoweredModule *module);
