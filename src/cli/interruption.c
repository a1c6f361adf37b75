/* Turns Ctrl-C and SIGTERM into a request to stop. */
#include <unistd.h>

#include "cli/command.h"

enum {
    GRACE_SECONDS = 5
};

static volatile sig_atomic_t received;

/* By now the received signal has its default action again, so this ends the program. */
static void give_up(int number)
{
    (void)number;
    raise(received);
}

static void note_signal(int number)
{
    received = number;
    signal(SIGALRM, give_up);
    alarm(GRACE_SECONDS);
}

/* A signal that was inherited as ignored, as in a background job, stays ignored. */
static void catch_once(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaction(number,
                  &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESETHAND | SA_RESTART},
                  NULL);
}

const volatile sig_atomic_t *interruption_begin(void)
{
    catch_once(SIGINT);
    catch_once(SIGTERM);
    return &received;
}

void interruption_end(void)
{
    if (received)
        raise(received);
}
