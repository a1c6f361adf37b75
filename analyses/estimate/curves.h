/* The registers that ptxas would need at each point, in parts that features.c adds up in several ways. */
#pragma once

#include "analyses/estimate/features.h"
#include "analyses/estimate/placement.h"
#include "analyses/liveness.h"

typedef enum {
    /* Each value that takes a register is in one of these: */
    CURVE_UNIFORM,
    CURVE_SPLIT,
    CURVE_CHEAP,      /* it could be computed again, and is used only in its own block */
    CURVE_KEPT_CHEAP, /* it could be computed again, and other blocks use it */
    CURVE_DATA,
    CURVE_WAITING, /* of the last three, those that could be made later in their block */
    /* What loads would add by being issued early: */
    CURVE_NEAR,      /* by a few instructions */
    CURVE_GLOBAL,    /* as early as they can be, for those from global memory */
    CURVE_SHARED,    /* and for those from shared memory */
    CURVE_FAR,       /* even before branches that ptxas is unlikely to remove */
    CURVE_SCHEDULED, /* the whole level, in the order of schedule_blocks() */
    CURVE_PADDING,   /* to whole vectors */
    CURVE_COUNT
} Curve;

/* In 16-bit halves of registers. */
typedef struct {
    uint32_t of[CURVE_COUNT];
} Levels;

/* `changes` holds, by Point, the change from the point before, which wraps if it is a fall. */
static inline void add_span(Levels *changes, Curve curve, Point first, Point end, uint32_t halves)
{
    changes[first].of[curve] += halves;
    changes[end].of[curve] -= halves;
}

/* By Point: the point to which the instruction after it moves, once its block is scheduled. */
const Point *schedule_blocks(Arena *arena, const Function *function, Placements placed);

/* In halves: the distinct constants that each block reads, and each loop. */
typedef struct {
    uint32_t *of_block;
    uint32_t *of_loop; /* an outermost loop's include those of the loops inside it */
} Constants;

typedef struct {
    Constants all;
    Constants held; /* those that must be in a thread's own registers */
} ConstantUse;

ConstantUse count_constants(Arena *arena, const Function *function, Placements placed);

static inline bool has_latency(const Operation *operation)
{
    if (operation->effect == EFFECT_LOAD)
        return operation->space != SPACE_PARAM && operation->space != SPACE_CONST;
    return operation->opcode == OP_TEX || operation->opcode == OP_TLD4;
}

/* No load can pass it. */
static inline bool is_fence(const Operation *operation)
{
    Effect effect = operation->effect;
    return effect == EFFECT_BARRIER || effect == EFFECT_CALL || has_modifier(operation, MOD_VOLATILE);
}

static inline bool writes_memory(const Operation *operation)
{
    return operation->effect == EFFECT_STORE || operation->effect == EFFECT_ATOMIC;
}

static inline bool is_read_only(const Operation *load)
{
    return has_modifier(load, MOD_NC) || load->effect != EFFECT_LOAD;
}

void add_live_values(Arena *arena, const Function *function, Placements placed, Levels *changes);
void add_hoisted_loads(Arena *arena, const Function *function, Placements placed, Levels *changes);
