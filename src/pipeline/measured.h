/* Joins what a cubin measured to the results of the PTX that it was made from. */
#pragma once

#include "input/cubin/cubin.h"
#include "pipeline/pipeline.h"
#include "results/names.h"

void measured_copy_counts(FunctionResult *function, const CubinFunction *measured);

/* Gives each function its counts by name, and adds the cubin's other functions that --kernel keeps. The
   cubin must have been read into the module's arena. */
void measured_join(ModuleResult *module, const Cubin *cubin, const PipelineOptions *options,
                   Demangler *demangler);

/* Moves the results of some PTX into the module of its cubin, and frees `part`. A linked cubin has a part
   for each file, and of a function that several of them define, the first stays. */
void measured_absorb(ModuleResult *module, ModuleResult *part, GHashTable *names);

/* The last stage: what is known of the launch, and the occupancy that follows from all the rest. */
void measured_add_launch(ModuleResult *module, const TritonLaunch *triton, const PipelineOptions *options);
