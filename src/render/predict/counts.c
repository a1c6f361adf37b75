/* The section of a kernel's counts for the whole launch. */
#include "render/predict/view.h"

enum {
    DIGIT_GROUP = 3
};

static bool is_pipe(Count count)
{
    return count >= COUNT_PIPE_FP32 && count <= COUNT_PIPE_CONTROL;
}

/* The requests come just before these in the table of counts. */
static bool is_part_of_requests(Count count)
{
    return count > COUNT_GLOBAL_LOAD_REQUESTS && g_str_has_suffix(count_name(count - 1), "_requests");
}

static bool is_main(Count count)
{
    return !is_pipe(count) && count != COUNT_EXCESS_SECTORS && count != COUNT_EXCESS_WAVEFRONTS &&
           count != COUNT_EXECUTED_DIVERGENT_BRANCHES;
}

static const char *format_grouped(Arena *arena, double value)
{
    g_autoptr(GString) digits = g_string_new(arena_format(arena, "%.0f", value));
    for (gssize at = (gssize)digits->len - DIGIT_GROUP; at > 0; at -= DIGIT_GROUP)
        g_string_insert_c(digits, at, ',');
    return arena_string(arena, digits->str);
}

static const char *format_total(const KernelView *view, double value)
{
    if (!is_known(value))
        return "-";
    return view->prediction->is_exact
               ? format_grouped(view->arena, value)
               : arena_format(view->arena, "~%s", format_scaled(view->arena, value, ""));
}

static const char *format_range(const KernelView *view, Count count)
{
    double least = view->prediction->counts[SCENARIO_LEAST].of[count];
    double most = view->prediction->counts[SCENARIO_MOST].of[count];
    return least < most ? arena_format(view->arena, "%s–%s", format_scaled(view->arena, least, ""),
                                       format_scaled(view->arena, most, ""))
                        : "";
}

static const char *remark_on(const KernelView *view, Count count)
{
    const double *counts = view->prediction->counts->of;
    if (is_pipe(count) && counts[COUNT_WARP_INSTRUCTIONS])
        return format_share(view->arena, counts[count] / counts[COUNT_WARP_INSTRUCTIONS]);
    if (is_part_of_requests(count) && counts[count - 1])
        return arena_format(view->arena, "%.1f for each request", counts[count] / counts[count - 1]);
    if (count == COUNT_EXECUTED_BRANCHES)
        return arena_format(view->arena, "%s efficiency",
                            format_share(view->arena, view->row->kernel->metrics[METRIC_BRANCH_EFFICIENCY]));
    return "";
}

static void add_row(const KernelView *view, Table *table, const char *const cells[4])
{
    table_add(table, STYLE_PLAIN, cells[0]);
    table_add(table, STYLE_BOLD, cells[1]);
    if (view->prediction->has_range)
        table_add(table, STYLE_WARNING, cells[2]);
    table_add(table, STYLE_DIM, cells[3]);
}

static void add_traffic(const KernelView *view, Table *table)
{
    Arena *arena = view->arena;
    const Timing *timing = &view->prediction->timing;
    const char *hits = is_known(timing->l1_hit_rate)
                           ? arena_format(arena, "~%.0f%% of loads hit L1", 100 * timing->l1_hit_rate)
                           : "";
    add_row(view, table,
            STRINGS("l2_bytes", arena_format(arena, "~%s", format_scaled(arena, timing->l2_bytes, "")), "",
                    hits));
    add_row(view, table,
            STRINGS("dram_bytes", arena_format(arena, "~%s", format_scaled(arena, timing->dram_bytes, "")),
                    "", ""));
}

static void show_pipes(const KernelView *view)
{
    const double *counts = view->prediction->counts->of;
    g_autoptr(GString) list = g_string_new(NULL);
    for (Count count = COUNT_PIPE_FP32; is_pipe(count); count++)
        if (counts[count] > 0)
            append_listed(list, ", ", "%s %s", count_name(count) + strlen("pipe_"), remark_on(view, count));
    if (list->len)
        document_line(view->document, STYLE_PLAIN, "Instructions by pipe: %s.", list->str);
}

static void show_basis(const KernelView *view)
{
    const Prediction *prediction = view->prediction;
    const char *run = prediction->is_exact ? "Every block was run, with no guess."
                      : prediction->blocks_run < prediction->blocks
                          ? arena_format(view->arena,
                                         "These are extrapolated from %" G_GUINT64_FORMAT
                                         " of %" G_GUINT64_FORMAT " blocks.",
                                         prediction->blocks_run, prediction->blocks)
                      : prediction->notes.count ? "Every block was run, with the guesses above."
                                                : "Every block was run, and long loops were extrapolated.";
    bool is_assembled = is_known(view->row->kernel->metrics[METRIC_REGISTERS]);
    document_line(view->document, STYLE_DIM, "%s The instructions are %s.", run,
                  prediction->is_from_machine_code ? "ptxas's own"
                  : is_assembled                   ? "modelled from the PTX"
                                                   : "modelled from the PTX; --ptxas gives the true ones");
}

void show_counts(const KernelView *view)
{
    const Prediction *prediction = view->prediction;
    g_auto(Table) table = prediction->has_range ? TABLE_WITH("count", ">total", ">range", "+")
                                                : TABLE_WITH("count", ">total", "+");
    for (Count count = 0; count < COUNT_COUNT; count++)
        if (prediction->counts[SCENARIO_MOST].of[count] != 0 && (view->whole->detail || is_main(count)))
            add_row(view, &table,
                    STRINGS(count_name(count), format_total(view, prediction->counts->of[count]),
                            format_range(view, count), remark_on(view, count)));
    if (has_timing(prediction))
        add_traffic(view, &table);
    document_section(view->document, "What the launch executes", &table);
    if (!view->whole->detail)
        show_pipes(view);
    show_basis(view);
}
