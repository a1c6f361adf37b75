/* Groups of asynchronous operations, which a thread commits and then waits for. An operation touches memory
   as it starts, but as its queue's agent, so nothing is ordered after it until the wait. */
#include "exec/access.h"

/* Every lane may copy, so those agents are side by side. The others are given out as they are needed. */
Queue *queue_of(Step *step, QueueKind kind, unsigned lane)
{
    Queue **queues = &step->warp->queues[kind];
    if (!*queues) {
        *queues = ARENA_ARRAY(&step->machine->arena, Queue, WARP_SIZE);
        Agent first = kind == QUEUE_COPIES   ? add_agents(step, WARP_SIZE)
                      : kind > QUEUE_TCGEN05 ? add_agents(step, 1)
                                             : NONE;
        EACH_LANE (each)
            (*queues)[each] = (Queue){kind == QUEUE_COPIES ? first + each : first, .last_wait = NONE};
    }
    return &(*queues)[lane];
}

Toucher start_in_queue(Step *step, QueueKind kind, unsigned lane, unsigned touch, uint64_t iterations)
{
    Queue *queue = queue_of(step, kind, lane);
    if (queue->agent == NONE)
        queue->agent = add_agents(step, 1);
    queue->last_start = step->site;
    return (Toucher){step, touch | TOUCH_ASYNC | TOUCH_ONE_AGENT, queue->agent, ++queue->started, iterations};
}

Toucher start_for_warp(Step *step, QueueKind kind, unsigned touch)
{
    Toucher toucher = start_in_queue(step, kind, 0, touch, iterations_of(step->path));
    EACH_LANE (lane)
        step->warp->queues[kind][lane].started = toucher.time;
    return toucher;
}

void commit_group(Step *step, QueueKind kind)
{
    EACH_LANE_OF (lane, step->lanes) {
        Queue *queue = queue_of(step, kind, lane);
        queue->groups[queue->group_count++ % KEPT_GROUPS] = queue->started;
    }
}

bool is_committed(const Queue *queue, uint32_t operation)
{
    return queue->group_count && queue->groups[(queue->group_count - 1) % KEPT_GROUPS] >= operation;
}

void wait_for_groups(Step *step, QueueKind kind, uint64_t pending)
{
    pending = MIN(pending, KEPT_GROUPS - 1);
    EACH_LANE_OF (lane, step->lanes) {
        Queue *queue = queue_of(step, kind, lane);
        queue->last_wait = step->site;
        if (queue->group_count > pending)
            queue->completed =
                MAX(queue->completed, queue->groups[(queue->group_count - 1 - pending) % KEPT_GROUPS]);
    }
}
