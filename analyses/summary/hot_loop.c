/* Summarises the loop of machine code that likely takes most time. */
#include "results/hot_loop.h"
#include "analyses/operations.h"

#include "analyses/locations.h"
#include "analyses/repeated.h"
#include "analyses/summary/summary.h"

/* NO_LOOP if there is none outside the slow paths. */
static LoopId find_hot_loop(Arena *arena, const Function *function, Bitset slow)
{
    const Loop *loops = function->loops.all.items;
    double *weights = ARENA_ZEROED(arena, double, function->loops.all.count);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!bitset_has(slow, id))
            weights[repeating_loop(function, instruction->block)] +=
                instruction_heat(instruction->operation->effect == EFFECT_MULTIPLY);
    }
    LoopId hottest = NO_LOOP;
    double most = 0;
    for (LoopId loop = NO_LOOP + 1; loop < function->loops.all.count; loop++) {
        double heat = loop_heat(weights[loop], loops[loop].depth);
        if (heat > most ||
            (heat == most && hottest != NO_LOOP && loops[loop].header < loops[hottest].header)) {
            hottest = loop;
            most = heat;
        }
    }
    return hottest;
}

/* By the id of an operation, how many of the loop's instructions have it. */
static uint32_t *count_operations(Arena *arena, const Function *function, LoopId loop)
{
    uint32_t *counts = ARENA_ZEROED(arena, uint32_t, operation_id_limit(function));
    VECTOR_EACH (instruction, function->instructions)
        counts[instruction->operation->id] += loop_contains(&function->loops, loop, instruction->block);
    return counts;
}

HotLoop summarise_hot_loop(Analysis *analysis, Bitset slow)
{
    const Function *function = analysis->function;
    Arena *arena = analysis->scratch;
    LoopId loop = function->loops.all.count > 1 ? find_hot_loop(arena, function, slow) : NO_LOOP;
    HotLoop hot = {0};
    if (loop == NO_LOOP)
        return hot;
    uint32_t *counts = count_operations(arena, function, loop);
    MnemonicCounts each = {0};
    VECTOR_EACH (tally, function->tallies) {
        uint32_t count = counts[tally->operation->id];
        if (count)
            VECTOR_PUSH(arena, each, (MnemonicCount){tally->operation->mnemonic.data, count});
        hot.instructions += count;
    }
    hot.mix = copy_mnemonics(analysis->kept, sum_mnemonics(arena, each, "."));
    return hot;
}
