/* libFuzzer target for the readers of fatbins, cubins and host binaries. scripts/fuzz runs it. */
#include "input/cubin/cubin.h"
#include "input/walk.h"

/* So that the fuzzer's own limit on memory does not end the run on a size that is merely allowed. */
enum {
    HEAVIEST_UNIT = 16 << 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool load_unit(InputUnit *unit, G_GNUC_UNUSED void *context)
{
    if (input_unit_weight(unit) <= HEAVIEST_UNIT) {
        Text bytes = input_unit_load_cubin(unit);
        Cubin cubin;
        if (bytes.data && !cubin_read(bytes, PART_BODY_HASH, &unit->arena, &cubin, &unit->diagnostics))
            g_assert(diagnostics_have_error(&unit->diagnostics));
        input_unit_load_ptx(unit);
    }
    input_unit_free(unit);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Archives are libarchive's to parse. */
    if (is_archive((Text){(const char *)data, size}))
        return -1;
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    InputOptions options = {(const char *[]){"input", NULL}, .all_sections = size % 2, .content = bytes};
    input_walk(&options, load_unit, NULL);
    return 0;
}
