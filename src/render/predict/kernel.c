/* One kernel's prediction: its time, what limits it, and how it fills the GPU. */
#include "render/predict/view.h"
#include "render/report/sections.h"

enum {
    BAR_CELLS = 25,
};

/* Smaller shares are shown only with --detail. */
static const double LEAST_USAGE = 0.03, LEAST_TAIL = 0.02;

const char *format_registers(Arena *arena, const FunctionResult *kernel)
{
    return format_function_metric(arena, kernel, best_registers_metric(kernel));
}

const char *format_occupancy(Arena *arena, const FunctionResult *kernel)
{
    return arena_format(arena, "%s%s", is_known(kernel->metrics[METRIC_REGISTERS]) ? "" : "~",
                        format_share(arena, kernel->prediction->timing.occupancy));
}

static const char *describe_waste(Arena *arena, double excess, double all, const char *what)
{
    return excess >= 0.1 * all && excess > 0
               ? arena_format(arena, " %s of %s.", format_share(arena, excess / all), what)
               : "";
}

/* A sentence on what the kernel wastes of its bottleneck, with a space before it; or "". */
static const char *describe_cause(Arena *arena, const Prediction *prediction)
{
    const double *counts = prediction->counts->of;
    Limit limit = prediction->timing.bottleneck;
    if (limit == LIMIT_SHARED)
        return describe_waste(arena, counts[COUNT_EXCESS_WAVEFRONTS],
                              counts[COUNT_SHARED_LOAD_WAVEFRONTS] + counts[COUNT_SHARED_STORE_WAVEFRONTS] +
                                  counts[COUNT_SHARED_ATOMIC_WAVEFRONTS] +
                                  counts[COUNT_SHARED_COPY_WAVEFRONTS],
                              "its wavefronts come from bank conflicts");
    if (limit == LIMIT_L1 || limit == LIMIT_L2 || limit == LIMIT_DRAM)
        return describe_waste(arena, counts[COUNT_EXCESS_SECTORS],
                              counts[COUNT_GLOBAL_LOAD_SECTORS] + counts[COUNT_GLOBAL_STORE_SECTORS] +
                                  counts[COUNT_GLOBAL_ATOMIC_SECTORS],
                              "its global sectors come from accesses that are not coalesced");
    return "";
}

const char *describe_bottleneck(Arena *arena, const Prediction *prediction)
{
    const Timing *timing = &prediction->timing;
    const char *share = format_share(arena, timing->usage[timing->bottleneck]);
    if (timing->bottleneck == LIMIT_LATENCY)
        return "The bottleneck is latency: its warps wait for longer than the other resident warps can hide.";
    if (timing->bottleneck == LIMIT_LAUNCH)
        return arena_format(
            arena, "The bottleneck is launching: starting the kernel and its blocks takes %s of the time.",
            share);
    return arena_format(arena, "The bottleneck is %s, busy for %s of the time%s.%s",
                        limit_table[timing->bottleneck].title, share,
                        (double)prediction->blocks < timing->gpu->multiprocessors &&
                                timing->bottleneck < LIMIT_L2
                            ? " on average over all SMs, of which some have no block"
                            : "",
                        describe_cause(arena, prediction));
}

static void show_rates(const KernelView *view)
{
    Arena *arena = view->arena;
    const Timing *timing = &view->prediction->timing;
    double seconds = timing->us / 1e6, flops = counts_flops(view->prediction->counts);
    const char *arithmetic = flops > 0
                                 ? arena_format(arena, "~%s (%s of the peak) and ",
                                                format_scaled(arena, flops / seconds, "FLOP/s"),
                                                format_share(arena, flops / seconds / timing->peak_flops))
                                 : "";
    document_line(view->document, STYLE_PLAIN,
                  "That is %s~%s of DRAM (%s of the peak). A plain roofline gives %s.", arithmetic,
                  format_scaled(arena, timing->dram_bytes / seconds, "B/s"),
                  format_share(arena, timing->dram_bytes / seconds / (timing->gpu->dram_gigabytes * 1e9)),
                  format_microseconds(arena, timing->roofline_us));
}

static void show_time(const KernelView *view)
{
    Arena *arena = view->arena;
    const Timing *timing = &view->prediction->timing;
    document_heading(view->document, "Estimated time on %s", format_gpu(arena, timing->gpu));
    document_line(view->document, STYLE_BOLD, "~%s, with an %.0f%% interval of %s",
                  format_microseconds(arena, timing->us), 100 * INTERVAL_COVERAGE,
                  format_time_interval(arena, timing->low_us, timing->us, timing->high_us));
    document_line(view->document, STYLE_PLAIN, "%s", describe_bottleneck(arena, view->prediction));
    show_rates(view);
    if (timing->unchecked)
        document_line(view->document, STYLE_WARNING, "Never checked against hardware: %s.",
                      timing->unchecked);
}

static const char *bar_of(Arena *arena, double share)
{
    return draw_bar(arena, BAR_CELLS, (uint64_t)lround(fmax(share, 0) * BAR_CELLS * EIGHTHS), "·");
}

static int compare_usage(const void *left, const void *right)
{
    const double *a = *(const double *const *)left;
    const double *b = *(const double *const *)right;
    return *a != *b ? COMPARE(*b, *a) : COMPARE(a, b);
}

static void show_limits(const KernelView *view)
{
    const Timing *timing = &view->prediction->timing;
    const double *order[LIMIT_COUNT];
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        order[limit] = &timing->usage[limit];
    qsort((void *)order, LIMIT_COUNT, sizeof *order, compare_usage);
    g_auto(Table) table = TABLE_WITH("limit", "", ">busy", "");
    for (size_t at = 0; at < LIMIT_COUNT; at++) {
        Limit limit = (Limit)(order[at] - timing->usage);
        bool is_bottleneck = limit == timing->bottleneck;
        if (!is_bottleneck && (view->whole->detail ? *order[at] == 0 : *order[at] < LEAST_USAGE))
            continue;
        table_add(&table, is_bottleneck ? STYLE_BOLD : STYLE_PLAIN, limit_table[limit].title);
        table_add(&table, is_bottleneck ? STYLE_WARNING : STYLE_ACCENT, bar_of(view->arena, *order[at]));
        table_add(&table, STYLE_PLAIN, format_share(view->arena, *order[at]));
        table_add(&table, STYLE_BOLD, is_bottleneck ? "bottleneck" : "");
    }
    document_section(view->document, "How near it is to each limit", &table);
}

static void show_waves(const KernelView *view)
{
    Arena *arena = view->arena;
    const Timing *timing = &view->prediction->timing;
    uint64_t blocks = view->prediction->blocks;
    double sms = timing->gpu->multiprocessors;
    const char *count = format_count(arena, blocks, "block");
    if ((double)blocks < sms)
        document_line(view->document, STYLE_WARNING, "With %s, at least %.0f of the %.0f SMs stay idle.",
                      count, sms - (double)blocks, sms);
    else if (timing->waves <= 1)
        document_line(view->document, STYLE_PLAIN, "Its %s fill %s of one wave on %.0f SMs.", count,
                      format_share(arena, timing->waves), sms);
    else
        document_line(
            view->document, STYLE_PLAIN, "Its %s run in %.*f waves on %.0f SMs.%s", count,
            timing->waves < 10 ? 2 : 1, timing->waves, sms,
            timing->tail < LEAST_TAIL
                ? ""
                : arena_format(arena,
                               " The tail, in which the last wave is part-filled, wastes %s of the time.",
                               format_share(arena, timing->tail)));
}

static void show_residency(const KernelView *view)
{
    const FunctionResult *kernel = view->row->kernel;
    const Timing *timing = &view->prediction->timing;
    document_heading(view->document, "Occupancy and waves");
    document_line(
        view->document, STYLE_PLAIN, "An SM can hold %s with %s registers: %s occupancy, limited by %s.",
        format_count(view->arena, timing->resident_blocks, "block"), format_registers(view->arena, kernel),
        format_occupancy(view->arena, kernel), metric_choice_name(METRIC_OCCUPANCY_LIMITER, timing->limiter));
    show_waves(view);
}

static void show_notes(const KernelView *view)
{
    if (view->prediction->notes.count)
        document_heading(view->document, "What was guessed or left out");
    VECTOR_EACH (note, view->prediction->notes)
        document_bullet(view->document, NULL, *note, NULL);
}

void show_kernel(Document *document, const PredictView *view, const PredictRow *row)
{
    g_auto(Arena) arena = {0};
    const Prediction *prediction = row->kernel->prediction;
    KernelView kernel = {document, &arena, view, row, prediction};
    show_identity(&(FunctionView){document, &arena, row->module, .function = row->kernel});
    if (!has_timing(prediction))
        document_line(document, STYLE_BAD, "%s: %s.",
                      has_counts(prediction) ? "It has no time" : "Not predicted",
                      why_unpredicted(row->kernel));
    if (!has_counts(prediction))
        return;
    if (has_timing(prediction))
        show_time(&kernel);
    show_notes(&kernel);
    if (has_timing(prediction)) {
        show_limits(&kernel);
        show_residency(&kernel);
    }
    show_counts(&kernel);
    show_costs(&kernel);
}
