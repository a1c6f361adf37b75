#include "pipeline/measured.h"

#include "analyses/occupancy/occupancy.h"
#include "pipeline/function.h"

void measured_copy_counts(FunctionResult *function, const CubinFunction *measured)
{
    double *metrics = function->metrics;
    metrics[METRIC_REGISTERS] = measured->registers;
    metrics[METRIC_STACK_BYTES] = measured->stack_bytes;
    metrics[METRIC_FRAME_BYTES] = measured->frame_bytes;
    metrics[METRIC_TOTAL_FRAME_BYTES] = measured->total_frame_bytes;
    if (measured->has_unbounded_stack)
        metrics[METRIC_STACK_IS_UNBOUNDED] = 1;
    metrics[METRIC_STATIC_SHARED_BYTES] = measured->static_shared_bytes;
    metrics[METRIC_CONSTANT_BYTES] = measured->constant_bytes;
    metrics[METRIC_BARRIERS_USED] = measured->barriers_used;
    metrics[METRIC_CODE_BYTES] = measured->code_bytes;
    metrics[METRIC_SPILL_INSTRUCTIONS] = measured->spill_instructions;
    if (!measured->uses_tensor_memory && measured->linkage == LINKAGE_DONE &&
        !is_known(metrics[METRIC_TENSOR_MEMORY_COLUMNS]))
        metrics[METRIC_TENSOR_MEMORY_COLUMNS] = 0;
    function->body_hash ^= measured->code_hash;
    function->code_hash = measured->code_hash;
    function->is_skimmed = measured->is_skimmed;
    function->spills = measured->spills;
    function->linkage = measured->linkage;
    function->is_free_of_dynamic_shared |= measured->is_free_of_dynamic_shared;
    if (!function->bounds.max_registers)
        function->bounds.max_registers = measured->bounds.max_registers;
}

static void add_without_ptx(ModuleResult *module, const CubinFunction *measured,
                            const PipelineOptions *options, Demangler *demangler)
{
    FunctionResult function = function_result_of(
        measured->name, demangler_run(demangler, &module->arena, measured->name), measured->is_entry);
    if (options->kernel && !name_matches(options->kernel, function.name, function.demangled))
        return;
    function.bounds = measured->bounds;
    if (measured->is_entry)
        function.launch = launch_for(options, module->target, function.name, function.bounds);
    measured_copy_counts(&function, measured);
    VECTOR_PUSH(&module->arena, module->functions, function);
}

/* The worst copy stands for a folded callee. With no PTX, it gets a row only if no kernel's stack has it. */
static void join_folded(ModuleResult *module, const Cubin *cubin, const PipelineOptions *options)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t at = module->functions.count; at-- > 0;)
        g_hash_table_insert(rows, (char *)module->functions.items[at].name, GUINT_TO_POINTER(at + 1));
    VECTOR_EACH (callee, cubin->folded) {
        if (!callee->is_uncounted || callee->frame_bytes == 0 || g_hash_table_contains(rows, callee->name))
            continue;
        FunctionResult function = function_result_named(&module->arena, text_of(callee->name), false);
        if (options->kernel && !name_matches(options->kernel, function.name, function.demangled))
            continue;
        VECTOR_PUSH(&module->arena, module->functions, function);
        g_hash_table_insert(rows, (char *)callee->name, GUINT_TO_POINTER(module->functions.count));
    }
    VECTOR_EACH (callee, cubin->folded) {
        uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, callee->name));
        double *metrics = row ? module->functions.items[row - 1].metrics : NULL;
        if (metrics && !is_known(metrics[METRIC_REGISTERS]))
            metrics[METRIC_STACK_BYTES] = metrics[METRIC_FRAME_BYTES] =
                fmax(metrics[METRIC_FRAME_BYTES], callee->frame_bytes);
    }
}

void measured_join(ModuleResult *module, const Cubin *cubin, const PipelineOptions *options,
                   Demangler *demangler)
{
    g_auto(Arena) scratch = {0};
    Interner names = {0};
    IdVector unjoined = {0}; /* the function of each name, or NONE once it has its counts */
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (interner_add(&names, &scratch, text_of(module->functions.items[i].name)) == unjoined.count)
            VECTOR_PUSH(&scratch, unjoined, i);
    if (!module->functions.count && !options->kernel)
        VECTOR_RESERVE(&module->arena, module->functions, cubin->functions.count);
    VECTOR_EACH (measured, cubin->functions) {
        uint32_t name = unjoined.count ? interner_find(&names, text_of(measured->name)) : NONE;
        if (name == NONE || unjoined.items[name] == NONE) {
            add_without_ptx(module, measured, options, demangler);
        } else {
            measured_copy_counts(&module->functions.items[unjoined.items[name]], measured);
            unjoined.items[name] = NONE;
        }
    }
    if (cubin->folded.count)
        join_folded(module, cubin, options);
    module->toolchain = cubin->toolchain;
}

void measured_absorb(ModuleResult *module, ModuleResult *part, GHashTable *names)
{
    if (!module->functions.count) {
        module->functions = part->functions;
    } else {
        VECTOR_EACH (function, part->functions)
            if (!g_hash_table_contains(names, function->name))
                VECTOR_PUSH(&module->arena, module->functions, *function);
    }
    VECTOR_EACH (function, part->functions)
        g_hash_table_add(names, (char *)function->name);
    module->ptx_version = part->ptx_version;
    module->ptx_bytes += part->ptx_bytes;
    if (!module->target)
        module->target = part->target;
    diagnostics_append(&module->diagnostics, &module->arena, &part->diagnostics);
    arena_adopt(&module->arena, &part->arena);
    module_result_free(part);
}

void measured_add_launch(ModuleResult *module, const TritonLaunch *triton, const PipelineOptions *options)
{
    Launch recorded = {.dynamic_shared_bytes = triton->dynamic_shared_bytes,
                       .dynamic_shared_source = triton->variant ? LAUNCH_FROM_TRITON : LAUNCH_NOT_GIVEN};
    if (triton->variant)
        module->variant = arena_string(&module->arena, triton->variant);
    VECTOR_EACH (function, module->functions) {
        if (options->parts & PART_OCCUPANCY)
            occupancy_compute(function, module->target, launch_merge(function->launch, recorded));
        metrics_mark_not_computed(function->metrics, options->parts);
    }
}
