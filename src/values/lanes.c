/* Sums, products and choices of lane values. Adding something uniform shares the offsets. */
#include "values/lanes.h"

static LaneValue with_offsets(Arena *arena, LaneValue value, const uint64_t offsets[WARP_SIZE])
{
    uint64_t any = 0;
    EACH_LANE (lane)
        any |= offsets[lane];
    value.offsets = any ? arena_copy(arena, offsets, WARP_SIZE * sizeof *offsets) : NULL;
    return value;
}

LaneValue lanes_from(Arena *arena, const uint64_t *numbers, unsigned count, uint64_t open, unsigned bits)
{
    uint64_t width = low_bits(bits);
    LaneValue value = {numbers[0] & width, open & width, .state = LANES_KNOWN, .bits = bits};
    if (count == 1)
        return value;
    uint64_t offsets[WARP_SIZE];
    EACH_LANE (lane)
        offsets[lane] = (numbers[lane] - numbers[0]) & width;
    return with_offsets(arena, value, offsets);
}

void lanes_expand(LaneValue value, uint64_t numbers[restrict WARP_SIZE])
{
    static const uint64_t no_offsets[WARP_SIZE];
    const uint64_t *offsets = value.offsets ? value.offsets : no_offsets;
    uint64_t width = low_bits(value.bits);
    EACH_LANE (lane)
        numbers[lane] = (value.base + offsets[lane]) & width;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return a == b || (a && b && memcmp(a, b, size) == 0);
}

bool lanes_equal(LaneValue a, LaneValue b)
{
    return a.state == b.state && a.bits == b.bits && a.base == b.base && a.open == b.open &&
           a.symbol == b.symbol && same_bytes(a.offsets, b.offsets, WARP_SIZE * sizeof *a.offsets) &&
           same_bytes(a.rows, b.rows, WARP_SIZE);
}

static bool share_unknown_part(LaneValue a, LaneValue b)
{
    return a.open == b.open && (!a.open || (a.symbol && a.symbol == b.symbol));
}

/* Splits the rows further, so that all the lanes of a row have the same key. */
static const uint8_t *split_rows(Arena *arena, const uint8_t *rows, const uint64_t keys[WARP_SIZE])
{
    uint8_t *split = arena_allocate(arena, WARP_SIZE);
    uint64_t highest = 0;
    EACH_LANE (lane) {
        unsigned first = keys[lane] > highest ? lane : 0;
        while (keys[first] != keys[lane] || (rows && rows[first] != rows[lane]))
            first++;
        split[lane] = first;
        highest = MAX(highest, keys[lane]);
    }
    return split;
}

static const uint8_t *common_rows(Arena *arena, const uint8_t *a, const uint8_t *b)
{
    if (!a || !b || same_bytes(a, b, WARP_SIZE))
        return a ? a : b;
    uint64_t keys[WARP_SIZE];
    EACH_LANE (lane)
        keys[lane] = b[lane];
    return split_rows(arena, a, keys);
}

uint64_t bits_of_sum(uint64_t a, uint64_t b)
{
    uint64_t most;
    if (!(a & b))
        return a | b;
    return and_above(a | b) & (__builtin_add_overflow(a, b, &most) ? UINT64_MAX : and_below(most));
}

/* Tighter than bits_of_term() where `a` has one bit. */
static uint64_t bits_of_product(uint64_t a, uint64_t b)
{
    return a & (a - 1) ? bits_of_term(a, b) : a * b;
}

LaneValue lanes_add(Arena *arena, LaneValue a, LaneValue b)
{
    if (!lanes_are_known(a) || !lanes_are_known(b))
        return lanes_unknown();
    uint64_t width = low_bits(a.bits);
    LaneValue sum = {.base = (a.base + b.base) & width,
                     .open = bits_of_sum(a.open, b.open) & width,
                     .offsets = a.offsets ? a.offsets : b.offsets,
                     .rows = common_rows(arena, a.rows, b.rows),
                     .symbol = a.open && b.open ? 0 : a.symbol | b.symbol,
                     .state = LANES_KNOWN,
                     .bits = a.bits};
    if (!a.offsets || !b.offsets)
        return sum;
    uint64_t offsets[WARP_SIZE];
    EACH_LANE (lane)
        offsets[lane] = (a.offsets[lane] + b.offsets[lane]) & width;
    return with_offsets(arena, sum, offsets);
}

static LaneValue scaled(Arena *arena, LaneValue value, uint64_t factor, unsigned bits)
{
    uint64_t width = low_bits(bits);
    value.bits = bits;
    value.base = value.base * factor & width;
    value.open = bits_of_product(value.open, factor) & width;
    value.rows = value.open ? value.rows : NULL;
    value.symbol = 0;
    if (!value.offsets)
        return value;
    uint64_t offsets[WARP_SIZE];
    EACH_LANE (lane)
        offsets[lane] = value.offsets[lane] * factor & width;
    return with_offsets(arena, value, offsets);
}

LaneValue lanes_scale(Arena *arena, LaneValue value, uint64_t factor)
{
    return lanes_are_known(value) ? scaled(arena, value, factor & low_bits(value.bits), value.bits)
                                  : lanes_unknown();
}

LaneValue lanes_truncate(Arena *arena, LaneValue value, unsigned bits)
{
    if (lanes_are_clamped(value))
        value.bits = bits;
    return !lanes_are_known(value) || value.bits == bits ? value : scaled(arena, value, 1, bits);
}

LaneValue lanes_subtract(Arena *arena, LaneValue a, LaneValue b)
{
    if (share_unknown_part(a, b)) {
        a = (LaneValue){.base = a.base, .offsets = a.offsets, .state = a.state, .bits = a.bits};
        b = (LaneValue){.base = b.base, .offsets = b.offsets, .state = b.state, .bits = b.bits};
    }
    return lanes_add(arena, a, lanes_scale(arena, b, UINT64_MAX));
}

static uint64_t possible_bits(LaneValue value)
{
    uint64_t any = value.base;
    for (unsigned lane = 1; value.offsets && lane < WARP_SIZE; lane++)
        any |= lane_at(value, lane);
    return bits_of_sum(any, value.open);
}

/* A product with a run-time pitch. Lanes that were equal still are, and only its low zeros are known. */
static LaneValue pitched(Arena *arena, LaneValue value, LaneValue pitch)
{
    /* A factor of 0 or 1 is a flag that says whether to broadcast, and not a pitch. */
    if (!lanes_are_uniform(value) && possible_bits(pitch) == 1)
        return lanes_unknown();
    LaneValue product =
        lanes_uniform(bits_of_product(possible_bits(value), possible_bits(pitch)), value.bits);
    if (product.open)
        product.rows = value.offsets ? split_rows(arena, value.rows, value.offsets) : value.rows;
    return product;
}

LaneValue lanes_clamp(Arena *arena, LaneValue index)
{
    if (!lanes_are_known(index) || !index.offsets || index.rows)
        return lanes_are_clamped(index) ? index : lanes_unknown();
    return (LaneValue){
        .rows = split_rows(arena, NULL, index.offsets), .state = LANES_CLAMPED, .bits = index.bits};
}

LaneValue lanes_multiply(Arena *arena, LaneValue a, LaneValue b)
{
    if (lanes_are_clamped(a) || lanes_are_clamped(b)) {
        LaneValue index = lanes_uniform(UINT64_MAX, a.bits);
        index.rows = lanes_are_clamped(a) ? a.rows : b.rows;
        LaneValue pitch = lanes_are_clamped(a) ? b : a;
        return lanes_are_uniform(pitch) && pitch.open ? pitched(arena, index, pitch) : lanes_unknown();
    }
    if (!lanes_are_known(a) || !lanes_are_known(b))
        return lanes_unknown();
    if (lanes_are_constant(a) || lanes_are_constant(b))
        return lanes_are_constant(b) ? scaled(arena, a, b.base, a.bits) : scaled(arena, b, a.base, a.bits);
    if (lanes_are_uniform(a) || lanes_are_uniform(b))
        return lanes_are_uniform(b) ? pitched(arena, a, b) : pitched(arena, b, a);
    if (a.open || b.open)
        return lanes_unknown();
    uint64_t products[WARP_SIZE];
    EACH_LANE (lane)
        products[lane] = lane_at(a, lane) * lane_at(b, lane);
    return lanes_from(arena, products, WARP_SIZE, 0, a.bits);
}

LaneValue lanes_scale_rows(Arena *arena, LaneValue value, double factor)
{
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane) {
        int64_t within = sign_extended(lane_at(value, lane) - lane_at(value, value.rows[lane]), value.bits);
        numbers[lane] = (uint64_t)(int64_t)CLAMP((double)within * factor, -0x1p62, 0x1p62);
    }
    LaneValue scaled = lanes_from(arena, numbers, WARP_SIZE, UINT64_MAX, value.bits);
    scaled.rows = value.rows;
    return scaled;
}

/* True if b - a is the same throughout each row. Adds the bits that it can change to `differences`. */
static bool differ_by_row(LaneValue a, LaneValue b, const uint8_t *rows, uint64_t *differences)
{
    EACH_LANE (lane) {
        uint64_t difference = lane_at(b, lane) - lane_at(a, lane);
        if ((difference - lane_at(b, rows[lane]) + lane_at(a, rows[lane])) & low_bits(a.bits))
            return false;
        *differences |= and_above(difference);
    }
    return true;
}

LaneValue lanes_either(Arena *arena, LaneValue a, LaneValue b, bool keeps_first_base)
{
    if (!lanes_are_known(a) || !lanes_are_known(b) || a.bits != b.bits)
        return lanes_unknown();
    LaneValue either = a;
    uint64_t width = low_bits(a.bits);
    either.rows = common_rows(arena, a.rows, b.rows);
    either.base = keeps_first_base ? a.base : a.base & ~and_above(a.base ^ b.base);
    either.open = bits_of_sum(a.open, (a.base - either.base) & width) |
                  bits_of_sum(b.open, (b.base - either.base) & width);
    if (!same_bytes(a.offsets, b.offsets, WARP_SIZE * sizeof *a.offsets)) {
        either.open = and_above(either.open);
        if (!either.rows || !differ_by_row(a, b, either.rows, &either.open))
            return lanes_unknown();
    }
    either.open &= width;
    either.symbol = 0;
    return either;
}

LaneMask lanes_where(LaneValue predicate)
{
    LaneMask mask = 0;
    EACH_LANE (lane)
        mask |= (LaneMask)(lane_at(predicate, lane) != 0) << lane;
    return mask;
}

LaneValue lanes_select(Arena *arena, LaneValue predicate, LaneValue a, LaneValue b)
{
    if (lanes_are_constant(predicate))
        return predicate.base ? a : b;
    if (!lanes_are_known(a) || !lanes_are_known(b) || a.bits != b.bits)
        return lanes_unknown();
    if (share_unknown_part(a, b) && lanes_equal(a, b))
        return a;
    if (lanes_are_uniform(predicate))
        return lanes_either(arena, a, b, false);
    if (!lanes_are_exact(predicate) || !share_unknown_part(a, b))
        return lanes_unknown();
    uint64_t chosen[WARP_SIZE];
    EACH_LANE (lane)
        chosen[lane] = lane_at(lane_at(predicate, lane) ? a : b, lane);
    LaneValue selected = lanes_from(arena, chosen, WARP_SIZE, a.open, a.bits);
    selected.rows = a.rows;
    selected.symbol = a.symbol;
    return selected;
}
