/* Takes pieces off the front of the table's text. Private to this folder. */
#pragma once

#include "base/text.h"

static inline void skip_bytes(Text *text, size_t count)
{
    *text = text_from(*text, count);
}

static inline bool skip_prefix(Text *text, const char *prefix)
{
    bool found = text_starts_with(*text, prefix);
    if (found)
        skip_bytes(text, strlen(prefix));
    return found;
}

static inline bool starts_with_digit(Text text)
{
    return text.length && g_ascii_isdigit(text.data[0]);
}

/* 0 if there are no digits. */
static inline int64_t take_number(Text *text)
{
    bool negative = skip_prefix(text, "-");
    uint32_t number = 0;
    for (; starts_with_digit(*text); skip_bytes(text, 1))
        number = 10 * number + (uint32_t)(text->data[0] - '0');
    return negative ? -(int64_t)number : number;
}

static inline Text take_identifier(Text *text)
{
    size_t length = 0;
    while (length < text->length && (g_ascii_isalnum(text->data[length]) || text->data[length] == '_'))
        length++;
    Text identifier = text_slice(*text, 0, length);
    skip_bytes(text, length);
    return identifier;
}

/* What stands before the separator, or all that is left. The separator and the spaces after it are dropped.
 */
static inline Text take_until(Text *text, const char *separator)
{
    Text piece = text_slice(*text, 0, text_find_string(*text, 0, separator));
    skip_bytes(text, piece.length);
    skip_prefix(text, separator);
    while (text_starts_with(*text, " "))
        skip_bytes(text, 1);
    return piece;
}

typedef struct {
    int64_t low, high, step;
} Range;

/* 4, 0..15 or 24..256/8. */
static inline Range take_range(Text *text)
{
    Range range = {.low = take_number(text)};
    range.high = skip_prefix(text, "..") ? take_number(text) : range.low;
    range.step = skip_prefix(text, "/") ? take_number(text) : 1;
    return range;
}
