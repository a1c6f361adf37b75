/* Lays out the blocks and the regions of a schedule. */
#include "predict/schedule.h"

#include "analyses/tensor.h"

enum {
    FLOPS_OF_UNIT_MULTIPLY = 2 * 16 * 8 * 8
};

typedef struct {
    uint64_t key;
    BlockId block;
} SortedBlock;

typedef VECTOR(SortedBlock) SortedBlocks;

static int compare_blocks(const void *left, const void *right)
{
    return COMPARE(((const SortedBlock *)left)->key, ((const SortedBlock *)right)->key);
}

/* The entry block leads to each subroutine too, and each one's blocks are put together. */
static SortedBlocks sort_blocks(Arena *arena, const Function *function)
{
    BlockOrder order = order_by_loops(arena, function);
    uint32_t *roots = ARENA_ARRAY(arena, uint32_t, function->blocks.count);
    SortedBlocks sorted = {0};
    for (uint32_t rank = 1; rank < function->search.reached; rank++) {
        BlockId block = function->search.in_rank_order[rank], parent = function->dominators.parent[block];
        BlockId header = loop_of(&function->loops, block)->header;
        bool is_inside = function->loops.innermost[block] != NO_LOOP && header != block;
        roots[block] = is_inside ? roots[header] : parent == ENTRY_BLOCK ? block : roots[parent];
        if (block != exit_block(function))
            VECTOR_PUSH(arena, sorted,
                        (SortedBlock){(uint64_t)roots[block] << 32 | order.positions[block], block});
    }
    VECTOR_SORT(sorted, compare_blocks);
    return sorted;
}

static const char *name_of_routine(Arena *kept, const Function *function, BlockId first)
{
    uint32_t label = function->blocks.items[first].label;
    if (first == ENTRY_BLOCK + 1)
        return function->header->is_entry ? NULL : arena_text(kept, function->header->name);
    return label == NONE ? "" : arena_text(kept, function->labels.items[label].name);
}

static uint32_t open_region(Schedule *schedule, Arena *kept, uint32_t parent, const char *name)
{
    uint32_t depth = parent == NONE ? 0 : schedule->regions.items[parent].depth + 1;
    VECTOR_PUSH(kept, schedule->regions, (Region){schedule->blocks.count, 0, parent, depth, name});
    return schedule->regions.count - 1;
}

static FlowBlock connect_block(const Function *function, BlockId block, const uint32_t *places, Arena *kept)
{
    BlockId dominator = function->dominators.parent[block];
    FlowBlock flow = {.dominator = places[dominator],
                      block,
                      .follows_dominator = dominates(&function->post_dominators, block, dominator)};
    VECTOR_EACH (next, lists_at(function->graph.successors, block))
        VECTOR_PUSH(kept, flow.successors, places[*next]);
    return flow;
}

const uint32_t *schedule_function(Schedule *schedule, Analysis *analysis, Arena *kept,
                                  BlockScheduler *scheduler, void *context)
{
    const Function *function = analysis->function;
    const Loops *loops = &function->loops;
    SortedBlocks sorted = sort_blocks(analysis->scratch, function);
    uint32_t *places = ARENA_NONES(analysis->scratch, function->blocks.count);
    uint32_t *regions = ARENA_NONES(analysis->scratch, loops->all.count),
             first_region = schedule->regions.count;
    for (uint32_t at = 0; at < sorted.count; at++)
        places[sorted.items[at].block] = schedule->blocks.count + at;
    VECTOR_EACH (each, sorted) {
        BlockId block = each->block;
        LoopId loop = loops->innermost[block];
        if (each == sorted.items || each->key >> 32 != each[-1].key >> 32)
            regions[NO_LOOP] = open_region(schedule, kept, NONE, name_of_routine(kept, function, block));
        if (is_loop_header(loops, block))
            regions[loop] = open_region(schedule, kept, regions[loops->all.items[loop].parent], NULL);
        FlowBlock flow = connect_block(function, block, places, kept);
        flow.region = regions[loop];
        flow.begin = schedule->issues.count;
        scheduler(context, block);
        flow.end = schedule->issues.count;
        VECTOR_PUSH(kept, schedule->blocks, flow);
        schedule->regions.items[flow.region].end = schedule->blocks.count;
    }
    for (uint32_t at = schedule->regions.count; at-- > first_region;) {
        const Region *region = &schedule->regions.items[at];
        if (region->parent != NONE)
            schedule->regions.items[region->parent].end =
                MAX(schedule->regions.items[region->parent].end, region->end);
    }
    return places;
}

Landmark landmark_of_access(const Operation *operation, Space space)
{
    bool is_store = operation->effect == EFFECT_STORE;
    if (operation->effect == EFFECT_ATOMIC || operation->effect == EFFECT_COPY)
        return operation->effect == EFFECT_ATOMIC ? LANDMARK_ATOMIC : LANDMARK_COPY;
    if (space == SPACE_SHARED)
        return is_store ? LANDMARK_SHARED_STORE : LANDMARK_SHARED_LOAD;
    if (space == SPACE_LOCAL)
        return is_store ? LANDMARK_LOCAL_STORE : LANDMARK_LOCAL_LOAD;
    if (space == SPACE_GLOBAL || space == SPACE_GENERIC)
        return is_store ? LANDMARK_GLOBAL_STORE : LANDMARK_GLOBAL_LOAD;
    return LANDMARK_OTHER;
}

void add_landmark_sizes(const Schedule *schedule, uint32_t block, double sizes[LANDMARK_COUNT])
{
    ISSUE_EACH (issue, schedule, block)
        sizes[MIN(issue->landmark, FIRST_LOOSE_LANDMARK)] +=
            issue->landmark < FIRST_LOOSE_LANDMARK ? issue->size : (float)issue->count;
}

/* Machine code does not say how large a tcgen05 multiply is. */
float size_of_multiply(Analysis *analysis, const Instruction *instruction)
{
    Multiply multiply = multiply_of(analysis, instruction);
    double flops = multiply_flops(&multiply);
    return multiply.opcode == OP_TCGEN05_MMA || !is_known(flops) ? 1
                                                                 : (float)(flops / FLOPS_OF_UNIT_MULTIPLY);
}
