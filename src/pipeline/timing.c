/* Gives a kernel that was run its counts and its time. */
#include "base/target.h"
#include "input/gpus.h"
#include "pipeline/steps.h"
#include "predict/predict.h"

/* A sentence on why the module's code is not what the GPU would run, or NULL. */
static const char *describe_misfit(ModuleResult *module, const FunctionResult *kernel, const Gpu *gpu)
{
    const char *target = module->target;
    if (!ptx_runs_on(target, gpu->target))
        return arena_format(
            &module->arena,
            "This code is for %s, which %s (%s) cannot run. 'ptxstat predict' treats it as if it could.",
            target, gpu->id, gpu->target);
    if (!target || cubin_runs_on(target, gpu->target) || !is_known(kernel->metrics[METRIC_REGISTERS]))
        return NULL;
    return arena_format(&module->arena,
                        "The machine code is for %s, which %s (%s) cannot run. Give --ptxas, with no --arch, "
                        "for the instructions and the registers that it would get.",
                        target, gpu->id, gpu->target);
}

/* Only the time on a GPU that was named, and that runs this very code, can stand in a table with no note. */
void time_kernel(ModuleResult *module, FunctionResult *kernel, const Gpu *named)
{
    Prediction *prediction = kernel->prediction;
    predict_kernel(kernel, named ? named : usual_gpu(module->target), &module->arena);
    prediction->misfit = named ? describe_misfit(module, kernel, named) : NULL;
    if (prediction->misfit)
        VECTOR_PUSH(&module->arena, prediction->notes, prediction->misfit);
    if (!named || prediction->misfit || !has_timing(prediction))
        return;
    kernel->metrics[METRIC_TIME_US] = round(prediction->timing.us * 1000) / 1000;
    kernel->metrics[METRIC_BOTTLENECK] = prediction->timing.bottleneck;
    kernel->metrics[METRIC_DRAM_BYTES] = round(prediction->timing.dram_bytes);
}
