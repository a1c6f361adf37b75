/* Compresses PTX text for a database to keep. */
#pragma once

#include "results/results.h"

PackedPtx packed_ptx_of(Arena *arena, Text text);

/* Returns NULL if the frame is corrupt. */
GBytes *packed_ptx_unpack(const PackedPtx *ptx);
