/* Applies the counts of a cubin, which a binary holds or our own run of ptxas made. */
#include "pipeline/steps.h"

void take_machine_code(FunctionResult *function, FunctionResult *machine_code)
{
    function->machine_code = machine_code;
    machine_code->demangled = function->demangled;
    METRIC_EACH_IN (metric, GROUP_SASS)
        function->metrics[metric] = machine_code->metrics[metric_table[metric].own];
}

void copy_cubin_counts(FunctionResult *function, const CubinFunction *measured)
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
    if (measured->machine_code)
        take_machine_code(function, measured->machine_code);
    function->body_hash ^= measured->code_hash;
    function->code_hash = measured->code_hash;
    function->is_ptx_skipped = measured->is_ptx_skipped;
    function->has_damaged_code = measured->has_damaged_code;
    function->spills = measured->spills;
    function->linkage = measured->linkage;
    function->is_free_of_dynamic_shared |= measured->is_free_of_dynamic_shared;
    if (!function->bounds.max_registers)
        function->bounds.max_registers = measured->bounds.max_registers;
}

FunctionResult *add_without_ptx(ModulePlan *plan, const char *name, bool is_entry, LaunchBounds bounds,
                                Demangler *demangler)
{
    ModuleResult *module = plan->result;
    FunctionResult function =
        function_result_of(name, demangler_run(demangler, &module->arena, name), is_entry);
    if (!is_kept(plan->job->options, &function) && !may_be_kept_callee(plan, is_entry))
        return NULL;
    function.bounds = bounds;
    if (is_entry)
        function.launch = launch_of(plan, &function, &module->arena);
    VECTOR_PUSH(&module->arena, module->functions, function);
    return &VECTOR_LAST(module->functions);
}

/* A folded callee gets the largest frame among its copies. If it has no PTX, it gets a row only where no
   kernel's stack includes it. */
static void apply_folded(ModulePlan *plan, const Cubin *cubin, Demangler *demangler)
{
    ModuleResult *module = plan->result;
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t at = module->functions.count; at-- > 0;)
        g_hash_table_insert(rows, (char *)module->functions.items[at].name, GUINT_TO_POINTER(at + 1));
    VECTOR_EACH (callee, cubin->folded)
        if (callee->is_uncounted && callee->frame_bytes != 0 && !g_hash_table_contains(rows, callee->name) &&
            add_without_ptx(plan, callee->name, false, (LaunchBounds){0}, demangler))
            g_hash_table_insert(rows, (char *)callee->name, GUINT_TO_POINTER(module->functions.count));
    VECTOR_EACH (callee, cubin->folded) {
        uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, callee->name));
        double *metrics = row ? module->functions.items[row - 1].metrics : NULL;
        if (row && !module->functions.items[row - 1].folded_into)
            module->functions.items[row - 1].folded_into = callee->kernel;
        if (metrics && !is_known(metrics[METRIC_REGISTERS]))
            metrics[METRIC_STACK_BYTES] = metrics[METRIC_FRAME_BYTES] =
                fmax(metrics[METRIC_FRAME_BYTES], callee->frame_bytes);
    }
}

void apply_cubin(ModulePlan *plan, const Cubin *cubin, Demangler *demangler)
{
    ModuleResult *module = plan->result;
    g_auto(Arena) scratch = {0};
    Interner names = {0};
    IdVector unmeasured = {0}; /* by name: its function, or NONE once that has its counts */
    for (uint32_t at = 0; at < module->functions.count; at++)
        if (interner_add(&names, &scratch, text_of(module->functions.items[at].name)) == unmeasured.count)
            VECTOR_PUSH(&scratch, unmeasured, at);
    if (!module->functions.count && !plan->job->options->kernel)
        VECTOR_RESERVE(&module->arena, module->functions, cubin->functions.count);
    VECTOR_EACH (measured, cubin->functions) {
        uint32_t name = unmeasured.count ? interner_find(&names, text_of(measured->name)) : NONE;
        FunctionResult *function;
        if (name >= unmeasured.count || unmeasured.items[name] == NONE) {
            function = add_without_ptx(plan, measured->name, measured->is_entry, measured->bounds, demangler);
        } else {
            function = &module->functions.items[unmeasured.items[name]];
            unmeasured.items[name] = NONE;
        }
        if (function)
            copy_cubin_counts(function, measured);
    }
    if (cubin->folded.count)
        apply_folded(plan, cubin, demangler);
    module->toolchain = cubin->toolchain;
}
