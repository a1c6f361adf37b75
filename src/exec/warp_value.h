/* What one register holds in the 32 lanes of a warp. */
#pragma once

#include "exec/program.h"
#include "exec/unknowns/unknowns.h"

/* An id among the machine's taints. */
enum {
    NO_TAINT,
    SCHEDULE_TAINT, /* it has no story, so one serves for all */
    MIXED_TAINT,    /* stands for that one and another, of which nothing more is known */
    FIXED_TAINT_COUNT
};

/* One taint for a value that has both. */
static inline uint32_t joined_taint(uint32_t old, uint32_t new)
{
    if (!old || !new || old == new)
        return old | new;
    return MIN(old, new) < FIXED_TAINT_COUNT ? MIXED_TAINT : old;
}

/* A number may have bits set above its register's width, so a reader masks it. Where 32-bit arithmetic has
   wrapped, those bits hold the true result. */
typedef struct {
    Scalar common;     /* each part stands for every lane, unless it varies */
    uint64_t *numbers; /* room for the lanes, or NULL */
    Unknown *unknowns;
    uint64_t open; /* the bits that any lane's Unknown can have; 0 if all the lanes are known */
    LaneMask held; /* the lanes that have been given a value */
    LaneMask tainted;
    uint32_t taint;
    uint32_t object; /* that it points into */
    Site wrap_site;  /* the arithmetic that first left the range of a 32-bit index; NONE if none has */
    bool numbers_vary, unknowns_vary;
    bool has_unclear_sign; /* it comes from a word whose top bit is set, so its true result is not known */
} WarpValue;

#define EACH_LANE_OF(lane, mask)                  \
    for (LaneMask lane##_rest = (mask), lane = 0; \
         lane##_rest && (lane = (LaneMask)__builtin_ctz(lane##_rest), true); lane##_rest &= lane##_rest - 1)

static inline LaneMask lane_bit(unsigned lane)
{
    return (LaneMask)1 << lane;
}

static inline unsigned first_lane(LaneMask lanes)
{
    return __builtin_ctz(lanes);
}

static inline bool has_lane(LaneMask lanes, unsigned lane)
{
    return lanes >> lane & 1;
}

static inline uint64_t number_in(const WarpValue *value, unsigned lane)
{
    return value->numbers_vary ? value->numbers[lane] : value->common.number;
}

static inline Scalar scalar_in(const WarpValue *value, unsigned lane)
{
    return (Scalar){number_in(value, lane),
                    value->unknowns_vary ? value->unknowns[lane] : value->common.unknown};
}

static inline bool is_uniform(const WarpValue *value)
{
    return !value->numbers_vary && !value->unknowns_vary;
}

static inline bool is_known_everywhere(const WarpValue *value)
{
    return !value->unknowns_vary && !value->common.unknown;
}

/* Makes the value one scalar in every lane, with nothing else known of it. It keeps its room. */
static inline void set_uniform(WarpValue *value, Scalar scalar, uint64_t open)
{
    *value = (WarpValue){scalar,    value->numbers,   value->unknowns, scalar.unknown ? open : 0,
                         ALL_LANES, .wrap_site = NONE};
}

static inline void taint_lanes(WarpValue *value, LaneMask lanes, uint32_t taint)
{
    if (!lanes || !taint)
        return;
    value->taint = joined_taint(value->tainted ? value->taint : NO_TAINT, taint);
    value->tainted |= lanes;
}

/* Spreads the common parts over the lanes, so that each can be set. */
void vary_numbers(Arena *arena, WarpValue *value);
void vary_lanes(Arena *arena, WarpValue *value);

/* Clears a value whose lanes are about to be set one by one, and returns it. */
static inline WarpValue *start_from_zeros(Arena *arena, WarpValue *value)
{
    set_uniform(value, known_scalar(0), 0);
    vary_lanes(arena, value);
    return value;
}

static inline void set_lane(WarpValue *value, unsigned lane, Scalar scalar, uint64_t open)
{
    value->numbers[lane] = scalar.number;
    value->unknowns[lane] = scalar.unknown;
    value->open |= scalar.unknown ? open : 0;
}

/* Makes each part common again if those lanes agree on it. */
void gather_lanes(WarpValue *value, LaneMask lanes);

/* Copies some lanes. The target's other lanes stay as they are if they are among `kept`. */
void copy_lanes(Arena *arena, WarpValue *target, const WarpValue *source, LaneMask lanes, LaneMask kept);

/* In each lane, keeps the target's value unless that lane's condition holds. */
void merge_lanes(Unknowns *unknowns, WarpValue *target, const WarpValue *source, LaneMask lanes,
                 const Condition conditions[WARP_SIZE], unsigned bits);
