/* The checks, which watch a machine and collect its faults. The machine calls these only if it has checks. */
#pragma once

#include "exec/access.h"
#include "results/rules.h"

/* What went wrong, in more detail than its rule. */
typedef enum {
    FAULT_RACE,
    FAULT_ASYNC,    /* an access is not ordered with an asynchronous operation */
    FAULT_UNFENCED, /* it is ordered, but not across proxies */
    FAULT_BOUNDS,
    FAULT_MISALIGNED,
    FAULT_UNDERALIGNED, /* the variable is declared with too small an alignment */
    FAULT_UNWRITTEN,
    FAULT_ODD_SIZE,
    FAULT_WARP_MASK,
    FAULT_DEADLOCK,
    FAULT_WRAPPED,
    FAULT_ABANDONED, /* the block ends while a copy still reads its memory */
    FAULT_OUTLIVED,  /* or while another block still uses it */
} FaultKind;

#define GUESSED_BOX "the box of the tensor map is as large as was guessed"

/* One thread at one instruction. */
typedef struct {
    Site site;           /* NONE if there is no such party */
    Agent thread;        /* NONE if it is not known */
    uint64_t iterations; /* UINT64_MAX if they are not known */
    unsigned touch;      /* TouchKind */
    uint16_t syncs;      /* of its warp, at the time */
} Party;

enum {
    KEPT_SYNCS = 64, /* a power of two */
    MOST_EVENTS = 8,
};

/* A barrier, a wait, an arrival, a commit or a fence. */
typedef struct {
    uint64_t iterations;
    Site site;
} SyncEvent;

/* Those that one thread ran around its access. */
typedef struct {
    SyncEvent events[MOST_EVENTS];
    uint32_t count, before; /* how many there are, and how many of them came before the access */
    LaneMask lane;
} History;

#define NO_PARTY ((Party){.site = NONE})

typedef struct {
    FaultKind kind;
    Party party, other; /* `other` came first */
    Location location;  /* its object is NO_OBJECT if there is none */
    uint32_t size;
    Condition condition;
    const char *detail;     /* what the story needs besides, as a clause; or NULL */
    const char *remedy;     /* or NULL, if the kind and the instructions tell it */
    const char *guess;      /* NULL if it is definite */
    bool has_one_condition; /* it happens whenever one of its two accesses does */
    bool is_within_warp;    /* so __syncwarp() would be enough */
    bool may_be_locked;     /* a wait on global memory may order its two accesses */
    uint32_t block_ids[2][3];
    const History *histories[2]; /* of a conflict's two parties; either may be NULL */
} Fault;

static inline bool is_conflict(const Fault *fault)
{
    return fault->kind <= FAULT_UNFENCED;
}

/* Why a run that found nothing proves nothing. */
typedef struct {
    Site site;          /* NONE if it has no one place */
    const char *reason; /* NULL if there is no doubt */
} Doubt;

/* An access that a later one may conflict with, by some lanes of one warp. */
typedef struct {
    uint32_t next; /* in its line's list, which 0 ends */
    Agent agent;   /* of lane 0, unless the kind has TOUCH_ONE_AGENT */
    Agent first_thread;
    LaneMask lanes;
    uint32_t time;
    Site site;
    Condition condition;
    ByteSet bytes;
    uint8_t kind;        /* TouchKind */
    bool is_overwritten; /* by a later write of another value; see check_list() */
    uint16_t syncs;      /* of its warp */
    uint32_t room;       /* of a list's head: how many more it takes before it is pruned */
    uint64_t iterations;
    uint64_t name; /* of what was written, or 0 */
} RecordedAccess;

typedef struct BlurredAccess BlurredAccess;
typedef struct LoggedRead LoggedRead;

/* The part of a shared variable outside which every byte has surely been written. */
typedef struct {
    uint32_t owner, object;
    uint64_t begin, end;
    uint32_t store_count; /* when it was worked out */
    bool is_blank;        /* nothing has written any of it */
} UnwrittenPart;

/* What the checks know of the current machine. */
typedef struct {
    VECTOR(RecordedAccess) accesses;
    uint32_t free_accesses;
    uint64_t shared_reads, shared_writes; /* how many have been recorded at known addresses */
    VECTOR(BlurredAccess) blurred[2];     /* the reads, and the writes */
    uint32_t blurred_epoch;
    VECTOR(LoggedRead) logged_reads;
    uint32_t log, log_epoch; /* the number of that log, and when it began */
    struct {
        uint64_t begin, end;
    } blurred_writes;                           /* the range that they may have reached */
    uint32_t *global_reads, *unrecorded_epochs; /* by object */
    VECTOR(UnwrittenPart) unwritten_parts;
    IdMap attempts;
} Watch;

struct Checks {
    Arena *arena;            /* outlasts the machines */
    const char *shape_guess; /* NULL if the block's shape is given */
    VECTOR(Fault) faults;
    IdMap fault_ids;
    Doubt doubt;
    StringVector assumptions; /* what was inferred, or left out, without making the verdict doubtful */
    uint64_t dynamic_bytes;   /* the most that was used, where the launch gives no size */
    bool needs_data;          /* something can be judged only by a run that tracks the stored values */
    bool needs_reads;         /* a buffer was written after its reads had stopped being recorded */
    Watch watch;
};

static inline bool must_repeat(const Machine *machine)
{
    const Checks *checks = machine->plan.checks;
    return machine->is_surveying ||
           (checks && (checks->needs_reads || (checks->needs_data && machine->plan.slice != SLICE_DATA)));
}

/* faults.c */
void checks_start(Checks *checks, Machine *machine);
Party party_of(const Step *step, unsigned lane, unsigned touch);
/* Keeps the fault if an example meets its condition. If none is found, and that cannot be proved, it is a
   doubt. */
void report_fault(Machine *machine, Fault fault);
/* The same, with the fault's detail printed. It does nothing if the machine has no checks. */
void report_detailed(Machine *machine, Fault fault, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* True if reporting another fault of these instructions would add nothing. */
bool is_settled(Machine *machine, FaultKind kind, Site site, Site other);
/* The reason is a clause. The arguments on which `cause` rests are named as what would help. Only the first
   doubt is kept. */
void add_doubt(Machine *machine, Site site, Condition cause, const char *format, ...) G_GNUC_PRINTF(4, 5);
void add_assumption(Machine *machine, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "2" or its name, or "0+16" for a field. */
const char *name_argument(const Machine *machine, Arena *arena, const Definition *root);

/* bounds.c. False if the access lies outside its variable or is misaligned, and so is not made. */
bool check_location(const Toucher *toucher, unsigned lane, Location *location, uint64_t size,
                    uint64_t alignment, uint64_t open);

/* races.c */
/* False for a global read that nothing can race with. */
bool is_worth_recording(const Toucher *toucher, const Location *location);
/* `name` stands for what is written, or is 0; a silent write leaves the bytes as they were. */
void check_line(const Toucher *toucher, LaneMask lanes, const Location *location, Line *line, ByteSet bytes,
                uint64_t name, bool is_silent);
RecordedAccess record_of(const Toucher *toucher, LaneMask lanes, ByteSet bytes, uint64_t name);
/* The two halves of check_line() for a read of shared memory. */
void compare_read(const Toucher *toucher, LaneMask lanes, const Location *location, Line *line,
                  ByteSet bytes);
void record_read(Machine *machine, Line *line, RecordedAccess read);
void forget_global_accesses(Machine *machine);

/* Two lanes whose accesses nothing orders. */
typedef struct {
    unsigned lane, earlier_lane;
} LanePair;

static inline bool may_conflict(unsigned kind, unsigned other)
{
    return (kind | other) & TOUCH_WRITES && !(kind & other & TOUCH_ATOMIC);
}

bool find_unordered_lanes(const Toucher *toucher, LaneMask lanes, const RecordedAccess *earlier,
                          LanePair *pair);

/* reads.c */
/* Checks all those lanes of a read at once. False if it is not a plain one, and must be checked lane by lane.
 */
bool check_warp_read(const Toucher *toucher, LaneMask lanes, const Addresses *addresses, uint32_t size);
/* Moves the logged reads into their lines. */
void flush_reads(Machine *machine);

/* conflicts.c: describes two accesses that nothing orders. */
Fault fault_of_conflict(const Toucher *toucher, const RecordedAccess *earlier, LanePair pair,
                        Location location);
/* True if two threads at one store write one value, since nothing that goes into it tells them apart. */
bool is_common_store(const Toucher *toucher, const RecordedAccess *earlier);
/* What would make the thread, or another unless `is_own`, wait for the queue's operation of that time. */
const char *advise_on_queue(Machine *machine, QueueKind kind, const Queue *queue, uint32_t time, bool is_own);

/* histories.c */
void log_sync(const Step *step);
/* The history grows as the run goes on. NULL if the access lies further back than the warp's log reaches. */
const History *start_history(Machine *machine, Party party);

/* endings.c: called once every thread has exited. */
void check_endings(Machine *machine);

/* blurred.c: accesses to shared memory at an unknown address. */
/* The address lies in [begin, end). */
void check_blurred(const Toucher *toucher, unsigned lane, const Location *location, uint32_t size,
                   uint64_t begin, uint64_t end);
/* For an access at a known address. */
void check_against_blurred(const Toucher *toucher, LaneMask lanes, const Location *location, uint32_t size);

static inline bool is_under_blurred_write(const Machine *machine, const Location *location)
{
    const Watch *watch = &machine->plan.checks->watch;
    return location->address.unknown ||
           (location->address.number + LINE_BYTES > watch->blurred_writes.begin &&
            location->address.number < watch->blurred_writes.end);
}

/* unwritten.c. NO_TAINT if something has surely written those bytes of shared memory. */
uint32_t taint_if_unwritten(Step *step, unsigned lane, const Location *location, uint32_t size);

/* scatter.c: for a store, before it is made. */
void check_scattered_update(const Toucher *toucher, const Addresses *addresses);

/* stalls.c: says why no path can go on. */
void report_stall(Machine *machine);
