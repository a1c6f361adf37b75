/* Drives inputs through the analyses in parallel, and hands the results on in input order. */
#pragma once

#include "analyses/occupancy/occupancy.h"
#include "input/input.h"
#include "input/ptxas/log.h"
#include "input/ptxas/ptxas.h"
#include "pipeline/sieve.h"
#include "pipeline/skim.h"
#include "results/results.h"

/* Gives single kernels a launch of their own. */
typedef struct {
    /* Called on any thread. */
    Launch (*find)(const void *context, const char *name, const char *target);
    const void *context;
} KernelLaunches;

typedef struct {
    InputOptions input;
    unsigned jobs;      /* threads, the caller's included */
    ResultParts parts;  /* what the caller shows */
    const char *kernel; /* keeps the functions that name_matches(); NULL keeps all */
    bool keeps_callees; /* of those functions too */
    const char *target; /* keeps the modules for this target; NULL keeps all */
    const char *source; /* keeps the modules whose source matches this glob; NULL keeps all */
    Launch launch;      /* from the command line */
    KernelLaunches launches;
    const char *
        *arches; /* each makes a module of every PTX; NULL ends the list, or stands for the PTX's own */
    const Ptxas *ptxas;           /* assembles each module; or NULL */
    const char *recorded_options; /* the ptxas options of PTX that comes from a database; or NULL */
    const PtxasLog *log;          /* gives counts by name and target; or NULL */
    const char *log_source;       /* what the log's modules are called where there is no other input */
    bool measured_only;           /* analyses no PTX, and so keeps only the modules with measured counts */
    bool shows_findings;          /* so a warning that a finding repeats is left out */
    const Skim *skim;             /* or NULL */
    Sieve *sieve;                 /* or NULL */
    const ModuleResult *revived;  /* the module whose PTX this is, for pipeline/revive.h; or NULL */
} PipelineOptions;

/* Takes over the module, on the thread that called pipeline_run(). Returns false to end the run. */
typedef bool ModuleSink(ModuleResult *module, void *context);

/* False if the sink or the sieve ended the run. */
bool pipeline_run(const PipelineOptions *options, ModuleSink *sink, void *context);
