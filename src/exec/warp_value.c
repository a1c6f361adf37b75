#include "exec/warp_value.h"

static uint64_t *spread(Arena *arena, uint64_t *room, uint64_t common)
{
    room = room ? room : ARENA_ARRAY(arena, uint64_t, WARP_SIZE);
    EACH_LANE (lane)
        room[lane] = common;
    return room;
}

void vary_numbers(Arena *arena, WarpValue *value)
{
    if (!value->numbers_vary)
        value->numbers = spread(arena, value->numbers, value->common.number);
    value->numbers_vary = true;
}

void vary_lanes(Arena *arena, WarpValue *value)
{
    vary_numbers(arena, value);
    if (!value->unknowns_vary)
        value->unknowns = spread(arena, value->unknowns, value->common.unknown);
    value->unknowns_vary = true;
}

static bool lanes_agree(const uint64_t *parts, LaneMask lanes)
{
    uint64_t first = parts[first_lane(lanes)];
    EACH_LANE_OF (lane, lanes)
        if (parts[lane] != first)
            return false;
    return true;
}

void gather_lanes(WarpValue *value, LaneMask lanes)
{
    if (lanes && value->numbers_vary && lanes_agree(value->numbers, lanes)) {
        value->common.number = value->numbers[first_lane(lanes)];
        value->numbers_vary = false;
    }
    if (lanes && value->unknowns_vary && lanes_agree(value->unknowns, lanes)) {
        value->common.unknown = value->unknowns[first_lane(lanes)];
        value->unknowns_vary = false;
    }
    value->open = is_known_everywhere(value) ? 0 : value->open;
}

static uint64_t *copied(Arena *arena, uint64_t *room, const uint64_t *parts)
{
    return memcpy(room ? room : ARENA_ARRAY(arena, uint64_t, WARP_SIZE), parts, WARP_SIZE * sizeof *parts);
}

static void replace(Arena *arena, WarpValue *target, const WarpValue *source, LaneMask lanes)
{
    uint64_t *numbers =
        source->numbers_vary ? copied(arena, target->numbers, source->numbers) : target->numbers;
    Unknown *unknowns =
        source->unknowns_vary ? copied(arena, target->unknowns, source->unknowns) : target->unknowns;
    *target = *source;
    target->numbers = numbers;
    target->unknowns = unknowns;
    target->held = lanes;
    target->tainted &= lanes;
}

/* What holds of a whole value must now hold of both parts. */
static void join_properties(WarpValue *target, const WarpValue *source, LaneMask lanes)
{
    target->held |= lanes;
    taint_lanes(target, source->tainted & lanes, source->taint);
    target->object = target->object == source->object ? target->object : NO_OBJECT;
    target->has_unclear_sign |=
        source->has_unclear_sign || (target->wrap_site == NONE) != (source->wrap_site == NONE);
    target->wrap_site = MIN(target->wrap_site, source->wrap_site);
}

void copy_lanes(Arena *arena, WarpValue *target, const WarpValue *source, LaneMask lanes, LaneMask kept)
{
    if (target == source || !lanes)
        return;
    if (!(target->held & kept & ~lanes)) {
        replace(arena, target, source, lanes);
        return;
    }
    if (target->numbers_vary || source->numbers_vary || target->common.number != source->common.number) {
        vary_numbers(arena, target);
        EACH_LANE_OF (lane, lanes)
            target->numbers[lane] = number_in(source, lane);
    }
    if (target->unknowns_vary || source->unknowns_vary || target->common.unknown != source->common.unknown) {
        vary_lanes(arena, target);
        EACH_LANE_OF (lane, lanes)
            target->unknowns[lane] = scalar_in(source, lane).unknown;
    }
    target->open |= source->open;
    target->tainted &= ~lanes;
    join_properties(target, source, lanes);
    gather_lanes(target, target->held & (kept | lanes));
}

static uint64_t open_above(Scalar value, uint64_t open, uint64_t known, unsigned bits)
{
    return bits_of_sum(value.unknown ? open : 0, (value.number - known) & low_bits(bits));
}

void merge_lanes(Unknowns *unknowns, WarpValue *target, const WarpValue *source, LaneMask lanes,
                 const Condition conditions[WARP_SIZE], unsigned bits)
{
    if (target == source || !lanes)
        return;
    if (!is_uniform(target) || !is_uniform(source) || !scalars_equal(target->common, source->common, bits)) {
        uint64_t old_open = target->open;
        vary_lanes(unknowns->arena, target);
        EACH_LANE_OF (lane, lanes) {
            Scalar old = scalar_in(target, lane), new = scalar_in(source, lane);
            Scalar chosen = choose_scalar(unknowns, conditions[lane], new, old, bits);
            set_lane(target, lane, chosen,
                     open_above(old, old_open, chosen.number, bits) |
                         open_above(new, source->open, chosen.number, bits));
        }
        gather_lanes(target, target->held);
    }
    join_properties(target, source, lanes);
}
