/* Reads configs, baselines and builds for the commands that compare. Each function prints what goes wrong. */
#pragma once

#include "cli/inputs.h"
#include "cli/output.h"
#include "gate/comparison.h"

#define GATE_OPTIONS (OPTIONS_PIPELINE | OPTIONS_MEASURED | OPTIONS_OUTPUT)
#define CONFIG_HELP "Read tolerances, limits and launches for kernel patterns from FILE"

/* Does nothing for a NULL path. */
bool load_config(Invocation *invocation, const char *path, Policy *policy);

/* `remedy` is the command that writes the baseline afresh, or NULL. */
bool load_baseline(const char *path, const char *remedy, Snapshot *snapshot);

/* Runs the pipeline into an empty snapshot. Any parts that are set already are built too. */
Status take_snapshot(Invocation *invocation, const Policy *policy, Snapshot *snapshot);

/* Reads one side of a comparison into an empty snapshot. It may be an input, a baseline or a database. */
Status read_side(Invocation *invocation, const char *path, Snapshot *snapshot);
Status read_database_side(const Invocation *invocation, DatabaseInput input, Snapshot *snapshot);

/* Repeats in the comparison that reading failed, for outputs that are read without stderr. */
void mark_incomplete(Comparison *comparison);
