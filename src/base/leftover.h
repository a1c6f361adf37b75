/* What an interrupt must not leave behind: temporary files and running programs. Safe on any thread. */
#pragma once

#include <sys/types.h>

typedef struct Leftover Leftover;

/* The leftover and its path must not move until it is forgotten. */
struct Leftover {
    const char *path; /* a file, or a folder whose files are noted after it; or NULL */
    pid_t group;      /* of processes; or 0 */
    Leftover *older;
};

void leftover_note(Leftover *leftover);
void leftover_forget(const Leftover *leftover);

/* Call this from a signal handler that then ends the program. Any other thread blocks when it next notes or
   forgets a leftover. */
void leftovers_remove(void);
