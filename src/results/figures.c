#include "results/figures.h"

enum {
    MOST_DIGITS = 20
};

/* printf would take most of the time of a large report. Returns NULL unless the value is a count. */
static char *digits_before(char *end, double value)
{
    if (!(value >= 0 && value < 0x1p63) || value != (double)(int64_t)value)
        return NULL;
    uint64_t rest = (uint64_t)value;
    do
        *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    return end;
}

const char *format_metric(Arena *arena, Metric metric, double value)
{
    if (!is_known(value))
        return "-";
    if (metric_table[metric].type == METRIC_TYPE_CHOICE)
        return metric_choice_name(metric, value);
    if (metric_table[metric].type == METRIC_TYPE_FLAG)
        return value != 0 ? "yes" : "no";
    if (metric_table[metric].type == METRIC_TYPE_RATIO)
        return arena_format(arena, "%.0f%%", round(100 * value)); /* 12.5 is 13, as in SQL and the page */
    char digits[MOST_DIGITS + 1] = "";
    const char *count = digits_before(digits + MOST_DIGITS, value);
    if (count && metric != METRIC_REGISTERS_ESTIMATED)
        return arena_string(arena, count);
    return arena_format(arena, "%s%.0f", metric == METRIC_REGISTERS_ESTIMATED ? "~" : "", value);
}

const char *figure_marks(const FunctionResult *function, Metric metric)
{
    if (metric != METRIC_OCCUPANCY)
        return is_lower_bound(function, metric) ? "≥" : "";
    const double *metrics = function->metrics;
    if (metrics[METRIC_OCCUPANCY_BASIS] == BASIS_ESTIMATED)
        return "~";
    if (occupancy_bounds_every_launch(function))
        return "≤";
    return metrics[METRIC_OCCUPANCY_IS_PARTIAL] == 1 ? "~" : "";
}

const char *format_function_metric(Arena *arena, const FunctionResult *function, Metric metric)
{
    const char *figure = format_metric(arena, metric, function->metrics[metric]);
    const char *marks = figure_marks(function, metric);
    return *marks ? arena_format(arena, "%s%s", marks, figure) : figure;
}

const char *format_count(Arena *arena, size_t count, const char *noun)
{
    return arena_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *file_name(const SourceLocation *location)
{
    const char *name = or_unknown(location->file);
    for (const char *at = name; *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    return name;
}

const char *format_seconds(Arena *arena, double seconds)
{
    unsigned whole = (unsigned)MIN(seconds, UINT_MAX);
    if (whole < 60)
        return arena_format(arena, "%.*f s", whole < 10, seconds);
    return whole < 3600 ? arena_format(arena, "%u min %u s", whole / 60, whole % 60)
                        : arena_format(arena, "%u h %u min", whole / 3600, whole / 60 % 60);
}

const char *format_location(Arena *arena, const SourceLocation *location)
{
    if (!location)
        return "";
    const SourceLocation *outermost = location_outermost(location);
    if (outermost == location)
        return arena_format(arena, "%s:%u", file_name(location), location->line);
    return arena_format(arena, "%s:%u (inlined from %s:%u)", file_name(outermost), outermost->line,
                        file_name(location), location->line);
}

void write_figure(FILE *stream, double value, const char *unknown)
{
    char digits[MOST_DIGITS];
    const char *first = digits_before(digits + MOST_DIGITS, value);
    if (first)
        fwrite_unlocked(first, 1, (size_t)(digits + MOST_DIGITS - first), stream);
    else if (isfinite(value))
        fprintf(stream, "%.15g", value);
    else
        fputs_unlocked(unknown, stream);
}
