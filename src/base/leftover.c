#include "base/leftover.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* This is a spin lock, because a signal handler cannot take a mutex. The thread that holds it blocks its
   signals, so a handler never waits for its own thread. */
static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static Leftover *newest;

static sigset_t lock(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    while (atomic_flag_test_and_set(&is_locked))
        sched_yield();
    return previous;
}

static void unlock(const sigset_t *previous)
{
    atomic_flag_clear(&is_locked);
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

void leftover_note(Leftover *leftover)
{
    sigset_t previous = lock();
    leftover->older = newest;
    newest = leftover;
    unlock(&previous);
}

void leftover_forget(const Leftover *leftover)
{
    sigset_t previous = lock();
    Leftover **link = &newest;
    while (*link && *link != leftover)
        link = &(*link)->older;
    if (*link)
        *link = leftover->older;
    unlock(&previous);
}

/* The newest goes first, so a program is killed before its files are removed, and those before their
   folder. */
void leftovers_remove(void)
{
    lock();
    for (const Leftover *leftover = newest; leftover; leftover = leftover->older) {
        if (leftover->group)
            kill(-leftover->group, SIGKILL);
        if (leftover->path && unlink(leftover->path) != 0)
            rmdir(leftover->path);
    }
}
