/* Finds the code that runs under each setmaxnreg, and the peak of that code. */
#include "analyses/explain/explainer.h"
#include "results/hot_loop.h"

typedef struct {
    const Explainer *explainer;
    const uint32_t *needs;
    const double *heats; /* by the listing's loop */

    Bitset seen;
    IdVector queue;
    uint32_t instructions;
    InstructionId after_peak, peak_instruction; /* the peak stands just before the first */
    LoopId hottest;
} RegionWalk;

static bool sets_budget(const Instruction *instruction)
{
    return instruction->operation->opcode == OP_SETMAXNREG;
}

/* By point: the registers that are live and must be kept. An accumulator that waits to be overwritten is live
   in the PTX all round a kernel's outer loop, and would put a region's peak anywhere. */
static const uint32_t *find_needs(const Explainer *explainer)
{
    const Function *function = explainer->function;
    Liveness *liveness = liveness_of(explainer->analysis);
    if (function->occupied) {
        uint32_t *needs = ARENA_ARRAY(liveness->arena, uint32_t, liveness->layout.point_count);
        for (Point point = 0; point < liveness->layout.point_count; point++)
            needs[point] = machine_demand(pressure_of(explainer->analysis), point);
        return needs;
    }
    uint8_t *widths = ARENA_ARRAY(liveness->arena, uint8_t, function->values.count);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
        widths[id] = stays_fixed(explainer, id) ? 0 : value_register(function, id)->width;
    return sum_live_widths(liveness, reads_of_contents(liveness), widths);
}

/* Of equal needs, the first in the text is the peak. */
static bool is_new_peak(const RegionWalk *walk, InstructionId id)
{
    if (walk->after_peak == NONE)
        return true;
    const Point *before = liveness_of(walk->explainer->analysis)->layout.before;
    int order = COMPARE(walk->needs[before[id]], walk->needs[before[walk->after_peak]]);
    return order ? order > 0 : id < walk->after_peak;
}

/* A setmaxnreg under a guard may not run, so the region goes on past it. */
static void walk_block(RegionWalk *walk, BlockId block, InstructionId first)
{
    const Function *function = walk->explainer->function;
    for (InstructionId id = first; id < function->blocks.items[block].end; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        walk->instructions++;
        if (is_new_peak(walk, id)) {
            walk->after_peak = id;
            walk->peak_instruction = id > first && !function->is_machine_code ? id - 1 : id;
        }
        if (sets_budget(instruction) && !instruction->guard)
            return;
    }
    LoopId loop = repeating_loop(function, block);
    if (loop != NO_LOOP && walk->heats[loop - 1] > 0 &&
        (walk->hottest == NO_LOOP || walk->heats[loop - 1] > walk->heats[walk->hottest - 1]))
        walk->hottest = loop;
    VECTOR_EACH (next, lists_at(function->graph.successors, block))
        if (bitset_add(walk->seen, *next))
            VECTOR_PUSH(walk->explainer->analysis->scratch, walk->queue, *next);
}

/* 0 if the setmaxnreg does not give it. */
static uint32_t budget_of(const Function *function, const Instruction *start)
{
    int64_t budget;
    bool is_given = operand_constant(function, operands_at(start->operands, 0), &budget);
    return is_given && budget > 0 && budget <= UINT16_MAX ? (uint32_t)budget : 0;
}

/* `start` is a setmaxnreg, or NONE for the code that runs before any. */
static void add_region(RegionWalk walk, InstructionId start)
{
    Analysis *analysis = walk.explainer->analysis;
    const Function *function = analysis->function;
    BudgetRegion region = {.start = start};
    walk.seen = bitset_new(analysis->scratch, function->blocks.count);
    if (start == NONE) {
        walk_block(&walk, ENTRY_BLOCK, function->blocks.items[ENTRY_BLOCK].begin);
    } else {
        region.budget = budget_of(function, &function->instructions.items[start]);
        walk_block(&walk, function->instructions.items[start].block, start + 1);
    }
    for (uint32_t at = 0; at < walk.queue.count; at++)
        walk_block(&walk, walk.queue.items[at], function->blocks.items[walk.queue.items[at]].begin);
    Point point = walk.after_peak == NONE ? NONE : liveness_of(analysis)->layout.before[walk.after_peak];
    region.instructions = walk.instructions;
    region.peak = explain_peak(walk.explainer, point, walk.peak_instruction, walk.hottest);
    VECTOR_PUSH(analysis->kept, walk.explainer->explanation->regions, region);
}

void explain_regions(const Explainer *explainer)
{
    const Function *function = explainer->function;
    Explanation *explanation = explainer->explanation;
    RegionWalk fresh = {explainer, .after_peak = NONE, .peak_instruction = NONE};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!sets_budget(instruction) || !is_reachable(function, instruction->block))
            continue;
        if (!fresh.needs) {
            fresh.needs = find_needs(explainer);
            fresh.heats = loop_heats(explainer->analysis->scratch, explainer->listing);
            add_region(fresh, NONE);
        }
        if (explanation->regions.count < MOST_BUDGET_REGIONS)
            add_region(fresh, id);
        else
            explanation->regions_left_out++;
    }
}
