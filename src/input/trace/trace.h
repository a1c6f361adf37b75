/* The launches that a profiler recorded, by kernel name. */
#pragma once

#include "base/digest.h"
#include "base/interner.h"
#include "base/launch.h"

/* The launches of one kernel that had the same shapes and the same shared memory. */
typedef struct {
    Launch launch;
    double microseconds; /* in all */
} TracedLaunch;

/* Once the trace is read, those that took the most time come first. */
typedef VECTOR(TracedLaunch) TracedLaunches;

typedef struct {
    const char *name; /* as the trace spells it */
    TracedLaunches launches;
} TracedKernel;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    VECTOR(TracedKernel) kernels;
    Interner keys;    /* of the kernels, in their order */
    Interner stems;   /* their names without arguments, which rule most functions out cheaply */
    Digest digest;    /* of all that the trace says of launches */
    uint64_t skipped; /* records of kernels whose launch is missing or impossible */

    /* These serve while it is read. */
    Interner spellings, records;
    IdVector kernel_of_spelling, launch_of_record;
} Trace;

/* Reads a PyTorch profiler trace, compressed or not, or an SQLite export of Nsight Systems. Returns NULL, or
   what is wrong. */
const char *trace_read(Trace *trace, const char *path);

/* NULL if the trace lacks the kernel with this symbol. Any thread may call it. */
const TracedKernel *trace_find(const Trace *trace, const char *symbol);
