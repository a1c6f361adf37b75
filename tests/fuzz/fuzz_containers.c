/* libFuzzer target for the readers of fatbins, cubins and host binaries, and for the decoder and the analyses
   of machine code. scripts/fuzz runs it. */
#include "input/cubin/cubin.h"
#include "input/walk.h"
#include "pipeline/pipeline.h"

/* So that the fuzzer's own limit on memory does not end the run on a size that is merely allowed. */
enum {
    HEAVIEST_UNIT = 16 << 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool check_module(ModuleResult *module, G_GNUC_UNUSED void *context)
{
    VECTOR_EACH (function, module->functions)
        g_assert(!function->machine_code || function->machine_code->listing);
    module_result_free(module);
    return true;
}

static void analyse_cubin(Text cubin)
{
    /* A copy of just its size, so that the sanitizer sees a read past its end. */
    g_autoptr(GBytes) bytes = g_bytes_new(cubin.data, cubin.length);
    PipelineOptions options = {.input = {(const char *[]){"input.cubin", NULL}, .content = bytes},
                               .parts = ~0U,
                               .machine_parts = ~(ResultParts)PART_INSPECTION};
    pipeline_run(&options, check_module, NULL);
}

static bool load_unit(InputUnit *unit, G_GNUC_UNUSED void *context)
{
    if (input_unit_weight(unit) <= HEAVIEST_UNIT) {
        Text bytes = input_unit_load_cubin(unit);
        Cubin cubin;
        if (bytes.data && cubin_read(bytes, PART_BODY_HASH, &unit->arena, &cubin, &unit->diagnostics))
            analyse_cubin(bytes);
        else if (bytes.data)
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
