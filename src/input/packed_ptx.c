#include "input/packed_ptx.h"

#include <zstd.h>

#include "input/ptx_text.h"

/* On PTX, higher levels are slower and save little, and lower ones are hardly faster. The window is wide so
   that it reaches back to earlier instances of the same template. A small text fills only a small table of
   hashes, which is quicker. */
enum {
    LEVEL = 1,
    WINDOW_BITS = 22,
    FEWEST_HASH_BITS = 14,
    MOST_HASH_BITS = 16,
    BYTES_PER_HASH = 128,
};

void packed_ptx_fill(PackedPtx *ptx, Text text)
{
    size_t room = ZSTD_compressBound(text.length);
    char *frame = g_malloc(room);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        g_error("out of memory");
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, WINDOW_BITS);
    int hash_bits = (int)g_bit_storage(text.length / BYTES_PER_HASH);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, CLAMP(hash_bits, FEWEST_HASH_BITS, MOST_HASH_BITS));
    size_t length = ZSTD_compress2(context, frame, room, text.data, text.length);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(length))
        g_error("cannot compress: %s", ZSTD_getErrorName(length));
    *ptx = (PackedPtx){digest_of(text), g_realloc(frame, length), length};
}

GBytes *packed_ptx_unpack(const PackedPtx *ptx)
{
    /* zstd's error codes are huge sizes, so the limit rejects them too. */
    unsigned long long size = ZSTD_getFrameContentSize(ptx->frame, ptx->frame_bytes);
    g_autofree char *text = size <= PTX_SIZE_LIMIT ? g_try_malloc(size) : NULL;
    if (!text || ZSTD_decompress(text, size, ptx->frame, ptx->frame_bytes) != size ||
        !digest_equal(digest_of((Text){text, size}), ptx->digest))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&text), size);
}
