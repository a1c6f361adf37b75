/* Draws the live registers along the function as a bar chart. */
#include "render/explain/view.h"
#include "results/hot_loop.h"

enum {
    ROWS = 4,
    MOST_COLUMNS = 72,
    FEWEST_COLUMNS = 20,
    MARGIN = 8, /* the indent, the scale and the axis */
};

typedef struct {
    uint32_t live;
    bool in_loop, in_hot_loop, has_peak;
} ChartColumn;

typedef struct {
    const Terminal *terminal;
    ChartColumn columns[MOST_COLUMNS];
    uint32_t count, peak;
} Chart;

/* In a short function an instruction fills several columns, and in a long one it shares a column. */
static void plot(Chart *chart, const ExplainView *view, uint32_t id, bool in_loop, bool in_hot_loop)
{
    uint64_t total = view->listing->instructions.count;
    const Peak *peak = &view->explanation->peak;
    uint64_t first = (uint64_t)id * chart->count / total;
    for (uint64_t at = first; at < MAX(first + 1, ((uint64_t)id + 1) * chart->count / total); at++) {
        ChartColumn *column = &chart->columns[at];
        uint32_t live =
            id == peak->instruction ? peak->live : view->listing->instructions.items[id].live.units;
        column->live = MAX(column->live, live);
        column->in_loop |= in_loop;
        column->in_hot_loop |= in_hot_loop;
        column->has_peak |= id == peak->instruction && at == first;
    }
}

static void draw_row(const Chart *chart, uint32_t row)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint32_t at = 0; at < chart->count; at++) {
        uint64_t height =
            ((uint64_t)chart->columns[at].live * ROWS * EIGHTHS + chart->peak - 1) / chart->peak;
        uint64_t below = (uint64_t)row * EIGHTHS;
        g_string_append(line, bars[height <= below ? 0 : MIN(height - below, EIGHTHS)]);
    }
    if (row == ROWS - 1)
        terminal_print(chart->terminal, STYLE_DIM, "%*u ┤", MARGIN - 2, chart->peak);
    else
        terminal_print(chart->terminal, STYLE_DIM, "%*s │", MARGIN - 2, "");
    terminal_print(chart->terminal, STYLE_ACCENT, "%s", g_strchomp(line->str));
    fputc('\n', chart->terminal->stream);
}

static void draw_axis(const Chart *chart)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const ChartColumn *column = chart->columns; column < chart->columns + chart->count; column++)
        g_string_append(line, column->has_peak      ? "▲"
                              : column->in_hot_loop ? "═"
                              : column->in_loop     ? "━"
                                                    : "─");
    terminal_print(chart->terminal, STYLE_DIM, "%*u └%s", MARGIN - 2, 0U, line->str);
    fputc('\n', chart->terminal->stream);
}

void show_chart(ExplainView *view)
{
    const Listing *listing = view->listing;
    const Terminal *terminal = &view->document->terminal;
    if (!listing || !view->explanation->peak.live)
        return;
    uint32_t width = terminal->width ? terminal->width : UINT32_MAX;
    Chart chart = {terminal, .count = CLAMP(width, MARGIN + FEWEST_COLUMNS, MARGIN + MOST_COLUMNS) - MARGIN,
                   .peak = view->explanation->peak.live};
    uint32_t hot_loops = view->hot_loop == NONE ? 0 : loop_nest_size(listing, view->hot_loop);
    VECTOR_EACH (block, listing->blocks)
        for (uint32_t id = block->begin; id < block->end; id++)
            plot(&chart, view, id, block->loop != NONE, block->loop - view->hot_loop < hot_loops);
    bool needs_range = view->function->is_machine_code || !has_line_information(listing);
    document_heading(view->document, "Live registers along %s%s (▲ peak%s%s)",
                     view->function->is_machine_code ? "the machine code, " : "",
                     needs_range ? code_place(view, 0, listing->instructions.count - 1) : "the PTX",
                     view->hot_loop == NONE ? "" : ", ═ hot loop",
                     listing->loops.count > hot_loops ? ", ━ other loops" : "");
    for (uint32_t row = ROWS; row-- > 0;)
        draw_row(&chart, row);
    draw_axis(&chart);
}
