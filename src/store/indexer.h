/* Brings a store up to date with a run of the pipeline, and spares the pipeline what the store has already:
   a file whose stamp is the same, and a unit that was analysed before in any place. */
#pragma once

#include <signal.h>

#include "pipeline/pipeline.h"
#include "store/files.h"

typedef struct {
    unsigned index, count; /* zeros for the whole */
} Shard;

typedef struct {
    const char *label; /* or NULL */
    Shard shard;
    bool prunes;
    const volatile sig_atomic_t *interrupted; /* ends the run once it is set */
} IndexOptions;

typedef struct {
    size_t files[FILE_CHANGE_COUNT]; /* that hold code */
    size_t modules, functions;       /* analysed in this run */
    uint64_t ptx_bytes;
    size_t reused;   /* units that were read, and known */
    size_t outdated; /* the label's modules that are still from another analyser */
} IndexTotals;

typedef struct Indexer Indexer;

/* Hooks itself into the pipeline's options. */
Indexer *indexer_new(Store *store, IndexOptions options, PipelineOptions *pipeline);

/* The ModuleSink for the run. */
bool indexer_take(ModuleResult *module, void *indexer);

/* After the run; frees the indexer. If the run was cut short, its unfinished files keep their old rows. */
IndexTotals indexer_finish(Indexer *indexer);
