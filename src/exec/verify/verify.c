#include "exec/verify/verify.h"

#include <inttypes.h>

#include "exec/verify/trial.h"

enum {
    /* The steps for guessing grow with the code, as the time to assemble it does. */
    LEAST_SPARE_STEPS = 60000,
    SPARE_STEPS_PER_INSTRUCTION = 250,
    /* Whoever gives the block wants an answer about this very kernel. */
    GIVEN_BLOCK_FACTOR = 8,
    /* These say that a guessed shape is not the kernel's, more than a race does. */
    MISFIT_WEIGHT = 4,
    REFUSAL_WEIGHT = 1 << 20,
};

static const char *format_shape(Arena *arena, BlockShape shape)
{
    return shape.z > 1   ? arena_format(arena, "%u,%u,%u", shape.x, shape.y, shape.z)
           : shape.y > 1 ? arena_format(arena, "%u,%u", shape.x, shape.y)
                         : arena_format(arena, "%u", shape.x);
}

static uint32_t whole_clusters(uint32_t blocks, uint32_t cluster)
{
    return MAX(blocks / cluster, 1) * cluster;
}

static bool needs_cluster(const KernelCode *program)
{
    return program_has(program, BEHAVIOUR_USES_CLUSTER) || axes_read(program, SPECIAL_CLUSTER_CTAID) ||
           axes_read(program, SPECIAL_CLUSTER_CTARANK);
}

/* A larger budget than the usual one is for guessing too. */
static uint64_t spare_steps(const KernelCode *program, Budget budget)
{
    uint64_t steps = LEAST_SPARE_STEPS + (uint64_t)SPARE_STEPS_PER_INSTRUCTION * program->site_count;
    return steps * MAX(1, budget.steps / DEFAULT_STEPS);
}

static Trial start_trial(KernelCode *program, Launch launch, Budget budget, uint64_t spare)
{
    BlockShape cluster = launch_cluster(&launch);
    launch.cluster = cluster;
    launch.grid =
        (BlockShape){whole_clusters(launch.grid.x, cluster.x), whole_clusters(launch.grid.y, cluster.y),
                     whole_clusters(launch.grid.z, cluster.z)};
    return (Trial){program,
                   launch,
                   budget.room,
                   budget.steps,
                   spare,
                   SLICE_ADDRESSES,
                   .checks = {program->arena, .doubt.site = NONE},
                   .boxes.arena = program->arena};
}

/* How badly a guessed shape fits the kernel. */
typedef struct {
    uint32_t weight;
    bool is_telling; /* the shape is more to blame than the code */
} Misfit;

static Misfit misfit_of(const Trial *trial)
{
    Misfit misfit = {trial->is_refused ? REFUSAL_WEIGHT : 0, trial->is_refused};
    Bugs bugs = merge_faults(trial);
    VECTOR_EACH (bug, bugs) {
        bool is_same_store = bug->fault.party.site == bug->fault.other.site;
        bool is_telling =
            (bug->fault.kind > FAULT_UNFENCED && bug->fault.kind != FAULT_UNDERALIGNED) || is_same_store;
        misfit.weight += is_telling ? MISFIT_WEIGHT : bug->fault.kind != FAULT_UNDERALIGNED;
        misfit.is_telling |= is_telling;
    }
    return misfit;
}

/* A finding is worth reporting only if no likely shape is free of findings, and then that of the best fit is.
   A single warp would hide every missing barrier, so it is tried only if the larger shapes are to blame. */
static Trial try_shapes(KernelCode *program, Launch launch, Budget budget)
{
    Trial best = {0};
    Misfit least = {UINT32_MAX, true};
    uint64_t steps = 0, spare = spare_steps(program, budget);
    budget.steps = MIN(budget.steps, spare);
    BlockShapes shapes = guess_shapes(program);
    VECTOR_EACH (shape, shapes) {
        if (!least.weight || (block_threads(*shape) <= WARP_SIZE && !least.is_telling))
            continue;
        launch.block = *shape;
        Trial trial = start_trial(program, launch, budget, spare);
        trial.checks.shape_guess =
            arena_format(program->arena, "the block is %s", format_shape(program->arena, *shape));
        run_trial(&trial);
        steps += trial.steps;
        Misfit misfit = misfit_of(&trial);
        if (misfit.weight < least.weight) {
            best = trial;
            least = misfit;
        }
    }
    best.steps = steps;
    return best;
}

/* What the launch leaves out comes first, since giving it may settle the other doubts. */
static Doubt final_doubt(const Trial *trial, const Launch *given)
{
    const KernelCode *program = trial->program;
    bool cooperates = program_has(program, BEHAVIOUR_SYNCS | BEHAVIOUR_SYNCS_WARP | BEHAVIOUR_COLLECTIVE) ||
                      program->shared_objects.count;
    if (!given->block.x && (cooperates || trial->steps > trial->most_steps))
        return (Doubt){NONE,
                       arena_format(program->arena, "the block was guessed to be %s; give it with --block",
                                    format_shape(program->arena, trial->launch.block))};
    if (trial->checks.doubt.reason)
        return trial->checks.doubt;
    if (!given->cluster.x && needs_cluster(program) && axes_read(program, SPECIAL_CLUSTER_NCTARANK))
        return (Doubt){NONE, "the cluster was taken to be one block; give it with --cluster"};
    if (trial->checks.dynamic_bytes)
        return (Doubt){NONE,
                       arena_format(program->arena,
                                    "it uses at least %" PRIu64
                                    " bytes of dynamic shared memory; give the size with --dynamic-shared",
                                    trial->checks.dynamic_bytes)};
    return (Doubt){.site = NONE};
}

static Verification summarise(const Trial *trial, const Launch *given, Arena *kept)
{
    Doubt doubt = final_doubt(trial, given);
    Verification verification = {doubt.reason ? VERDICT_INCOMPLETE : VERDICT_CLEAN,
                                 .block = trial->launch.block,
                                 .is_block_guessed = !given->block.x,
                                 .blocks = trial->blocks,
                                 .runs = trial->runs,
                                 .steps = trial->steps};
    if (doubt.site != NONE) {
        verification.reason_line = instruction_at(trial->program, doubt.site)->place.line;
        verification.reason = arena_format(
            kept, "at %s, %s", name_site(trial->program->arena, trial->program, doubt.site), doubt.reason);
    } else if (doubt.reason) {
        verification.reason = arena_string(kept, doubt.reason);
    }
    VECTOR_EACH (assumption, trial->checks.assumptions)
        VECTOR_PUSH(kept, verification.assumptions, arena_string(kept, *assumption));
    return verification;
}

/* The kernel's own directives may ask for any shape. */
static bool can_be_launched(Launch launch)
{
    launch.block = launch.block.x ? launch.block : (BlockShape){1, 1, 1};
    launch.grid = (BlockShape){1, 1, 1};
    launch.dynamic_shared_bytes = 0;
    return launch_is_possible(&launch);
}

void verify_kernel(KernelCode *program, Budget budget, FunctionResult *result, Arena *kept)
{
    static const Verification refusal = {VERDICT_INCOMPLETE,
                                         .reason = "no GPU allows its block or its cluster"};
    if (!can_be_launched(result->launch)) {
        result->verification = arena_copy(kept, &refusal, sizeof refusal);
        return;
    }
    Trial trial;
    if (result->launch.block.x) {
        trial =
            start_trial(program, result->launch, budget, GIVEN_BLOCK_FACTOR * spare_steps(program, budget));
        run_trial(&trial);
    } else {
        trial = try_shapes(program, result->launch, budget);
    }
    Verification verification = summarise(&trial, &result->launch, kept);
    Bugs bugs = merge_faults(&trial);
    VECTOR_EACH (bug, bugs) {
        VECTOR_PUSH(kept, result->findings, tell_story(kept, &trial, bug));
        verification.verdict = MAX(verification.verdict, bug->fault.guess ? VERDICT_SUSPECT : VERDICT_FAULTY);
    }
    result->verification = arena_copy(kept, &verification, sizeof verification);
}
