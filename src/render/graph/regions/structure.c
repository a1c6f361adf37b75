/* The regions that follow from control flow: loops, branches and their arms. */
#include "render/graph/regions/stages.h"

/* Deeper than this, a region is kept only if it is a small share of the one around it. */
enum {
    DEEPEST_LOOP = 6,
    DEEPEST_BRANCH = 5,
    SMALL_SHARE = 4,
};

/* Returns, for each member, the first later one that is entered from before it. The members between the two
   can be reached only through it. */
static uint32_t *single_entry_ends(Arena *arena, LoopMembers members)
{
    uint32_t *ends = ARENA_ARRAY(arena, uint32_t, members.count);
    for (uint32_t at = members.count; at-- > 0;) {
        uint32_t end = at + 1;
        while (end < members.count && members.items[end].first_entered >= members.items[at].begin)
            end = ends[end];
        ends[at] = end;
    }
    return ends;
}

/* Returns the member in which the paths out of a block meet again, or `end` if they do not meet before
   that. */
static uint32_t meeting_member(const RegionBuilder *builder, LoopMembers members, uint32_t at, uint32_t end)
{
    uint32_t meeting = builder->listing->blocks.items[builder->order[members.items[at].begin]].post_dominator;
    if (meeting == NONE || builder->position[meeting] <= members.items[at].begin)
        return end;
    while (at < end) {
        uint32_t middle = at + (end - at) / 2;
        if (members.items[middle].end > builder->position[meeting])
            end = middle;
        else
            at = middle + 1;
    }
    return end;
}

static void add_branch(RegionBuilder *builder, LoopMembers members, const uint32_t *ends, uint32_t at)
{
    uint32_t end = meeting_member(builder, members, at, ends[at]);
    if (end == at + 1)
        return;
    add_region(builder, REGION_BRANCH, members.items[at].begin, members.items[end - 1].end);
    if (ends[at + 1] >= end)
        return;
    for (uint32_t arm = at + 1; arm < end; arm = ends[arm])
        if (MIN(ends[arm], end) > arm + 1)
            add_region(builder, REGION_ARM, members.items[arm].begin,
                       members.items[MIN(ends[arm], end) - 1].end);
}

static void add_members(RegionBuilder *builder, LoopMembers members)
{
    const uint32_t *ends = single_entry_ends(builder->arena, members);
    for (uint32_t at = 0; at < members.count; at++) {
        const LoopMember *member = &members.items[at];
        if (member->loop != NONE) {
            add_region(builder, REGION_LOOP, member->begin, member->end);
            VECTOR_LAST(builder->regions).loop = member->loop;
        } else if (builder->listing->blocks.items[builder->order[member->begin]].edges.count > 1) {
            add_branch(builder, members, ends, at);
        }
    }
}

/* Cuts the function's own members where a subroutine starts. */
static void add_routines(RegionBuilder *builder, LoopMembers members)
{
    const ListedBlock *blocks = builder->listing->blocks.items;
    for (uint32_t begin = 0, end = 1; begin < members.count; begin = end++) {
        while (end < members.count && !blocks[builder->order[members.items[end].begin]].starts_subroutine)
            end++;
        if (begin)
            add_region(builder, REGION_SUBROUTINE, members.items[begin].begin, members.items[end - 1].end);
        add_members(builder, (LoopMembers){members.items + begin, .count = end - begin});
    }
}

typedef struct {
    Region region;
    uint32_t loops, branches; /* how many of each kind are around it, itself included */
} Enclosure;

static bool is_innermost_loop(const Listing *listing, uint32_t loop)
{
    return loop + 1 == listing->loops.count || listing->loops.items[loop + 1].parent != loop;
}

/* `next` follows the region in preorder, or is NULL. */
static bool is_worth_keeping(const Listing *listing, const Region *region, const Region *next,
                             const Enclosure *around)
{
    bool is_small = region_size(region) * SMALL_SHARE <= region_size(&around->region);
    if (region->end > around->region.end)
        return false;
    if (region->kind == REGION_LOOP)
        return is_small || around->loops < DEEPEST_LOOP || is_innermost_loop(listing, region->loop);
    if (region->kind == REGION_UNREACHABLE || region->kind == REGION_SUBROUTINE)
        return true;
    if (region->kind == REGION_ARM) {
        bool is_a_branch = next && next->begin == region->begin && next->end == region->end;
        return !is_a_branch && (is_small || around->branches < DEEPEST_BRANCH);
    }
    /* In a series of early exits, all the branches end together. They read better as a list than as a
       nest. */
    bool has_arms = next && next->kind == REGION_ARM && next->begin < region->end;
    bool is_early_exit =
        !has_arms && region->end == around->region.end && around->region.kind == REGION_BRANCH;
    bool is_whole_body =
        around->region.kind != REGION_ARM && region_size(region) == region_size(&around->region);
    return !is_early_exit && !is_whole_body && (is_small || around->branches < DEEPEST_BRANCH);
}

static void drop_deep_regions(RegionBuilder *builder)
{
    Region *regions = builder->regions.items;
    VECTOR(Enclosure) stack = {0};
    VECTOR_PUSH(builder->arena, stack, (Enclosure){.region = regions[0]});
    uint32_t kept = 1;
    for (uint32_t at = 1; at < builder->regions.count; at++) {
        while (VECTOR_LAST(stack).region.end <= regions[at].begin)
            stack.count--;
        Enclosure around = VECTOR_LAST(stack);
        const Region *next = at + 1 < builder->regions.count ? &regions[at + 1] : NULL;
        if (!is_worth_keeping(builder->listing, &regions[at], next, &around))
            continue;
        bool is_loop = regions[at].kind == REGION_LOOP;
        VECTOR_PUSH(builder->arena, stack,
                    (Enclosure){regions[at], around.loops + is_loop, around.branches + !is_loop});
        regions[kept++] = regions[at];
    }
    builder->regions.count = kept;
}

void add_structure(RegionBuilder *builder, const LoopMembers *members)
{
    uint32_t blocks = builder->listing->blocks.count;
    uint32_t loops = builder->listing->loops.count;
    add_region(builder, REGION_FUNCTION, 0, blocks);
    add_routines(builder, members[loops]);
    for (uint32_t loop = 0; loop < loops; loop++)
        add_members(builder, members[loop]);
    if (blocks - builder->reachable > 1)
        add_region(builder, REGION_UNREACHABLE, builder->reachable, blocks);
    nest_regions(builder);
    drop_deep_regions(builder);
}
