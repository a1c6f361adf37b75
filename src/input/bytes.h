/* Little-endian fields of binary formats. Nothing here reads outside the bytes that it is given. */
#pragma once

#include "base/text.h"

static inline bool bytes_hold(Text bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.length && size <= bytes.length - offset;
}

/* The part of the range that lies within the bytes. */
static inline Text bytes_range(Text bytes, uint64_t offset, uint64_t size)
{
    offset = MIN(offset, bytes.length);
    return (Text){bytes.data + offset, MIN(size, bytes.length - offset)};
}

static inline Text bytes_from(Text bytes, uint64_t offset)
{
    return bytes_range(bytes, offset, UINT64_MAX);
}

/* The string at the offset, up to its NUL or the end. */
static inline Text bytes_string(Text bytes, uint64_t offset)
{
    Text rest = bytes_from(bytes, offset);
    return text_slice(rest, 0, text_find(rest, 0, '\0'));
}

/* It is 0 if the field is out of range. */
static inline uint64_t bytes_field(Text bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (bytes_hold(bytes, offset, size))
        memcpy(&value, bytes.data + offset, size);
    return GUINT64_FROM_LE(value);
}

static inline uint16_t bytes_u16(Text bytes, uint64_t offset)
{
    return (uint16_t)bytes_field(bytes, offset, 2);
}

static inline uint32_t bytes_u32(Text bytes, uint64_t offset)
{
    return (uint32_t)bytes_field(bytes, offset, 4);
}

static inline uint64_t bytes_u64(Text bytes, uint64_t offset)
{
    return bytes_field(bytes, offset, 8);
}
