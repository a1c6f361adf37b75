/* What check.c and diff.c share. */
#pragma once

#include "gate/labels.h"
#include "render/comparison/comparison.h"
#include "results/figures.h"

void write_comparison_json(const Comparison *comparison, bool is_diff, FILE *stream);
void write_junit(const Comparison *comparison, bool is_accepted, FILE *stream);

/* A comparison that is being written as text or Markdown. */
typedef struct {
    Document *document;
    Arena *arena;
    const Comparison *comparison;
    const ComparisonOptions *options;
} ComparisonView;

/* Has `show` write the document. Markdown is cut to the length that GitHub allows in a comment. */
void write_comparison_document(const Comparison *comparison, const ComparisonOptions *options,
                               const Terminal *terminal, void (*show)(ComparisonView *view));

/* A row of a list shows the change if it has one, or else the verdict, or else the function's size. */
typedef struct {
    const Record *record;
    const Verdict *verdict;
    const Change *change;
} FunctionRow;

typedef VECTOR(FunctionRow) FunctionRows;

/* The names of the first rows, shortened so that they still differ. */
const char **name_rows(ComparisonView *view, FunctionRows rows, uint32_t count);
/* Says how many rows of a table are not shown, unless that is 0. */
void show_left_out(ComparisonView *view, uint32_t count);
void show_functions(ComparisonView *view, const char *title, FunctionRows rows, Style style);
void show_added_and_removed(ComparisonView *view);
/* Shows the breaches and reasons of the worst regressions, once for each name and file. Returns false if
   there were more than `most`. */
bool show_regressions(ComparisonView *view, uint32_t most);
void show_sentences(ComparisonView *view, Style style, const char *title, StringVector sentences);
