/* The watcher that counts a run. It differs from the checks in what it lets the machine skip.

   - It never forks. A branch on an Unknown goes the way that the scenario says; see guesses.c.
   - An mbarrier has no state, so every wait for one succeeds. Warps can then skip iterations independently.
   - A loop whose iterations are alike runs a few of them with a weight, and skips the rest; see leaps.c. */
#pragma once

#include "exec/access.h"
#include "exec/count/count.h"
#include "values/request.h"

/* The reasons for which counts are not exact. */
typedef enum {
    GUESSED_TRIPS,
    GUESSED_BRANCH,
    GUESSED_ADDRESS,
    GUESSED_DEPTH,
    /* The scenarios agree on the rest. */
    GUESSED_ARGUMENT,
    GUESSED_ORDINARY,
    GUESSED_POLL,
    GUESSED_SPINS,
    GUESSED_CHOICE,
    GUESSED_CALLEE,
    GUESSED_TARGET,
    GUESSED_BOX_SIZE,
    GUESSED_ORDER,
    GUESS_KIND_COUNT
} GuessKind;

/* Where the accesses to a buffer start: at a byte, or at the coordinates of a box. */
typedef struct {
    uint64_t key;
    int64_t least[MOST_AXES], most[MOST_AXES];
    uint64_t spacings[MOST_AXES]; /* divide the distance between any two */
    uint32_t axes;                /* 0 until it is touched */
    bool is_tensor, is_unsized, is_scattered;
    double box_bytes; /* 0 if they are not known */
    Neighbourhood neighbourhood;
    /* In this run */
    double fresh, shared_before; /* what is new, and the part of that which the reference has */
    double first, last;  /* of the sectors that are read; the first is the greater if there are none */
    double middle_first; /* that of the reference */
} Buffer;

typedef struct {
    double stamp;          /* the clock when it was last read */
    uint8_t read, written; /* a bit for each sector */
} CacheLine;

/* The 128-byte lines of global memory that one run has touched. */
typedef struct {
    Arena arena;
    IdMap ids;
    VECTOR(CacheLine) lines;
} LineTable;

typedef struct {
    double work;    /* grows with all that it runs; equal iterations add equal amounts */
    double units;   /* the sectors and the wavefronts of its requests */
    double fetched; /* its part of the counter's clock */
    uint64_t steps; /* that it has really run */
    double *visits; /* by block */
} CountedWarp;

typedef struct LoopProbes LoopProbes;

struct Counter {
    KernelCode *program;
    Scenario scenario;
    Trips trips;
    bool may_leap;
    const uint32_t *first_blocks, *tally_ids;
    uint32_t block_count, tally_count;

    /* These hold for all the runs. */
    Site guesses[GUESS_KIND_COUNT]; /* the first of each kind, or NONE */
    uint8_t *causes;                /* by site: what its unknown guard rests on, once that is known */
    const double **dominated_sizes; /* by routine; see guesses.c */
    LoopProbes **probes;            /* by a loop's header, among the blocks */
    StringVector absent_arguments;  /* that the runs read, as in "2" or "0+16" */
    StringVector needed_arguments;  /* those of them that decide the trips of a loop */
    Site needing_site;
    IdPairs found_pointers; /* the parameters and offsets of those that have no buffer yet */
    IdMap bank_cost_ids;
    VECTOR(BankCost) bank_costs;
    VECTOR(Buffer) buffers;
    IdMap buffer_ids;
    LineTable reference; /* of the cluster whose neighbours are run */
    bool has_read_data, has_waited;

    /* These are of one run. */
    RunCounts *counts;
    CountedWarp *warps;
    LineTable lines;
    double clock;            /* the bytes that have entered L1 */
    double weight;           /* how many times what now runs stands for */
    double effort;           /* the steps that it would take with no leaps */
    uint64_t counted_steps;  /* the machine's, when it last ended a block */
    double expected_bytes;   /* by mbarriers */
    double multicast_copies; /* the boxes that copies of unknown size deliver, one for each block */
};

static inline void note_guess(const Step *step, GuessKind kind)
{
    Site *first = &step->machine->plan.counter->guesses[kind];
    *first = *first == NONE ? step->site : *first;
}

static inline CountedWarp *counted_warp(const Machine *machine, const RunningWarp *warp)
{
    return &machine->plan.counter->warps[warp->first_thread / WARP_SIZE];
}

static inline Tally *tally_of(const Step *step)
{
    const Counter *counter = step->machine->plan.counter;
    return &counter->counts->tallies[counter->tally_ids[step->site]];
}

/* operations.c */
/* True if the machine need not run the instruction too. */
bool count_operation(Step *step);
/* Called as a path ends a block. */
void count_visit(const Step *step);
void count_jump(const Step *step, LaneMask taken);

/* requests.c */
void count_access(Step *step);
void count_bulk_copy(Step *step);

/* reach.c: data add a multiple of `unit` to an address, up to `span`. That is infinite if nothing bounds it.
 */
typedef struct {
    uint64_t unit;
    double span;
} Reach;

Reach reach_of_address(Step *step, const Operand *address);

/* footprints.c */
uint64_t common_divisor(uint64_t a, uint64_t b);
/* `is_scattered` means that the addresses were made up, and could lie anywhere. */
void touch_sectors(Step *step, const Sectors *sectors, uint32_t object, bool is_scattered);
void touch_stretch(Step *step, const Location *start, uint64_t bytes, bool is_store);
/* `bytes` is 0 if the box is not known. It then counts as one byte, until size_boxes(). */
void touch_box(Step *step, uint64_t map, const int64_t *coordinates, uint32_t axes, double bytes,
               bool is_store);
void count_atomic_turns(Step *step, uint32_t object, unsigned turns);
/* After a run. It gives sizes to the copies that lack them. */
void size_boxes(Counter *counter);
double extent_of(const Buffer *buffer);
/* These three find a buffer's neighbourhood: before each run, after that of the reference, and after that of
   its neighbour along an axis. */
void forget_run(Buffer *buffer);
void take_as_reference(Buffer *buffer);
void compare_with_reference(Buffer *buffer, unsigned axis);

/* guesses.c */
/* The lanes for which the step's guard is taken to hold. */
LaneMask guess_outcomes(Step *step, const Condition conditions[WARP_SIZE]);
/* Gives each lane whose index is not known one of the table's entries. */
void guess_entries(Step *step, WarpValue *index, IdVector labels);
/* True if a recursive call is to be left out, since only guesses have led so deep. */
bool ends_recursion(Step *step, const Routine *callee);
/* True if a path that goes round the loop again must let the other lanes of its warp run first. */
bool spins_on_memory(Machine *machine, RunningWarp *warp, Path *path, LoopId loop);
/* Adds the arguments that the run read and the launch does not give. */
void list_absent_arguments(Machine *machine, StringVector *names);

/* ordinary.c */
/* The lanes in which a predicate holds, and those in which it fails. The rest are open. */
typedef struct {
    LaneMask holds, fails;
} Outcomes;

/* What the step's guard comes to if the data are ordinary numbers. */
Outcomes ordinary_outcomes(Step *step);

/* leaps.c */
double weight_of(const Path *path);
/* Called at the end of each iteration, while the next one's phis are still pending. */
void leap_ahead(Machine *machine, RunningWarp *warp, Path *path, LoopId loop);

/* probes.c: the values that tell whether a loop's iterations are alike. */
typedef enum {
    PROBE_PHI,
    PROBE_COMPARISON,
    PROBE_ADDRESS, /* in global or shared memory */
} ProbeKind;

typedef struct {
    ProbeKind kind;
    uint32_t id; /* the phi, or else the instruction */
    bool decides_exit;
    bool is_curved;    /* it follows from the phis by more than sums and products */
    bool reads_memory; /* that the loop may change, so no leap could move it on */
    bool is_inner;     /* it lies in an inner loop, so only its last iteration there is seen */
} Probe;

struct LoopProbes {
    VECTOR(Probe) all;
    bool hides_changes; /* the phis reach a call, or a comparison in an inner loop that cannot be foreseen */
    bool awaits_memory; /* its end rests on what it reads, and another thread may write that */
};

const LoopProbes *probes_of(Counter *counter, const CallFrame *frame, LoopId loop);

/* samples.c */
typedef struct {
    Counter counter;
    Launch launch; /* with a cluster that divides the grid */
    const CountOptions *options;
    uint64_t steps;
    uint64_t clusters_run;
    bool is_whole; /* every cluster was run, with no leaps */
    const char *failure;
} Counting;

RunCounts count_scenario(Counting *counting, Scenario scenario);
