/* Figures and places as people read them. */
#pragma once

#include <stdio.h>

#include "results/results.h"

/* "96", "~96" for an estimate, "67%" for a ratio, "-" if it is not known. */
const char *format_metric(Arena *arena, Metric metric, double value);

/* The same for a function's own figure, and "≥96" for a lower bound. */
const char *format_function_metric(Arena *arena, const FunctionResult *function, Metric metric);
/* What that puts before the figure, to show it as a bound or an estimate. */
const char *figure_marks(const FunctionResult *function, Metric metric);

/* "1 kernel", "2 kernels", for a noun whose plural adds an s. */
const char *format_count(Arena *arena, size_t count, const char *noun);

/* "0.4 s", "12 s", "3 min 20 s", "2 h 5 min". */
const char *format_seconds(Arena *arena, double seconds);

/* "gemm.cu:40" or, for inlined code, "gemm.cu:40 (inlined from mma.h:12)"; "" for NULL. Not yet printable. */
const char *format_location(Arena *arena, const SourceLocation *location);

/* For JSON and CSV: the plain number, or `unknown`. */
void write_figure(FILE *stream, double value, const char *unknown);

static inline const char *or_unknown(const char *string)
{
    return string ? string : "?";
}
