/* The writers to which report.c hands its functions. */
#pragma once

#include "render/json.h"
#include "render/report/report.h"

typedef struct {
    const ModuleResult *module;
    const FunctionResult *function;
    size_t module_number, position; /* in the input */
    double badness;                 /* the worst function has the most; -INFINITY if it is not known */
} ReportRow;

/* These count all that was read, whether it is shown or not. */
typedef struct {
    size_t modules, kernels, device_functions, damaged;
    size_t measured; /* functions that have ptxas's register count */
} ReportTotals;

void write_json_module(JsonWriter *json, const ModuleResult *module, const ReportRow *rows, size_t count,
                       bool detail);
void write_json_function(JsonWriter *json, const ModuleResult *module, const FunctionResult *function,
                         bool detail);

void write_csv_header(FILE *stream, bool detail);
void write_csv_row(FILE *stream, const ReportRow *row, bool detail);

/* The table with a row for each function. It copies the little that it shows, so modules need not last. */
typedef struct Overview Overview;

/* The producers of the table's columns. */
ResultParts overview_parts(const MetricInfo *sort);

/* The table always has a column for `sort`, unless that is NULL. */
Overview *overview_new(const MetricInfo *sort);
void overview_add(Overview *overview, const ReportRow *row);
/* Writes the rows, worst first and otherwise in the order of their adding, and a summary below them. */
void overview_write(Overview *overview, Document *document, const ReportTotals *totals);
void overview_free(Overview *overview);

/* Writes all the sections about one function. */
void write_detail(Document *document, const ReportRow *row);
