/* Makes units, joins them, and unpacks what they hold. */
#include <inttypes.h>
#include <lz4.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/target.h"
#include "input/cubin/cubin.h"
#include "input/ptx_text.h"
#include "input/walk.h"

#define DOES_NOT_FIT "does not fit in memory"

InputUnit *input_unit_new(const char *source)
{
    InputUnit *unit = g_new0(InputUnit, 1);
    unit->source = arena_string(&unit->arena, source);
    return unit;
}

bool input_unit_join(InputUnit *ptx, InputUnit *cubin)
{
    if (!input_unit_has_ptx(ptx) || input_unit_has_cubin(ptx) || input_unit_has_ptx(cubin) || !cubin->target)
        return false;
    const char *target = arena_text(&ptx->arena, ptx_text_target(ptx->ptx.stored.bytes));
    if (target_number(target) != target_number(cubin->target))
        return false;
    ptx->target = arena_string(&ptx->arena, cubin->target);
    ptx->cubin_source = arena_string(&ptx->arena, cubin->source);
    ptx->cubin = cubin->cubin;
    cubin->cubin = (Payload){0};
    return true;
}

static void free_zstd_context(void *context)
{
    ZSTD_freeDCtx(context);
}

/* Each thread keeps one, because making one asks the CPU for its features, which is slow in a virtual
   machine. */
static ZSTD_DCtx *zstd_context(void)
{
    static GPrivate context = G_PRIVATE_INIT(free_zstd_context);
    if (!g_private_get(&context))
        g_private_set(&context, ZSTD_createDCtx());
    return g_private_get(&context);
}

/* Both libraries return the number of bytes written, or an error code that equals no valid size. */
static bool unpack_into(char *buffer, const Payload *payload)
{
    Text packed = payload->stored.bytes;
    if (payload->packing == PACKING_ZSTD)
        return zstd_context() && ZSTD_decompressDCtx(zstd_context(), buffer, payload->size, packed.data,
                                                     packed.length) == payload->size;
    return LZ4_decompress_safe(packed.data, buffer, (int)packed.length, (int)payload->size) ==
           (int)payload->size;
}

/* The unpacking functions return NULL, or what is wrong with the entry. */
static const char *unpack_sized(const Payload *payload, Blob *unpacked)
{
    g_autofree char *buffer = g_try_malloc(payload->size);
    if (!buffer)
        return DOES_NOT_FIT;
    if (!unpack_into(buffer, payload))
        return "is corrupt: it does not unpack to its stated size";
    *unpacked = blob_take(g_bytes_new_take(g_steal_pointer(&buffer), payload->size));
    return NULL;
}

static const char *unpack_zlib(const Payload *payload, Blob *unpacked)
{
    Text packed = payload->stored.bytes;
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.length};
    g_autofree char *buffer = NULL;
    int status = inflateInit(&stream);
    for (size_t room = payload->size; status == Z_OK && stream.total_out < PTX_SIZE_LIMIT;
         room = MIN(2 * room, PTX_SIZE_LIMIT)) {
        char *grown = g_try_realloc(buffer, room);
        if (!grown) {
            status = Z_MEM_ERROR;
            break;
        }
        buffer = grown;
        stream.next_out = (Bytef *)buffer + stream.total_out;
        stream.avail_out = (uInt)(room - stream.total_out);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    size_t size = stream.total_out;
    inflateEnd(&stream);
    if (status != Z_STREAM_END)
        return status == Z_OK          ? "is larger than the limit of 2 GiB"
               : status == Z_MEM_ERROR ? DOES_NOT_FIT
                                       : "is corrupt: its zlib stream does not unpack";
    *unpacked = blob_take(g_bytes_new_take(g_steal_pointer(&buffer), size));
    return NULL;
}

static const char *unpack_payload(const Payload *payload, Blob *unpacked)
{
    switch (payload->packing) {
    case PACKING_NONE:
        *unpacked = blob_part(&payload->stored, payload->stored.bytes);
        return NULL;
    case PACKING_LZ4:
    case PACKING_ZSTD:
        return unpack_sized(payload, unpacked);
    case PACKING_ZLIB:
        return unpack_zlib(payload, unpacked);
    default:
        return "is compressed in a way that ptxstat does not know";
    }
}

/* An entry may be compressed under a flag that we do not know, so the result is checked for its kind. */
static Blob unpack(InputUnit *unit, const Payload *payload, bool (*is_expected_kind)(Text))
{
    Blob unpacked = {0};
    const char *problem = unpack_payload(payload, &unpacked);
    if (!problem && payload->offset && !is_expected_kind(unpacked.bytes))
        problem = "is corrupt, or compressed in a way that ptxstat does not know";
    if (!problem)
        return unpacked;
    diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, "the fatbin entry at offset %" PRIu64 " %s",
             payload->offset, problem);
    blob_clear(&unpacked);
    return (Blob){0};
}

size_t input_unit_weight(const InputUnit *unit)
{
    return unit->ptx.size + unit->cubin.size;
}

Text input_unit_load_cubin(InputUnit *unit)
{
    if (input_unit_has_cubin(unit) && !unit->cubin.is_tried)
        unit->cubin.loaded = unpack(unit, &unit->cubin, is_cubin);
    unit->cubin.is_tried = true;
    return unit->cubin.loaded.bytes;
}

/* A library's units all share one mapping, so each gives back its own pages when it is done with them. */
static void unload(Payload *payload)
{
    blob_drop_pages(&payload->stored, payload->stored.bytes);
    blob_clear(&payload->loaded);
}

void input_unit_unload_cubin(InputUnit *unit)
{
    if (unit->cubin.loaded.owner)
        unit->cubin.is_tried = false;
    unload(&unit->cubin);
}

static Blob load_stored_ptx(InputUnit *unit)
{
    g_auto(Blob) text = unpack(unit, &unit->ptx, ptx_text_has_directive);
    if (!text.owner)
        return (Blob){0};
    while (text.bytes.length && text.bytes.data[text.bytes.length - 1] == '\0')
        text.bytes.length--;
    return ptx_text_fix_line_ends(&text);
}

static Blob load_embedded_ptx(InputUnit *unit)
{
    Text cubin = input_unit_load_cubin(unit);
    g_autoptr(GBytes) text = cubin.data ? cubin_embedded_ptx(cubin) : NULL;
    if (text && g_bytes_get_size(text) > PTX_SIZE_LIMIT) {
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, PTX_TOO_LARGE);
        return (Blob){0};
    }
    return text ? blob_take(g_steal_pointer(&text)) : (Blob){0};
}

Text input_unit_load_ptx(InputUnit *unit)
{
    if (!unit->ptx.is_tried)
        unit->ptx.loaded = input_unit_has_ptx(unit) ? load_stored_ptx(unit) : load_embedded_ptx(unit);
    unit->ptx.is_tried = true;
    return unit->ptx.loaded.bytes;
}

void input_unit_free(InputUnit *unit)
{
    if (!unit)
        return;
    unload(&unit->ptx);
    unload(&unit->cubin);
    blob_clear(&unit->ptx.stored);
    blob_clear(&unit->cubin.stored);
    arena_free(&unit->arena);
    g_free(unit);
}
