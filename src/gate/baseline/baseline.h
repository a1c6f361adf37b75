/* The baseline file. docs/ci.md describes the format, which later releases must go on reading. */
#pragma once

#include <stdio.h>

#include "gate/comparison.h"

#define BASELINE_MAGIC "ptxstat-baseline"

enum {
    BASELINE_FORMAT_VERSION = 2
};

/* True if the text starts as a baseline does, sound or not. */
bool is_baseline(Text text);

/* Fills an empty snapshot, and finishes it. If this fails, the one diagnostic is in the snapshot's arena. */
bool baseline_read(Text text, Snapshot *snapshot, Diagnostics *diagnostics);

void baseline_write(const Snapshot *snapshot, FILE *stream);

/* Moves into `others` the records that --kernel or --target, either of which may be NULL, leave out. --kernel
   keeps the callees of what it matches. */
void baseline_select(Snapshot *baseline, const char *kernel, const char *target, Records *others);

/* A baseline does not say where its functions came from, so under --source those that are missing stay. So do
   the callees that --kernel only reached, which others may call. This adds them to `kept`. */
void baseline_keep_left_out(const Comparison *comparison, Arena *arena, Records *kept);

/* The new snapshot, with `kept` beside it. */
void baseline_update(const Snapshot *old, const Snapshot *new, Records kept, Snapshot *updated);

/* The old snapshot with `kept`, and with the gains of the functions that passed. Nothing in it gets worse. */
void baseline_ratchet(const Comparison *comparison, Records kept, Snapshot *updated);
