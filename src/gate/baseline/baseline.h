/* The baseline file. docs/ci.md describes the format, which later releases must go on reading. */
#pragma once

#include <stdio.h>

#include "gate/snapshot.h"

#define BASELINE_MAGIC "ptxstat-baseline"

enum {
    BASELINE_FORMAT_VERSION = 2
};

/* True if the text starts as a baseline does, sound or not. */
bool is_baseline(Text text);

/* Fills an empty snapshot, and finishes it. If this fails, the one diagnostic is in the snapshot's arena. */
bool baseline_read(Text text, Snapshot *snapshot, Diagnostics *diagnostics);

void baseline_write(const Snapshot *snapshot, FILE *stream);
