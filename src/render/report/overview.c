/* The report's table, with a line for each function, and the summary below it. */
#include "render/report/overview.h"
#include "base/shorten.h"
#include "results/figures.h"

enum {
    /* Columns of figures are left out until the names have this much room. */
    WANTED_NAME_WIDTH = 32,
    LEAST_NAME_WIDTH = 20,
    MARKDOWN_WIDTH = 200,
};

/* A column of words. Its cells are NULL if it is left out. */
typedef struct {
    const char *title;
    const char **cells;
} WordColumn;

enum {
    WORDS_TARGET,
    WORDS_VARIANT,
    WORDS_SOURCE,
    WORDS_NOTE,
    WORD_COLUMN_COUNT
};

static Columns telling_columns(Arena *arena, const Overview *overview)
{
    Columns columns = {0};
    VECTOR_EACH (column, overview->columns)
        if (column->is_telling)
            VECTOR_PUSH(arena, columns, *column);
    return columns;
}

static size_t total_width(Columns columns)
{
    size_t width = 0;
    VECTOR_EACH (column, columns)
        width += column->width;
    return width;
}

static bool drop_least_column(Columns *columns)
{
    Column *least = NULL;
    VECTOR_EACH (column, *columns)
        if (column->rank > (least ? least->rank : 0))
            least = column;
    if (least)
        memmove(least, least + 1, (size_t)(columns->items + --columns->count - least) * sizeof *least);
    return least != NULL;
}

static const char *name_of(const Line *line)
{
    return line->name;
}

static const char *target_of(const Line *line)
{
    return line->origin->target ? line->origin->target : "-";
}

static const char *variant_of(const Line *line)
{
    return line->origin->variant ? line->origin->variant : "-";
}

static const char *source_of(const Line *line)
{
    return line->origin->source;
}

static const char *note_of(const Line *line)
{
    return line->note;
}

static const char **cells_of(Arena *arena, Lines lines, const char *(*cell_of)(const Line *))
{
    const char **cells = ARENA_ARRAY(arena, const char *, lines.count);
    for (uint32_t i = 0; i < lines.count; i++)
        cells[i] = cell_of(&lines.items[i]);
    return cells;
}

static bool are_all(Lines lines, const char *(*cell_of)(const Line *), const char *text)
{
    VECTOR_EACH (line, lines)
        if (strcmp(cell_of(line), text) != 0)
            return false;
    return true;
}

static WordColumn words_unless_all(Arena *arena, const char *title, Lines lines,
                                   const char *(*cell_of)(const Line *), const char *text)
{
    return (WordColumn){title, are_all(lines, cell_of, text) ? NULL : cells_of(arena, lines, cell_of)};
}

/* Where one source has several modules for a target, as a saved dump does, the line tells them apart. */
static WordColumn source_column(Arena *arena, Lines lines, size_t width)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (line, lines)
        if (g_hash_table_add(modules, (void *)line->origin))
            g_hash_table_add(places, g_strconcat(target_of(line), " ", source_of(line), NULL));
    bool needs_numbers = g_hash_table_size(places) < g_hash_table_size(modules);
    WordColumn column =
        words_unless_all(arena, "source", lines, source_of, needs_numbers ? "" : source_of(lines.items));
    if (!column.cells)
        return column;
    for (uint32_t i = 0; needs_numbers && i < lines.count; i++)
        if (lines.items[i].line)
            column.cells[i] = arena_format(arena, "%s:%u", column.cells[i], lines.items[i].line);
    shorten_paths(arena, column.cells, lines.count, width);
    return column;
}

static size_t words_width(WordColumn column, Lines lines)
{
    if (!column.cells)
        return 0;
    size_t width = strlen(column.title);
    for (uint32_t i = 0; i < lines.count; i++) {
        size_t cell = display_width(column.cells[i]);
        width = MAX(width, cell);
    }
    return TABLE_GAP + width;
}

/* Leaves out columns to make room for the names, and returns that room. */
static size_t fit_names(Columns *columns, Lines lines, size_t room)
{
    size_t wanted = strlen("function");
    VECTOR_EACH (line, lines)
        wanted = MAX(wanted, strnlen(name_of(line), WANTED_NAME_WIDTH));
    while (total_width(*columns) + wanted > room && drop_least_column(columns))
        ;
    return MAX(room - MIN(room, total_width(*columns)), LEAST_NAME_WIDTH);
}

static void add_figures(Table *table, const Overview *overview, Columns columns, const Line *line)
{
    VECTOR_EACH (column, columns) {
        Style style = !(line->above_zero >> column->place & 1) ? STYLE_DIM
                      : column->showing == WARN_IF_NONZERO     ? STYLE_WARNING
                                                               : STYLE_PLAIN;
        table_add(table, style, interner_text(&overview->texts, line->figures[column->place]).data);
    }
}

static Lines lines_of(const Overview *overview)
{
    return (Lines){(const Line *)(void *)overview->lines->data, overview->lines->len};
}

static void write_table(Page *page, const Overview *overview, const char **names, Columns columns,
                        const WordColumn *words)
{
    Lines lines = lines_of(overview);
    g_auto(Table) table = {0};
    table_add_column(&table, "function", ALIGN_LEFT, ELIDE_NEVER);
    VECTOR_EACH (column, columns)
        table_add_column(&table, page->is_markdown ? metric_table[column->metric].name : column->title,
                         ALIGN_RIGHT, ELIDE_NEVER);
    for (size_t word = 0; word < WORD_COLUMN_COUNT; word++)
        if (words[word].cells)
            table_add_column(&table, words[word].title, ALIGN_LEFT, ELIDE_NEVER);
    VECTOR_RESERVE(&table.arena, table.cells, (size_t)lines.count * table.columns.count);
    for (uint32_t i = 0; i < lines.count; i++) {
        bool damaged = lines.items[i].damaged;
        table_add(&table, damaged ? STYLE_BAD : STYLE_PLAIN, names[i]);
        add_figures(&table, overview, columns, &lines.items[i]);
        for (size_t word = 0; word < WORD_COLUMN_COUNT; word++)
            if (words[word].cells)
                table_add(&table, damaged ? STYLE_BAD : STYLE_DIM, words[word].cells[i]);
    }
    page_table(page, &table);
}

static void write_lines(Page *page, const Overview *overview)
{
    Lines lines = lines_of(overview);
    g_auto(Arena) arena = {0};
    size_t room = page->is_markdown || !page->terminal.width ? MARKDOWN_WIDTH : page->terminal.width;
    WordColumn words[] = {
        [WORDS_TARGET] = words_unless_all(&arena, "target", lines, target_of, target_of(lines.items)),
        [WORDS_VARIANT] = words_unless_all(&arena, "variant", lines, variant_of, variant_of(lines.items)),
        [WORDS_SOURCE] = source_column(&arena, lines, room / 5),
        [WORDS_NOTE] = words_unless_all(&arena, "note", lines, note_of, ""),
    };
    for (size_t word = 0; word < WORD_COLUMN_COUNT; word++) {
        size_t width = words_width(words[word], lines);
        room -= MIN(room, width);
    }
    Columns columns = telling_columns(&arena, overview);
    const char **names = cells_of(&arena, lines, name_of);
    shorten_names(&arena, names, lines.count, fit_names(&columns, lines, room));
    write_table(page, overview, names, columns, words);
}

static const char *order_name(const Totals *totals, const MetricInfo *sort)
{
    if (sort)
        return sort->name;
    if (totals->measured == totals->kernels + totals->device_functions)
        return "registers";
    return totals->measured ? "registers, else live_peak" : "live_peak";
}

static void write_summary(Page *page, Lines lines, const Totals *totals, const MetricInfo *sort)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) summary = g_string_new(format_count(&arena, totals->kernels, "kernel"));
    if (totals->device_functions)
        g_string_append_printf(summary, " and %s",
                               format_count(&arena, totals->device_functions, "device function"));
    g_string_append_printf(summary, " in %s", format_count(&arena, totals->modules, "module"));
    if (totals->damaged)
        g_string_append_printf(summary, ", %zu damaged", totals->damaged);
    if (lines.count < totals->kernels + totals->device_functions)
        g_string_append_printf(summary, "; the worst %u by %s", lines.count, order_name(totals, sort));
    else if (lines.count > 1)
        g_string_append_printf(summary, "; worst first by %s", order_name(totals, sort));
    if (lines.count && lines.items->origin->target && are_all(lines, target_of, target_of(lines.items)))
        g_string_append_printf(summary, "; target %s", target_of(lines.items));
    page_break(page);
    page_line(page, STYLE_PLAIN, "%s.", summary->str);
    if (lines.count && !totals->measured)
        page_line(page, STYLE_DIM,
                  "No count here is ptxas's own: for those, add --ptxas or give a compiled binary.");
}

static int compare_lines(const void *left, const void *right)
{
    return COMPARE(((const Line *)right)->badness, ((const Line *)left)->badness);
}

void overview_write(Overview *overview, Page *page, const Totals *totals)
{
    /* GLib's sort is stable. */
    g_array_sort(overview->lines, compare_lines);
    if (overview->lines->len)
        write_lines(page, overview);
    write_summary(page, lines_of(overview), totals, overview->sort);
}
