/* Gives a module's functions their call totals, for which even the callees that --kernel leaves out count. */
#pragma once

#include "pipeline/function.h"

/* The PTX of one module: several texts if it was linked from several files. */
typedef VECTOR(const LoweredModule *) ModuleParts;

void callees_total(ModuleResult *module, ModuleParts parts, const PipelineOptions *options,
                   Workspace *workspace);
