#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

Digest digest_of(Text content)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(content.data, content.length));
    Digest digest;
    memcpy(digest.bytes, canonical.digest, sizeof digest.bytes);
    return digest;
}

void digest_add(Digest *digest, Text content)
{
    Digest pair[] = {*digest, digest_of(content)};
    *digest = digest_of((Text){(const char *)pair, sizeof pair});
}

void digest_add_string(Digest *digest, const char *string)
{
    digest_add(digest, string ? (Text){string, strlen(string) + 1} : text_of(""));
}

void digest_add_strings(Digest *digest, const char *const *strings)
{
    for (; strings && *strings; strings++)
        digest_add_string(digest, *strings);
    digest_add_string(digest, NULL);
}

void digest_add_number(Digest *digest, uint64_t number)
{
    uint64_t portable = GUINT64_TO_LE(number);
    digest_add(digest, (Text){(const char *)&portable, sizeof portable});
}

uint64_t digest_number(Digest digest)
{
    uint64_t number;
    memcpy(&number, digest.bytes, sizeof number);
    return GUINT64_FROM_LE(number);
}
