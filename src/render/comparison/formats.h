/* The parts that the formats share. */
#pragma once

#include "render/comparison/comparison.h"
#include "render/page.h"

/* One metric, over the functions for which it can be compared. */
typedef struct {
    uint32_t functions, helped, hurt;
    double old, new;
    double affected_old, affected_new;
    bool has_estimates;
} Total;

/* By metric. Those of ratios are means. Metrics for which neither way is worse have no functions. */
Total *totals_of(Arena *arena, const Comparison *comparison);

void write_gate_json(const Comparison *comparison, bool is_diff, FILE *stream);
void write_junit(const Comparison *comparison, bool is_accepted, FILE *stream);

/* A text or Markdown document under way. */
typedef struct {
    Page page;
    Arena arena;
    const Comparison *comparison;
    const GateView *view;
} Sheet;

/* Markdown is cut to what GitHub takes in a comment. */
void write_sheet(const Comparison *comparison, const GateView *view, const Terminal *terminal,
                 void (*write)(Sheet *sheet));

/* Short names, which differ where the functions' do. */
const char **sheet_labels(Sheet *sheet, Records records);
Records sheet_records(Sheet *sheet, Verdicts entries, uint32_t most);

/* Adds the columns for a function and its target, and the cells. */
void add_function_columns(Table *table);
void add_function_cells(Table *table, const char *label, const Record *record);

/* How many rows of a list are shown, and a line for those that are not. */
uint32_t sheet_rows(const Sheet *sheet, uint32_t count);
void sheet_more(Sheet *sheet, uint32_t shown, uint32_t count);

/* The breaches and reasons of the worst regressions, once for each name and file. False if a name was left
   out. */
bool sheet_regressions(Sheet *sheet, uint32_t most);
void sheet_added_and_removed(Sheet *sheet);
void sheet_sentences(Sheet *sheet, Style style, const char *title, Sentences sentences);
