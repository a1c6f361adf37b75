/* One input unit's way to its modules' results. One task reads it and parses all but the function bodies;
   then each batch of functions is a task of its own, and the last of those to end puts the results together.
 */
#pragma once

#include "base/pool.h"
#include "input/cubin/cubin.h"
#include "pipeline/function.h"

/* What all the jobs of a run share. */
typedef struct {
    const PipelineOptions *options;
    Pool *pool;
    Workspace *workspaces; /* by worker */
    atomic_bool abandoned; /* the sink wants no more, so tasks end at once */
} Run;

typedef struct ModuleWork ModuleWork;

typedef struct {
    Run *run;
    InputUnit *unit; /* freed as soon as the job is done */
    size_t weight;
    uint64_t position;
    Arena arena;
    VECTOR(ModuleWork *) modules;
    ModuleResult *measured; /* the module of the unit's cubin, or NULL */
    Cubin cubin;            /* in that module's arena */
    ModuleResult *stale;    /* that module instead, if the cubin proved not to be of the PTX beside it */
    uint32_t cubin_parts;   /* how many of the modules belong to it */
    bool has_ptx;           /* some was parsed, even if --target keeps none of it */
    Text text;              /* what was parsed, while the unit lasts */
    Arena packing;
    PackedPtx packed;       /* in that arena, since a task of its own makes it */
    Interner skimmed;       /* the names of the functions whose PTX is passed over */
    atomic_uint unfinished; /* tasks */
    atomic_bool done;
    VECTOR(ModuleResult *) results; /* the caller's, once the job is done */
} Job;

/* Takes over the unit. */
Job *job_start(Run *run, InputUnit *unit);
void job_free(Job *job);
