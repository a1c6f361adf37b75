/* Sums over the functions that two builds share. */
#include "render/comparison/comparison.h"

bool is_superseded_estimate(const Verdict *verdict, Metric metric)
{
    return (metric == METRIC_REGISTERS_ESTIMATED || metric == METRIC_SPILL_PREDICTED) && verdict->old &&
           are_comparable(verdict->old, verdict->new, METRIC_REGISTERS);
}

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
    total->has_news |= !is_superseded_estimate(verdict, metric);
    double worse = metric_table[metric].worse == WORSE_IF_NEITHER ? 0 : worsening(metric, old, new);
    total->hurt += worse > 0;
    total->helped += worse < 0;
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

/* The FLOPs of a launch are neither good nor bad, but a change in them is news. */
static bool is_summed(Metric metric)
{
    const MetricInfo *info = &metric_table[metric];
    return info->type <= METRIC_TYPE_RATIO && (info->worse != WORSE_IF_NEITHER || is_executed_metric(metric));
}

const MetricTotal *comparison_totals(Arena *arena, const Comparison *comparison)
{
    MetricTotal *totals = ARENA_ZEROED(arena, MetricTotal, METRIC_COUNT);
    VECTOR_EACH (verdict, comparison->verdicts)
        for (Metric metric = 0; verdict->old && metric < METRIC_COUNT; metric++)
            if (is_summed(metric) && are_comparable(verdict->old, verdict->new, metric))
                add_figures(&totals[metric], verdict, metric);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_table[metric].type == METRIC_TYPE_RATIO)
            take_means(&totals[metric]);
    return totals;
}

bool total_is_affected(const MetricTotal *total)
{
    return total->helped || total->hurt || total->affected_old != total->affected_new;
}

/* If no function makes a call, a metric that includes callees only repeats the function's own. */
bool total_says_something(const MetricTotal *totals, Metric metric)
{
    const MetricTotal *callees = &totals[METRIC_REACHABLE_FUNCTIONS];
    return total_is_affected(&totals[metric]) && totals[metric].has_news &&
           (!g_str_has_prefix(metric_table[metric].name, "total_") || callees->old + callees->new > 0);
}
