/* What the text and Markdown of `check` and `diff` have in common. */
#include "base/shorten.h"
#include "gate/labels.h"
#include "render/comparison/formats.h"
#include "render/escape.h"
#include "results/names.h"

enum {
    COMMENT_BYTES = 65000, /* GitHub takes 65,536 characters */
    MARKDOWN_ROWS = 40,
    NAME_COLUMNS = 56,
};

static void write_comment(Sheet *sheet, FILE *stream, void (*write)(Sheet *sheet))
{
    g_autofree char *text = NULL;
    size_t length = 0;
    sheet->page.terminal.stream = open_memstream(&text, &length);
    if (!sheet->page.terminal.stream)
        g_error("out of memory");
    write(sheet);
    fclose(sheet->page.terminal.stream);
    size_t kept = length <= COMMENT_BYTES ? length : text_line_start((Text){text, length}, COMMENT_BYTES);
    fwrite(text, 1, kept, stream);
    if (kept < length)
        fputs("\nThe rest does not fit in a comment; `--format text` has it.\n", stream);
}

void write_sheet(const Comparison *comparison, const GateView *view, const Terminal *terminal,
                 void (*write)(Sheet *sheet))
{
    Sheet sheet = {
        {.terminal = *terminal, .is_markdown = view->format == GATE_MARKDOWN}, {0}, comparison, view};
    if (sheet.page.is_markdown)
        write_comment(&sheet, terminal->stream, write);
    else
        write(&sheet);
    arena_free(&sheet.arena);
}

const char **sheet_labels(Sheet *sheet, Records records)
{
    const char **labels = ARENA_ARRAY(&sheet->arena, const char *, records.count);
    for (uint32_t at = 0; at < records.count; at++)
        labels[at] = name_demangle(&sheet->arena, records.items[at]->name);
    shorten_names(&sheet->arena, labels, records.count, NAME_COLUMNS);
    return labels;
}

Records sheet_records(Sheet *sheet, Verdicts entries, uint32_t most)
{
    Records records = {0};
    for (uint32_t at = 0; at < MIN(entries.count, most); at++)
        VECTOR_PUSH(&sheet->arena, records, (Record *)entries.items[at]->new);
    return records;
}

void add_function_columns(Table *table)
{
    table_add_column(table, "Function", ALIGN_LEFT, ELIDE_NEVER);
    table_add_column(table, "Target", ALIGN_LEFT, ELIDE_NEVER);
}

void add_function_cells(Table *table, const char *label, const Record *record)
{
    table_add(table, STYLE_PLAIN, label);
    table_add(table, STYLE_DIM, label_of_target(&table->arena, record));
}

uint32_t sheet_rows(const Sheet *sheet, uint32_t count)
{
    return MIN(count, sheet->view->top ? sheet->view->top : sheet->page.is_markdown ? MARKDOWN_ROWS : count);
}

void sheet_more(Sheet *sheet, uint32_t shown, uint32_t count)
{
    if (shown < count)
        page_line(&sheet->page, STYLE_DIM, ELLIPSIS " and %u more.", count - shown);
}

/* A code span, whose fence is longer than any run of backticks inside it. */
static const char *markdown_code(Arena *arena, const char *text)
{
    const char *fence = "`";
    text = elide(arena, printable(arena, text), 200, ELIDE_MIDDLE);
    while (strstr(text, fence))
        fence = arena_format(arena, "%s`", fence);
    return arena_format(arena, fence[1] ? "%s %s %s" : "%s%s%s", fence, text, fence);
}

static void write_markdown_reason(Sheet *sheet, const Reason *reason)
{
    FILE *stream = sheet->page.terminal.stream;
    g_autofree char *text = markdown_escape(reason->text);
    fputs("- ", stream);
    if (reason->place)
        fprintf(stream, "**%s** ", markdown_code(&sheet->arena, reason->place));
    fprintf(stream, "%s%s\n", text, reason->excerpt ? "\\" : "");
    if (reason->excerpt)
        fprintf(stream, "  %s\n", markdown_code(&sheet->arena, reason->excerpt));
}

static void write_text_reason(Sheet *sheet, const Reason *reason)
{
    const Terminal *terminal = &sheet->page.terminal;
    const char *text =
        reason->place ? arena_format(&sheet->arena, "%s %s", reason->place, reason->text) : reason->text;
    fputs("  - ", terminal->stream);
    terminal_wrap(terminal, reason->place ? STYLE_BOLD : STYLE_PLAIN, strlen("  - "),
                  printable(&sheet->arena, text));
    if (reason->excerpt)
        terminal_print(terminal, STYLE_ACCENT, "      | %s\n", reason->excerpt);
}

static void write_regression(Sheet *sheet, const Verdict *entry)
{
    Page *page = &sheet->page;
    const char *label = label_with_target(&sheet->arena, entry->new);
    page_heading(page,
                 entry->new->is_entry ? label : arena_format(&sheet->arena, "device function %s", label));
    VECTOR_EACH (change, entry->changes)
        if (change->breach)
            page_line(page, STYLE_BAD, "%s", describe_change(&sheet->arena, change));
    if (page->is_markdown && entry->reasons.count)
        fputc('\n', page->terminal.stream);
    VECTOR_EACH (reason, entry->reasons)
        (page->is_markdown ? write_markdown_reason : write_text_reason)(sheet, reason);
}

bool sheet_regressions(Sheet *sheet, uint32_t most)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (entry, sheet->comparison->regressions) {
        const Record *record = (*entry)->new;
        const char *name =
            arena_format(&sheet->arena, "%s\n%s", record->name, file_of(record) ? file_of(record) : "");
        if (g_hash_table_add(names, (char *)name) && g_hash_table_size(names) <= most)
            write_regression(sheet, *entry);
    }
    return g_hash_table_size(names) <= most;
}

static void write_list(Sheet *sheet, const char *title, Records records)
{
    uint32_t count = records.count;
    if (!count)
        return;
    records.count = sheet_rows(sheet, count);
    const char **labels = sheet_labels(sheet, records);
    g_auto(Table) table = {0};
    add_function_columns(&table);
    table_add_column(&table, "Size", ALIGN_LEFT, ELIDE_NEVER);
    for (uint32_t at = 0; at < records.count; at++) {
        const double *metrics = records.items[at]->metrics;
        Metric metric = is_known(metrics[METRIC_REGISTERS])   ? METRIC_REGISTERS
                        : is_known(metrics[METRIC_LIVE_PEAK]) ? METRIC_LIVE_PEAK
                                                              : METRIC_FRAME_BYTES;
        add_function_cells(&table, labels[at], records.items[at]);
        table_add_format(&table, STYLE_PLAIN, "%s %s", metric_table[metric].name,
                         format_step(&sheet->arena, metric, UNKNOWN, metrics[metric]));
    }
    page_heading(&sheet->page, arena_format(&sheet->arena, "%s: %u", title, count));
    page_table(&sheet->page, &table);
    sheet_more(sheet, records.count, count);
}

void sheet_added_and_removed(Sheet *sheet)
{
    write_list(sheet, "Added", sheet_records(sheet, sheet->comparison->added, NONE));
    write_list(sheet, "Removed", sheet->comparison->removed);
}

void sheet_sentences(Sheet *sheet, Style style, const char *title, Sentences sentences)
{
    if (sentences.count)
        page_break(&sheet->page);
    VECTOR_EACH (sentence, sentences)
        page_line(&sheet->page, style, "%s: %s.", title, *sentence);
}
