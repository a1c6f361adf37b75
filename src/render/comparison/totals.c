/* Sums over the functions that two builds share. */
#include "render/comparison/formats.h"

static void add_figures(Total *total, const Verdict *entry, Metric metric)
{
    double old = entry->old->metrics[metric];
    double new = entry->new->metrics[metric];
    total->has_estimates |= rests_on_estimate(entry->new, metric);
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

static void take_means(Total *total)
{
    total->old /= MAX(1, total->functions);
    total->new /= MAX(1, total->functions);
    total->affected_old /= MAX(1, total->helped + total->hurt);
    total->affected_new /= MAX(1, total->helped + total->hurt);
}

Total *totals_of(Arena *arena, const Comparison *comparison)
{
    Total *totals = ARENA_ZEROED(arena, Total, METRIC_COUNT);
    VECTOR_EACH (entry, comparison->verdicts)
        for (Metric metric = 0; entry->old && metric < METRIC_COUNT; metric++)
            if (metric_table[metric].worse != WORSE_IF_NEITHER &&
                metric_table[metric].type != METRIC_TYPE_FLAG &&
                are_comparable(entry->old, entry->new, metric))
                add_figures(&totals[metric], entry, metric);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_table[metric].type == METRIC_TYPE_RATIO)
            take_means(&totals[metric]);
    return totals;
}
