/* An entry of the cache holds a checksum, the length of the tool's messages, those messages, and its product
   as one zstd frame. The checksum covers the key and the rest of the entry. */
#include "input/tool/cache.h"

#include <zstd.h>

#include "input/bytes.h"

enum {
    CHECKSUM_LENGTH = 64,
    HEADER_LENGTH = CHECKSUM_LENGTH + sizeof(uint64_t),
    COMPRESSION_LEVEL = 1,
};

static char *checksum_of(const char *key, const char *entry, size_t length)
{
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key),
                                   (const guchar *)entry + CHECKSUM_LENGTH, length - CHECKSUM_LENGTH);
}

/* NULL if the frame is damaged. zstd's error codes are huge sizes, so the limit rejects them too. */
static GBytes *unpack(Text frame)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.length);
    g_autofree char *product = size <= INT32_MAX ? g_try_malloc(size) : NULL;
    if (!product || ZSTD_decompress(product, size, frame.data, frame.length) != size)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&product), size);
}

bool cache_load(const char *folder, const char *key, Process *process)
{
    g_autofree char *path = g_build_filename(folder, key, NULL);
    g_autofree char *entry = NULL;
    size_t length = 0;
    if (!g_file_get_contents(path, &entry, &length, NULL) || length < HEADER_LENGTH)
        return false;
    g_autofree char *checksum = checksum_of(key, entry, length);
    uint64_t printed = bytes_u64((Text){entry, length}, CHECKSUM_LENGTH);
    if (memcmp(checksum, entry, CHECKSUM_LENGTH) != 0 || printed > length - HEADER_LENGTH)
        return false;
    GBytes *product = unpack(text_from((Text){entry, length}, HEADER_LENGTH + printed));
    if (product)
        *process = (Process){product, g_bytes_new(entry + HEADER_LENGTH, printed), .has_started = true};
    return product;
}

void cache_store(const char *folder, const char *key, const Process *process)
{
    Text messages = text_of_bytes(process->errors);
    Text product = text_of_bytes(process->output);
    size_t start = HEADER_LENGTH + messages.length;
    size_t room = ZSTD_compressBound(product.length);
    g_autofree char *entry = g_malloc(start + room);
    size_t packed = ZSTD_compress(entry + start, room, product.data, product.length, COMPRESSION_LEVEL);
    if (ZSTD_isError(packed))
        return;
    uint64_t printed = GUINT64_TO_LE(messages.length);
    memcpy(entry + CHECKSUM_LENGTH, &printed, sizeof printed);
    memcpy(entry + HEADER_LENGTH, messages.data, messages.length);
    g_autofree char *checksum = checksum_of(key, entry, start + packed);
    memcpy(entry, checksum, CHECKSUM_LENGTH);
    g_autofree char *path = g_build_filename(folder, key, NULL);
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents_full(path, entry, (gssize)(start + packed), G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                             NULL);
}
