/* Sorts the blocks topologically, so that each loop is one range. This is Kahn's algorithm, in which a loop
   counts as one item of the loop around it. Taking the item that became ready last keeps each arm of a branch
   together. */
#include "render/graph/regions/stages.h"

/* An item is a block or a loop. The blocks are numbered first. The function counts as one more loop, after
   the listing's. */
typedef struct {
    uint32_t waiting; /* edges to it from blocks not yet placed */
    uint32_t first_entered;
    uint32_t next_ready;
    bool is_entry; /* the launch or a call enters it */
} SortItem;

typedef struct {
    uint32_t parent, depth;
    uint32_t jump; /* an ancestor, placed so that a search upwards takes logarithmic time (Myers, 1983) */
    uint32_t size; /* counts itself and the loops inside it, which directly follow it */
    uint32_t ready;
} NestedLoop;

typedef struct {
    RegionBuilder *builder;
    uint32_t block_count, outermost;
    SortItem *items;
    NestedLoop *nests;
    LoopMembers *members;
} Sorter;

static uint32_t nest_of(const Sorter *sorter, uint32_t loop)
{
    return loop == NONE ? sorter->outermost : loop;
}

static void link_nests(Sorter *sorter)
{
    NestedLoop *nests = sorter->nests;
    nests[sorter->outermost] = (NestedLoop){.parent = NONE, .jump = sorter->outermost, .ready = NONE};
    for (uint32_t loop = 0; loop < sorter->outermost; loop++) {
        uint32_t parent = nest_of(sorter, sorter->builder->listing->loops.items[loop].parent);
        const NestedLoop *above = &nests[parent];
        const NestedLoop *far = &nests[above->jump];
        bool doubles = above->depth - far->depth == far->depth - nests[far->jump].depth;
        nests[loop] = (NestedLoop){parent, above->depth + 1, doubles ? far->jump : parent, 1, NONE};
    }
    for (uint32_t loop = sorter->outermost; loop-- > 0;)
        nests[nests[loop].parent].size += nests[loop].size;
}

static bool encloses(const Sorter *sorter, uint32_t outer, uint32_t inner)
{
    return outer == sorter->outermost || inner - outer < sorter->nests[outer].size;
}

/* Returns the outermost loop that a step from the loop `source` to the block enters, or else the block. */
static uint32_t item_entered_from(const Sorter *sorter, uint32_t source, uint32_t block)
{
    uint32_t loop = nest_of(sorter, sorter->builder->listing->blocks.items[block].loop);
    if (encloses(sorter, loop, source))
        return block;
    while (!encloses(sorter, sorter->nests[loop].parent, source)) {
        const NestedLoop *nest = &sorter->nests[loop];
        loop = encloses(sorter, nest->jump, source) ? nest->parent : nest->jump;
    }
    return sorter->block_count + loop;
}

/* Returns NONE for an edge that does not constrain the order. */
static uint32_t item_entered(const Sorter *sorter, uint32_t from, const ListedEdge *edge)
{
    if (edge->target == NONE || edge->is_back)
        return NONE;
    return item_entered_from(sorter, nest_of(sorter, sorter->builder->listing->blocks.items[from].loop),
                             edge->target);
}

static void make_ready(Sorter *sorter, uint32_t item)
{
    uint32_t loop = item < sorter->block_count
                        ? nest_of(sorter, sorter->builder->listing->blocks.items[item].loop)
                        : sorter->nests[item - sorter->block_count].parent;
    sorter->items[item].next_ready = sorter->nests[loop].ready;
    sorter->nests[loop].ready = item;
}

static void count_edges(Sorter *sorter)
{
    const RegionBuilder *builder = sorter->builder;
    for (uint32_t item = 0; item < sorter->block_count + sorter->outermost; item++)
        sorter->items[item] = (SortItem){.first_entered = NONE};
    for (uint32_t block = 0; block < sorter->block_count; block++)
        VECTOR_EACH (edge, builder->listing->blocks.items[block].edges) {
            uint32_t item = item_entered(sorter, block, edge);
            if (item != NONE && builder->listing->blocks.items[block].reachable)
                sorter->items[item].waiting++;
        }
}

/* Of the successors that become ready, the first in the text is taken first. */
static void place_block(Sorter *sorter, uint32_t block)
{
    RegionBuilder *builder = sorter->builder;
    uint32_t position = builder->reachable++;
    builder->order[position] = block;
    IdVector freed = {0};
    VECTOR_EACH (edge, builder->listing->blocks.items[block].edges) {
        uint32_t item = item_entered(sorter, block, edge);
        if (item == NONE)
            continue;
        sorter->items[edge->target].first_entered = MIN(sorter->items[edge->target].first_entered, position);
        if (--sorter->items[item].waiting == 0)
            VECTOR_PUSH(builder->arena, freed, edge->target);
    }
    VECTOR_SORT(freed, compare_ids);
    while (freed.count)
        make_ready(sorter, item_entered(sorter, block, &(ListedEdge){.target = VECTOR_POP(freed)}));
}

static void finish_loop(LoopMember *loop, LoopMembers members)
{
    loop->end = VECTOR_LAST(members).end;
    VECTOR_EACH (member, members)
        loop->first_entered = MIN(loop->first_entered, member->first_entered);
}

/* Places the next ready item of a loop, or leaves the loop. Returns the loop to go on with. */
static uint32_t advance(Sorter *sorter, uint32_t loop)
{
    RegionBuilder *builder = sorter->builder;
    NestedLoop *nest = &sorter->nests[loop];
    uint32_t item = nest->ready;
    if (item == NONE) {
        if (nest->parent != NONE)
            finish_loop(&VECTOR_LAST(sorter->members[nest->parent]), sorter->members[loop]);
        return nest->parent;
    }
    nest->ready = sorter->items[item].next_ready;
    uint32_t inner = item < sorter->block_count ? NONE : item - sorter->block_count;
    LoopMember member = {builder->reachable, builder->reachable + 1, inner,
                         sorter->items[item].first_entered};
    VECTOR_PUSH(builder->arena, sorter->members[loop], member);
    if (inner == NONE) {
        place_block(sorter, item);
        return loop;
    }
    make_ready(sorter, builder->listing->loops.items[inner].header);
    return inner;
}

/* The first block is taken first, and then each subroutine that no edge leads to. */
static void ready_entries(Sorter *sorter)
{
    const ListedBlock *blocks = sorter->builder->listing->blocks.items;
    for (uint32_t block = sorter->block_count; block-- > 0;) {
        if (block && !blocks[block].starts_subroutine)
            continue;
        uint32_t item = item_entered_from(sorter, sorter->outermost, block);
        if (!sorter->items[item].waiting && !sorter->items[item].is_entry)
            make_ready(sorter, item);
        sorter->items[item].is_entry = true;
    }
}

LoopMembers *order_blocks(RegionBuilder *builder)
{
    const Listing *listing = builder->listing;
    uint32_t blocks = listing->blocks.count;
    uint32_t loops = listing->loops.count;
    Sorter sorter = {builder,
                     blocks,
                     loops,
                     ARENA_ARRAY(builder->arena, SortItem, blocks + loops),
                     ARENA_ARRAY(builder->arena, NestedLoop, loops + 1),
                     ARENA_ZEROED(builder->arena, LoopMembers, loops + 1)};
    link_nests(&sorter);
    count_edges(&sorter);
    ready_entries(&sorter);
    for (uint32_t loop = sorter.outermost; loop != NONE;)
        loop = advance(&sorter, loop);
    for (uint32_t block = 0, placed = builder->reachable; block < blocks; block++)
        if (!builder->listing->blocks.items[block].reachable)
            builder->order[placed++] = block;
    for (uint32_t position = 0; position < blocks; position++)
        builder->position[builder->order[position]] = position;
    return sorter.members;
}
