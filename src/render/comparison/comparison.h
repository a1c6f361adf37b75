/* What `check` and `diff` write. */
#pragma once

#include "gate/comparison.h"
#include "render/document.h"

typedef struct {
    OutputFormat format; /* text, Markdown, JSON or, for a check, JUnit */
    uint32_t top;        /* the most rows in each list of a diff */

    /* The rest is for a check. */
    const char *baseline, *accept_command; /* each may be NULL */
    bool updates, ratchets; /* the baseline was to be rewritten, with every change or with the improvements */
    bool is_accepted;       /* the regressions were written to it, and fail nothing */
} ComparisonOptions;

void render_check(const Comparison *comparison, const ComparisonOptions *options, const Terminal *terminal);
void render_diff(const Comparison *comparison, const ComparisonOptions *options, const Terminal *terminal);

/* One metric, summed over the functions for which it can be compared. A ratio has its mean instead. */
typedef struct {
    uint32_t functions, helped, hurt;
    double old, new;
    double affected_old, affected_new; /* over the functions that were helped or hurt */
    bool has_estimates;
    bool has_news; /* a figure changed, other than an estimate that is superseded */
} MetricTotal;

/* Beside a count that ptxas gave for both builds, a change in its estimate would pass for a real one. */
bool is_superseded_estimate(const Verdict *verdict, Metric metric);

/* Returns a total for each metric. It counts no functions if neither direction of the metric is worse. */
const MetricTotal *comparison_totals(Arena *arena, const Comparison *comparison);
bool total_is_affected(const MetricTotal *total);
/* True if the metric's total is affected, and does not repeat another. */
bool total_says_something(const MetricTotal *totals, Metric metric);
