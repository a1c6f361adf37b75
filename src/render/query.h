/* Writes the rows of a query. JSON and CSV stream; text holds back only enough rows to align them. */
#pragma once

#include "render/json.h"
#include "render/terminal.h"
#include "store/query.h"

/* In the order of the command's formats. */
typedef enum {
    ROWS_AS_TEXT,
    ROWS_AS_JSON,
    ROWS_AS_CSV,
} RowFormat;

/* Stops at a failed write, and at an error of the query, which joins its diagnostics. */
void write_query_rows(Query *query, RowFormat format, const Terminal *terminal);

/* The row that the query stands at, as an array. */
json_t *json_of_query_row(const Query *query);

/* Writes the list of ready-made queries, with their parameters. */
void write_query_list(RowFormat format, const Terminal *terminal);
