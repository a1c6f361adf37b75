#include "gate/labels.h"

#include "base/shorten.h"
#include "gate/verdict/verdict.h"
#include "results/figures.h"
#include "results/names.h"

const char *label_of(Arena *arena, const Record *record)
{
    return shorten_name(arena, name_demangle(arena, record->name), LABEL_WIDTH);
}

const char *label_of_target(Arena *arena, const Record *record)
{
    const char *target = record->target ? record->target : "no target";
    if (record->variant)
        target = arena_format(arena, "%s, %s", target, record->variant);
    return file_of(record) ? arena_format(arena, "%s, in %s", target, file_of(record)) : target;
}

const char *label_with_target(Arena *arena, const Record *record)
{
    return arena_format(arena, "%s (%s)", label_of(arena, record), label_of_target(arena, record));
}

const char *change_name(const Change *change)
{
    if (change->metric != METRIC_COUNT)
        return metric_table[change->metric].name;
    return change->breach == BREACH_FINDINGS || is_of_verify(change) ? "findings" : "warnings";
}

const char *format_step(Arena *arena, Metric metric, double old, double new)
{
    const char *now = format_metric(arena, metric, new);
    return is_known(old) && old != new
               ? arena_format(arena, "%s → %s", format_metric(arena, metric, old), now)
               : now;
}

const char *format_delta(Arena *arena, Metric metric, double old, double new)
{
    if (metric_table[metric].type == METRIC_TYPE_RATIO)
        return arena_format(arena, "%+.1f points", 100 * (new - old));
    if (old == 0)
        return arena_format(arena, "%+.0f", new);
    double percent = 100 * (new - old) / old;
    return arena_format(arena, "%+.0f, %+.*f%%", new - old, fabs(percent) < 1 ? 2 : fabs(percent) < 10,
                        percent);
}

static const char *name_findings(Arena *arena, const Change *change)
{
    if (change->breach == BREACH_VERIFY && change->new <= change->old)
        return arena_format(arena, "a possible %s finding became definite", change->what);
    if (change->breach && change->new <= change->old)
        return arena_format(arena, "a %s warning became an error", change->what);
    return arena_format(arena, "%s %s %.0f → %.0f", change->what, change_name(change), change->old,
                        change->new);
}

static const char *name_change(Arena *arena, const Change *change)
{
    if (change->metric == METRIC_COUNT)
        return name_findings(arena, change);
    if (change->breach == BREACH_NARROWER && is_sass_metric(change->metric))
        return arena_format(arena, "narrower %s in the machine code",
                            flow_table[flow_of_metric(change->metric)].name);
    if (change->breach == BREACH_NARROWER)
        return arena_format(arena, "narrower accesses to %s memory, where it had vectors",
                            memory_table[memory_of_metric(change->metric)].name);
    if (change->breach == BREACH_PATTERN && change->metric == METRIC_SASS_F64_OPS_IN_LOOPS)
        return "more double precision in each iteration of a loop, though the total is no higher";
    if (change->breach == BREACH_PATTERN)
        return arena_format(arena, "costlier accesses to %s memory, though their total is no higher",
                            memory_table[memory_of_metric(change->metric)].name);
    if (change->breach == BREACH_LIMIT && !is_known(change->new))
        return arena_format(arena, "%s has no bound, because of recursion or alloca, and the limit is %s",
                            change_name(change), format_metric(arena, change->metric, change->allowed));
    if (change->breach == BREACH_TENSOR)
        return arena_format(arena, "the required tensor instruction (%s) is missing", change->what);
    const char *step = format_step(arena, change->metric, change->old, change->new);
    const char *named =
        arena_format(arena, "%s%s %s", change->is_estimate ? "estimated " : "", change_name(change), step);
    if (change->breach != BREACH_LIMIT)
        return named;
    return arena_format(arena, "%s, %s the limit of %s", named,
                        change->new > change->allowed ? "over" : "under",
                        format_metric(arena, change->metric, change->allowed));
}

const char *describe_change(Arena *arena, const Change *change)
{
    const char *named = name_change(arena, change);
    if (change->breach > BREACH_TOLERANCE || change->metric == METRIC_COUNT ||
        metric_table[change->metric].type == METRIC_TYPE_FLAG)
        return named;
    const char *delta = format_delta(arena, change->metric, change->old, change->new);
    if (!change->breach || change->allowed == 0)
        return arena_format(arena, "%s (%s)", named, delta);
    /* %g would give a share of an executed count an exponent. */
    if (change->allowed >= 1e5)
        return arena_format(arena, "%s (%s; the tolerance is %.0f)", named, delta, floor(change->allowed));
    return arena_format(arena, "%s (%s; the tolerance is %g)", named, delta, change->allowed);
}

const char *summarise_verdict(Arena *arena, const Verdict *verdict)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    VECTOR_EACH (change, verdict->changes)
        if (verdict->is_regression ? change->breach != BREACH_NONE : change->is_gated)
            append_listed(summary, ", ", "%s", name_change(arena, change));
    return arena_string(arena, summary->str);
}

const char *describe_lost_target(Arena *arena, const Comparison *comparison, const NamedCount *lost)
{
    return arena_format(arena,
                        comparison->new->is_of_some_kernels
                            ? "Of what --kernel matches, nothing is left for %s, which had %s"
                            : "There is no longer any code for %s, which had %s",
                        lost->name, format_count(arena, lost->count, "function"));
}
