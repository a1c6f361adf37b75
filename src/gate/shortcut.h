/* Lets a check pass over the PTX of the functions that their measured counts already clear. */
#pragma once

#include "gate/policy.h"
#include "pipeline/skim.h"

/* It points to both, which must not change while the pipeline runs. */
const Skim *shortcut_new(Arena *arena, const Snapshot *baseline, const Policy *policy, BlockShape block);
