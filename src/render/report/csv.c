/* The report as CSV, with a row for each function. What is not known is an empty field. */
#include "render/escape.h"
#include "render/report/formats.h"
#include "results/figures.h"

static void write_text(FILE *stream, const char *text)
{
    putc_unlocked(',', stream);
    csv_write_field(stream, text);
}

static void write_number(FILE *stream, double value)
{
    putc_unlocked(',', stream);
    if (is_integer(value))
        write_integer(stream, (int64_t)value);
    else if (isfinite(value))
        fprintf(stream, "%.15g", value);
}

static void write_metric(FILE *stream, Metric metric, double value)
{
    if (metric_table[metric].type == METRIC_TYPE_CHOICE)
        write_text(stream, metric_choice_name(metric, value));
    else
        write_number(stream, value);
}

static void write_tensor(FILE *stream, const FunctionResult *function)
{
    g_autoptr(GString) list = g_string_new(NULL);
    VECTOR_EACH (use, function->tensor)
        append_listed(list, " ", "%s%s.%s.%s.%s.%s=%u", or_unknown(use->family),
                      use->sparse == 1 ? ".sp" : "", or_unknown(use->shape), or_unknown(use->accumulator),
                      or_unknown(use->a), or_unknown(use->b), use->count);
    write_text(stream, list->str);
}

static void write_traffic(FILE *stream, const FunctionResult *function)
{
    g_autoptr(GString) list = g_string_new(NULL);
    VECTOR_EACH (traffic, function->traffic) {
        append_listed(list, " ", "%s.%s", space_name(traffic->space), access_kind_name(traffic->kind));
        if (traffic->vector > 1)
            g_string_append_printf(list, ".v%u", traffic->vector);
        if (traffic->bytes)
            g_string_append_printf(list, ".%uB", traffic->bytes);
        g_string_append_printf(list, "=%u", traffic->count);
    }
    write_text(stream, list->str);
}

static void write_calls(FILE *stream, const FunctionResult *function)
{
    g_autoptr(GString) list = g_string_new(NULL);
    VECTOR_EACH (call, function->calls)
        append_listed(list, " ", "%s=%u", or_unknown(call->callee), call->count);
    write_text(stream, list->str);
}

static void write_details(FILE *stream, const FunctionResult *function)
{
    const SourceLocation *peak = location_outermost(function->peak_source);
    write_text(stream, peak ? peak->file : NULL);
    write_number(stream, peak ? peak->line : UNKNOWN);
    write_tensor(stream, function);
    write_traffic(stream, function);
    write_calls(stream, function);
}

void write_csv_header(FILE *stream, bool detail)
{
    fputs("source,target,ptx_version,name,demangled,kind,line,damaged", stream);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        write_text(stream, metric_table[metric].name);
    fputs(",linked,variant,ptxas_version", stream);
    fputs(detail ? ",live_peak_source_file,live_peak_source_line,tensor,traffic,call_sites\n" : "\n", stream);
}

void write_csv_row(FILE *stream, const ReportRow *row, bool detail)
{
    const FunctionResult *function = row->function;
    csv_write_field(stream, row->module->source);
    write_text(stream, row->module->target);
    write_text(stream, row->module->ptx_version);
    write_text(stream, function->name);
    write_text(stream, function->demangled);
    write_text(stream, function_kind_name(function));
    write_number(stream, function->line ? function->line : UNKNOWN);
    write_number(stream, function->damaged);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        write_metric(stream, metric, function->metrics[metric]);
    write_number(stream, function_linked(function));
    write_text(stream, row->module->variant);
    write_text(stream, row->module->toolchain.version);
    if (detail)
        write_details(stream, function);
    fputc('\n', stream);
}
