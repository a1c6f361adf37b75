/* The baseline file. docs/ci.md describes the format, which later releases must go on reading. */
#pragma once

#include <stdio.h>

#include "gate/comparison.h"

#define BASELINE_MAGIC "ptxstat-baseline"

enum {
    BASELINE_FORMAT_VERSION = 2
};

/* True if the text starts as a baseline does, even if it is damaged further on. */
bool is_baseline(Text text);

/* Fills an empty snapshot, and sorts it. On failure it adds one diagnostic, in the snapshot's arena. */
bool baseline_read(Text text, Snapshot *snapshot, Diagnostics *diagnostics);

void baseline_write(const Snapshot *snapshot, FILE *stream);

/* Writes the baseline of --update: the records of `build`, which is the snapshot that was compared, and the
   old records that the run's filters left out. */
void baseline_write_updated(const Comparison *comparison, const Snapshot *build, FILE *stream);

/* Writes the baseline of --ratchet: the old records, with the gains of the functions that passed. No figure
   in it gets worse. */
void baseline_write_ratcheted(const Comparison *comparison, FILE *stream);
