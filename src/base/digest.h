/* 128-bit hashes of content (XXH3), which are the same on every host. They guard against chance, not
   forgery. */
#pragma once

#include "base/text.h"

/* A zeroed digest means "none", and is also where a chain of additions starts. */
typedef struct {
    char bytes[16];
} Digest;

Digest digest_of(Text content);

/* The result depends on the order of the additions, and on where each one ends. */
void digest_add(Digest *digest, Text content);
/* NULL differs from "". */
void digest_add_string(Digest *digest, const char *string);
/* The list ends in NULL, or is NULL. */
void digest_add_strings(Digest *digest, const char *const *strings);
void digest_add_number(Digest *digest, uint64_t number);

/* 64 of its bits. */
uint64_t digest_number(Digest digest);

static inline Text digest_text(const Digest *digest)
{
    return (Text){digest->bytes, sizeof digest->bytes};
}

static inline bool digest_equal(Digest a, Digest b)
{
    return text_equal(digest_text(&a), digest_text(&b));
}

static inline bool digest_is_set(Digest digest)
{
    return !digest_equal(digest, (Digest){0});
}
