#include "pipeline/kernel_selector.h"

static bool awaits_exact_match(const KernelSelector *selector)
{
    const char *pattern = selector->options->kernel;
    bool may_be_name = pattern && !strpbrk(pattern, "*?[(<: ");
    return may_be_name && !selector->takes_every_match && !selector->has_exact_match;
}

static bool has_function(const ModuleResult *module, const char *name)
{
    VECTOR_EACH (function, module->functions)
        if (strcmp(function->name, name) == 0)
            return true;
    return false;
}

static void keep_only(ModuleResult *module, const PipelineOptions *options)
{
    uint32_t kept = 0;
    VECTOR_EACH (function, module->functions)
        if (strcmp(function->name, options->kernel) == 0 || (options->keeps_callees && !function->is_entry))
            module->functions.items[kept++] = *function;
    module->functions.count = kept;
}

static bool is_filtered_out(const KernelSelector *selector, const ModuleResult *module)
{
    return selector->options->kernel && !module->functions.count && !module->diagnostics.count;
}

void kernel_selector_flush(KernelSelector *selector)
{
    for (ModuleResult *module; (module = g_queue_pop_head(&selector->held));) {
        if (selector->has_exact_match)
            keep_only(module, selector->options);
        if (selector->has_stopped || is_filtered_out(selector, module))
            module_result_free(module);
        else
            selector->has_stopped = !selector->sink(module, selector->context);
    }
}

bool kernel_selector_take(KernelSelector *selector, ModuleResult *module)
{
    if (awaits_exact_match(selector))
        selector->has_exact_match = has_function(module, selector->options->kernel);
    if (is_filtered_out(selector, module))
        module_result_free(module);
    else
        g_queue_push_tail(&selector->held, module);
    if (!awaits_exact_match(selector))
        kernel_selector_flush(selector);
    return !selector->has_stopped;
}
