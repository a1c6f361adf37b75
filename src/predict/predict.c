/* Puts a kernel's workload, its machine code and a GPU together. */
#include "analyses/occupancy/multiprocessor.h"
#include "analyses/occupancy/occupancy.h"
#include "base/target.h"
#include "predict/workload.h"
#include "results/figures.h"

/* How much wider the interval is on each side, where no measurement could set it. This is a guess. */
static const double UNCHECKED_DOUBT = 1.25;
static const double SHORTEST_CHECKED_US = 15;

typedef struct {
    Arena scratch, *kept;
    FunctionResult *kernel;
    Prediction *prediction;
    Profile profiles[SCENARIO_COUNT];
} Predictor;

static void add_note(Predictor *predictor, const char *note)
{
    VECTOR_PUSH(predictor->kept, predictor->prediction->notes, note);
}

static void make_profiles(Predictor *predictor)
{
    const Workload *workload = predictor->kernel->workload;
    const FunctionResult *code = predictor->kernel->machine_code;
    const Schedule *machine = code && code->schedule && code->schedule->blocks.count ? code->schedule : NULL;
    Arena *scratch = &predictor->scratch;
    const Match *matches =
        machine ? match_regions(scratch, machine, &workload->schedule, workload->runs->visits) : NULL;
    for (Scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        if (scenario && !predictor->prediction->has_range) {
            predictor->profiles[scenario] = predictor->profiles[SCENARIO_USUAL];
            continue;
        }
        const Visits *visits = workload->runs[scenario].visits;
        MachineRun run =
            matches ? infer_visits(scratch, machine, matches, &workload->schedule, visits) : (MachineRun){0};
        if (matches && !scenario && !does_same_work(&run, &workload->schedule, visits))
            matches = NULL;
        predictor->profiles[scenario] =
            make_profile(scratch, workload, scenario, matches ? run : (MachineRun){0});
    }
    predictor->prediction->is_from_machine_code = matches;
    if (machine && !matches)
        add_note(predictor,
                 "The machine code could not be matched with the PTX, so the instructions are modelled, and "
                 "spills are left out.");
}

/* A scenario that does less of one thing may do more of another. */
static void set_counts(Predictor *predictor)
{
    Counts *counts = predictor->prediction->counts;
    for (Count count = 0; count < COUNT_COUNT; count++) {
        double usual = round(predictor->profiles[SCENARIO_USUAL].total.of[count]);
        double least = round(predictor->profiles[SCENARIO_LEAST].total.of[count]);
        double most = round(predictor->profiles[SCENARIO_MOST].total.of[count]);
        counts[SCENARIO_USUAL].of[count] = predictor->kernel->metrics[metric_of_count(count)] = usual;
        counts[SCENARIO_LEAST].of[count] = fmin(usual, fmin(least, most));
        counts[SCENARIO_MOST].of[count] = fmax(usual, fmax(least, most));
    }
    double branches = counts->of[COUNT_EXECUTED_BRANCHES];
    predictor->kernel->metrics[METRIC_BRANCH_EFFICIENCY] =
        branches ? 1 - counts->of[COUNT_EXECUTED_DIVERGENT_BRANCHES] / branches : 1;
    predictor->kernel->metrics[METRIC_COUNTS_ARE_EXACT] = predictor->prediction->is_exact;
    predictor->kernel->metrics[METRIC_COUNTS_BASIS] =
        predictor->prediction->is_from_machine_code ? COUNTED_IN_MACHINE_CODE : COUNTED_IN_MODEL;
}

static const char *why_multiplies_fail(const Predictor *predictor, const Gpu *gpu)
{
    const Workload *workload = predictor->kernel->workload;
    uint64_t sm = target_number(gpu->target);
    for (uint32_t at = 0; at < workload->sites.count; at++) {
        const WorkSite *site = &workload->sites.items[at];
        if (!predictor->profiles[SCENARIO_MOST].sites[at].multiplies &&
            !predictor->profiles->sites[at].multiplies)
            continue;
        if (!is_known(site->tensor_flops))
            return arena_format(predictor->kept, "the shape of the multiply at %s is not constant",
                                format_place(predictor->kept, site->source, site->line));
        bool has_family =
            site->is_warp_multiply || (site->is_thread_multiply ? sm >= 100 && sm < 120 : sm == 90);
        if (!has_family || !gpu->tensor_rates[site->tensor_kind == TENSOR_F4 ? TENSOR_I8 : site->tensor_kind])
            return arena_format(predictor->kept, "%s cannot run %s", gpu->id, site->mnemonic);
    }
    return NULL;
}

static bool exceeds_estimated_registers(const double *metrics)
{
    return metrics[METRIC_RESIDENT_BLOCKS] == 0 && metrics[METRIC_OCCUPANCY_LIMITER] == LIMITER_REGISTERS &&
           metrics[METRIC_OCCUPANCY_BASIS] == BASIS_ESTIMATED && metrics[METRIC_REGISTERS_ESTIMATED] > 1;
}

/* An estimate is too weak a reason to refuse a launch. */
static void compute_occupancy(Predictor *predictor, FunctionResult *kernel, const Gpu *gpu)
{
    occupancy_compute(kernel, gpu->target, kernel->launch);
    if (exceeds_estimated_registers(kernel->metrics))
        add_note(predictor,
                 "With its estimated registers, a block would not fit on an SM. It is taken to just "
                 "fit. Give its cubin, or --ptxas.");
    while (exceeds_estimated_registers(kernel->metrics)) {
        kernel->metrics[METRIC_REGISTERS_ESTIMATED]--;
        occupancy_compute(kernel, gpu->target, kernel->launch);
    }
}

static const char *excess_of(Limiter limiter)
{
    switch (limiter) {
    case LIMITER_BARRIERS:
        return "needs too many named barriers";
    case LIMITER_REGISTERS:
        return "needs too many registers";
    case LIMITER_SHARED:
        return "needs too much shared memory";
    case LIMITER_TENSOR_MEMORY:
        return "needs too much tensor memory";
    case LIMITER_LAUNCH_BOUNDS:
        return "has more threads than the kernel's launch bounds allow";
    default:
        return "has too many threads";
    }
}

/* Returns NULL, or why the launch does not fit. The occupancy is that on the GPU, and not on the code's
   target. */
static const char *place_launch(Predictor *predictor, const Gpu *gpu, Placement *placement)
{
    FunctionResult kernel = *predictor->kernel;
    Launch launch = kernel.launch;
    const double *metrics = kernel.metrics;
    Timing *timing = &predictor->prediction->timing;
    compute_occupancy(predictor, &kernel, gpu);
    if (!is_known(metrics[METRIC_RESIDENT_BLOCKS]))
        return "its registers are not known";
    timing->resident_blocks = (uint32_t)metrics[METRIC_RESIDENT_BLOCKS];
    timing->occupancy = metrics[METRIC_OCCUPANCY];
    timing->limiter = (Limiter)metrics[METRIC_OCCUPANCY_LIMITER];
    if (!timing->resident_blocks)
        return arena_format(predictor->kept, "it cannot launch on %s, since a block %s", gpu->id,
                            excess_of(timing->limiter));
    BlockShape grid = launch.grid, cluster = launch_cluster(&launch);
    double threads = (double)block_threads(launch.block), blocks = (double)block_threads(grid);
    *placement =
        (Placement){gpu,
                    architecture_of(gpu->target),
                    &FITTED,
                    blocks,
                    (double)block_threads(cluster),
                    {(double)grid.x / cluster.x, (double)grid.y / cluster.y, (double)grid.z / cluster.z},
                    ceil(threads / WARP_SIZE),
                    fmin(timing->resident_blocks, ceil(blocks / gpu->multiprocessors)),
                    fmax(kernel_static_shared(&kernel), 0) + fmax(metrics[METRIC_DYNAMIC_SHARED_BYTES], 0),
                    threads * fmax(is_known(metrics[METRIC_STACK_BYTES]) ? metrics[METRIC_STACK_BYTES]
                                                                         : metrics[METRIC_TOTAL_LOCAL_BYTES],
                                   0)};
    return NULL;
}

static const char *unchecked_instructions(const Predictor *predictor)
{
    const Workload *workload = predictor->kernel->workload;
    for (uint32_t at = 0; at < workload->sites.count; at++) {
        const WorkSite *site = &workload->sites.items[at];
        if (predictor->profiles->sites[at].multiplies &&
            (site->is_sparse || site->tensor_kind > TENSOR_F16_F32))
            return "multiplies of other than dense 16-bit matrices";
    }
    return predictor->prediction->counts->of[COUNT_PIPE_TEX] ? "kernels that use textures" : NULL;
}

/* docs/prediction-model.md lists the measurements. */
static const char *what_is_unchecked(const Predictor *predictor, const Gpu *gpu)
{
    const Prediction *prediction = predictor->prediction;
    Limit bottleneck = prediction->timing.bottleneck;
    uint64_t sm = target_number(gpu->target);
    bool is_checked_for_tensors = sm == 100 || sm == 120;
    if (!is_checked_for_tensors && sm != 75 && sm != 80 && sm != 86 && sm != 89 && sm != 90)
        return arena_format(predictor->kept, "GPUs of %s", gpu->target);
    if (is_checked_for_tensors && !prediction->counts->of[COUNT_EXECUTED_TENSOR_FLOPS])
        return arena_format(predictor->kept, "kernels without tensor cores on GPUs of %s", gpu->target);
    if (bottleneck == LIMIT_FP16 || bottleneck == LIMIT_FP64 || bottleneck == LIMIT_ATOMICS)
        return arena_format(predictor->kept, "kernels limited by %s", limit_table[bottleneck].title);
    if (prediction->timing.us < SHORTEST_CHECKED_US)
        return arena_format(predictor->kept, "launches shorter than %.0f µs", SHORTEST_CHECKED_US);
    return unchecked_instructions(predictor);
}

static void set_interval(Predictor *predictor, const Placement *placement)
{
    Timing *timing = &predictor->prediction->timing;
    double least = timing->us, most = timing->us;
    for (Scenario scenario = SCENARIO_LEAST; predictor->prediction->has_range && scenario < SCENARIO_COUNT;
         scenario++) {
        Timing other;
        time_launch(start_timing(&predictor->scratch, &predictor->profiles[scenario], placement), &other);
        least = fmin(least, other.us);
        most = fmax(most, other.us);
    }
    timing->unchecked = what_is_unchecked(predictor, placement->gpu);
    double doubt = timing->unchecked ? UNCHECKED_DOUBT : 1;
    timing->low_us =
        least * INTERVAL_LOW / doubt / (predictor->prediction->is_from_machine_code ? 1 : MODELLED_DOUBT);
    timing->high_us = most * INTERVAL_HIGH * doubt;
}

static void add_notes_on_time(Predictor *predictor)
{
    const FunctionResult *kernel = predictor->kernel;
    if (lacks_dynamic_shared_size(kernel) && kernel->uses_dynamic_shared)
        add_note(predictor, "Its dynamic shared memory is taken to leave the occupancy as it is. Give the "
                            "bytes with --dynamic-shared.");
    if (!predictor->prediction->is_from_machine_code && warns_of_spills(kernel))
        add_note(predictor, "It is expected to spill, and spills are left out. Give its cubin, or --ptxas.");
}

void predict_kernel(FunctionResult *kernel, const Gpu *gpu, Arena *kept)
{
    Prediction *prediction = kernel->prediction;
    Predictor predictor = {.kept = kept, kernel, .prediction = prediction};
    make_profiles(&predictor);
    set_counts(&predictor);
    keep_machine_visits(&predictor.profiles->machine, kernel, kept);
    Placement placement = {.gpu = gpu};
    prediction->why_untimed =
        gpu ? why_multiplies_fail(&predictor, gpu) : "no GPU in the table has its target";
    prediction->why_untimed =
        prediction->why_untimed ? prediction->why_untimed : place_launch(&predictor, gpu, &placement);
    const Clockwork *clockwork =
        prediction->why_untimed ? NULL : start_timing(&predictor.scratch, predictor.profiles, &placement);
    if (clockwork) {
        time_launch(clockwork, &prediction->timing);
        set_interval(&predictor, &placement);
        add_notes_on_time(&predictor);
    }
    list_costs(predictor.profiles, clockwork, prediction, kept);
    arena_free(&predictor.scratch);
}

void retime_kernel(const FunctionResult *kernel, const Fitted *sets, size_t count, double *microseconds)
{
    FunctionResult copy = *kernel;
    Prediction prediction = {0};
    copy.prediction = &prediction;
    Predictor predictor = {.kept = &predictor.scratch, &copy, .prediction = &prediction};
    make_profiles(&predictor);
    Placement placement;
    place_launch(&predictor, kernel->prediction->timing.gpu, &placement);
    const Clockwork *clockwork = start_timing(&predictor.scratch, predictor.profiles, &placement);
    for (size_t at = 0; at < count; at++) {
        placement.fitted = &sets[at];
        time_launch(clockwork, &prediction.timing);
        microseconds[at] = prediction.timing.us;
    }
    arena_free(&predictor.scratch);
}
