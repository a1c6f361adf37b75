/* Brings a store up to date with a run of the pipeline. The pipeline skips each file whose stamp has not
   changed, and each unit that has been analysed before, wherever it was found. */
#pragma once

#include <signal.h>

#include "pipeline/pipeline.h"
#include "store/store.h"

typedef struct {
    unsigned index, count; /* both are 0 if the run is not sharded */
} Shard;

typedef struct {
    const char *label;           /* or NULL */
    const char **dropped_labels; /* a list that ends in NULL, or NULL */
    Shard shard;
    bool prunes;
    const volatile sig_atomic_t *interrupted; /* the run ends once this is set */
} IndexOptions;

typedef struct {
    size_t files[FILE_CHANGE_COUNT]; /* only those that hold code */
    size_t modules, functions;       /* analysed in this run */
    uint64_t ptx_bytes;
    size_t reused;   /* units that were read, but not analysed again */
    size_t outdated; /* the label's modules that are still from another analyser */
} IndexTotals;

typedef struct Indexer Indexer;

/* Drops labels, follows moved folders, and sets the pipeline's options up for indexing. */
Indexer *indexer_new(Store *store, IndexOptions options, PipelineOptions *pipeline);

/* The ModuleSink for the run. */
bool indexer_take(ModuleResult *module, void *indexer);

/* Ends the run, and frees the indexer. If the run was cut short, its unfinished files keep their old rows. */
IndexTotals indexer_finish(Indexer *indexer);
