/* Vector clocks. An agent is a thread, a queue of asynchronous operations or an mbarrier. A clock holds, for
   each agent, the latest time that happens before the clock's owner. */
#pragma once

#include "base/arena.h"

typedef uint32_t Agent;

/* Threads that know the same share one clock, which is copied before it is changed. NULL knows nothing. */
typedef struct Clock {
    struct Clock *next_free;
    uint32_t owners;
    uint32_t count; /* later agents are at time 0 */
    int32_t times[];
} Clock;

typedef struct {
    Arena *arena;
    uint32_t capacity; /* of every clock */
    Clock *free;
} ClockPool;

static inline uint32_t clock_time(const Clock *clock, Agent agent)
{
    return clock && agent < clock->count ? (uint32_t)clock->times[agent] : 0;
}

static inline Clock *clock_share(Clock *clock, uint32_t owners)
{
    if (clock)
        clock->owners += owners;
    return clock;
}

void clock_release(ClockPool *pool, Clock *clock, uint32_t owners);

/* A clock of the same times that belongs to these of its owners alone. */
Clock *clock_separate(ClockPool *pool, Clock *clock, uint32_t owners);

/* These change a clock that has been separated. */
void clock_advance(Clock *clock, Agent agent, uint32_t time);
void clock_join(Clock *clock, const Clock *other);
