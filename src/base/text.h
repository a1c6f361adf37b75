/* A slice of bytes that something else owns. It need not end in NUL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t length;
} Text;

/* The two arguments of printf's "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).data

static inline Text text_of(const char *string)
{
    return (Text){string, strlen(string)};
}

/* The bytes of an object with no padding, as a key. */
#define BYTES_OF(object) ((Text){(const char *)&(object), sizeof(object)})

static inline Text text_of_bytes(GBytes *bytes)
{
    size_t length;
    const char *data = g_bytes_get_data(bytes, &length);
    return (Text){data ? data : "", length};
}

static inline Text text_slice(Text text, size_t begin, size_t end)
{
    return (Text){text.data + begin, end - begin};
}

static inline bool text_equal(Text a, Text b)
{
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static inline bool text_is(Text text, const char *string)
{
    return text_equal(text, text_of(string));
}

static inline bool text_starts_with(Text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.data, prefix, length) == 0;
}

/* Without a UTF-8 byte-order mark. */
static inline Text text_without_mark(Text text)
{
    return text_slice(text, text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0, text.length);
}

static inline bool text_contains(Text text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

/* The offset of the first `byte` at or after `from`, or the text's length. */
static inline size_t text_find(Text text, size_t from, char byte)
{
    const char *found = memchr(text.data + from, byte, text.length - from);
    return found ? (size_t)(found - text.data) : text.length;
}

/* The offset at which the line that holds `offset` starts. */
size_t text_line_start(Text text, size_t offset);

size_t text_count_newlines(Text text);

/* A copy, to be freed, that is valid UTF-8 and holds no control character, so that it is safe to show. */
char *text_printable(Text text);

/* A copy, to be freed, of a path in which a compiler doubled each backslash and wrote bytes beyond ASCII in
   octal. NULL if it has no escapes, as where another writer left a Windows path as it was. */
char *text_unescaped_path(Text path);
