#include "base/pool.h"

#include <pthread.h>

/* The demangler recurses on the length of a name. */
enum {
    STACK_BYTES = 32 << 20
};

typedef struct {
    Task *task;
    void *argument;
} Entry;

typedef struct {
    Pool *pool;
    unsigned index;
    pthread_t thread;
} Worker;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work; /* for the workers */
    pthread_cond_t has_news; /* for worker 0: a task has come, or has ended */
    GQueue waiting;          /* of Entry */
    bool closing;
    unsigned started; /* worker 0 included */
    Worker workers[];
};

/* The lock is held on entry and on return. */
static void run_first(Pool *pool, unsigned worker)
{
    Entry *entry = g_queue_pop_head(&pool->waiting);
    pthread_mutex_unlock(&pool->lock);
    entry->task(entry->argument, worker);
    g_free(entry);
    pthread_mutex_lock(&pool->lock);
    pthread_cond_signal(&pool->has_news);
}

static void *work(void *argument)
{
    const Worker *worker = argument;
    Pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (pool->waiting.length || !pool->closing) {
        if (pool->waiting.length)
            run_first(pool, worker->index);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Pool *pool_new(unsigned thread_count)
{
    Pool *pool = g_malloc0(sizeof *pool + MAX(1, thread_count) * sizeof *pool->workers);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_news, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pool->workers[0].pool = pool;
    /* If the system refuses a thread, those that it gave do the work. */
    for (pool->started = 1; pool->started < thread_count; pool->started++) {
        Worker *worker = &pool->workers[pool->started];
        *worker = (Worker){.pool = pool, .index = pool->started};
        if (pthread_create(&worker->thread, &attributes, work, worker) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    return pool;
}

void pool_free(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    work(&pool->workers[0]);
    for (unsigned at = 1; at < pool->started; at++)
        pthread_join(pool->workers[at].thread, NULL);
    pthread_cond_destroy(&pool->has_news);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool);
}

void pool_submit(Pool *pool, Task *task, void *argument, bool urgent)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){task, argument};
    pthread_mutex_lock(&pool->lock);
    (urgent ? g_queue_push_head : g_queue_push_tail)(&pool->waiting, entry);
    pthread_cond_signal(&pool->has_work);
    pthread_cond_signal(&pool->has_news);
    pthread_mutex_unlock(&pool->lock);
}

void pool_work_until(Pool *pool, const atomic_bool *done)
{
    pthread_mutex_lock(&pool->lock);
    while (!*done) {
        if (pool->waiting.length)
            run_first(pool, 0);
        else
            pthread_cond_wait(&pool->has_news, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}
