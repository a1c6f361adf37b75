/* A database as an input: its PTX is analysed again, and joined to the counts that were measured. */
#pragma once

#include "pipeline/pipeline.h"
#include "store/database.h"

/* The module of one row of the view `functions`, with only that function; NULL if there is no such row. */
ModuleResult *reanalyse_function(Database *database, int64_t function_id, ResultParts parts);

/* What pipeline_run() would give for the files that the label, or any for NULL, was indexed from. With
   --arch, --ptxas or a log in the options, only the PTX is used. False if the sink ended the run. */
bool reanalyse_database(Database *database, const char *label, const PipelineOptions *options,
                        ModuleSink *sink, void *context);
