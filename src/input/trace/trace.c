/* Sums a trace's records by kernel and launch, and finds a symbol among its names. */
#include <errno.h>

#include "input/trace/readers.h"
#include "results/identity.h"
#include "results/names.h"

static const char *key_without_signature(Arena *arena, const char *demangled)
{
    return name_in_common_form(arena, name_without_signature(arena, demangled));
}

/* Tells most overloads of a template apart, where the types of their parameters cannot be compared. */
static const char *key_with_parameter_count(Arena *arena, const char *demangled)
{
    unsigned commas = 0;
    int depth = 0;
    for (size_t at = strlen(demangled); at-- > 0;) {
        depth += (strchr(")>", demangled[at]) != NULL) - (strchr("(<", demangled[at]) != NULL);
        commas += depth == 1 && demangled[at] == ',';
        if (depth <= 0)
            break;
    }
    return arena_format(arena, "%s/%u", key_without_signature(arena, demangled), commas);
}

/* NVIDIA's demangler writes a template's parameters as T1, T2 and so on in the signature, which is then no
   use for a comparison. */
static const char *key_of_traced(Arena *arena, const char *demangled)
{
    bool has_placeholders =
        strchr(demangled, '<') && g_regex_match_simple("\\bT[0-9]+\\b", demangled, G_REGEX_RAW, 0);
    if (!has_placeholders)
        return name_in_common_form(arena, demangled);
    bool can_count = g_str_has_suffix(demangled, ")") && !strstr(demangled, "...");
    return can_count ? key_with_parameter_count(arena, demangled) : key_without_signature(arena, demangled);
}

static uint32_t kernel_named(Trace *trace, const char *name)
{
    Arena *arena = &trace->arena;
    uint32_t spelling = interner_add_copy(&trace->spellings, arena, text_of(name));
    if (spelling < trace->kernel_of_spelling.count)
        return trace->kernel_of_spelling.items[spelling];
    const char *demangled = name_demangle(arena, arena_string(arena, name));
    uint32_t kernel = interner_add(&trace->keys, arena, text_of(key_of_traced(arena, demangled)));
    if (kernel == trace->kernels.count)
        VECTOR_PUSH(arena, trace->kernels, (TracedKernel){.name = demangled});
    interner_add(&trace->stems, arena, text_of(name_without_scope(arena, demangled)));
    VECTOR_PUSH(arena, trace->kernel_of_spelling, kernel);
    return kernel;
}

/* Zeros unless each size is from 1 and fits. */
static BlockShape shape_of(const int64_t sizes[3])
{
    for (size_t i = 0; i < 3; i++)
        if (sizes[i] < 1 || sizes[i] > INT32_MAX)
            return (BlockShape){0};
    return (BlockShape){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
}

static Launch launch_of_record(const TraceRecord *record)
{
    Launch launch = launch_of_block(shape_of(record->block), LAUNCH_FROM_TRACE);
    launch.grid = shape_of(record->grid);
    launch.grid_source = LAUNCH_FROM_TRACE;
    launch.cluster = shape_of(record->cluster);
    launch.cluster_source = launch.cluster.x ? LAUNCH_FROM_TRACE : LAUNCH_NOT_GIVEN;
    if (record->shared_bytes >= 0) {
        launch.dynamic_shared_source = LAUNCH_FROM_TRACE;
        launch.dynamic_shared_bytes = (uint64_t)record->shared_bytes;
        launch.total_shared_bytes = record->includes_static_shared ? launch.dynamic_shared_bytes : 0;
    }
    return launch;
}

void trace_add(Trace *trace, const char *name, const TraceRecord *record)
{
    Launch launch = launch_of_record(record);
    if (!name || !*name || !launch_is_possible(&launch)) {
        trace->skipped++;
        return;
    }
    struct {
        int64_t shared_bytes;
        uint32_t kernel;
        BlockShape block, grid, cluster;
    } key = {record->shared_bytes, kernel_named(trace, name), launch.block, launch.grid, launch.cluster};
    TracedLaunches *launches = &trace->kernels.items[key.kernel].launches;
    uint32_t id = interner_add_copy(&trace->records, &trace->arena, BYTES_OF(key));
    if (id == trace->launch_of_record.count) {
        VECTOR_PUSH(&trace->arena, trace->launch_of_record, launches->count);
        VECTOR_PUSH(&trace->arena, *launches, (TracedLaunch){.launch = launch});
    }
    launches->items[trace->launch_of_record.items[id]].microseconds += MAX(record->microseconds, 0);
}

/* Ties go to the larger launch, so the choice does not depend on the order of the records. */
static int compare_launches(const void *a, const void *b)
{
    const TracedLaunch *first = a;
    const TracedLaunch *second = b;
    const Launch *x = &first->launch;
    const Launch *y = &second->launch;
    const int orders[] = {COMPARE(second->microseconds, first->microseconds),
                          COMPARE(block_threads(y->grid), block_threads(x->grid)),
                          COMPARE(block_threads(y->block), block_threads(x->block)),
                          COMPARE(y->dynamic_shared_bytes, x->dynamic_shared_bytes),
                          COMPARE(y->block.x, x->block.x),
                          COMPARE(y->grid.x, x->grid.x)};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static void finish(Trace *trace)
{
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (kernel, trace->kernels) {
        VECTOR_SORT(kernel->launches, compare_launches);
        digest_add_string(&trace->digest, kernel->name);
        VECTOR_EACH (traced, kernel->launches) {
            digest_add_string(&trace->digest, launch_to_text(&scratch, &traced->launch));
            digest_add_number(&trace->digest, traced->launch.total_shared_bytes);
        }
        arena_reset(&scratch);
    }
}

static const char *read_by_content(Trace *trace, const Blob *file, const char *path)
{
    if (text_starts_with(file->bytes, "NVIDIA Tegra Profiler Report"))
        return "this is a report of Nsight Systems; convert it with 'nsys export --type sqlite'";
    if (!text_starts_with(file->bytes, "SQLite format 3"))
        return read_pytorch_trace(trace, file);
    return !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? read_nsight_export(trace, path)
               : "an SQLite export cannot be read from a pipe";
}

const char *trace_read(Trace *trace, const char *path)
{
    g_auto(Blob) file = blob_open(path);
    const char *problem = file.owner ? read_by_content(trace, &file, path) : g_strerror(errno);
    if (problem)
        return problem;
    if (!trace->kernels.count)
        return trace->skipped ? "none of its kernels has a grid and a block that can be read"
                              : "it records no launch of a CUDA kernel; profile with ProfilerActivity.CUDA, "
                                "or with 'nsys profile --trace cuda'";
    finish(trace);
    return NULL;
}

const TracedKernel *trace_find(const Trace *trace, const char *symbol)
{
    g_auto(Arena) arena = {0};
    const char *demangled = name_demangle(&arena, symbol);
    if (interner_find(&trace->stems, text_of(name_without_scope(&arena, demangled))) == NONE)
        return NULL;
    uint32_t kernel = interner_find(&trace->keys, text_of(name_in_common_form(&arena, demangled)));
    if (kernel == NONE)
        kernel = interner_find(&trace->keys, text_of(key_with_parameter_count(&arena, demangled)));
    if (kernel == NONE)
        kernel = interner_find(&trace->keys, text_of(key_without_signature(&arena, demangled)));
    return kernel == NONE ? NULL : &trace->kernels.items[kernel];
}
