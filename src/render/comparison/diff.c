/* A diff as text or Markdown: the totals, and the functions that were helped and hurt. The layout follows the
   report of Mesa's shader-db. */
#include "gate/mix.h"
#include "render/comparison/formats.h"

enum {
    MOST_EXPLAINED = 3,
    MOST_OPCODES = 3, /* of one hot loop */
};

/* These metrics lead the totals even if they did not change, and each gets its lists of functions. */
static const Metric headline_metrics[] = {
    METRIC_REGISTERS,          METRIC_SPILL_STORE_BYTES,     METRIC_SPILL_LOAD_BYTES,
    METRIC_SPILL_INSTRUCTIONS, METRIC_STACK_BYTES,           METRIC_OCCUPANCY,
    METRIC_LIVE_PEAK,          METRIC_LOCAL_BYTES,           METRIC_TENSOR_OPS,
    METRIC_WASTED_SECTORS,     METRIC_WASTED_WAVEFRONTS,     METRIC_INSTRUCTIONS,
    METRIC_SASS_TENSOR_OPS,    METRIC_SASS_F64_OPS_IN_LOOPS, METRIC_SASS_LOCAL_ACCESSES_IN_LOOPS,
    METRIC_SASS_INSTRUCTIONS,  METRIC_WARP_INSTRUCTIONS,     METRIC_EXCESS_SECTORS,
    METRIC_EXCESS_WAVEFRONTS};

static bool is_headline(Metric metric)
{
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++)
        if (headline_metrics[at] == metric)
            return true;
    return false;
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
    double worse =
        metric_table[metric].worse == WORSE_IF_NEITHER ? 0 : worsening(metric, total->old, total->new);
    Style style = worse > 0 ? STYLE_BAD : worse < 0 ? STYLE_GOOD : STYLE_PLAIN;
    table_add_format(table, STYLE_PLAIN, "%s%s%s", total->has_estimates ? "estimated " : "",
                     metric_table[metric].name,
                     metric_table[metric].type == METRIC_TYPE_RATIO ? " (mean)" : "");
    table_add(table, style, format_total(&table->arena, metric, total->old, total->new));
    table_add(table, style,
              total_is_affected(total)
                  ? format_total(&table->arena, metric, total->affected_old, total->affected_new)
                  : "");
    table_add_format(table, STYLE_PLAIN, "%u", total->helped);
    table_add_format(table, STYLE_PLAIN, "%u", total->hurt);
}

static void show_totals(ComparisonView *view, const MetricTotal *totals)
{
    g_auto(Table) table = TABLE_WITH("Metric", "+All functions", "1Affected functions", ">Helped", ">Hurt");
    for (size_t at = 0; at < G_N_ELEMENTS(headline_metrics); at++)
        if (totals[headline_metrics[at]].functions)
            add_total(&table, headline_metrics[at], &totals[headline_metrics[at]]);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!is_headline(metric) && total_says_something(totals, metric))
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

/* True if the function is listed under the PTX namesake of this sass_ metric, for a change the same way. */
static bool repeats_ptx(const Verdict *verdict, const Change *change)
{
    Metric own = metric_table[change->metric].own;
    if (!is_sass_metric(change->metric) || own == change->metric)
        return false;
    VECTOR_EACH (other, verdict->changes)
        if (other->metric == own && is_worse(other) == is_worse(change))
            return true;
    return false;
}

static void show_affected(ComparisonView *view, Metric metric)
{
    FunctionRows hurt = {0}, helped = {0};
    VECTOR_EACH (verdict, view->comparison->verdicts)
        VECTOR_EACH (change, verdict->changes) {
            if (change->metric != metric || repeats_ptx(verdict, change))
                continue;
            if (is_worse(change))
                VECTOR_PUSH(view->arena, hurt, (FunctionRow){verdict->new, verdict, change});
            if (is_better(change))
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
        has_headline |= total_is_affected(&totals[headline_metrics[at]]);
        show_affected(view, headline_metrics[at]);
    }
    for (Metric metric = 0; !has_headline && metric < METRIC_COUNT; metric++)
        if (total_says_something(totals, metric))
            show_affected(view, metric);
}

/* No total shows these, since a function may make as many accesses as before. */
static void show_narrowed(ComparisonView *view)
{
    FunctionRows rows = {0};
    VECTOR_EACH (verdict, view->comparison->regressions)
        if (has_breach(*verdict, BREACH_NARROWER))
            VECTOR_PUSH(view->arena, rows, (FunctionRow){(*verdict)->new, .verdict = *verdict});
    show_functions(view, "Narrower accesses", rows, STYLE_BAD);
}

static void show_verified(ComparisonView *view)
{
    FunctionRows rows = {0};
    VECTOR_EACH (verdict, view->comparison->verdicts) {
        bool has_changed = false;
        VECTOR_EACH (change, verdict->changes)
            has_changed |= is_of_verify(change);
        if (has_changed)
            VECTOR_PUSH(view->arena, rows, (FunctionRow){verdict->new, .verdict = verdict});
    }
    show_functions(view, "Findings of verify that changed", rows, STYLE_PLAIN);
}

static void show_mix(ComparisonView *view)
{
    OpcodeChanges changes = compare_opcodes(view->arena, view->comparison);
    uint32_t changed = 0;
    g_auto(Table) table = TABLE_WITH("Opcode", ">Old → new", "Change");
    VECTOR_EACH (each, changes) {
        double old = each->old.count, new = each->new.count;
        if (old == new || changed++ >= view->options->top)
            continue;
        table_add(&table, STYLE_PLAIN, each->opcode);
        table_add(&table, STYLE_PLAIN, format_step(view->arena, METRIC_SASS_INSTRUCTIONS, old, new));
        table_add(&table, STYLE_PLAIN, format_delta(view->arena, METRIC_SASS_INSTRUCTIONS, old, new));
    }
    document_section(view->document, "Instruction mix of the machine code", &table);
    show_left_out(view, changed - MIN(changed, view->options->top));
}

static int compare_hot_loop_growth(const void *left, const void *right)
{
    const Verdict *a = ((const FunctionRow *)left)->verdict;
    const Verdict *b = ((const FunctionRow *)right)->verdict;
    int order = COMPARE(
        llabs((int64_t)b->new->machine.hot_loop.instructions - b->old->machine.hot_loop.instructions),
        llabs((int64_t)a->new->machine.hot_loop.instructions - a->old->machine.hot_loop.instructions));
    return order ? order : COMPARE(a, b);
}

static void add_hot_loop(Table *table, const char *name, const Verdict *verdict)
{
    Arena *arena = &table->arena;
    const HotLoop *old = &verdict->old->machine.hot_loop;
    const HotLoop *new = &verdict->new->machine.hot_loop;
    table_add(table, STYLE_PLAIN, name);
    table_add(table, STYLE_DIM, label_of_target(arena, verdict->new));
    table_add(table, STYLE_PLAIN,
              format_step(arena, METRIC_SASS_INSTRUCTIONS, old->instructions, new->instructions));
    table_add(table, STYLE_PLAIN,
              describe_opcode_changes(arena, compare_hot_loops(arena, old, new), MOST_OPCODES));
}

static void show_hot_loops(ComparisonView *view)
{
    FunctionRows rows = {0};
    VECTOR_EACH (verdict, view->comparison->verdicts)
        if (has_other_hot_loop(verdict))
            VECTOR_PUSH(view->arena, rows, (FunctionRow){verdict->new, .verdict = verdict});
    VECTOR_SORT(rows, compare_hot_loop_growth);
    uint32_t shown = MIN(rows.count, view->options->top);
    const char **names = name_rows(view, rows, shown);
    g_auto(Table) table = TABLE_WITH("Function", "Target", ">Instructions", "+Largest changes");
    for (uint32_t at = 0; at < shown; at++)
        add_hot_loop(&table, names[at], rows.items[at].verdict);
    document_section(view->document, arena_format(view->arena, "Hot loops that changed: %u", rows.count),
                     &table);
    show_left_out(view, rows.count - shown);
}

static void show_diff(ComparisonView *view)
{
    const Comparison *comparison = view->comparison;
    const MetricTotal *totals = comparison_totals(view->arena, comparison);
    uint32_t changed = 0;
    VECTOR_EACH (verdict, comparison->verdicts)
        changed += verdict->changes.count || has_other_hot_loop(verdict);
    document_title(view->document, "%s on both sides: %u changed; %u added, %u removed",
                   format_count(view->arena, comparison->paired, "function"), changed,
                   comparison->added.count, comparison->removed.count);
    if (view->options->format == OUTPUT_MARKDOWN)
        show_sentences(view, STYLE_BAD, "Error", comparison->errors);
    show_sentences(view, STYLE_DIM, "Note", comparison->notes);
    show_totals(view, totals);
    show_lists(view, totals);
    show_narrowed(view);
    show_verified(view);
    show_mix(view);
    show_hot_loops(view);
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
