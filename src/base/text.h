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

/* A list of strings that ends in NULL. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* In a function whose arguments are like printf's, sets `text` to what they print. The caller frees it. */
#define FORMAT_ARGUMENTS(text, format)             \
    do {                                           \
        va_list values;                            \
        va_start(values, format);                  \
        (text) = g_strdup_vprintf(format, values); \
        va_end(values);                            \
    } while (0)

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

static inline Text text_from(Text text, size_t begin)
{
    return text_slice(text, begin, text.length);
}

/* A copy that ends in NUL, to be freed. */
static inline char *text_copy(Text text)
{
    return g_strndup(text.data, text.length);
}

static inline bool text_equal(Text a, Text b)
{
    return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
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

/* True if the test, such as text_is(), holds for some string of a list that ends in NULL. */
static inline bool text_any(Text text, bool (*test)(Text, const char *), const char *const *strings)
{
    while (*strings && !test(text, *strings))
        strings++;
    return *strings;
}

/* The text without its UTF-8 byte-order mark, if it has one. */
static inline Text text_without_mark(Text text)
{
    return text_from(text, text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0);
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

/* The same for a string. */
static inline size_t text_find_string(Text text, size_t from, const char *string)
{
    const char *found = memmem(text.data + from, text.length - from, string, strlen(string));
    return found ? (size_t)(found - text.data) : text.length;
}

/* Returns what comes before the first separator, and moves `rest` past that separator. */
static inline Text text_take_until(Text *rest, char separator)
{
    Text part = text_slice(*rest, 0, text_find(*rest, 0, separator));
    *rest = text_from(*rest, MIN(part.length + 1, rest->length));
    return part;
}

static inline Text text_take_line(Text *rest)
{
    return text_take_until(rest, '\n');
}

/* The offset at which the line that holds `offset` starts. */
size_t text_line_start(Text text, size_t offset);

size_t text_count_newlines(Text text);

/* A copy, to be freed, that is valid UTF-8 and holds no control character, so that it is safe to show. */
char *text_printable(Text text);

/* Compilers double each backslash in a path, and write bytes beyond ASCII in octal. This undoes that in a
   copy, to be freed. It returns NULL if the path has no such escapes, as when a Windows path was written
   unchanged. */
char *text_unescaped_path(Text path);
