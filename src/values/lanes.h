/* What is known of an integer or predicate in each lane of one warp, and arithmetic on that.

   Lane i holds  base + offsets[i] + U  modulo 2^bits. The unknown part U is the same in every lane, and has
   no bit outside `open`. If `open` is 0 the value is exact, and if there are no offsets it is a set of known
   bits. After a product with a run-time pitch, U is the same only within each of several rows of lanes. */
#pragma once

#include "base/arena.h"
#include "base/launch.h"

typedef enum {
    LANES_PENDING, /* in a cycle that the solver has yet to go round */
    LANES_KNOWN,
    LANES_UNKNOWN,
    /* An index that was clamped to run-time bounds. Only `rows` is known: it says which lanes differ while
       the index is within them, which is enough for a product with a run-time pitch. */
    LANES_CLAMPED,
} LaneState;

typedef struct {
    uint64_t base;
    uint64_t open;
    const uint64_t *offsets; /* from lane 0; NULL if all are 0 */
    const uint8_t *rows;     /* for each lane, the first of its row; NULL if there is one row */
    uint32_t symbol;         /* a name for U, so that it can cancel; 0 if it has none */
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

/* Extends the low bits of a number by their sign, or else by zeros. */
static inline uint64_t extended(uint64_t number, unsigned bits, bool is_signed)
{
    return is_signed ? (uint64_t)sign_extended(number, bits) : number & low_bits(bits);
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

/* The operands of these have one width, and none is pending. An unknown operand gives an unknown result. */
/* `count` is WARP_SIZE, or 1 if the first number stands for every lane. */
LaneValue lanes_from(Arena *arena, const uint64_t *numbers, unsigned count, uint64_t open, unsigned bits);
/* Gives lane_at() for every lane. */
void lanes_expand(LaneValue value, uint64_t numbers[restrict WARP_SIZE]);
bool lanes_equal(LaneValue a, LaneValue b);
LaneValue lanes_add(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_subtract(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_multiply(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_scale(Arena *arena, LaneValue value, uint64_t factor);
LaneValue lanes_truncate(Arena *arena, LaneValue value, unsigned bits);
/* One of the two, the same for the whole warp. Its base is the first's, or else the bits in common. */
LaneValue lanes_either(Arena *arena, LaneValue a, LaneValue b, bool keeps_first_base);
/* `a` in the lanes where the predicate holds, and `b` in the others. */
LaneValue lanes_select(Arena *arena, LaneValue predicate, LaneValue a, LaneValue b);
/* The lanes in which an exact predicate holds. */
LaneMask lanes_where(LaneValue predicate);
/* The bits that a sum can have, given those that its two sides can. */
uint64_t bits_of_sum(uint64_t a, uint64_t b);

/* The same for a product. */
static inline uint64_t bits_of_term(uint64_t open, uint64_t factor)
{
    uint64_t most;
    if (!open || !(factor & (factor - 1)))
        return open * factor;
    return and_above(open * factor) &
           (__builtin_mul_overflow(open, factor, &most) ? UINT64_MAX : and_below(most));
}

/* These two are for a model, and prove nothing. The first multiplies a value that has rows by a factor of at
   most 1, and takes the unknown part of each row as 0. The second makes a value LANES_CLAMPED. */
LaneValue lanes_scale_rows(Arena *arena, LaneValue value, double factor);
LaneValue lanes_clamp(Arena *arena, LaneValue index);

typedef struct {
    bool is_signed;
    bool may_wrap; /* false if U is taken to be too small to overflow an index, or to make it negative */
} IntegerMode;

LaneValue lanes_shift_right(Arena *arena, LaneValue value, unsigned amount, IntegerMode mode);
LaneValue lanes_extend(Arena *arena, LaneValue value, unsigned bits, IntegerMode mode);
LaneValue lanes_compare_equal(Arena *arena, LaneValue a, LaneValue b);
LaneValue lanes_compare_less(Arena *arena, LaneValue a, LaneValue b, bool is_signed);

/* A bitwise function is given by its truth table, as it is to lop3. */
enum {
    TABLE_A = 0xF0,
    TABLE_B = 0xCC,
    TABLE_C = 0xAA,
    TABLE_AND = TABLE_A & TABLE_B,
    TABLE_OR = TABLE_A | TABLE_B,
    TABLE_XOR = TABLE_A ^ TABLE_B,
};

static inline uint64_t choose_bits(uint64_t condition, uint64_t set, uint64_t clear)
{
    return clear ^ (condition & (set ^ clear));
}

/* All ones if that bit is set, and else 0. */
static inline uint64_t spread_bit(uint64_t number, unsigned index)
{
    return -(number >> index & 1);
}

/* The function of two operands that the table gives if its third is clear. */
static inline uint64_t look_up_two(unsigned table, uint64_t a, uint64_t b)
{
    return choose_bits(a, choose_bits(b, spread_bit(table, 6), spread_bit(table, 4)),
                       choose_bits(b, spread_bit(table, 2), spread_bit(table, 0)));
}

static inline uint64_t look_up_bits(unsigned table, uint64_t a, uint64_t b, uint64_t c)
{
    return choose_bits(c, look_up_two(table >> 1, a, b), look_up_two(table, a, b));
}

/* Of two or three values. */
LaneValue lanes_look_up(Arena *arena, unsigned table, const LaneValue values[], unsigned count);

static inline LaneValue lanes_logic(Arena *arena, unsigned table, LaneValue a, LaneValue b)
{
    return lanes_look_up(arena, table, (const LaneValue[]){a, b}, 2);
}
