/* Predictions as JSON and as CSV, which have the same figures for each kernel. */
#include "render/predict/figures.h"
#include "render/predict/predict.h"
#include "results/figures.h"

enum {
    MOST_LINES = 10 /* without --detail, since code with no line information has one for each instruction */
};

static void forget_from(Figures *figures, uint32_t first)
{
    for (uint32_t at = first; at < figures->count; at++)
        figures->items[at] = json_unknown(figures->items[at].key);
}

static JsonItem metric_item(const FunctionResult *kernel, Metric metric)
{
    return json_number(metric_table[metric].name, kernel->metrics[metric]);
}

static void add_counted(Arena *arena, Figures *figures, const FunctionResult *kernel,
                        const Prediction *prediction)
{
    ADD_FIGURES(arena, figures, json_flag("from_machine_code", prediction->is_from_machine_code),
                json_number("blocks", (double)prediction->blocks),
                json_number("blocks_run", (double)prediction->blocks_run));
    for (Count count = 0; count < COUNT_COUNT; count++)
        ADD_FIGURES(arena, figures, json_number(count_name(count), prediction->counts->of[count]));
    ADD_FIGURES(arena, figures, metric_item(kernel, METRIC_BRANCH_EFFICIENCY));
}

static void add_timed(Arena *arena, Figures *figures, const Timing *timing)
{
    ADD_FIGURES(arena, figures, json_number("time_us", timing->us),
                json_number("time_low_us", timing->low_us), json_number("time_high_us", timing->high_us),
                json_text("bottleneck", limit_table[timing->bottleneck].name),
                json_text("unchecked", timing->unchecked), json_number("roofline_us", timing->roofline_us),
                json_number("dram_bytes", timing->dram_bytes), json_number("l2_bytes", timing->l2_bytes),
                json_number("l1_hit_rate", timing->l1_hit_rate),
                json_number("resident_blocks", timing->resident_blocks),
                json_number("occupancy", timing->occupancy),
                json_text("occupancy_limiter", metric_choice_name(METRIC_OCCUPANCY_LIMITER, timing->limiter)),
                json_number("waves", timing->waves), json_number("tail", timing->tail));
}

/* Every kernel has the same keys. */
static Figures figures_of(Arena *arena, const Gpu *gpu, const PredictRow *row)
{
    static const Prediction nothing;
    const FunctionResult *kernel = row->kernel;
    const Prediction *prediction = has_counts(kernel->prediction) ? kernel->prediction : &nothing;
    Figures figures = {0};
    ADD_FIGURES(arena, &figures, json_text("name", kernel->name), json_text("demangled", kernel->demangled),
                json_text("target", row->module->target), json_text("source", row->module->source),
                json_text("variant", row->module->variant), json_text("gpu", gpu->id),
                json_text("error", why_unpredicted(kernel)), json_flag("exact", prediction->is_exact),
                metric_item(kernel, METRIC_REGISTERS), metric_item(kernel, METRIC_REGISTERS_ESTIMATED));
    uint32_t first = figures.count;
    add_timed(arena, &figures, &prediction->timing);
    if (!has_timing(kernel->prediction))
        forget_from(&figures, first);
    first = figures.count;
    add_counted(arena, &figures, kernel, prediction);
    if (!has_counts(kernel->prediction))
        forget_from(&figures, first);
    return figures;
}

static void write_counts(JsonWriter *json, const Counts *counts)
{
    for (Count count = 0; count < COUNT_COUNT; count++)
        JSON_ADD(json, json_number(count_name(count), round(counts->of[count])));
}

static void write_limits(JsonWriter *json, const Prediction *prediction)
{
    if (!has_timing(prediction)) {
        JSON_ADD(json, json_unknown("limits"));
        return;
    }
    json_begin_object(json, "limits");
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        JSON_ADD(json, json_number(limit_table[limit].name, prediction->timing.usage[limit]));
    json_end(json);
}

static void write_ranges(JsonWriter *json, const Prediction *prediction)
{
    json_begin_object(json, "ranges");
    for (Count count = 0; prediction->has_range && count < COUNT_COUNT; count++) {
        double least = prediction->counts[SCENARIO_LEAST].of[count];
        double most = prediction->counts[SCENARIO_MOST].of[count];
        if (least < most)
            JSON_ADD_ARRAY(json, count_name(count), json_number(NULL, least), json_number(NULL, most));
    }
    json_end(json);
}

static void write_costs(JsonWriter *json, const Prediction *prediction, bool detail)
{
    JSON_EACH (json, "loops", loop, prediction->loops) {
        JSON_ADD(json, json_text("function", loop->function), json_number("line", loop->line),
                 json_location("location", loop->source), json_index("parent", loop->parent),
                 json_number("depth", loop->depth), json_number("trips", loop->trips),
                 json_number("share", loop->share), json_number("own_share", loop->own_share));
        write_counts(json, &loop->counts);
    }
    SPAN(const LineProfile)
    lines = {.items = prediction->lines.items,
             .count = MIN(prediction->lines.count, detail ? UINT32_MAX : MOST_LINES)};
    JSON_EACH (json, "lines", line, lines) {
        JSON_ADD(json, json_number("line", line->line), json_location("location", line->source),
                 json_index("loop", line->loop), json_text("mnemonic", line->mnemonic),
                 json_number("share", line->share));
        write_counts(json, &line->counts);
    }
    JSON_ADD(json, json_number("lines_left_out", prediction->lines.count - lines.count));
    JSON_EACH (json, "gains", gain, prediction->gains)
        JSON_ADD(json, json_text("kind", gain->is_conflict ? "bank_conflict" : "uncoalesced"),
                 json_number("line", gain->line), json_location("location", gain->source),
                 json_text("mnemonic", gain->mnemonic), json_number("copies", gain->copies),
                 json_number("per_request", gain->each), json_number("needed", gain->needed),
                 json_flag("guessed", gain->is_guessed),
                 json_number("time_us", has_timing(prediction) ? gain->time_us : UNKNOWN));
}

static void write_kernel(JsonWriter *json, const PredictView *view, const PredictRow *row)
{
    g_auto(Arena) arena = {0};
    const Prediction *prediction = row->kernel->prediction;
    Figures figures = figures_of(&arena, view->gpu, row);
    json_add_items(json, figures.items, figures.count);
    json_add_shape(json, "block", row->kernel->launch.block);
    json_add_shape(json, "grid", row->kernel->launch.grid);
    write_limits(json, prediction);
    json_add_texts(json, "notes", prediction ? prediction->notes.items : NULL,
                   prediction ? prediction->notes.count : 0);
    if (!has_counts(prediction)) {
        JSON_ADD(json, json_unknown("ranges"), json_unknown("loops"), json_unknown("lines"),
                 json_unknown("lines_left_out"), json_unknown("gains"));
        return;
    }
    write_ranges(json, prediction);
    write_costs(json, prediction, view->detail);
}

void predict_write_json(const PredictView *view, FILE *stream)
{
    static const char *const estimates[] = {
        "time_us",  "time_low_us", "time_high_us", "bottleneck", "roofline_us", "dram_bytes",
        "l2_bytes", "l1_hit_rate", "tail",         "limits",     "gains",       "registers_estimated"};
    JsonWriter json = {stream, .line_depth = 1};
    json_begin_output(&json);
    json_add_texts(&json, "estimates", estimates, G_N_ELEMENTS(estimates));
    json.line_depth = 2;
    JSON_ADD(&json, json_number("interval_coverage", INTERVAL_COVERAGE),
             json_number("kernels_left_out", (double)view->left_out));
    JSON_EACH (&json, "kernels", row, view->rows)
        write_kernel(&json, view, row);
    json_finish(&json);
}

/* The limits and the notes, which JSON nests, are flat here. */
static Figures csv_figures_of(Arena *arena, const Gpu *gpu, const PredictRow *row)
{
    const Prediction *prediction = row->kernel->prediction;
    Figures figures = figures_of(arena, gpu, row);
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        ADD_FIGURES(arena, &figures,
                    json_number(arena_format(arena, "limit_%s", limit_table[limit].name),
                                has_timing(prediction) ? prediction->timing.usage[limit] : UNKNOWN));
    g_autoptr(GString) notes = g_string_new(NULL);
    for (uint32_t at = 0; prediction && at < prediction->notes.count; at++)
        append_listed(notes, " ", "%s", prediction->notes.items[at]);
    ADD_FIGURES(arena, &figures, json_text("notes", arena_string(arena, notes->str)));
    return figures;
}

static void write_row(FILE *stream, const Gpu *gpu, const PredictRow *row, bool is_header)
{
    g_auto(Arena) arena = {0};
    write_csv_figures(stream, csv_figures_of(&arena, gpu, row), is_header);
}

void predict_write_csv(const PredictView *view, FILE *stream)
{
    static const ModuleResult nowhere;
    FunctionResult blank = function_result_of("", "", true);
    write_row(stream, view->gpu, &(PredictRow){.module = &nowhere, .kernel = &blank}, true);
    VECTOR_EACH (row, view->rows)
        write_row(stream, view->gpu, row, false);
}
