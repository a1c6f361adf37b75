/* An entry of the cache holds a checksum, the length of what ptxas printed, that text, and the cubin. The
   checksum covers the key and the rest of the entry. */
#include "input/bytes.h"
#include "input/ptxas/steps.h"

enum {
    CHECKSUM_LENGTH = 64,
    HEADER_LENGTH = CHECKSUM_LENGTH + sizeof(uint64_t),
};

static char *checksum_of(const char *key, const char *entry, size_t length)
{
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key),
                                   (const guchar *)entry + CHECKSUM_LENGTH, length - CHECKSUM_LENGTH);
}

bool cache_load(const char *folder, const char *key, PtxasOutput *output)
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
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&entry), length);
    output->printed = g_bytes_new_from_bytes(bytes, HEADER_LENGTH, printed);
    output->cubin = g_bytes_new_from_bytes(bytes, HEADER_LENGTH + printed, length - HEADER_LENGTH - printed);
    return true;
}

void cache_store(const char *folder, const char *key, const PtxasOutput *output)
{
    uint64_t printed = GUINT64_TO_LE(g_bytes_get_size(output->printed));
    g_autoptr(GString) entry = g_string_set_size(g_string_new(NULL), CHECKSUM_LENGTH);
    g_string_append_len(entry, (const char *)&printed, sizeof printed);
    Text parts[] = {text_of_bytes(output->printed), text_of_bytes(output->cubin)};
    for (size_t at = 0; at < G_N_ELEMENTS(parts); at++)
        g_string_append_len(entry, parts[at].data, (gssize)parts[at].length);
    g_autofree char *checksum = checksum_of(key, entry->str, entry->len);
    g_string_overwrite(entry, 0, checksum);
    g_autofree char *path = g_build_filename(folder, key, NULL);
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents_full(path, entry->str, (gssize)entry->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                             NULL);
}
