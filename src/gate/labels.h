/* Words for functions and their changes. The text is not yet escaped for any output. */
#pragma once

#include "gate/comparison.h"

enum {
    LABEL_WIDTH = 72
};

/* "gemm<64>(float*)", demangled and shortened. */
const char *label_of(Arena *arena, const Record *record);

/* "sm_80" or "sm_90a, warps=4 stages=3 shared=0". */
const char *label_of_target(Arena *arena, const Record *record);

/* "gemm<64>(float*) (sm_80)". */
const char *label_with_target(Arena *arena, const Record *record);

/* The metric's name, "findings" or "warnings". */
const char *change_name(const Change *change);

/* "32 → 56". */
const char *format_step(Arena *arena, Metric metric, double old, double new);

/* "+24, +75%". */
const char *format_delta(Arena *arena, Metric metric, double old, double new);

/* "registers 32 → 56 (+24, +75%)", with the limit or the tolerance that it breaches. */
const char *describe_change(Arena *arena, const Change *change);

/* The breaches of a regression, or the gains of an improvement, as "registers 32 → 56, stack_bytes 0 → 8". */
const char *summarise_verdict(Arena *arena, const Verdict *verdict);

/* "There is no longer any code for sm_80, which had 12 functions". */
const char *describe_lost_target(Arena *arena, const Comparison *comparison, const NamedCount *lost);
