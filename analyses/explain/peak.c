/* The values that are live at a peak, in groups. */
#include "analyses/divergence/divergence.h"
#include "analyses/explain/explainer.h"
#include "results/hot_loop.h"

typedef struct {
    Explainer *explainer;
    Summit summit;
    BlockId block;
    LoopUse use;
    Interner keys;
    Peak peak;
} Grouping;

IdVector values_live_at(Explainer *explainer, Point point, BlockId block)
{
    const Function *function = explainer->function;
    IdVector live = {0};
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++) {
        const Value *value = &function->values.items[id];
        if (!function->registers.items[value->reg].width || !is_reachable(function, value->block) ||
            !dominates(&function->dominators, value->block, block))
            continue;
        LiveRange range = live_range(&explainer->liveness, id);
        VECTOR_EACH (segment, range)
            if (segment->first <= point && point <= segment->last)
                VECTOR_PUSH(explainer->analysis->scratch, live, id);
    }
    return live;
}

static bool is_brief(const Explainer *explainer, LoopId loop)
{
    return explainer->explanation->loops.items[loop - 1].tallies[LOOP_INSTRUCTIONS] < SHORTEST_HOT_LOOP;
}

static LoopId hot_loop_at(const Explainer *explainer, BlockId block, LoopId fallback)
{
    const Loops *loops = &explainer->function->loops;
    LoopId loop = loops->innermost[block];
    while (loop != NO_LOOP && is_brief(explainer, loop))
        loop = loops->all.items[loop].parent;
    return loop == NO_LOOP ? fallback : loop;
}

static HeldValue describe(Grouping *grouping, ValueId id)
{
    Explainer *explainer = grouping->explainer;
    const Function *function = explainer->function;
    RegisterId reg = function->values.items[id].reg;
    const Register *info = &function->registers.items[reg];
    return (HeldValue){
        .name = arena_text(explainer->analysis->kept, info->name),
        .type = type_table[info->type].name,
        .bits = type_bits(info->type),
        .registers = info->width,
        .maker = explainer->makers[id],
        .next_use = next_use_of(explainer, reg, grouping->summit.point, grouping->block, grouping->use.loop),
        .is_uniform = !bitset_has(divergence_of(explainer->analysis)->values, id)};
}

/* The calls that led to a line are part of the key: one wrapper of mma may make two different tiles. */
static Text group_key(const Explainer *explainer, const HeldGroup *group, InstructionId maker)
{
    g_autoptr(GString) key = g_string_new(held_role_name(group->role));
    for (const SourceLocation *frame = group->source; frame; frame = frame->inlined_at)
        g_string_append_printf(key, " %p:%u", (const void *)frame->file, frame->line);
    if (!group->source && group->role != ROLE_FIXED && maker != NONE) {
        const Instruction *instruction = &explainer->function->instructions.items[maker];
        g_string_append_printf(key, " %u %u", instruction->operation->id,
                               explainer->function->loops.innermost[instruction->block]);
    }
    return text_of(arena_string(explainer->analysis->scratch, key->str));
}

static void add_value(Grouping *grouping, ValueId id)
{
    Explainer *explainer = grouping->explainer;
    Analysis *analysis = explainer->analysis;
    HeldValue value = describe(grouping, id);
    HeldGroup fresh = {.role = value.next_use == NONE ? ROLE_OVERWRITTEN
                                                      : role_of(explainer, &grouping->use, id)};
    if (value.maker != NONE && fresh.role != ROLE_FIXED)
        fresh.source = explainer->explanation->places[value.maker];
    uint32_t at = interner_add(&grouping->keys, analysis->scratch, group_key(explainer, &fresh, value.maker));
    if (at == grouping->peak.groups.count)
        VECTOR_PUSH(analysis->kept, grouping->peak.groups, fresh);
    HeldGroup *group = &grouping->peak.groups.items[at];
    group->registers += value.registers;
    VECTOR_PUSH(analysis->kept, group->values, value);
}

static int compare_values(const void *left, const void *right)
{
    const HeldValue *a = left;
    const HeldValue *b = right;
    return a->maker != b->maker ? COMPARE(a->maker, b->maker) : strverscmp(a->name, b->name);
}

static int compare_groups(const void *left, const void *right)
{
    const HeldGroup *a = left;
    const HeldGroup *b = right;
    int order = COMPARE(role_is_kept(b->role), role_is_kept(a->role));
    order = order ? order : COMPARE(b->registers, a->registers);
    return order ? order : compare_values(a->values.items, b->values.items);
}

static void finish_group(const Explainer *explainer, HeldGroup *group)
{
    VECTOR_SORT(group->values, compare_values);
    InstructionId maker = group->values.items[0].maker;
    if (maker != NONE && group->role != ROLE_FIXED)
        group->mnemonic = arena_text(explainer->analysis->kept,
                                     explainer->function->instructions.items[maker].operation->mnemonic);
}

Peak explain_peak(Explainer *explainer, Summit summit)
{
    if (summit.instruction == NONE)
        return (Peak){.instruction = NONE, .hot_loop = NONE};
    BlockId block = explainer->function->instructions.items[summit.instruction].block;
    if (!is_reachable(explainer->function, block))
        return (Peak){.instruction = summit.instruction, .hot_loop = NONE};
    LoopId loop = hot_loop_at(explainer, block, summit.fallback);
    Grouping grouping = {explainer, summit, block, loop_use_of(explainer, loop),
                         .peak = {.live = pressure_of(explainer->analysis)->at[summit.point].units,
                                  .instruction = summit.instruction,
                                  .hot_loop = loop == NO_LOOP ? NONE : loop - 1}};
    IdVector live = values_live_at(explainer, summit.point, block);
    VECTOR_EACH (value, live)
        add_value(&grouping, *value);
    VECTOR_EACH (group, grouping.peak.groups)
        finish_group(explainer, group);
    VECTOR_SORT(grouping.peak.groups, compare_groups);
    return grouping.peak;
}
