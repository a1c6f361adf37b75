/* Threads that run tasks. The thread that made the pool is its worker 0, and works while it waits. */
#pragma once

#include <stdatomic.h>

#include "base/text.h"

typedef struct Pool Pool;

/* `worker` is less than the pool's thread count. No two tasks run on the same worker at once. */
typedef void Task(void *argument, unsigned worker);

Pool *pool_new(unsigned thread_count);
/* Runs the remaining tasks first. */
void pool_free(Pool *pool);

/* An urgent task runs before all that wait. A task may submit others. */
void pool_submit(Pool *pool, Task *task, void *argument, bool urgent);

/* Runs tasks until one of them has set `done`. Only the thread that made the pool may call it. */
void pool_work_until(Pool *pool, const atomic_bool *done);
