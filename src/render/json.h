/* Writes JSON as a stream, so that no document is held in memory. A key is NULL for an item of an array,
   and for the outermost value. A failed write shows in the stream's error flag, which its owner checks. */
#pragma once

#include <stdio.h>

#include "base/launch.h"
#include "base/vector.h"
#include "results/location.h"
#include "results/metrics.h"

enum {
    JSON_FORMAT_VERSION = 1,
    DEEPEST_JSON = 128,
};

/* A writer is ready once it has a stream. */
typedef struct {
    FILE *stream;
    unsigned line_depth; /* items nested at most this deeply each start an indented line */
    bool is_compact;     /* it writes no spaces, and rounds no number */
    bool needs_comma, starts_line;
    unsigned indent, depth;
    char closers[DEEPEST_JSON];
    char *memory; /* what json_open_memory() writes to */
    size_t memory_length;
} JsonWriter;

/* A value with its key. The functions below make them. */
typedef struct {
    const char *key;
    enum {
        JSON_IS_NULL,
        JSON_IS_FLAG,
        JSON_IS_INTEGER,
        JSON_IS_REAL,
        JSON_IS_TEXT,
        JSON_IS_LOCATION,
    } type;
    union {
        int64_t integer;
        double real;
        const char *text;
        const SourceLocation *location;
    };
} JsonItem;

/* NULL is null. Bytes that are not UTF-8 become U+FFFD. */
JsonItem json_text(const char *key, const char *text);
/* UNKNOWN is null, and a whole number is written as an integer. */
JsonItem json_number(const char *key, double number);
/* For integers that a double may not hold. */
JsonItem json_exact(const char *key, int64_t integer);
/* 0 is null. */
JsonItem json_nonzero(const char *key, uint32_t number);
/* NONE is null. */
JsonItem json_index(const char *key, uint32_t index);
/* True, false, or null for UNKNOWN. */
JsonItem json_flag(const char *key, double flag);
/* {"file", "line", "column", "function", "inlined_at"}, or null for NULL. */
JsonItem json_location(const char *key, const SourceLocation *location);
JsonItem json_unknown(const char *key);

void json_begin_object(JsonWriter *json, const char *key);
void json_begin_array(JsonWriter *json, const char *key);
/* Begins the outermost object of a command's output, with its "format_version". */
void json_begin_output(JsonWriter *json);
/* Ends the innermost open object or array. */
void json_end(JsonWriter *json);
/* Ends all that is open, and the line. */
void json_finish(JsonWriter *json);
/* Makes the next item or closing bracket start a line. */
void json_new_line(JsonWriter *json, unsigned indent);

void json_add_items(JsonWriter *json, const JsonItem *items, size_t count);
void json_add_indices(JsonWriter *json, const char *key, const uint32_t *indices, uint32_t count);
void json_add_texts(JsonWriter *json, const char *key, const char *const *texts, uint32_t count);
/* Adds [x, y, z], or null if the shape is not given. */
void json_add_shape(JsonWriter *json, const char *key, BlockShape shape);
/* Adds a value that is JSON already. */
void json_add_written(JsonWriter *json, const char *key, Text value);

/* Adds items to the innermost open object or array. */
#define JSON_ADD(json, ...) \
    json_add_items(json, (JsonItem[]){__VA_ARGS__}, sizeof((JsonItem[]){__VA_ARGS__}) / sizeof(JsonItem))
/* These two add a whole object or array. */
#define JSON_ADD_OBJECT(json, key, ...) \
    (json_begin_object(json, key), JSON_ADD(json, __VA_ARGS__), json_end(json))
#define JSON_ADD_ARRAY(json, key, ...) \
    (json_begin_array(json, key), JSON_ADD(json, __VA_ARGS__), json_end(json))

/* Adds an array, whose items the statement after it adds. That statement must run to its end. */
#define JSON_ARRAY(json, key) \
    for (bool in_array = (json_begin_array(json, key), true); in_array; json_end(json), in_array = false)

/* Adds an array with an object for each item of a vector. The loop's body adds the members of one object, and
   must not leave the loop. */
#define JSON_EACH(json, key, item, vector)                                                        \
    for (__typeof__(&*(vector).items) item = (json_begin_array(json, key), (vector).items),       \
                                      item##_end = item ? item + (vector).count : (vector).items; \
         json_next_object(json, item != item##_end); item++)
/* Ends the array's open object. Then begins the next if there is one, and else ends the array. */
bool json_next_object(JsonWriter *json, bool has_next);

/* Starts compact JSON in memory. The writer must not move until json_take_memory(). */
void json_open_memory(JsonWriter *json);
/* Ends all that is open, and returns the text, which the caller frees. A second call returns NULL. */
char *json_take_memory(JsonWriter *json);
