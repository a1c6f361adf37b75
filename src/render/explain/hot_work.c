/* The FLOPs, the bytes and the mix of the PTX's hot loop. */
#include "render/explain/view.h"
#include "results/hot_loop.h"

static const char *pipe_name(Count pipe)
{
    return count_name(pipe) + strlen("pipe_");
}

static const char *format_amount(Arena *arena, double amount)
{
    return is_known(amount) ? arena_format(arena, amount < 1000 ? "%.3g" : "%.0f", amount) : "?";
}

static void add_ratio(ExplainView *view, Table *table, const char *memory, double flops, double bytes,
                      uint32_t loop)
{
    Arena *arena = view->arena;
    double ratio = flops_per_byte(flops, bytes);
    table_add_format(table, STYLE_PLAIN, "FLOPs for each %s byte", memory);
    table_add(table, STYLE_BOLD, is_known(ratio) ? format_amount(arena, ratio) : "-");
    if (bytes == 0)
        table_add_format(table, STYLE_DIM, "it has no %s access", memory);
    else
        table_add_format(table, is_known(ratio) ? STYLE_PLAIN : STYLE_DIM, "%s FLOPs and %s bytes%s",
                         format_amount(arena, flops), format_amount(arena, bytes),
                         loop == view->hot_loop
                             ? ""
                             : arena_format(arena, ", in the loop at %s", place_of_loop(view, loop)));
}

static int compare_pipes(const void *left, const void *right, void *mix)
{
    Count a = *(const Count *)left, b = *(const Count *)right;
    const double *counts = ((const Counts *)mix)->of;
    return counts[a] != counts[b] ? COMPARE(counts[b], counts[a]) : COMPARE(a, b);
}

static void show_mix(ExplainView *view, Counts mix)
{
    Count pipes[COUNT_COUNT];
    size_t count = 0;
    for (Count pipe = COUNT_PIPE_FP32; pipe <= COUNT_PIPE_CONTROL; pipe++)
        if (mix.of[pipe] > 0)
            pipes[count++] = pipe;
    qsort_r(pipes, count, sizeof *pipes, compare_pipes, &mix);
    double total = mix.of[COUNT_WARP_INSTRUCTIONS];
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t at = 0; at < count; at++)
        append_listed(list, ", ", "%s %.0f%%", pipe_name(pipes[at]), 100 * mix.of[pipes[at]] / total);
    document_line(view->document, STYLE_PLAIN, "About %.0f machine instructions, by pipe: %s.", total,
                  list->str);
}

void show_hot_work(ExplainView *view)
{
    const HotWork *work = view->function->hot_work;
    if (!work)
        return;
    g_auto(Table) table = METRIC_TABLE;
    add_ratio(view, &table, "global", work->of_global_loop.flops, work->of_global_loop.global_bytes,
              work->global_loop);
    add_ratio(view, &table, "shared", work->own.flops, work->own.shared_bytes, view->hot_loop);
    document_section(view->document,
                     arena_format(view->arena, "One thread's iteration of the hot loop at %s",
                                  place_of_loop(view, view->hot_loop)),
                     &table);
    if (isnan(work->own.shared_bytes + work->of_global_loop.flops + work->of_global_loop.global_bytes))
        document_line(
            view->document, STYLE_DIM,
            "A ? rests on what the PTX does not tell, such as the block's shape or an inner loop's trips.");
    show_mix(view, work->mix);
    if (view->listing->visits)
        document_line(
            view->document, STYLE_DIM, "This loop is hot by the counts: %s.",
            format_executions(view->arena,
                              view->listing->visits[view->listing->loops.items[view->hot_loop].header],
                              view->function->visits.are_exact));
    else if (view->listing->loops.count > 1)
        document_line(view->document, STYLE_DIM, "That this loop is hot is a guess%s.",
                      view->function->is_entry && !view->function->launch.grid.x
                          ? "; with --grid and --block, it is counted"
                          : "");
}

void write_json_hot_work(JsonWriter *json, const FunctionResult *function)
{
    const HotWork *work = function->hot_work;
    if (!work) {
        JSON_ADD(json, json_unknown("hot_loop_work"));
        return;
    }
    json_begin_object(json, "hot_loop_work");
    JSON_ADD(json, json_number("flops", work->own.flops), json_number("global_bytes", work->own.global_bytes),
             json_number("shared_bytes", work->own.shared_bytes),
             json_number("flops_per_global_byte",
                         flops_per_byte(work->of_global_loop.flops, work->of_global_loop.global_bytes)),
             json_index("global_loop", work->global_loop),
             json_number("flops_per_shared_byte", flops_per_byte(work->own.flops, work->own.shared_bytes)));
    json_begin_object(json, "pipes");
    for (Count pipe = COUNT_PIPE_FP32; pipe <= COUNT_PIPE_CONTROL; pipe++)
        JSON_ADD(json, json_number(pipe_name(pipe), work->mix.of[pipe]));
    json_end(json);
    json_end(json);
}
