/* What the parts of the block's interpreter share.

   Every thread, and every thread's queue of copies, has a time. A clock holds the latest time of each that is
   known to have passed. Nothing is ever forgotten or merged, so that there is little here to get wrong. */
#pragma once

#include "model/block/run.h"
#include "model/execute.h"

enum {
    MOST_THREADS = 128,
    MOST_WARPS = MOST_THREADS / WARP_SIZE,
    BARRIER_COUNT = 16,
    MBARRIER_BYTES = 8,
    SIGNAL_COUNT = 4, /* the mbarriers and flags, which are the 8-byte words of SYMBOL_SIGNALS */
    CHUNK_BYTES = 16,
};

typedef struct {
    uint32_t times[2 * MOST_THREADS]; /* the threads', and then their queues' */
} Clock;

typedef enum {
    THREAD_READY,
    THREAD_AT_COLLECTIVE,
    THREAD_AT_BARRIER, /* it waits for the rest of its warp */
    THREAD_IN_BARRIER, /* its warp has arrived */
    THREAD_SPINNING,
    THREAD_EXITED,
} ThreadState;

typedef struct {
    uint32_t id, lane;
    ThreadState state;
    const ModelProgram *code;
    Machine *registers; /* its warp's, in that code */
    uint32_t step, calling_step;
    uint64_t word, pointer, result; /* of a call */
    const Step *failed_poll;        /* NULL once a poll has succeeded */
    Clock clock;
    uint32_t copies; /* that it has started */
    IdVector groups; /* the number of copies at each commit */
} BlockThread;

typedef enum {
    ACCESS_READ,
    ACCESS_ATOMIC_READ,
    ACCESS_ATOMIC,
    ACCESS_WRITE,
    ACCESS_KIND_COUNT
} AccessKind;

typedef struct {
    uint32_t agent, time, line;
    uint32_t offset, size;
    uint8_t written[CHUNK_BYTES];
} PastAccess;

/* The accesses to 16 bytes. */
typedef struct {
    VECTOR(PastAccess) lists[ACCESS_KIND_COUNT];
} Chunk;

typedef struct {
    Space space;
    uint32_t size;
    uint8_t *contents; /* each thread has `size` of them if it is local */
    bool *is_written;
    Chunk *chunks;
} ModelVariable;

typedef struct {
    uint32_t thread, time;
} Arrival;

typedef struct {
    uint32_t expected; /* 0 for the whole block */
    uint32_t votes;
    Clock clock;
    VECTOR(Arrival) arrivals, last_round; /* one for each warp */
} ModelBarrier;

typedef struct {
    uint32_t expected, pending, phase;
    Clock gathered; /* from the arrivals so far */
    Clock released; /* by the last phase that completed, or the last store to a flag */
} Signal;

/* An arrival that follows a thread's copies, and has yet to be made. */
typedef struct {
    Signal *mbarrier;
    Clock clock;
} LateArrival;

typedef struct {
    Arena *arena;
    const BlockRun *run;
    uint32_t thread_count;
    BlockThread threads[MOST_THREADS];
    Machine *registers[MOST_WARPS][2]; /* in the kernel, and in the callee */
    uint64_t symbols[SYMBOL_COUNT];
    ModelVariable variables[VARIABLE_COUNT];
    ModelBarrier barriers[BARRIER_COUNT];
    Signal signals[SIGNAL_COUNT];
    VECTOR(LateArrival) late_arrivals;
    uint32_t late_arrivals_made;
    Event event; /* room to work in */
    BlockOutcome outcome;
} ModelBlock;

static inline const Step *step_of(const BlockThread *thread)
{
    return &thread->code->steps.items[thread->step];
}

/* One of the operands that its step reads. */
static inline uint64_t source_value(const BlockThread *thread, uint32_t index)
{
    const Step *step = step_of(thread);
    return machine_read(thread->registers, step->arguments[step->written_count + index], thread->lane);
}

static inline void set_result(BlockThread *thread, uint32_t index, uint64_t value)
{
    machine_write(thread->registers, step_of(thread), index, thread->lane, value);
}

static inline void join_clock(Clock *clock, const Clock *other)
{
    for (size_t at = 0; at < G_N_ELEMENTS(clock->times); at++)
        clock->times[at] = MAX(clock->times[at], other->times[at]);
}

/* Makes all that the thread has done so far known to the clock. */
static inline void release_to(Clock *clock, BlockThread *thread)
{
    join_clock(clock, &thread->clock);
    thread->clock.times[thread->id]++;
}

/* run.c */
void note_offence(ModelBlock *block, Offence offence);

/* memory.c */
void start_memory(ModelBlock *block);
void perform_access(ModelBlock *block, BlockThread *thread);
/* Accesses the mbarrier that the thread's step names. NULL if that is out of bounds. */
Signal *touch_mbarrier(ModelBlock *block, BlockThread *thread, AccessKind kind);

/* sync.c. A thread that is left waiting has not yet passed its step. */
void perform_collective(ModelBlock *block, BlockThread *thread);
void perform_synchronisation(ModelBlock *block, BlockThread *thread);
void perform_exit(ModelBlock *block, BlockThread *thread);
/* Makes the oldest. False if there is none. */
bool make_late_arrival(ModelBlock *block);
/* A thread that fails the same poll twice waits until something changes. */
void note_poll(BlockThread *thread, bool has_succeeded);
void wake_spinning_threads(ModelBlock *block);
