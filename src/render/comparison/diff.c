/* A diff as text or Markdown: totals, and who was helped and hurt, after the report of Mesa's shader-db. */
#include "gate/labels.h"
#include "render/comparison/formats.h"
#include "results/figures.h"

enum {
    MOST_EXPLAINED = 3
};

/* These lead the totals even if they did not change, and have lists. */
static const Metric headline_metrics[] = {
    METRIC_REGISTERS,   METRIC_SPILL_STORE_BYTES, METRIC_SPILL_LOAD_BYTES,  METRIC_SPILL_INSTRUCTIONS,
    METRIC_STACK_BYTES, METRIC_OCCUPANCY,         METRIC_LIVE_PEAK,         METRIC_LOCAL_BYTES,
    METRIC_TENSOR_OPS,  METRIC_WASTED_SECTORS,    METRIC_WASTED_WAVEFRONTS, METRIC_INSTRUCTIONS};

typedef struct {
    const Verdict *entry;
    const Change *change;
} Item;

typedef VECTOR(Item) Items;

static bool is_headline(Metric metric)
{
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++)
        if (headline_metrics[at] == metric)
            return true;
    return false;
}

static bool is_affected(const Total *total)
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

static void add_total(Table *table, Metric metric, const Total *total)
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

/* With no calls, a total with callees only repeats the function's own figure. */
static bool says_something(const Total *totals, Metric metric)
{
    const Total *callees = &totals[METRIC_REACHABLE_FUNCTIONS];
    return is_affected(&totals[metric]) &&
           (!g_str_has_prefix(metric_table[metric].name, "total_") || callees->old + callees->new > 0);
}

static void write_totals(Sheet *sheet, const Total *totals)
{
    g_auto(Table) table = {0};
    table_add_column(&table, "Metric", ALIGN_LEFT, ELIDE_NEVER);
    table_add_column(&table, "All functions", ALIGN_LEFT, ELIDE_NEVER);
    table_add_column(&table, "Affected functions", ALIGN_LEFT, ELIDE_NEVER);
    table_add_column(&table, "Helped", ALIGN_RIGHT, ELIDE_NEVER);
    table_add_column(&table, "Hurt", ALIGN_RIGHT, ELIDE_NEVER);
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++)
        if (totals[headline_metrics[at]].functions)
            add_total(&table, headline_metrics[at], &totals[headline_metrics[at]]);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!is_headline(metric) && says_something(totals, metric))
            add_total(&table, metric, &totals[metric]);
    if (!table.cells.count)
        return;
    page_heading(&sheet->page, "Totals");
    page_table(&sheet->page, &table);
}

static int compare_largest_first(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    int order = COMPARE(fabs(b->change->new - b->change->old), fabs(a->change->new - a->change->old));
    return order ? order : COMPARE(a->entry, b->entry);
}

static Items find_items(Sheet *sheet, Metric metric, bool (*belongs)(const Change *))
{
    Items items = {0};
    VECTOR_EACH (entry, sheet->comparison->verdicts)
        VECTOR_EACH (change, entry->changes)
            if (change->metric == metric && belongs(change))
                VECTOR_PUSH(&sheet->arena, items, (Item){entry, change});
    VECTOR_SORT(items, compare_largest_first);
    return items;
}

static void write_items(Sheet *sheet, Metric metric, bool are_hurt)
{
    Items items = find_items(sheet, metric, are_hurt ? is_worse : is_better);
    Records records = {0};
    if (!items.count)
        return;
    for (uint32_t at = 0; at < sheet_rows(sheet, items.count); at++)
        VECTOR_PUSH(&sheet->arena, records, (Record *)items.items[at].entry->new);
    const char **labels = sheet_labels(sheet, records);
    g_auto(Table) table = {0};
    add_function_columns(&table);
    table_add_column(&table, "Old → new", ALIGN_RIGHT, ELIDE_NEVER);
    table_add_column(&table, "Change", ALIGN_LEFT, ELIDE_NEVER);
    for (uint32_t at = 0; at < records.count; at++) {
        const Change *change = items.items[at].change;
        add_function_cells(&table, labels[at], records.items[at]);
        table_add_format(&table, STYLE_PLAIN, "%s%s", change->is_estimate ? "estimated " : "",
                         format_step(&sheet->arena, metric, change->old, change->new));
        table_add(&table, are_hurt ? STYLE_BAD : STYLE_GOOD,
                  format_delta(&sheet->arena, metric, change->old, change->new));
    }
    page_heading(&sheet->page, arena_format(&sheet->arena, "%s %s: %u", metric_table[metric].name,
                                            are_hurt ? "hurt" : "helped", items.count));
    page_table(&sheet->page, &table);
    sheet_more(sheet, records.count, items.count);
}

static void write_lists(Sheet *sheet, const Total *totals)
{
    bool has_headline = false;
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++) {
        has_headline |= is_affected(&totals[headline_metrics[at]]);
        write_items(sheet, headline_metrics[at], true);
        write_items(sheet, headline_metrics[at], false);
    }
    for (Metric metric = 0; !has_headline && metric < METRIC_COUNT; metric++) {
        if (says_something(totals, metric)) {
            write_items(sheet, metric, true);
            write_items(sheet, metric, false);
        }
    }
}

static void write_diff(Sheet *sheet)
{
    const Comparison *comparison = sheet->comparison;
    const Total *totals = totals_of(&sheet->arena, comparison);
    uint32_t changed = 0;
    VECTOR_EACH (entry, comparison->verdicts)
        changed += entry->changes.count > 0;
    page_title(&sheet->page, arena_format(&sheet->arena, "%s on both sides: %u changed; %u added, %u removed",
                                          format_count(&sheet->arena, comparison->paired, "function"),
                                          changed, comparison->added.count, comparison->removed.count));
    if (sheet->page.is_markdown)
        sheet_sentences(sheet, STYLE_BAD, "Error", comparison->errors);
    sheet_sentences(sheet, STYLE_DIM, "Note", comparison->notes);
    write_totals(sheet, totals);
    write_lists(sheet, totals);
    sheet_added_and_removed(sheet);
    sheet_regressions(sheet, MOST_EXPLAINED);
}

void render_diff(const Comparison *comparison, const GateView *view, const Terminal *terminal)
{
    if (view->format == GATE_JSON)
        write_gate_json(comparison, true, terminal->stream);
    else
        write_sheet(comparison, view, terminal, write_diff);
}
