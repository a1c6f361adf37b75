/* This file writes the punctuation, integers and plain ASCII strings. jansson encodes all other values. */
#include "render/json.h"

#include <jansson.h>

#include "render/terminal.h"
#include "results/figures.h"

enum {
    /* Most readers of JSON recurse on its nesting. A longer chain keeps its innermost frames and its last. */
    MOST_NESTED_FRAMES = 100,
    ROUNDED_DIGITS = 15,
};

JsonItem json_unknown(const char *key)
{
    return (JsonItem){key, .type = JSON_IS_NULL};
}

JsonItem json_text(const char *key, const char *text)
{
    return (JsonItem){key, text ? JSON_IS_TEXT : JSON_IS_NULL, .text = text};
}

JsonItem json_exact(const char *key, int64_t integer)
{
    return (JsonItem){key, JSON_IS_INTEGER, .integer = integer};
}

JsonItem json_number(const char *key, double number)
{
    if (is_integer(number))
        return json_exact(key, (int64_t)number);
    return (JsonItem){key, isfinite(number) ? JSON_IS_REAL : JSON_IS_NULL, .real = number};
}

JsonItem json_nonzero(const char *key, uint32_t number)
{
    return json_number(key, number ? number : UNKNOWN);
}

JsonItem json_index(const char *key, uint32_t index)
{
    return json_number(key, index == NONE ? UNKNOWN : index);
}

JsonItem json_flag(const char *key, double flag)
{
    return (JsonItem){key, is_known(flag) ? JSON_IS_FLAG : JSON_IS_NULL, .integer = flag != 0};
}

JsonItem json_location(const char *key, const SourceLocation *location)
{
    return (JsonItem){key, location ? JSON_IS_LOCATION : JSON_IS_NULL, .location = location};
}

static void write_with_jansson(const JsonWriter *json, json_t *value)
{
    json_dumpf(value, json->stream,
               JSON_ENCODE_ANY | (json->is_compact ? 0 : JSON_REAL_PRECISION(ROUNDED_DIGITS)));
    json_decref(value);
}

static void write_string(const JsonWriter *json, const char *text)
{
    const char *end = text;
    while ((signed char)*end >= ' ' && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        write_with_jansson(json, json_string_nocheck(valid));
        return;
    }
    putc_unlocked('"', json->stream);
    fwrite_unlocked(text, 1, (size_t)(end - text), json->stream);
    putc_unlocked('"', json->stream);
}

void json_new_line(JsonWriter *json, unsigned indent)
{
    json->starts_line = true;
    json->indent = indent;
}

static void start_line(JsonWriter *json)
{
    fprintf(json->stream, "\n%*s", (int)json->indent, "");
    json->starts_line = false;
}

static void begin_item(JsonWriter *json, const char *key)
{
    if (json->depth && json->depth <= json->line_depth)
        json_new_line(json, json->depth);
    if (json->needs_comma)
        putc_unlocked(',', json->stream);
    if (json->starts_line)
        start_line(json);
    else if (json->needs_comma && !json->is_compact)
        putc_unlocked(' ', json->stream);
    json->needs_comma = true;
    if (!key)
        return;
    write_string(json, key);
    putc_unlocked(':', json->stream);
    if (!json->is_compact)
        putc_unlocked(' ', json->stream);
}

static void begin_container(JsonWriter *json, const char *key, char opener, char closer)
{
    g_assert(json->depth < DEEPEST_JSON);
    begin_item(json, key);
    putc_unlocked(opener, json->stream);
    json->closers[json->depth++] = closer;
    json->needs_comma = false;
}

void json_begin_object(JsonWriter *json, const char *key)
{
    begin_container(json, key, '{', '}');
}

void json_begin_array(JsonWriter *json, const char *key)
{
    begin_container(json, key, '[', ']');
}

void json_end(JsonWriter *json)
{
    g_assert(json->depth);
    if (json->starts_line)
        start_line(json);
    putc_unlocked(json->closers[--json->depth], json->stream);
    json->needs_comma = true;
}

bool json_next_object(JsonWriter *json, bool has_next)
{
    if (json->closers[json->depth - 1] == '}')
        json_end(json);
    if (has_next)
        json_begin_object(json, NULL);
    else
        json_end(json);
    return has_next;
}

static void end_down_to(JsonWriter *json, unsigned depth)
{
    while (json->depth > depth)
        json_end(json);
}

void json_finish(JsonWriter *json)
{
    end_down_to(json, 0);
    putc_unlocked('\n', json->stream);
}

static void add_scalar(JsonWriter *json, JsonItem item)
{
    begin_item(json, item.key);
    if (item.type == JSON_IS_INTEGER)
        write_integer(json->stream, item.integer);
    else if (item.type == JSON_IS_TEXT)
        write_string(json, item.text);
    else if (item.type == JSON_IS_REAL)
        write_with_jansson(json, json_real(item.real));
    else
        fputs_unlocked(item.type == JSON_IS_NULL ? "null" : item.integer ? "true" : "false", json->stream);
}

static void add_location(JsonWriter *json, const char *key, const SourceLocation *frame)
{
    unsigned depth = json->depth;
    for (; frame; frame = frame->inlined_at, key = "inlined_at") {
        if (json->depth - depth == MOST_NESTED_FRAMES)
            frame = location_outermost(frame);
        json_begin_object(json, key);
        add_scalar(json, json_text("file", frame->file));
        add_scalar(json, json_number("line", frame->line));
        add_scalar(json, json_nonzero("column", frame->column));
        add_scalar(json, json_text("function", frame->function));
    }
    add_scalar(json, json_unknown(key));
    end_down_to(json, depth);
}

void json_add_items(JsonWriter *json, const JsonItem *items, size_t count)
{
    for (const JsonItem *item = items; item < items + count; item++) {
        if (item->type == JSON_IS_LOCATION)
            add_location(json, item->key, item->location);
        else
            add_scalar(json, *item);
    }
}

void json_begin_output(JsonWriter *json)
{
    json_begin_object(json, NULL);
    add_scalar(json, json_number("format_version", JSON_FORMAT_VERSION));
}

void json_add_indices(JsonWriter *json, const char *key, const uint32_t *indices, uint32_t count)
{
    JSON_ARRAY (json, key)
        for (uint32_t at = 0; at < count; at++)
            add_scalar(json, json_index(NULL, indices[at]));
}

void json_add_shape(JsonWriter *json, const char *key, BlockShape shape)
{
    if (block_threads(shape))
        json_add_indices(json, key, (uint32_t[]){shape.x, shape.y, shape.z}, 3);
    else
        JSON_ADD(json, json_unknown(key));
}

void json_add_texts(JsonWriter *json, const char *key, const char *const *texts, uint32_t count)
{
    JSON_ARRAY (json, key)
        for (uint32_t at = 0; at < count; at++)
            add_scalar(json, json_text(NULL, texts[at]));
}

void json_add_written(JsonWriter *json, const char *key, Text value)
{
    begin_item(json, key);
    fwrite(value.data, 1, value.length, json->stream);
}

void json_open_memory(JsonWriter *json)
{
    *json = (JsonWriter){.is_compact = true};
    json->stream = open_memory(&json->memory, &json->memory_length);
}

char *json_take_memory(JsonWriter *json)
{
    if (!json->stream)
        return NULL;
    end_down_to(json, 0);
    close_memory(g_steal_pointer(&json->stream));
    return json->memory;
}
