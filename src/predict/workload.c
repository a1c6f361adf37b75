/* Runs a kernel's PTX, and keeps what the prediction needs of it once its IR is gone. */
#include "predict/workload.h"

#include "analyses/locations.h"
#include "analyses/tensor.h"

enum {
    WAVEFRONT_BITS = 8 * WAVEFRONT_BYTES,
};

typedef struct {
    Workload *workload;
    Arena *kept, *scratch;
    const LaunchCounts *counts;
    IdVector counted_blocks; /* by block of the schedule: its place among a run's visits */
    uint32_t tally_count;
    IdMap mnemonic_ids;
    StringVector mnemonics;
} Keeper;

static TensorKind kind_of_multiply(const Multiply *multiply)
{
    Type input = multiply->a;
    if (input == TYPE_F64 || input == TYPE_TF32)
        return input == TYPE_F64 ? TENSOR_F64 : TENSOR_TF32;
    if (type_bits(input) == 16 || !input)
        return multiply->accumulator == TYPE_F16 ? TENSOR_F16 : TENSOR_F16_F32;
    return type_bits(input) <= 4 ? TENSOR_F4 : type_is_integer(input) ? TENSOR_I8 : TENSOR_F8;
}

/* A warpgroup reads B once for its four warps, and A unless that is in registers or in tensor memory. A pair
   of blocks shares B. */
void describe_multiply(Analysis *analysis, const Instruction *instruction, WorkSite *site)
{
    Multiply multiply = multiply_of(analysis, instruction);
    bool is_of_warpgroup = multiply.opcode == OP_WGMMA_MMA_ASYNC;
    double warps = is_of_warpgroup ? WARPGROUP_WARPS : 1;
    site->is_thread_multiply = multiply.opcode == OP_TCGEN05_MMA;
    site->is_warp_multiply = !is_of_warpgroup && !site->is_thread_multiply;
    site->is_sparse = multiply.sparse;
    site->tensor_kind = kind_of_multiply(&multiply);
    site->tensor_flops = multiply_flops(&multiply) / warps;
    const Operand *a = operands_at(instruction->operands, 1);
    bool reads_a = a && a->kind != OPERAND_VECTOR && a->kind != OPERAND_ADDRESS;
    double bits = (double)multiply.shape.k *
                  (multiply.shape.n * type_bits(multiply.b) +
                   (reads_a ? multiply.shape.m * type_bits(multiply.a) >> multiply.sparse : 0));
    site->shared_reads = site->is_warp_multiply ? 0 : (float)(bits / WAVEFRONT_BITS / warps);
}

static const char *keep_mnemonic(Keeper *keeper, const Operation *operation)
{
    uint32_t *id = id_map_at(&keeper->mnemonic_ids, keeper->scratch, operation->id);
    if (*id == NONE) {
        *id = keeper->mnemonics.count;
        VECTOR_PUSH(keeper->scratch, keeper->mnemonics, arena_text(keeper->kept, operation->mnemonic));
    }
    return keeper->mnemonics.items[*id];
}

static WorkSite describe_site(Keeper *keeper, Analysis *analysis, InstructionId id)
{
    const Instruction *instruction = &analysis->function->instructions.items[id];
    const Operation *operation = instruction->operation;
    Expansion expansion = expansion_of(analysis, instruction);
    Type type = operation->types[0];
    WorkSite site = {source_of(analysis, id),
                     keep_mnemonic(keeper, operation),
                     .line = instruction->place.line,
                     .effect = operation->effect,
                     .landmark = expansion.landmark,
                     .flops = thread_flops(operation),
                     .flop_count = type == TYPE_F64                         ? COUNT_FP64_FLOPS
                                   : type == TYPE_F32 || type == TYPE_F32X2 ? COUNT_FP32_FLOPS
                                                                            : COUNT_FP16_FLOPS,
                     .is_guarded = instruction->guard != NULL,
                     .is_branch = is_branch(instruction),
                     .is_bulk_store = operation->traits & TRAIT_BULK && operation->space != SPACE_SHARED,
                     .waits_for_phase = operation->opcode == OP_MBARRIER_TRY_WAIT ||
                                        operation->opcode == OP_MBARRIER_TEST_WAIT};
    memcpy(site.counts, expansion.counts, sizeof site.counts);
    if (operation->effect == EFFECT_MULTIPLY)
        describe_multiply(analysis, instruction, &site);
    return site;
}

static void keep_routine(Keeper *keeper, const Routine *routine, Analysis *analysis)
{
    Workload *workload = keeper->workload;
    Schedule *schedule = &workload->schedule;
    const Function *function = routine->function;
    uint32_t first_block = schedule->blocks.count, first_region = schedule->regions.count;
    const uint32_t *places = schedule_ptx(schedule, analysis, routine->first_site, keeper->kept);
    for (uint32_t at = first_block; at < schedule->blocks.count; at++)
        VECTOR_PUSH(keeper->scratch, keeper->counted_blocks,
                    keeper->counts->first_blocks[routine->index] + schedule->blocks.items[at].original);
    for (uint32_t at = first_region; at < schedule->regions.count; at++) {
        BlockId header = schedule->blocks.items[schedule->regions.items[at].begin].original;
        VECTOR_PUSH(keeper->kept, workload->header_sites,
                    routine->first_site + function->blocks.items[header].begin);
    }
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        uint32_t block = places[function->instructions.items[id].block];
        WorkSite *site = &workload->sites.items[routine->first_site + id];
        *site = block == NONE ? (WorkSite){0} : describe_site(keeper, analysis, id);
        site->block = block;
        site->tally = keeper->counts->tally_ids[routine->first_site + id];
        keeper->tally_count += site->tally != NONE;
    }
}

static RunCounts keep_run(const Keeper *keeper, const RunCounts *run)
{
    RunCounts copy = *run;
    copy.visits = ARENA_ARRAY(keeper->kept, Visits, keeper->counted_blocks.count);
    for (uint32_t at = 0; at < keeper->counted_blocks.count; at++)
        copy.visits[at] = run->visits[keeper->counted_blocks.items[at]];
    copy.tallies = arena_copy(keeper->kept, run->tallies, keeper->tally_count * sizeof(Tally));
    if (run->footprints.count)
        copy.footprints.items =
            arena_copy(keeper->kept, run->footprints.items, run->footprints.count * sizeof(Footprint));
    return copy;
}

void count_workload(KernelCode *program, Analysis *const *routines, const CountOptions *options)
{
    FunctionResult *kernel = routines[0]->result;
    Arena *kept = routines[0]->kept;
    Prediction *prediction = kernel->prediction = ARENA_ZEROED(kept, Prediction, 1);
    LaunchCounts counts = count_launch(program, kernel->launch, options, prediction, kept);
    if (prediction->failure)
        return;
    Workload *workload = ARENA_ZEROED(kept, Workload, 1);
    workload->sites.items = ARENA_ARRAY(kept, WorkSite, program->site_count);
    workload->sites.count = program->site_count;
    workload->kernel_sites = kernel_of(program)->instructions.count;
    Keeper keeper = {workload, kept, program->arena, .counts = &counts};
    VECTOR_EACH (routine, program->routines)
        keep_routine(&keeper, *routine, routines[(*routine)->index]);
    for (Scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++)
        workload->runs[scenario] = scenario && !prediction->has_range
                                       ? workload->runs[SCENARIO_USUAL]
                                       : keep_run(&keeper, &counts.runs[scenario]);
    kernel->workload = workload;
}
