/* The code that runs under each setmaxnreg, and its own peak. */
#include "analyses/explain/explainer.h"
#include "results/hot_loop.h"

typedef struct {
    Explainer *explainer;
    const uint32_t *needs;
    const double *heats; /* by the listing's loop */
    Summit summit;
    uint32_t instructions, queued;
} Walk;

static bool sets_budget(const Instruction *instruction)
{
    return instruction->operation->opcode == OP_SETMAXNREG;
}

/* By point: the registers live, less those that need not be kept. An accumulator that waits to be overwritten
   is live in the PTX all round a kernel's outer loop, and would put a region's peak anywhere. */
static const uint32_t *find_needs(const Explainer *explainer)
{
    const Function *function = explainer->function;
    Arena *arena = explainer->analysis->scratch;
    Liveness liveness = liveness_of_contents(arena, function);
    uint32_t *needs = ARENA_ZEROED(arena, uint32_t, point_count(function) + 1);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++) {
        uint32_t width = function->registers.items[function->values.items[id].reg].width;
        LiveRange range = stays_fixed(explainer, id) ? (LiveRange){0} : live_range(&liveness, id);
        VECTOR_EACH (segment, range) {
            needs[segment->first] += width;
            needs[segment->last + 1] -= width;
        }
    }
    for (Point point = 1; point < point_count(function); point++)
        needs[point] += needs[point - 1];
    return needs;
}

static void visit(Walk *walk, InstructionId id, InstructionId first)
{
    Point point = point_before(walk->explainer->function, id);
    Summit *summit = &walk->summit;
    int order = summit->instruction == NONE ? 1 : COMPARE(walk->needs[point], walk->needs[summit->point]);
    if (order > 0 || (order == 0 && point < summit->point))
        *summit = (Summit){point, id > first ? id - 1 : id, summit->fallback};
    walk->instructions++;
}

static void note_loop(Walk *walk, LoopId loop)
{
    LoopId *hottest = &walk->summit.fallback;
    if (loop != NO_LOOP && (*hottest == NO_LOOP || walk->heats[loop - 1] > walk->heats[*hottest - 1]))
        *hottest = loop;
}

/* A setmaxnreg under a guard may not run, so the region goes on past it. */
static void walk_block(Walk *walk, BlockId block, InstructionId first)
{
    Explainer *explainer = walk->explainer;
    const Function *function = explainer->function;
    for (InstructionId id = first; id < function->blocks.items[block].end; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        visit(walk, id, first);
        if (sets_budget(instruction) && !instruction->guard)
            return;
    }
    note_loop(walk, function->loops.innermost[block]);
    VECTOR_EACH (next, lists_at(function->graph.successors, block))
        if (explainer->stamps[*next] != explainer->stamp) {
            explainer->stamps[*next] = explainer->stamp;
            explainer->queue[walk->queued++] = *next;
        }
}

static uint32_t budget_of(const Function *function, const Instruction *start)
{
    int64_t budget;
    bool is_given = operand_constant(function, operands_at(start->operands, 0), &budget);
    return is_given && budget > 0 && budget <= UINT16_MAX ? (uint32_t)budget : 0;
}

static void add_region(Walk walk, InstructionId start)
{
    Explainer *explainer = walk.explainer;
    const Function *function = explainer->function;
    explainer->stamp++;
    if (start == NONE)
        walk_block(&walk, ENTRY_BLOCK, function->blocks.items[ENTRY_BLOCK].begin);
    else
        walk_block(&walk, function->instructions.items[start].block, start + 1);
    for (uint32_t at = 0; at < walk.queued; at++)
        walk_block(&walk, explainer->queue[at], function->blocks.items[explainer->queue[at]].begin);
    BudgetRegion region = {start,
                           start == NONE ? 0 : budget_of(function, &function->instructions.items[start]),
                           walk.instructions, explain_peak(explainer, walk.summit)};
    VECTOR_PUSH(explainer->analysis->kept, explainer->explanation->regions, region);
}

void explain_regions(Explainer *explainer)
{
    const Function *function = explainer->function;
    Explanation *explanation = explainer->explanation;
    Walk fresh = {explainer, .summit.instruction = NONE};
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
