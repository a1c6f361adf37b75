/* What an integer or predicate holds in each lane of one warp, and arithmetic on that.

   Lane i holds  base + offsets[i] + U  modulo 2^bits, where U is not known but is the same in every lane, and
   has no bit outside `open`. With `open` 0 the value is exact. After a product with a run-time pitch, U is
   the same only within each of several rows of lanes. */
#pragma once

#include "base/arena.h"
#include "base/launch.h"

typedef enum {
    LANES_PENDING, /* in a cycle that the solver has yet to go round */
    LANES_KNOWN,
    LANES_UNKNOWN,
    /* Not known, but it is an index that was held within bounds. `rows` says which lanes differ while it is
       inside them, which is enough for a product with a run-time pitch. */
    LANES_CLAMPED,
} LaneState;

typedef struct {
    uint64_t base;
    uint64_t open;
    const uint64_t *offsets; /* from lane 0; NULL if all are 0 */
    const uint8_t *rows;     /* for each lane, the first of its row; NULL if there is one row */
    uint32_t term;           /* values with one term, other than 0, have one U */
    uint8_t state;           /* LaneState */
    uint8_t bits;
} LaneValue;

typedef uint32_t LaneMask;

#define ALL_LANES UINT32_MAX
#define EACH_LANE(lane) for (unsigned lane = 0; lane < WARP_SIZE; lane++)

static inline uint64_t low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline int64_t sign_extended(uint64_t number, unsigned bits)
{
    return (int64_t)(number << (64 - bits)) >> (64 - bits);
}

/* The lowest bit that is set, and all above it. */
static inline uint64_t and_above(uint64_t mask)
{
    return mask | -mask;
}

/* The highest bit that is set, and all below it. */
static inline uint64_t and_below(uint64_t mask)
{
    return mask ? UINT64_MAX >> __builtin_clzll(mask) : 0;
}

static inline LaneValue lanes_unknown(void)
{
    return (LaneValue){.state = LANES_UNKNOWN};
}

static inline LaneValue lanes_constant(uint64_t number, unsigned bits)
{
    return (LaneValue){.base = number & low_bits(bits), .state = LANES_KNOWN, .bits = bits};
}

static inline LaneValue lanes_uniform(uint64_t open, unsigned bits)
{
    return (LaneValue){.open = open & low_bits(bits), .state = LANES_KNOWN, .bits = bits};
}

static inline bool lanes_are_known(LaneValue value)
{
    return value.state == LANES_KNOWN;
}

static inline bool lanes_are_clamped(LaneValue value)
{
    return value.state == LANES_CLAMPED;
}

static inline bool lanes_are_exact(LaneValue value)
{
    return lanes_are_known(value) && !value.open;
}

static inline bool lanes_are_uniform(LaneValue value)
{
    return lanes_are_known(value) && !value.offsets && !value.rows;
}

static inline bool lanes_are_constant(LaneValue value)
{
    return lanes_are_exact(value) && !value.offsets;
}

/* With U taken as 0. */
static inline uint64_t lane_at(LaneValue value, unsigned lane)
{
    return (value.base + (value.offsets ? value.offsets[lane] : 0)) & low_bits(value.bits);
}

/* value.c. Operands have one width, and none is pending. What is not known gives what is not known. */
LaneValue lanes_from(Arena *arena, const uint64_t numbers[WARP_SIZE], uint64_t open, unsigned bits);
bool lanes_equal(LaneValue a, LaneValue b);
LaneValue lanes_add(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_subtract(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_multiply(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_truncate(Arena *arena, LaneValue value, unsigned bits);
/* For the model: a value with rows, times a factor of at most 1, with each row's unknown part taken as 0. */
LaneValue lanes_scale_rows(Arena *arena, LaneValue value, double factor);
/* For the model: an index that a run-time bound may change in some lanes. */
LaneValue lanes_clamp(Arena *arena, LaneValue index);
/* One of the two, the same for the whole warp. The base is the first's or else what the two have in common.
 */
LaneValue lanes_either(Arena *arena, LaneValue a, LaneValue b, bool keeps_first_base);
/* `a` in the lanes where the predicate holds, and `b` in the others. */
LaneValue lanes_select(Arena *arena, LaneValue predicate, LaneValue a, LaneValue b);
/* The lanes in which an exact predicate holds. */
LaneMask lanes_where(LaneValue predicate);
/* The bits that a sum of numbers with only these bits can have. */
uint64_t bits_of_sum(uint64_t a, uint64_t b);

/* bits.c */
typedef struct {
    bool is_signed;
    bool may_wrap; /* false where U is taken to be too small to overflow, or to make an index negative */
} Reading;

enum {
    TABLE_A = 0xF0,
    TABLE_B = 0xCC,
    TABLE_C = 0xAA,
};

/* Any bitwise function, given as lop3's truth table. */
LaneValue lanes_logic(Arena *arena, unsigned table, LaneValue a, LaneValue b, LaneValue c);
LaneValue lanes_shift_right(Arena *arena, LaneValue value, unsigned amount, Reading reading);
LaneValue lanes_extend(Arena *arena, LaneValue value, unsigned bits, Reading reading);
/* These give predicates. Whatever the sign, an order that is not exact is at best uniform. */
LaneValue lanes_compare_equal(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_compare_less(Arena *arena, LaneValue a, LaneValue b, bool is_signed);
