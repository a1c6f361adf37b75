/* Sums over the functions that two builds share. */
#include "render/comparison/comparison.h"

static void add_figures(MetricTotal *total, const Verdict *verdict, Metric metric)
{
    double old = verdict->old->metrics[metric];
    double new = verdict->new->metrics[metric];
    total->has_estimates |= rests_on_estimate(verdict->new, metric);
    total->functions++;
    total->old += old;
    total->new += new;
    if (old == new)
        return;
    total->hurt += worsening(metric, old, new) > 0;
    total->helped += worsening(metric, old, new) < 0;
    total->affected_old += old;
    total->affected_new += new;
}

static void take_means(MetricTotal *total)
{
    total->old /= MAX(1, total->functions);
    total->new /= MAX(1, total->functions);
    total->affected_old /= MAX(1, total->helped + total->hurt);
    total->affected_new /= MAX(1, total->helped + total->hurt);
}

const MetricTotal *comparison_totals(Arena *arena, const Comparison *comparison)
{
    MetricTotal *totals = ARENA_ZEROED(arena, MetricTotal, METRIC_COUNT);
    VECTOR_EACH (verdict, comparison->verdicts)
        for (Metric metric = 0; verdict->old && metric < METRIC_COUNT; metric++)
            if (metric_table[metric].worse != WORSE_IF_NEITHER &&
                metric_table[metric].type != METRIC_TYPE_FLAG &&
                are_comparable(verdict->old, verdict->new, metric))
                add_figures(&totals[metric], verdict, metric);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_table[metric].type == METRIC_TYPE_RATIO)
            take_means(&totals[metric]);
    return totals;
}
