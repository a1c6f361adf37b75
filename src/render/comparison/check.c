/* A check as text, where the verdict comes last, or as Markdown, where it comes first. */
#include "gate/labels.h"
#include "render/comparison/formats.h"
#include "results/figures.h"

enum {
    MOST_EXPLAINED = 15 /* in Markdown */
};

static void write_entries(Sheet *sheet, const char *title, Verdicts entries, Style style)
{
    Records records = sheet_records(sheet, entries, sheet_rows(sheet, entries.count));
    const char **labels = sheet_labels(sheet, records);
    g_auto(Table) table = {0};
    if (!entries.count)
        return;
    add_function_columns(&table);
    table_add_column(&table, "Change", ALIGN_LEFT, ELIDE_NEVER);
    for (uint32_t at = 0; at < records.count; at++) {
        add_function_cells(&table, labels[at], records.items[at]);
        table_add(&table, style, summarise_verdict(&sheet->arena, entries.items[at]));
    }
    page_heading(&sheet->page, arena_format(&sheet->arena, "%s: %u", title, entries.count));
    page_table(&sheet->page, &table);
    sheet_more(sheet, records.count, entries.count);
}

static const char *verdict_of(Sheet *sheet)
{
    const Comparison *comparison = sheet->comparison;
    const char *regressions = format_count(&sheet->arena, count_failures(comparison), "regression");
    if (comparison->errors.count)
        return arena_format(&sheet->arena, "the check is incomplete, with %s so far", regressions);
    if (!count_failures(comparison))
        return "no regression";
    return sheet->view->is_accepted ? arena_format(&sheet->arena, "%s accepted", regressions) : regressions;
}

static const char *headline_of(Sheet *sheet)
{
    const Comparison *comparison = sheet->comparison;
    const struct {
        uint32_t count;
        const char *what;
    } others[] = {{comparison->improvements.count, "improved"},
                  {comparison->added.count, "added"},
                  {comparison->removed.count, "removed"}};
    const char *headline = arena_format(&sheet->arena, "ptxstat: %s in %s", verdict_of(sheet),
                                        format_count(&sheet->arena, comparison->verdicts.count, "function"));
    for (size_t at = 0; at < G_N_ELEMENTS(others); at++)
        if (others[at].count)
            headline = arena_format(&sheet->arena, "%s, %u %s", headline, others[at].count, others[at].what);
    return headline;
}

static void write_check(Sheet *sheet)
{
    const Comparison *comparison = sheet->comparison;
    Page *page = &sheet->page;
    bool has_failed = comparison->errors.count || (count_failures(comparison) && !sheet->view->is_accepted);
    if (page->is_markdown) {
        page_title(page, headline_of(sheet));
        sheet_sentences(sheet, STYLE_BAD, "Error", comparison->errors);
    }
    VECTOR_EACH (lost, comparison->lost_targets)
        page_line(page, STYLE_BAD, "%s.", describe_lost_target(&sheet->arena, comparison, lost));
    if (comparison->regressions.count > 1)
        write_entries(sheet, "Regressions, worst first", comparison->regressions, STYLE_BAD);
    if (!sheet_regressions(sheet, page->is_markdown ? MOST_EXPLAINED : NONE)) {
        page_break(page);
        page_line(page, STYLE_DIM, "Only the worst are explained here; --format text explains all.");
    }
    write_entries(sheet, "Improved", comparison->improvements, STYLE_GOOD);
    sheet_added_and_removed(sheet);
    sheet_sentences(sheet, STYLE_DIM, "Note", comparison->notes);
    page_break(page);
    if (!page->is_markdown)
        page_line(page, has_failed ? STYLE_BAD : STYLE_GOOD, "%s.", headline_of(sheet));
    if (sheet->view->advice)
        page_line(page, STYLE_PLAIN, "%s", sheet->view->advice);
}

void render_check(const Comparison *comparison, const GateView *view, const Terminal *terminal)
{
    if (view->format == GATE_JSON)
        write_gate_json(comparison, false, terminal->stream);
    else if (view->format == GATE_JUNIT)
        write_junit(comparison, view->is_accepted, terminal->stream);
    else
        write_sheet(comparison, view, terminal, write_check);
}
