#include "base/launch.h"

#include <glib.h>
#include <string.h>

enum {
    MOST_BLOCK_THREADS = 1024
};

Launch launch_merge(Launch a, Launch b)
{
    const Launch *block = b.block_source > a.block_source ? &b : &a;
    const Launch *shared = b.dynamic_shared_source > a.dynamic_shared_source ? &b : &a;
    return (Launch){.block = block->block,
                    .block_source = block->block_source,
                    .dynamic_shared_bytes = shared->dynamic_shared_bytes,
                    .dynamic_shared_source = shared->dynamic_shared_source};
}

bool block_shape_parse(const char *text, BlockShape *shape)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    guint64 sizes[3] = {1, 1, 1};
    bool valid = parts[0] != NULL;
    for (size_t i = 0; valid && parts[i]; i++)
        valid = g_ascii_string_to_unsigned(parts[i], 10, 1, MOST_BLOCK_THREADS, &sizes[i], NULL);
    *shape = (BlockShape){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
    return valid && block_threads(*shape) <= MOST_BLOCK_THREADS;
}

bool shared_size_parse(const char *text, double *bytes)
{
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    bool is_kilo = g_ascii_strcasecmp(unit, "K") == 0;
    *bytes = g_ascii_strtod(text, NULL) * (is_kilo ? 1024 : 1);
    return digits && (is_kilo || !*unit) && *bytes <= UINT32_MAX;
}
