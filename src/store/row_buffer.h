/* Writes the lists of integer rows that functions refer to by a range of ids. */
#pragma once

#include "base/interner.h"
#include "store/database.h"

/* Inserting many rows with one statement halves their cost. */
enum {
    BATCH_ROWS = 32
};

/* Gathers one module's blocks, accesses or counts. Their tables hold nearly all rows of a database.
   All their columns are integers, and each function's list of rows is a range of consecutive ids. */
typedef struct {
    const char *insert_one, *insert_batch;
    uint32_t columns;
    IdVector values;      /* the rows, one after the other */
    int64_t first_id;     /* that the first row will get */
    Interner lists;       /* the bytes of each distinct list */
    IdVector list_starts; /* where each of those starts in `values` */
} RowBuffer;

#define FOUR_TIMES(row) row "," row "," row "," row
/* Makes the statements for one row and for BATCH_ROWS of them. OR FAIL spares SQLite a journal for undoing
   half a statement. A failure undoes the whole transaction. */
#define INSERTS(table, row)                                    \
    .insert_one = "INSERT OR FAIL INTO " table " VALUES " row, \
    .insert_batch = "INSERT OR FAIL INTO " table " VALUES " FOUR_TIMES(FOUR_TIMES(row "," row))

typedef struct {
    int64_t begin, end;
} IdRange;

/* Makes room for all the rows that will be added. `last_id_sql` gives the largest id in the table. */
void start_buffer(RowBuffer *buffer, Database *database, Arena *arena, const char *last_id_sql,
                  size_t most_rows);

static inline void buffer_row(RowBuffer *buffer, const uint32_t *row, size_t bytes)
{
    memcpy(&buffer->values.items[buffer->values.count], row, bytes);
    buffer->values.count += buffer->columns;
}

#define BUFFER_ROW(buffer, ...) \
    buffer_row(buffer, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

/* Ends the list of the last `rows` rows, and returns the ids that they will have. */
IdRange end_list(RowBuffer *buffer, Arena *arena, uint32_t rows);

void insert_rows(Database *database, const RowBuffer *buffer);
