/* Boils each function down to its line of the report's table. */
#include "render/report/overview.h"
#include "render/report/report.h"
#include "results/figures.h"

static const Column usual_columns[] = {
    {"regs", METRIC_REGISTERS, 0, .showing = SHOW_IF_KNOWN},
    {"est", METRIC_REGISTERS_ESTIMATED, 2, .showing = SHOW_IF_KNOWN},
    {"live", METRIC_LIVE_PEAK, 0, .showing = SHOW_IF_KNOWN},
    {"spill-st", METRIC_SPILL_STORE_BYTES, 1, .showing = WARN_IF_NONZERO},
    {"spill-ld", METRIC_SPILL_LOAD_BYTES, 6, .showing = WARN_IF_NONZERO},
    {"spills", METRIC_SPILL_INSTRUCTIONS, 3, .showing = WARN_IF_NONZERO},
    {"stack", METRIC_STACK_BYTES, 1, .showing = WARN_IF_NONZERO},
    {"occ", METRIC_OCCUPANCY, 2, .showing = SHOW_IF_KNOWN},
    {"instrs", METRIC_INSTRUCTIONS, 3, .showing = SHOW_IF_KNOWN},
    {"loops", METRIC_LOOPS, 9, .showing = SHOW_IF_KNOWN},
    {"branches", METRIC_BRANCHES, 10, .showing = SHOW_IF_KNOWN},
    {"diverg", METRIC_DIVERGENT_BRANCHES, 4, .showing = SHOW_IF_KNOWN},
    {"shared", METRIC_SHARED_BYTES, 5, .showing = SHOW_IF_NONZERO},
    {"smem", METRIC_STATIC_SHARED_BYTES, 8, .showing = SHOW_IF_NONZERO},
    {"dyn-smem", METRIC_DYNAMIC_SHARED_BYTES, 8, .showing = SHOW_IF_NONZERO},
    {"local", METRIC_LOCAL_BYTES, 4, .showing = WARN_IF_NONZERO},
    {"tensor", METRIC_TENSOR_OPS, 7, .showing = SHOW_IF_NONZERO},
    {"f64", METRIC_F64_OPS, 8, .showing = SHOW_IF_NONZERO},
};

_Static_assert(G_N_ELEMENTS(usual_columns) < MOST_COLUMNS, "a line has room for these and the sorted one");

const MetricInfo *report_column_metric(Text title)
{
    for (size_t i = 0; i < G_N_ELEMENTS(usual_columns); i++)
        if (text_is(title, usual_columns[i].title))
            return &metric_table[usual_columns[i].metric];
    return NULL;
}

static void add_column(Overview *overview, Column column)
{
    column.place = overview->columns.count;
    column.width = TABLE_GAP + strlen(column.title);
    VECTOR_PUSH(&overview->arena, overview->columns, column);
}

static Column sorted_column(const MetricInfo *sort)
{
    Column column = {.title = sort->name, .metric = (Metric)(sort - metric_table)};
    for (size_t i = 0; i < G_N_ELEMENTS(usual_columns); i++)
        if (usual_columns[i].metric == column.metric)
            column = usual_columns[i];
    column.rank = 0;
    column.is_telling = true;
    return column;
}

Overview *overview_new(const MetricInfo *sort)
{
    Overview *overview = g_new(Overview, 1);
    *overview = (Overview){.sort = sort,
                           .lines = g_array_new(FALSE, FALSE, sizeof(Line)),
                           .origins = g_hash_table_new(NULL, NULL)};
    if (sort)
        add_column(overview, sorted_column(sort));
    for (size_t i = 0; i < G_N_ELEMENTS(usual_columns); i++)
        if (&metric_table[usual_columns[i].metric] != sort)
            add_column(overview, usual_columns[i]);
    return overview;
}

void overview_free(Overview *overview)
{
    g_hash_table_unref(overview->origins);
    g_array_unref(overview->lines);
    arena_free(&overview->scratch);
    arena_free(&overview->arena);
    g_free(overview);
}

static uint32_t keep_text(Overview *overview, const char *text)
{
    uint32_t id = interner_find(&overview->texts, text_of(text));
    if (id != NONE)
        return id;
    return interner_add(&overview->texts, &overview->arena, text_of(arena_string(&overview->arena, text)));
}

static const Origin *keep_origin(Overview *overview, const Row *row)
{
    Arena *arena = &overview->arena;
    Origin *origin = g_hash_table_lookup(overview->origins, GSIZE_TO_POINTER(row->module_number));
    if (origin)
        return origin;
    origin = ARENA_ARRAY(arena, Origin, 1);
    *origin = (Origin){arena_string(arena, row->module->source), arena_string(arena, row->module->target),
                       arena_string(arena, row->module->variant)};
    g_hash_table_insert(overview->origins, GSIZE_TO_POINTER(row->module_number), origin);
    return origin;
}

static const char *function_note(const FunctionResult *function)
{
    if (!function->damaged && function->linkage == LINKAGE_PENDING)
        return "unlinked";
    if (warns_of_spills(function))
        return "may spill";
    return function->damaged ? "damaged" : function->is_entry ? "" : "func";
}

static void keep_figure(Overview *overview, Line *line, Column *column, const FunctionResult *function)
{
    double value = function->metrics[column->metric];
    const char *marks = figure_marks(function, column->metric);
    bool is_same = is_known(value) ? value == column->last.value : !is_known(column->last.value);
    if (!is_same || marks != column->last.marks) {
        const char *figure = format_function_metric(&overview->scratch, function, column->metric);
        size_t width = TABLE_GAP + display_width(figure);
        column->width = MAX(column->width, width);
        column->last.value = value;
        column->last.marks = marks;
        column->last.text = keep_text(overview, figure);
    }
    line->figures[column->place] = column->last.text;
    line->above_zero |= (uint32_t)(value > 0) << column->place;
    column->is_telling |= column->showing == SHOW_IF_KNOWN ? is_known(value) : value > 0;
}

void overview_add(Overview *overview, const Row *row)
{
    const FunctionResult *function = row->function;
    uint32_t name = keep_text(overview, function->demangled);
    Line line = {.name = interner_text(&overview->texts, name).data,
                 .note = function_note(function),
                 .origin = keep_origin(overview, row),
                 .badness = row->badness,
                 .line = function->line,
                 .damaged = function->damaged};
    VECTOR_EACH (column, overview->columns)
        keep_figure(overview, &line, column, function);
    g_array_append_val(overview->lines, line);
    arena_reset(&overview->scratch);
}
