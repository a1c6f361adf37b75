#include "render/table.h"

#include "render/escape.h"
#include "results/figures.h"

enum {
    NARROWEST_ELIDED = 12
};

void table_add_column(Table *table, const char *title, Alignment alignment, Elision elision)
{
    title = printable(&table->arena, title);
    VECTOR_PUSH(&table->arena, table->columns,
                (TableColumn){title, alignment, elision, display_width(title)});
}

Table table_with(const char *const *titles)
{
    Table table = {0};
    for (; *titles; titles++) {
        char mark = **titles;
        table_add_column(&table, *titles + (mark == '>' || mark == '~'),
                         mark == '>' ? ALIGN_RIGHT : ALIGN_LEFT, mark == '~' ? ELIDE_END : ELIDE_NEVER);
    }
    return table;
}

void table_add(Table *table, Style style, const char *text)
{
    TableColumn *column = &table->columns.items[table->cells.count % table->columns.count];
    text = printable(&table->arena, text);
    size_t width = display_width(text);
    column->width = MAX(column->width, width);
    VECTOR_PUSH(&table->arena, table->cells, (TableCell){text, style});
}

void table_add_format(Table *table, Style style, const char *format, ...)
{
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    table_add(table, style, text);
}

void table_add_number(Table *table, double value)
{
    if (is_known(value))
        table_add_format(table, STYLE_PLAIN, "%.0f", value);
    else
        table_add(table, STYLE_DIM, "-");
}

void table_add_location(Table *table, const SourceLocation *location)
{
    const SourceLocation *shown = location_shown(location);
    if (shown != location_outermost(location))
        table_add(table, STYLE_PLAIN, format_frame(&table->arena, shown));
    else
        table_add(table, STYLE_PLAIN, location ? format_location(&table->arena, location) : "-");
}

/* Narrows the widest column that may be cut, by one character at a time, until the table fits. */
static void fit_columns(const Table *table, TableColumn *columns, size_t limit)
{
    size_t total = table->indent;
    for (uint32_t i = 0; i < table->columns.count; i++) {
        if (columns[i].elision != ELIDE_NEVER)
            columns[i].width = MIN(columns[i].width, limit);
        total += columns[i].width + (i ? TABLE_GAP : 0);
    }
    for (; total > limit; total--) {
        TableColumn *widest = NULL;
        for (TableColumn *column = columns; column < columns + table->columns.count; column++)
            if (column->elision != ELIDE_NEVER && column->width > (widest ? widest->width : NARROWEST_ELIDED))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

/* Padding is printed only when some text follows it, so that no line ends in spaces. */
static void print_row(const Table *table, const TableColumn *columns, const TableCell *cells,
                      const Terminal *terminal)
{
    g_auto(Arena) scratch = {0};
    size_t owed = table->indent;
    for (uint32_t i = 0; i < table->columns.count; i++) {
        const char *text = elide(&scratch, cells[i].text, columns[i].width, columns[i].elision);
        size_t padding = columns[i].width - display_width(text);
        size_t before = columns[i].alignment == ALIGN_RIGHT ? padding : 0;
        owed += before;
        if (*text) {
            for (; owed; owed--)
                putc_unlocked(' ', terminal->stream);
            if (terminal->color)
                terminal_print(terminal, cells[i].style, "%s", text);
            else
                fputs_unlocked(text, terminal->stream);
        }
        owed += padding - before + TABLE_GAP;
    }
    fputc('\n', terminal->stream);
}

void table_print(const Table *table, const Terminal *terminal)
{
    uint32_t count = table->columns.count;
    if (!count)
        return;
    g_autofree TableColumn *columns = g_memdup2(table->columns.items, count * sizeof *columns);
    if (terminal->width)
        fit_columns(table, columns, terminal->width);
    g_autofree TableCell *titles = g_new(TableCell, count);
    bool has_titles = false;
    for (uint32_t i = 0; i < count; i++) {
        titles[i] = (TableCell){columns[i].title, STYLE_BOLD};
        has_titles |= *columns[i].title != '\0';
    }
    if (has_titles)
        print_row(table, columns, titles, terminal);
    for (uint32_t first = 0; first + count <= table->cells.count; first += count)
        print_row(table, columns, &table->cells.items[first], terminal);
}

void table_print_markdown(const Table *table, FILE *stream)
{
    g_auto(Arena) scratch = {0};
    uint32_t count = table->columns.count;
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        fprintf(stream, "| %s ", markdown_escape(&scratch, table->columns.items[i].title));
    fputs("|\n", stream);
    VECTOR_EACH (column, table->columns)
        fputs(column->alignment == ALIGN_RIGHT ? "|--:" : "|---", stream);
    fputs("|\n", stream);
    for (uint32_t i = 0; i < table->cells.count; i++)
        fprintf(stream, (i + 1) % count ? "| %s " : "| %s |\n",
                markdown_escape(&scratch, table->cells.items[i].text));
}

void table_free(Table *table)
{
    arena_free(&table->arena);
}
