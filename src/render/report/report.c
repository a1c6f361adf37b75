/* Puts the functions in order and hands them to a format. */
#include "render/report/formats.h"

enum {
    /* With --top, the rows are cut back once their number is twice the wanted one, plus this. */
    PRUNE_SLACK = 1024
};

struct Report {
    ReportOptions options;
    Terminal terminal;
    JsonWriter json;
    ReportTotals totals;
    GArray *rows;
    GQueue modules; /* those that the rows point into, in input order */
    Overview *overview;
};

static bool is_for_people(const ReportOptions *options)
{
    return options->format == OUTPUT_TEXT || options->format == OUTPUT_MARKDOWN;
}

static bool is_ordered(const ReportOptions *options)
{
    return is_for_people(options) || options->sort || options->top;
}

ResultParts report_parts(const ReportOptions *options)
{
    bool may_detail = options->detail || (options->detail_if_alone && options->format == OUTPUT_TEXT);
    if (may_detail && options->format != OUTPUT_CSV)
        return PART_ALL_METRICS | PART_SITES;
    if (is_for_people(options))
        return overview_parts(options->sort);
    return PART_ALL_METRICS | (options->format == OUTPUT_CSV && !options->detail ? 0 : PART_TRAFFIC);
}

ResultParts report_machine_parts(const ReportOptions *options)
{
    ResultParts parts = report_parts(options);
    return (parts & PART_SITES ? PART_MNEMONICS | PART_TRAFFIC : 0) |
           (parts & PART_SASS ? parts & PART_TRAFFIC : 0);
}

static double badness(const FunctionResult *function, const MetricInfo *sort)
{
    Metric usual = is_known(function->metrics[METRIC_REGISTERS]) ? METRIC_REGISTERS : METRIC_LIVE_PEAK;
    Metric metric = sort ? (Metric)(sort - metric_table) : usual;
    double value = function->metrics[metric];
    if (!is_known(value))
        return -INFINITY;
    return metric_table[metric].worse == WORSE_IF_LESS ? -value : value;
}

static int compare_rows(const void *left, const void *right)
{
    const ReportRow *a = left, *b = right;
    return a->badness != b->badness ? COMPARE(b->badness, a->badness) : COMPARE(a->position, b->position);
}

static ReportRow *row_at(const Report *report, guint index)
{
    return &g_array_index(report->rows, ReportRow, index);
}

static void free_modules_without_rows(Report *report)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (guint at = 0; at < report->rows->len; at++)
        g_hash_table_add(used, (void *)row_at(report, at)->module);
    for (guint left = report->modules.length; left; left--) {
        ModuleResult *module = g_queue_pop_head(&report->modules);
        if (g_hash_table_contains(used, module))
            g_queue_push_tail(&report->modules, module);
        else
            module_result_free(module);
    }
}

static void keep_worst(Report *report)
{
    g_array_sort(report->rows, compare_rows);
    if (report->options.top) {
        g_array_set_size(report->rows, MIN(report->rows->len, report->options.top));
        free_modules_without_rows(report);
    }
}

static int compare_by_module(const void *left, const void *right, void *ranks)
{
    return COMPARE(GPOINTER_TO_UINT(g_hash_table_lookup(ranks, ((const ReportRow *)left)->module)),
                   GPOINTER_TO_UINT(g_hash_table_lookup(ranks, ((const ReportRow *)right)->module)));
}

/* Each module is written once, in the place of its first row. Those with no row come last. */
static void write_modules(Report *report)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (guint at = report->rows->len; at-- > 0;)
        g_hash_table_insert(ranks, (void *)row_at(report, at)->module, GUINT_TO_POINTER(at));
    /* GLib's sort is stable. */
    g_array_sort_with_data(report->rows, compare_by_module, ranks);
    for (guint first = 0, end = 0; first < report->rows->len; first = end) {
        const ReportRow *rows = row_at(report, first);
        while (end < report->rows->len && row_at(report, end)->module == rows->module)
            end++;
        write_json_module(&report->json, rows->module, rows, end - first, report->options.detail);
    }
    for (GList *link = report->modules.head; link; link = link->next)
        if (!g_hash_table_contains(ranks, link->data))
            write_json_module(&report->json, link->data, NULL, 0, false);
}

static size_t function_count(const Report *report)
{
    return report->totals.kernels + report->totals.device_functions;
}

static void add_rows_to_overview(const Report *report)
{
    for (guint at = 0; at < report->rows->len; at++)
        overview_add(report->overview, row_at(report, at));
}

/* True once it is certain that the report shows only the table, with every function in it. */
static bool is_plain_table(const Report *report)
{
    const ReportOptions *options = &report->options;
    return is_for_people(options) && !options->detail && !options->top && function_count(report) > 1;
}

static void release_rows(Report *report)
{
    g_array_set_size(report->rows, 0);
    free_modules_without_rows(report);
}

static void write_document(const Report *report)
{
    const ReportOptions *options = &report->options;
    g_auto(Document) document = {options->format, .terminal = report->terminal};
    bool is_alone = function_count(report) == 1;
    bool detail = options->detail || (options->detail_if_alone && is_alone && options->format == OUTPUT_TEXT);
    if (!detail || !is_alone) {
        add_rows_to_overview(report);
        overview_write(report->overview, &document, &report->totals);
    }
    for (guint at = 0; detail && at < report->rows->len; at++)
        write_detail(&document, row_at(report, at));
}

/* Writes the rows that are held, and lets go of them. */
static void flush(Report *report)
{
    if (report->options.format == OUTPUT_JSON) {
        write_modules(report);
    } else if (report->options.format == OUTPUT_CSV) {
        for (guint at = 0; at < report->rows->len; at++)
            write_csv_row(report->terminal.stream, row_at(report, at), report->options.detail);
    } else {
        write_document(report);
    }
    release_rows(report);
}

Report *report_begin(const ReportOptions *options, const Terminal *terminal)
{
    Report *report = g_new(Report, 1);
    *report = (Report){*options,
                       *terminal,
                       {.stream = terminal->stream},
                       .rows = g_array_new(FALSE, FALSE, sizeof(ReportRow)),
                       .overview = overview_new(options->sort)};
    if (options->format == OUTPUT_JSON) {
        json_begin_output(&report->json);
        json_begin_array(&report->json, "modules");
    }
    if (options->format == OUTPUT_CSV)
        write_csv_header(terminal->stream, options->detail);
    return report;
}

static void add_function(Report *report, const ModuleResult *module, const FunctionResult *function)
{
    ReportTotals *totals = &report->totals;
    ReportRow row = {module, function, totals->modules, function_count(report),
                     badness(function, report->options.sort)};
    g_array_append_val(report->rows, row);
    totals->kernels += function->is_entry;
    totals->device_functions += !function->is_entry;
    totals->damaged += function->damaged;
    totals->measured += is_known(function->metrics[METRIC_REGISTERS]);
}

void report_add(Report *report, ModuleResult *module)
{
    report->totals.modules++;
    g_queue_push_tail(&report->modules, module);
    VECTOR_EACH (function, module->functions)
        add_function(report, module, function);
    if (!is_ordered(&report->options)) {
        flush(report);
    } else if (is_plain_table(report)) {
        add_rows_to_overview(report);
        release_rows(report);
    } else if (report->options.top && report->rows->len > 2 * (size_t)report->options.top + PRUNE_SLACK) {
        keep_worst(report);
    }
}

void report_end(Report *report)
{
    keep_worst(report);
    flush(report);
    if (report->options.format == OUTPUT_JSON)
        json_finish(&report->json);
    overview_free(report->overview);
    g_array_unref(report->rows);
    g_free(report);
}
