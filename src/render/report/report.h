/* The report, in each of its formats. JSON and CSV in input order are written as the modules arrive, and a
   plain table keeps only its rows. Any other report holds the modules that it may show until the end. */
#pragma once

#include "render/document.h"
#include "results/results.h"

typedef struct {
    OutputFormat format;
    bool detail;
    bool detail_if_alone;   /* text shows the detail if there is just one function */
    const MetricInfo *sort; /* NULL sorts by registers where they were measured, and else by live_peak */
    unsigned top;           /* 0 keeps every function */
} ReportOptions;

typedef struct Report Report;

/* What the pipeline must build for such a report. */
ResultParts report_parts(const ReportOptions *options);
ResultParts report_machine_parts(const ReportOptions *options);

/* The metric that the table shows under a title such as "regs", or NULL. */
const MetricInfo *report_column_metric(Text title);

Report *report_begin(const ReportOptions *options, const Terminal *terminal);
/* Takes over the module. */
void report_add(Report *report, ModuleResult *module);
/* Writes what is left, and frees the report. */
void report_end(Report *report);
