#include "render/report/view.h"

#include "results/figures.h"

double view_take(View *view, Metric metric)
{
    view->shown[metric] = true;
    return view->function->metrics[metric];
}

const char *view_take_count(View *view, Metric metric, const char *noun)
{
    return format_count(&view->arena, (size_t)view_take(view, metric), noun);
}

Table table_with(const char *const *titles)
{
    Table table = {0};
    for (; *titles; titles++) {
        bool is_number = **titles == '>';
        table_add_column(&table, *titles + is_number, is_number ? ALIGN_RIGHT : ALIGN_LEFT,
                         is_number ? ELIDE_NEVER : ELIDE_END);
    }
    return table;
}

void table_add_number(Table *table, double value)
{
    if (is_known(value))
        table_add_format(table, STYLE_PLAIN, "%.0f", value);
    else
        table_add(table, STYLE_DIM, "-");
}

void view_add_metric(View *view, Table *table, Metric metric, const char *remark)
{
    double value = view_take(view, metric);
    if (!is_known(value))
        return;
    table_add(table, STYLE_PLAIN, metric_table[metric].name);
    table_add(table, STYLE_BOLD, format_function_metric(&view->arena, view->function, metric));
    table_add(table, remark ? STYLE_PLAIN : STYLE_DIM, remark ? remark : metric_table[metric].help);
}

void view_add_nonzero(View *view, Table *table, Metric metric, const char *remark)
{
    if (view_take(view, metric) != 0)
        view_add_metric(view, table, metric, remark);
}

void view_section(View *view, const char *heading, Table *table)
{
    if (!table->cells.count)
        return;
    page_heading(view->page, heading);
    page_table(view->page, table);
}
