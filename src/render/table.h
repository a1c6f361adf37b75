/* A table with aligned columns, as text or Markdown. A zeroed Table is empty: add the columns, then the
   cells row by row. Titles and cells are copied and made printable, so they may hold the user's text. */
#pragma once

#include "base/vector.h"
#include "render/terminal.h"
#include "results/location.h"

typedef enum {
    ALIGN_LEFT,
    ALIGN_RIGHT,
} Alignment;

typedef struct {
    const char *title;
    Alignment alignment;
    Elision elision; /* how its cells are cut when the table is too wide for the terminal */
    size_t width;    /* of the widest cell so far */
} TableColumn;

typedef struct {
    const char *text;
    Style style;
} TableCell;

typedef struct {
    Arena arena;
    unsigned indent;
    VECTOR(TableColumn) columns;
    VECTOR(TableCell) cells;
} Table;

enum {
    TABLE_GAP = 2 /* columns between cells */
};

void table_add_column(Table *table, const char *title, Alignment alignment, Elision elision);

/* Returns a table with these columns. A title that starts with ">" is aligned right, and the cells under one
   that starts with "~" may be cut to fit the terminal. */
#define TABLE_WITH(...) table_with(STRINGS(__VA_ARGS__))
Table table_with(const char *const *titles);

void table_add(Table *table, Style style, const char *text);
void table_add_format(Table *table, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* These two show "-" for UNKNOWN and for NULL. */
void table_add_number(Table *table, double value);
void table_add_location(Table *table, const SourceLocation *location);

/* The titles are left out if all of them are empty. */
void table_print(const Table *table, const Terminal *terminal);
void table_print_markdown(const Table *table, FILE *stream);

void table_free(Table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_free)
