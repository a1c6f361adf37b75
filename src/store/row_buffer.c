#include "store/row_buffer.h"

/* SQLite gives a new row one more than the largest id in its table. */
void start_buffer(RowBuffer *buffer, Database *database, Arena *arena, const char *last_id_sql,
                  size_t most_rows)
{
    buffer->first_id = 1 + database_number(database, last_id_sql);
    VECTOR_RESERVE(arena, buffer->values, most_rows * buffer->columns);
}

/* Instances of one template often have equal lists, and these share one range. That is safe because a
 * module's rows are deleted together. */
IdRange end_list(RowBuffer *buffer, Arena *arena, uint32_t rows)
{
    if (!rows)
        return (IdRange){buffer->first_id, buffer->first_id};
    uint32_t length = rows * buffer->columns, start = buffer->values.count - length;
    Text bytes = {(const char *)&buffer->values.items[start], length * sizeof(uint32_t)};
    uint32_t list = interner_add(&buffer->lists, arena, bytes);
    if (list < buffer->list_starts.count)
        buffer->values.count = start;
    else
        VECTOR_PUSH(arena, buffer->list_starts, start);
    int64_t begin = buffer->first_id + buffer->list_starts.items[list] / buffer->columns;
    return (IdRange){begin, begin + rows};
}

/* A statement keeps its arguments, so only those that differ from the last batch's are bound again. */
void insert_rows(Database *database, const RowBuffer *buffer)
{
    const uint32_t *values = buffer->values.items, batch = BATCH_ROWS * buffer->columns;
    for (uint32_t at = 0, width; at < buffer->values.count && !database->error; at += width) {
        bool is_batch = buffer->values.count - at >= batch;
        width = is_batch ? batch : buffer->columns;
        g_auto(Rows) insert =
            database_rows(database, is_batch ? buffer->insert_batch : buffer->insert_one, NULL, 0);
        for (uint32_t i = at; insert.statement && i < at + width; i++)
            if (!is_batch || !at || values[i] != values[i - batch])
                sqlite3_bind_int64(insert.statement, (int)(i - at) + 1, values[i]);
        row_next(&insert);
    }
}
