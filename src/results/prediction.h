/* What a kernel executes in one launch, and how long that takes on one GPU. Every time is an estimate. */
#pragma once

#include "results/gpu.h"
#include "results/location.h"
#include "results/metrics.h"

typedef enum {
#define COUNT(id, ...) COUNT_##id,
#include "results/counts.def"
#undef COUNT
    COUNT_COUNT
} Count;

static inline Metric metric_of_count(Count count)
{
    return (Metric)(METRIC_WARP_INSTRUCTIONS + count);
}

static inline const char *count_name(Count count)
{
    return metric_table[metric_of_count(count)].name;
}

/* A count is UNKNOWN where it cannot be had, as for a multiply whose shape is not constant. */
typedef struct {
    double of[COUNT_COUNT];
} Counts;

void counts_add(Counts *sum, const Counts *more, double times);

/* The FLOPs of all precisions, those of tensor cores included. */
double counts_flops(const Counts *counts);

/* What can limit a kernel. */
typedef enum {
#define LIMIT(id, ...) LIMIT_##id,
#include "results/limits.def"
#undef LIMIT
    LIMIT_COUNT
} Limit;

typedef struct {
    const char *name;  /* "shared" */
    const char *title; /* "shared memory" */
} LimitInfo;

extern const LimitInfo limit_table[LIMIT_COUNT];

/* Where a count rests on data, the launch is counted once for each of these. */
typedef enum {
    SCENARIO_USUAL,
    SCENARIO_LEAST,
    SCENARIO_MOST,
    SCENARIO_COUNT
} Scenario;

/* What a loop whose end depends on data is taken to run, by scenario. Zeros stand for the defaults. */
typedef struct {
    uint32_t of[SCENARIO_COUNT];
} Trips;

/* One source line or, where there is no line information, one line of PTX. */
typedef struct {
    const SourceLocation *source; /* or NULL */
    uint32_t line;                /* the first PTX line */
    uint32_t loop;                /* the innermost one around that PTX line, or NONE */
    const char *mnemonic;         /* of the instruction that costs most */
    Counts counts;
    double share; /* of the time, from 0 to 1 */
} LineProfile;

/* Its counts and its share take in the loops inside it, but not what it calls. */
typedef struct {
    const char *function;         /* NULL for the kernel itself */
    const SourceLocation *source; /* of its header; or NULL */
    uint32_t line;                /* of its header, in the PTX */
    uint32_t parent, depth;       /* NONE and 1 for an outermost loop */
    double trips;                 /* the mean for each time that a warp enters it */
    Counts counts;
    double share;
    double own_share; /* without the loops inside it */
} LoopProfile;

typedef struct {
    double visits; /* by warps */
    double share;
} InstructionProfile;

/* Accesses that waste sectors or wavefronts, and what the kernel would take if they did not. */
typedef struct {
    bool is_conflict; /* else they are uncoalesced */
    const SourceLocation *source;
    uint32_t line; /* of the first, in the PTX */
    const char *mnemonic;
    uint32_t copies;     /* how many instructions it stands for */
    double each, needed; /* the wavefronts or the sectors of a request, on average */
    double time_us;
    bool is_guessed; /* their addresses depend on data */
} Gain;

typedef struct {
    const Gpu *gpu;
    double us, low_us, high_us;
    Limit bottleneck;
    double usage[LIMIT_COUNT]; /* the share of the time that each limit alone would take */
    double l2_bytes, dram_bytes;
    double l1_hit_rate; /* of the sectors that global loads ask for; UNKNOWN if there are none */
    uint32_t resident_blocks;
    double occupancy;
    Limiter limiter;
    double waves;
    double tail; /* the share of the time that a part-filled last wave wastes */

    /* For a plain roofline, in which only the FLOPs and the bytes of DRAM count. */
    double peak_flops; /* a second, for this kernel's mix of precisions; that of floats if it has none */
    double roofline_us;

    const char *unchecked; /* a clause on what was never checked against hardware, or NULL */
} Timing;

typedef struct {
    /* A clause that says why there are no counts, or NULL. All that follows is then empty. */
    const char *failure;
    bool needs_launch; /* the failure is that a part of the launch was not given */

    bool is_exact;             /* every block was run whole, with no guess */
    bool has_range;            /* the scenarios differ */
    bool is_from_machine_code; /* the instructions are ptxas's own, and not modelled */
    uint64_t blocks, blocks_run;
    Counts counts[SCENARIO_COUNT];
    const char *misfit; /* the note that says that the named GPU would not run this code, or NULL */
    StringVector notes; /* whole sentences, one for each kind of guess and each thing left out */

    /* A clause that says why there is no time, or NULL. Shares are then those of the instructions. */
    const char *why_untimed;
    Timing timing;

    VECTOR(LoopProfile) loops;             /* those that run, each before the loops inside it */
    VECTOR(LineProfile) lines;             /* those that run, the costliest first */
    VECTOR(Gain) gains;                    /* the largest first */
    SPAN(InstructionProfile) instructions; /* of the kernel's own PTX */
} Prediction;

static inline bool has_counts(const Prediction *prediction)
{
    return prediction && !prediction->failure;
}

static inline bool has_timing(const Prediction *prediction)
{
    return has_counts(prediction) && !prediction->why_untimed;
}
