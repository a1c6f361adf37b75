/* Sums what one thread does in an iteration of the hot loop. Every instruction counts once, with all lanes
   active, and one in an inner loop once for each of its trips. What one thread starts for its whole block,
   such as a bulk copy, is shared out among the block's threads. */
#include "analyses/memory.h"
#include "analyses/pointers.h"
#include "analyses/weights.h"
#include "predict/workload.h"
#include "results/hot_loop.h"

typedef struct {
    Analysis *analysis;
    double threads; /* of a block, or UNKNOWN */
    LoopWork work;
    Counts mix;
    double bulk_loaded, expected; /* bytes for the block: by the copies, and by their mbarriers */
} LoopSum;

/* A loop of unknown trips spoils only the sums to which it adds something. */
static void add(double *sum, double amount, double weight)
{
    *sum += amount == 0 ? 0 : amount * weight;
}

static void add_bytes(LoopSum *sum, Space space, double bytes, double weight)
{
    if (space == SPACE_GLOBAL || space == SPACE_GENERIC)
        add(&sum->work.global_bytes, space == SPACE_GENERIC ? UNKNOWN : bytes, weight);
    if (space == SPACE_SHARED || space == SPACE_GENERIC)
        add(&sum->work.shared_bytes, space == SPACE_GENERIC ? UNKNOWN : bytes, weight);
}

static bool copies_from_global(const Operation *operation)
{
    return operation->effect == EFFECT_COPY && operation->second_space == SPACE_GLOBAL;
}

static void add_access(LoopSum *sum, const Instruction *instruction, double weight)
{
    const Operation *operation = instruction->operation;
    uint32_t size = access_bytes(sum->analysis->function, instruction);
    double bytes = size ? size : UNKNOWN;
    if (operation->effect != EFFECT_COPY) {
        add_bytes(sum, resolved_space(sum->analysis, instruction), bytes, weight);
    } else if (operation->traits & TRAIT_BULK && copies_from_global(operation)) {
        add(&sum->bulk_loaded, bytes, weight);
    } else {
        bytes /= operation->traits & TRAIT_BULK ? sum->threads : 1;
        add_bytes(sum, operation->space, bytes, weight);
        add_bytes(sum, operation->second_space, bytes, weight);
    }
}

static void add_multiply(LoopSum *sum, const Instruction *instruction, double weight)
{
    WorkSite site = {0};
    describe_multiply(sum->analysis, instruction, &site);
    double threads =
        site.is_thread_multiply ? sum->threads * MAX(instruction->operation->block_group, 1) : WARP_SIZE;
    double wavefronts = site.is_warp_multiply || is_known(site.tensor_flops) ? site.shared_reads : UNKNOWN;
    add(&sum->work.flops, site.tensor_flops / threads, weight);
    add_bytes(sum, SPACE_SHARED, wavefronts * WAVEFRONT_BYTES / threads, weight);
}

static void add_expected(LoopSum *sum, const Instruction *instruction, double weight)
{
    const Operand *last = operands_at(instruction->operands, operands_count(instruction->operands) - 1);
    int64_t bytes;
    add(&sum->expected, operand_constant(sum->analysis->function, last, &bytes) ? (double)bytes : UNKNOWN,
        weight);
}

static void add_instruction(LoopSum *sum, const Instruction *instruction, double weight)
{
    const Operation *operation = instruction->operation;
    Expansion expansion = expansion_of(sum->analysis, instruction);
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        double count = expansion.counts[pipe] * (is_known(weight) ? weight : 1);
        sum->mix.of[COUNT_PIPE_FP32 + pipe] += count;
        sum->mix.of[COUNT_WARP_INSTRUCTIONS] += count;
    }
    add(&sum->work.flops, thread_flops(operation), weight);
    if (is_access(instruction))
        add_access(sum, instruction, weight);
    else if (operation->effect == EFFECT_MULTIPLY)
        add_multiply(sum, instruction, weight);
    else if (operation->opcode == OP_MBARRIER_EXPECT_TX || has_modifier(operation, MOD_EXPECT_TX))
        add_expected(sum, instruction, weight);
    else if (operation->effect == EFFECT_CALL)
        sum->work = (LoopWork){UNKNOWN, UNKNOWN, UNKNOWN};
    else if (expansion.counts[PIPE_TEX])
        sum->work.global_bytes = UNKNOWN;
}

/* By loop: its iterations for each one of `outer`, which must run; 0 outside that. */
static const double *weigh_nest(Analysis *analysis, LoopId outer)
{
    const Loops *loops = &analysis->function->loops;
    const double *visits = analysis->result->visits.of;
    double *weights = constant_trips(analysis->scratch, analysis->function);
    for (LoopId id = 0; id < loops->all.count; id++) {
        const Loop *loop = &loops->all.items[id];
        if (id <= outer || weights[loop->parent] == 0)
            weights[id] = id == outer;
        else if (visits)
            weights[id] = visits[loop->header] / fmax(visits[loops->all.items[outer].header], 1);
        else
            weights[id] *= weights[loop->parent];
    }
    return weights;
}

static bool may_run(const Analysis *analysis, const Instruction *instruction)
{
    const double *visits = analysis->result->visits.of;
    return visits ? visits[instruction->block] > 0 : is_reachable(analysis->function, instruction->block);
}

static LoopSum sum_loop(Analysis *analysis, LoopId loop)
{
    const Function *function = analysis->function;
    const double *weights = weigh_nest(analysis, loop);
    BlockShape block = analysis->launch.block;
    LoopSum sum = {analysis, .threads = block.x ? (double)block_threads(block) : UNKNOWN};
    VECTOR_EACH (instruction, function->instructions) {
        double weight = weights[function->loops.innermost[instruction->block]];
        if (weight != 0 && may_run(analysis, instruction))
            add_instruction(&sum, instruction, weight);
    }
    /* A tensor map hides the size of its box, but the mbarrier must be told it. */
    double loaded = is_known(sum.bulk_loaded) || sum.expected == 0 ? sum.bulk_loaded : sum.expected;
    add(&sum.work.global_bytes, loaded, 1 / sum.threads);
    add(&sum.work.shared_bytes, loaded, 1 / sum.threads);
    return sum;
}

/* The nearest loop around `hot` that loads from global memory, or else `hot`. */
static LoopId find_loading_loop(Analysis *analysis, LoopId hot)
{
    const Loops *loops = &analysis->function->loops;
    bool *loads = ARENA_ZEROED(analysis->scratch, bool, loops->all.count);
    VECTOR_EACH (instruction, analysis->function->instructions)
        loads[loops->innermost[instruction->block]] |=
            may_run(analysis, instruction) && (copies_from_global(instruction->operation) ||
                                               (instruction->operation->effect == EFFECT_LOAD &&
                                                resolved_space(analysis, instruction) == SPACE_GLOBAL));
    for (LoopId loop = loops->all.count; loop-- > NO_LOOP + 1;)
        loads[loops->all.items[loop].parent] |= loads[loop];
    LoopId loop = hot;
    while (loop != NO_LOOP && !loads[loop])
        loop = loops->all.items[loop].parent;
    return loop == NO_LOOP ? hot : loop;
}

const HotWork *describe_hot_loop(Analysis *analysis)
{
    uint32_t listed = hottest_loop(analysis->result->listing);
    if (listed == NONE)
        return NULL;
    LoopId hot = listed + 1;
    LoopSum sum = sum_loop(analysis, hot);
    LoopId loading = sum.work.global_bytes == 0 ? find_loading_loop(analysis, hot) : hot;
    HotWork work = {sum.work, sum.mix, loading - 1,
                    loading == hot ? sum.work : sum_loop(analysis, loading).work};
    return arena_copy(analysis->kept, &work, sizeof work);
}
