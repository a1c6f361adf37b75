/* What one streaming multiprocessor of each target holds, and how many blocks of a kernel fit in it. */
#pragma once

#include "base/launch.h"
#include "results/metrics.h"

typedef struct {
    uint32_t sm; /* 90 for sm_90 and sm_90a */
    uint32_t warps;
    uint32_t blocks;
    uint32_t shared_kilobytes;
    uint32_t block_registers; /* the most that one block may have */
    uint32_t barriers;        /* 0 where they never run out */
} Multiprocessor;

/* What one block asks for. */
typedef struct {
    uint64_t threads;      /* at least 1 */
    uint64_t registers;    /* for each thread */
    uint64_t shared_bytes; /* static and dynamic, without what the system reserves */
    uint64_t barriers;
    uint64_t tensor_columns;
} BlockDemand;

typedef struct {
    uint32_t blocks;
    Limiter limiter;
} Residency;

/* NULL for a target that is NULL or not in the table. */
const Multiprocessor *multiprocessor_find(const char *target);

/* The most static shared memory that ptxas lets a kernel have. The target must be in the table. */
uint64_t static_shared_limit(const char *target);

/* True if code for this target can use tensor memory. */
bool has_tensor_memory(const char *target);

/* With the largest shared-memory carve-out, and with the kernel opted in to more than 48 KB of it. */
Residency multiprocessor_fit(const Multiprocessor *multiprocessor, BlockDemand demand);
