/* The part of a baseline that a run is about, and what the baseline becomes after it. Snapshots made here
   point into the ones that they were made from. */
#pragma once

#include "gate/comparison.h"

/* Moves into `others` the records that --kernel or --target, either of which may be NULL, leave out. --kernel
 * keeps the callees of what it matches. */
void baseline_select(Snapshot *baseline, const char *kernel, const char *target, Records *others);

/* A baseline does not say where its functions came from, so under --source those that are missing stay. So do
 * the callees that --kernel only reached, which others may call. This adds them to `kept`. */
void baseline_keep_left_out(const Comparison *comparison, Arena *arena, Records *kept);

/* The new snapshot, with `kept` beside it. */
void baseline_update(const Snapshot *old, const Snapshot *new, Records kept, Snapshot *updated);

/* The old snapshot with `kept`, and with the gains of the functions that passed. Nothing in it gets worse. */
void baseline_ratchet(const Comparison *comparison, Records kept, Snapshot *updated);
