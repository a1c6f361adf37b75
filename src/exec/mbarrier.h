/* mbarrier objects: their phases, their counts, and what each phase makes known. */
#pragma once

#include "exec/access.h"

enum {
    KEPT_PHASES = 4
};

typedef struct {
    Clock *clock;
    bool is_async; /* some of what it waited for takes an unknown time */
} Phase;

/* It is an agent, whose time is the number of phases that have completed. */
struct Mbarrier {
    uint32_t id;
    Location location;
    Agent agent;
    uint32_t first_phase; /* when it was last initialised */
    uint32_t phase;       /* the one in progress, counted through all its initialisations */
    bool is_valid;
    int64_t expected, pending;
    int64_t expected_bytes, arrived_bytes;
    int64_t unexplained_bytes; /* all that it has expected, less what copies of a known size have brought */
    Phase current, completed[KEPT_PHASES];
    Site init_site, last_arrival_site, last_bytes_site;
    /* By warp, the lanes whose first test of each parity has failed; see run_mbarrier(). */
    LaneMask (*tested)[2];
};

StepResult run_mbarrier(Step *step);

/* NULL if the location holds none. The machine has then stopped. */
Mbarrier *find_mbarrier(Step *step, unsigned lane, const Location *location);

/* The agent and the time of an operation that completes in the current phase. */
Toucher toucher_of_phase(Step *step, const Mbarrier *mbarrier, unsigned touch);

/* Such an operation, which that lane started, has moved its bytes. */
void complete_bytes(Step *step, unsigned lane, Mbarrier *mbarrier, int64_t bytes);

/* Arrives once all that the lane has started in a queue is complete. */
void arrive_after_queue(Step *step, unsigned lane, Mbarrier *mbarrier, const Queue *queue, bool is_counted);
