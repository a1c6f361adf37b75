/* A diff as text or Markdown: the totals, and the functions that were helped and hurt. The layout follows the
   report of Mesa's shader-db. */
#include "render/comparison/formats.h"

enum {
    MOST_EXPLAINED = 3
};

/* These metrics lead the totals even if they did not change, and each gets its lists of functions. */
static const Metric headline_metrics[] = {
    METRIC_REGISTERS,   METRIC_SPILL_STORE_BYTES, METRIC_SPILL_LOAD_BYTES,  METRIC_SPILL_INSTRUCTIONS,
    METRIC_STACK_BYTES, METRIC_OCCUPANCY,         METRIC_LIVE_PEAK,         METRIC_LOCAL_BYTES,
    METRIC_TENSOR_OPS,  METRIC_WASTED_SECTORS,    METRIC_WASTED_WAVEFRONTS, METRIC_INSTRUCTIONS};

static bool is_headline(Metric metric)
{
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++)
        if (headline_metrics[at] == metric)
            return true;
    return false;
}

static bool is_affected(const MetricTotal *total)
{
    return total->helped || total->hurt;
}

static const char *format_total(Arena *arena, Metric metric, double old, double new)
{
    const char *step = format_step(arena, metric, old, new);
    if (old == new || old == 0)
        return step;
    return arena_format(arena, "%s (%+.2f%%)", step, 100 * (new - old) / old);
}

static void add_total(Table *table, Metric metric, const MetricTotal *total)
{
    double worse = worsening(metric, total->old, total->new);
    Style style = worse > 0 ? STYLE_BAD : worse < 0 ? STYLE_GOOD : STYLE_PLAIN;
    table_add_format(table, STYLE_PLAIN, "%s%s%s", total->has_estimates ? "estimated " : "",
                     metric_table[metric].name,
                     metric_table[metric].type == METRIC_TYPE_RATIO ? " (mean)" : "");
    table_add(table, style, format_total(&table->arena, metric, total->old, total->new));
    table_add(table, style,
              is_affected(total)
                  ? format_total(&table->arena, metric, total->affected_old, total->affected_new)
                  : "");
    table_add_format(table, STYLE_PLAIN, "%u", total->helped);
    table_add_format(table, STYLE_PLAIN, "%u", total->hurt);
}

/* If no function makes a call, a metric that includes callees only repeats the function's own. */
static bool says_something(const MetricTotal *totals, Metric metric)
{
    const MetricTotal *callees = &totals[METRIC_REACHABLE_FUNCTIONS];
    return is_affected(&totals[metric]) &&
           (!g_str_has_prefix(metric_table[metric].name, "total_") || callees->old + callees->new > 0);
}

static void show_totals(ComparisonView *view, const MetricTotal *totals)
{
    g_auto(Table) table = TABLE_WITH("Metric", "All functions", "Affected functions", ">Helped", ">Hurt");
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++)
        if (totals[headline_metrics[at]].functions)
            add_total(&table, headline_metrics[at], &totals[headline_metrics[at]]);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!is_headline(metric) && says_something(totals, metric))
            add_total(&table, metric, &totals[metric]);
    document_section(view->document, "Totals", &table);
}

static int compare_largest_first(const void *left, const void *right)
{
    const FunctionRow *a = left;
    const FunctionRow *b = right;
    int order = COMPARE(fabs(b->change->new - b->change->old), fabs(a->change->new - a->change->old));
    return order ? order : COMPARE(a->verdict, b->verdict);
}

static void show_affected(ComparisonView *view, Metric metric)
{
    FunctionRows hurt = {0}, helped = {0};
    VECTOR_EACH (verdict, view->comparison->verdicts)
        VECTOR_EACH (change, verdict->changes) {
            if (change->metric == metric && is_worse(change))
                VECTOR_PUSH(view->arena, hurt, (FunctionRow){verdict->new, verdict, change});
            if (change->metric == metric && is_better(change))
                VECTOR_PUSH(view->arena, helped, (FunctionRow){verdict->new, verdict, change});
        }
    VECTOR_SORT(hurt, compare_largest_first);
    VECTOR_SORT(helped, compare_largest_first);
    show_functions(view, arena_format(view->arena, "%s hurt", metric_table[metric].name), hurt, STYLE_BAD);
    show_functions(view, arena_format(view->arena, "%s helped", metric_table[metric].name), helped,
                   STYLE_GOOD);
}

static void show_lists(ComparisonView *view, const MetricTotal *totals)
{
    bool has_headline = false;
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++) {
        has_headline |= is_affected(&totals[headline_metrics[at]]);
        show_affected(view, headline_metrics[at]);
    }
    for (Metric metric = 0; !has_headline && metric < METRIC_COUNT; metric++)
        if (says_something(totals, metric))
            show_affected(view, metric);
}

static void show_diff(ComparisonView *view)
{
    const Comparison *comparison = view->comparison;
    const MetricTotal *totals = comparison_totals(view->arena, comparison);
    uint32_t changed = 0;
    VECTOR_EACH (verdict, comparison->verdicts)
        changed += verdict->changes.count > 0;
    document_title(view->document, "%s on both sides: %u changed; %u added, %u removed",
                   format_count(view->arena, comparison->paired, "function"), changed,
                   comparison->added.count, comparison->removed.count);
    if (view->options->format == OUTPUT_MARKDOWN)
        show_sentences(view, STYLE_BAD, "Error", comparison->errors);
    show_sentences(view, STYLE_DIM, "Note", comparison->notes);
    show_totals(view, totals);
    show_lists(view, totals);
    show_added_and_removed(view);
    show_regressions(view, MOST_EXPLAINED);
}

void render_diff(const Comparison *comparison, const ComparisonOptions *options, const Terminal *terminal)
{
    if (options->format == OUTPUT_JSON)
        write_comparison_json(comparison, true, terminal->stream);
    else
        write_comparison_document(comparison, options, terminal, show_diff);
}
