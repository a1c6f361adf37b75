#include "exec/clock.h"

void clock_release(ClockPool *pool, Clock *clock, uint32_t owners)
{
    if (!clock || (clock->owners -= owners))
        return;
    clock->next_free = pool->free;
    pool->free = clock;
}

Clock *clock_separate(ClockPool *pool, Clock *clock, uint32_t owners)
{
    if (clock && clock->owners == owners)
        return clock;
    Clock *copy = pool->free;
    if (copy)
        pool->free = copy->next_free;
    else
        copy = arena_allocate(pool->arena, sizeof *copy + pool->capacity * sizeof *copy->times);
    copy->owners = owners;
    copy->count = clock ? clock->count : 0;
    if (clock)
        memcpy(copy->times, clock->times, clock->count * sizeof *clock->times);
    clock_release(pool, clock, owners);
    return copy;
}

static void lengthen(Clock *clock, uint32_t count)
{
    if (count > clock->count) {
        memset(clock->times + clock->count, 0, (count - clock->count) * sizeof *clock->times);
        clock->count = count;
    }
}

void clock_advance(Clock *clock, Agent agent, uint32_t time)
{
    lengthen(clock, agent + 1);
    clock->times[agent] = MAX(clock->times[agent], (int32_t)time);
}

void clock_join(Clock *clock, const Clock *other)
{
    if (!other || other == clock)
        return;
    lengthen(clock, other->count);
    int32_t *restrict times = clock->times;
    const int32_t *restrict others = other->times;
    for (uint32_t agent = 0, count = other->count; agent < count; agent++)
        times[agent] = MAX(times[agent], others[agent]);
}
