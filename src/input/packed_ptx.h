/* Compresses PTX text for a database to keep. */
#pragma once

#include "results/results.h"

void packed_ptx_fill(PackedPtx *ptx, Text text);

/* Returns NULL if the frame is corrupt. */
GBytes *packed_ptx_unpack(const PackedPtx *ptx);
