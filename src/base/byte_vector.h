/* Sixteen bytes of text at a time, in whatever vector registers the host has. */
#pragma once

#include "base/text.h"

typedef uint8_t ByteVector __attribute__((vector_size(16)));
/* What comparing two of them gives: each byte has all its bits set, or none. */
typedef int8_t ByteMask __attribute__((vector_size(16)));

static inline ByteVector bytes_at(const char *at)
{
    ByteVector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

static inline ByteMask digits_among(ByteVector bytes)
{
    return bytes - '0' < 10;
}

/* The size of the mask if no byte is set. */
static inline size_t first_set_byte(ByteMask mask)
{
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    if (!(halves[0] | halves[1]))
        return sizeof mask;
    size_t half = !halves[0];
    return 8 * half + (size_t)__builtin_ctzll(GUINT64_FROM_LE(half ? halves[1] : halves[0])) / 8;
}
