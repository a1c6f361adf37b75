/* The executor: runs one thread block, or one cluster of them, with known thread ids and unknown data.

   A warp is a set of paths, each of which has some lanes at one instruction. Where a branch depends on an
   Unknown, there are two ways to go on.

   - If nothing synchronises before its sides meet again, the lanes *fork*: they take both sides, each under
   its condition, and their values are merged afterwards. That covers everything that could happen.
   - Otherwise the machine *decides*. It picks a side, finds an example that takes it, and assumes that from
   then on. The run is then one real execution, and other runs try the other sides. */
#pragma once

#include "exec/clock.h"
#include "exec/memory.h"

typedef struct Machine Machine;
typedef struct ThreadBlock ThreadBlock;
typedef struct RunningWarp RunningWarp;
typedef struct Checks Checks;
typedef struct Counter Counter;
typedef struct Leap Leap;
typedef struct Mbarrier Mbarrier;
typedef struct Warpgroup Warpgroup;
typedef struct Boxes Boxes;
typedef struct SyncLog SyncLog;

enum {
    BARRIER_COUNT = 16,
    KEPT_GROUPS = 64,
    MOST_RECURSION = 32,
    FUNCTION_ADDRESS_STEP = 16,
    /* The outermost loops, whose iterations a finding can name. */
    NAMED_LOOPS = 3,
    ITERATION_BITS = 21,
};

/* One warp's way through a loop. */
typedef struct {
    uint32_t iteration;
    uint32_t forked_iterations;  /* that some lane ran after it may have left */
    LaneMask left;               /* the lanes that have taken an exit */
    bool is_widened;             /* this iteration stands for all later ones */
    DefinitionId oldest_settled; /* the first definition since then */
    bool has_decided_inside;     /* the end of a loop within it was decided */
    /* While counting */
    bool has_known_end;     /* some exit will be taken whatever the data are */
    uint32_t weight;        /* how many iterations this one stands for, or 0 for itself alone */
    uint32_t guessed_trips; /* 0 unless its end depends on data */
} LoopState;

/* A warp's values for one routine, at one depth of recursion. Its lanes may be in different calls. */
typedef struct {
    WarpValue *values; /* by slot */
    LoopState *loops;
    Leap *leaps; /* by loop, once one has been tried */
} Storage;

typedef struct CallFrame {
    Routine *routine;
    const Slice *slice;
    Storage *storage;
    struct CallFrame *caller; /* NULL for the kernel */
    InstructionId call;
    uint32_t call_index; /* among the instructions that its block runs */
    uint32_t depth, recursion;
    uint32_t id;
} CallFrame;

/* Not for the kernel's frame. */
static inline BlockId calling_block(const CallFrame *frame)
{
    return frame->caller->routine->function->instructions.items[frame->call].block;
}

typedef enum {
    PATH_READY,
    PATH_WAITS_FOR_LANES,
    PATH_WAITS_AT_BARRIER,
    PATH_WAITS_FOR_CLUSTER,
    PATH_WAITS_FOR_PHASE,
    PATH_WAITS_FOR_WARPGROUP,
    PATH_POLLS, /* it lets the other paths run first */
} PathState;

typedef struct {
    CallFrame *frame;
    BlockId block;
    uint32_t next;    /* among the instructions that its block runs */
    bool is_at_latch; /* its block is a loop's header, and it waits for the iteration to end */
    LaneMask lanes;
    PathState state;
    uint32_t awaited;      /* a barrier's number, an mbarrier's id, or the lanes */
    bool gives_up_waiting; /* its wait for a phase is to time out */
    bool is_forked;        /* else every lane's condition is ALWAYS */
    Condition conditions[WARP_SIZE];
} Path;

/* The asynchronous operations that one thread has started, of one kind. They are numbered from 1. */
typedef struct {
    Agent agent;
    uint32_t started, completed;  /* the thread has waited for the latter */
    uint32_t groups[KEPT_GROUPS]; /* the last operation of each of the latest groups */
    uint32_t group_count;
    Site last_start, last_wait;
} Queue;

typedef enum {
    QUEUE_COPIES,      /* cp.async */
    QUEUE_BULK_COPIES, /* that complete in a bulk group */
    QUEUE_WGMMA,       /* the lanes of a warpgroup have one agent between them */
    QUEUE_TCGEN05,
    QUEUE_TCGEN05_LOADS, /* and those of a warp have one for each of these */
    QUEUE_TCGEN05_STORES,
    QUEUE_KIND_COUNT
} QueueKind;

struct RunningWarp {
    ThreadBlock *block;
    uint32_t index;     /* in its block */
    Agent first_thread; /* threads are numbered through the machine, with 32 to each warp */
    LaneMask live;
    VECTOR(Path *) paths;
    WarpValue thread_ids[3];

    uint32_t time; /* of its lanes' accesses; it moves on whenever a lane makes them known */
    Clock *clocks[WARP_SIZE];
    uint32_t met_at[WARP_SIZE];      /* the time of each lane's last shuffle or vote */
    Queue *queues[QUEUE_KIND_COUNT]; /* by lane, once the warp has used them */
    Warpgroup *warpgroup;            /* once one of its warps has used wgmma */
    LaneMask in_cluster_barrier;     /* the lanes that have arrived in its current round */
    LaneMask bypassing;              /* lanes that worked on while a collective waited for them */
    /* What a fence lets a later strong store release, and what an earlier strong load lets it acquire. */
    Clock *fenced, *observed;
    /* Which store ends a wait on global memory is not known, so neither is what the wait orders. */
    LaneMask polled;               /* the lanes that have tested a strong read of it */
    uint32_t waited_at[WARP_SIZE]; /* the time after which each lane has also acquired, or 0 */
    uint32_t wait_epoch;           /* in which those two hold */
    uint16_t syncs;                /* how many events its log has had, which wraps round */
    SyncLog *sync_log;             /* see checks/histories.c */
};

/* The arrivals at a barrier since it last completed. */
typedef struct {
    uint32_t expected; /* threads, or 0 for all those of the block */
    uint32_t arrived;
    Clock *clock;
    /* What bar.red has gathered. */
    uint32_t true_count, false_count;
    Unknown unknown_votes;
    /* The last arrivals before those, which every later arrival must follow. */
    VECTOR(struct BarrierArrival {
        Agent thread;
        uint32_t time;
        Site site;
    })
    arrivals, earlier;
} Barrier;

struct ThreadBlock {
    uint32_t rank; /* in its cluster */
    uint32_t id[3], id_in_cluster[3];
    SPAN(RunningWarp) warps;
    uint32_t live_warps;
    Clock *exited; /* what the threads that have exited did */
    Barrier barriers[BARRIER_COUNT];
    uint32_t tensor_columns; /* a bit for each 32 columns of tensor memory that are allocated */
};

typedef struct {
    bool arrived; /* some thread has */
    Clock *gathering, *completed;
} ClusterBarrier;

/* One decision of a run. */
typedef struct {
    Site site;
    Condition condition;
    bool outcome;
    bool splits_warp; /* an earlier lane of the same instruction had a decision of its own */
    bool is_forced;   /* no example was found for the side that was wanted */
    uint8_t lane;
} Decision;

typedef VECTOR(Decision) Decisions;

typedef enum {
    TAINT_UNWRITTEN,   /* it was read from shared memory that nothing had written */
    TAINT_ABSENT_LANE, /* it was shuffled from a lane that took no part */
    TAINT_WRAPPED,     /* it was widened after 32-bit arithmetic had wrapped */
    TAINT_SCHEDULE,    /* it depends on the order in which the threads happened to run */
} TaintKind;

/* Why a value must not be used, or cannot be relied on. It passes to what is computed from the value. */
typedef struct {
    TaintKind kind;
    Site site;
    Agent thread;
    uint32_t size;
    uint64_t iterations;
    Location location;
    int64_t number;        /* the lane that was read, or the true result */
    Condition *conditions; /* `condition` by lane, with NEVER where it is not known; NULL if it is ALWAYS */
    Condition condition;   /* under which it arose */
    bool is_signed;        /* it was widened as a signed number */
    bool may_be_padding;   /* of a structure whose fields were written */
    bool is_doubtful;      /* so its use is only a doubt */
} Taint;

/* What to run. */
typedef struct {
    Launch launch; /* with a block and a grid, and a cluster that divides the grid */
    uint32_t cluster_id[3];
    SliceKind slice;
    Decisions script; /* the outcomes wanted of the first decisions */
    uint64_t most_steps;
    /* A run can prove nothing once it has decided a branch or has a doubt, so it ends this long after. */
    uint64_t most_guessed_steps;
    Arena *room; /* lends the machine its memory, so that each run need not ask for more */
    Boxes *boxes;
    Checks *checks;   /* NULL if nothing is checked */
    Counter *counter; /* NULL if nothing is counted; see count/counter.h */
} RunPlan;

struct Machine {
    Arena arena;
    KernelCode *program;
    RunPlan plan;
    Unknowns unknowns;
    MachineMemory memory;
    ClockPool clocks;

    SPAN(ThreadBlock) blocks;
    uint32_t thread_count;
    Agent agent_count;
    uint32_t epoch; /* the barriers so far at which every live thread met */
    ClusterBarrier cluster_barrier;
    VECTOR(Mbarrier *) mbarriers;
    IdMap mbarrier_ids;
    VECTOR(Clock *) releases; /* what an acquire of each location learns */
    IdMap release_ids;
    IdMap map_fields;      /* of the tensor maps that the kernel builds, by address and field */
    uint32_t cancel_count; /* the clusters that this one has taken over */
    bool is_surveying;     /* a copy's size was not known, so the run serves only to infer the boxes */

    VECTOR(CallFrame *) frames;
    VECTOR(Storage *) storages;
    IdMap frame_ids, storage_ids;
    VECTOR(Path *) free_paths;
    VECTOR(Taint) taints;
    IdMap taint_ids;
    WarpValue result, operands[MOST_SOURCES + 2], elements[8]; /* room to work in */

    Decisions decisions;
    uint64_t last_sure_step;
    IdMap failed_searches; /* by site, one fewer than their number */
    bool has_left_script;
    bool has_lost_values; /* in a loop of unknown length or in a local array, so equal ones may have two names
                           */
    uint64_t steps;
    uint64_t progress; /* grows with everything that could end a wait */

    /* How the run ended, if that was before every thread had. */
    bool is_stalled; /* every thread waits */
    bool has_stopped, is_out_of_steps, has_failed_assertion;
    Site stop_site;
    Condition stop_cause;
    const char *stop_reason;
};

/* One instruction, as some lanes of a warp run it. */
typedef struct {
    Machine *machine;
    RunningWarp *warp;
    Path *path;
    const Instruction *instruction;
    const Operation *operation;
    Site site;
    LaneMask lanes;              /* for which its guard may hold */
    const Condition *conditions; /* by lane, under which it runs; NULL if all are ALWAYS */
    const Condition *guards;     /* by lane; NULL if the guard is known */
} Step;

/* Whether the path goes on to its next instruction. */
typedef enum {
    STEP_DONE,
    STEP_SUSPENDED, /* it waits, or has been moved */
} StepResult;

static inline uint64_t steps_taken(const Machine *machine)
{
    return machine->steps + machine->unknowns.work;
}

static inline Condition condition_in(const Step *step, unsigned lane)
{
    return step->conditions ? step->conditions[lane] : ALWAYS;
}

static inline const Operand *operand_at(const Step *step, uint32_t index)
{
    return operands_at(step->instruction->operands, index);
}

static inline Agent thread_of(const Step *step, unsigned lane)
{
    return step->warp->first_thread + lane;
}

/* machine.c */
void start_machine(Machine *machine, KernelCode *program, const RunPlan *plan);
void run_machine(Machine *machine);
void machine_free(Machine *machine);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Machine, machine_free)
/* How many numbers the threads of a block take up. */
uint32_t threads_in_whole_warps(BlockShape block);
/* The x, y and z of a thread in its block, or of a block in its cluster. */
void split_index(uint32_t index, BlockShape shape, uint32_t parts[3]);
bool is_guessing(const Machine *machine);
RunningWarp *warp_of_thread(const Machine *machine, Agent thread);
/* Makes the paths that wait in that state ready, to run their instruction again. NONE matches anything. */
void wake_paths(RunningWarp *warp, PathState state, uint32_t awaited);
/* Ends the run, since it cannot follow the instruction. The reason is a clause. */
void stop_at(Step *step, Condition cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same for a trap or a failed assertion. */
void fail_at(Step *step, const char *reason);

/* step.c */
/* Runs the path to the end of its block, or until it is suspended. */
void run_path(Machine *machine, RunningWarp *warp, Path *path);
/* The step of a path that waits at an instruction. */
Step step_of_path(Machine *machine, RunningWarp *warp, Path *path);
/* Makes those lanes of the step wait at its instruction, and lets the path's others go on. */
StepResult suspend(Step *step, LaneMask lanes, PathState state, uint32_t awaited);
/* Takes those lanes out of the step, to run its instruction later on a path of their own. */
void split_off(Step *step, LaneMask lanes);

/* paths.c */
Path *add_path(Machine *machine, RunningWarp *warp, const Path *like, LaneMask lanes);
void remove_path(Machine *machine, RunningWarp *warp, Path *path);
/* The next path to run, joined with all others that are at the same point; NULL if none is ready. */
Path *next_path(Machine *machine, RunningWarp *warp);
/* Sends lanes from the path's block to another. `conditions` is NULL if they are not forked. */
void take_edge(Machine *machine, RunningWarp *warp, const Path *from, BlockId to, LaneMask lanes,
               const Condition *conditions);
/* Starts the next iteration. False if no lane goes round again. */
bool leave_latch(Machine *machine, RunningWarp *warp, Path *path);
/* The iteration of each of the outermost loops around the path, with the outermost in the lowest bits. */
uint64_t iterations_of(const Path *path);
/* What the loops around a path have done to it. */
typedef struct {
    bool is_in_forked_loop;      /* it reached this iteration only by forking at an exit */
    DefinitionId oldest_settled; /* choices from before a widening no longer hold; see settle_choices() */
} Forking;
Forking forking_of(const Path *path);

/* branches.c */
/* Ends the path's block, and removes the path. */
void run_branch(Step *step);
BlockId block_of_label(const Function *function, uint32_t label);
/* The lanes for which a predicate may hold. It sets a condition for each, and is true in `is_known` if all
   are NEVER or ALWAYS. */
LaneMask test_predicate(Step *step, const Operand *predicate, Condition conditions[WARP_SIZE],
                        bool *is_known);
/* True if the lanes are all that are live, and have one test. Only then can they fork around a collective. */
bool is_same_in_warp(const RunningWarp *warp, LaneMask lanes, const Condition tests[WARP_SIZE]);

/* decisions.c */
/* Picks an outcome for each lane's condition, and returns the lanes where it holds. */
LaneMask decide_lanes(Step *step, LaneMask lanes, const Condition conditions[WARP_SIZE], bool preferred);
/* Picks a number for an operand that the machine must know. */
uint64_t decide_number(Step *step, const WarpValue *value, unsigned lane, unsigned bits);

/* calls.c */
CallFrame *enter_kernel(Machine *machine, RunningWarp *warp);
StepResult run_call(Step *step);
/* Called as lanes take a ret, to keep its .reg results. */
void keep_results(Step *step, LaneMask lanes);
void return_from_call(Machine *machine, RunningWarp *warp, Path *path);

/* operands.c */
/* `room` is used unless the operand is a register. `type` gives a floating-point literal its form. */
const WarpValue *read_operand(Step *step, const Operand *operand, Type type, WarpValue *room);
/* One element of a vector operand, or a scalar operand itself. */
const WarpValue *read_element(Step *step, const Operand *operand, uint32_t element, Type type,
                              WarpValue *room);
/* The value that an element of a written operand makes; NONE for a sink. */
ValueId written_element(const Step *step, const Operand *operand, uint32_t element);
/* The known number of a lane; any other is decided. */
uint64_t read_number(Step *step, const Operand *operand, unsigned lane, unsigned bits);
Tracking tracking_of(const Step *step, ValueId value);
bool is_tracked(const Step *step, const Operand *operand, uint32_t element);
/* Gives the value to the step's lanes, and its old value to those whose guard fails. */
void write_value(Step *step, ValueId value, const WarpValue *result);
/* Gives each of the step's lanes an Unknown that nothing else has. */
void set_fresh_lanes(Step *step, WarpValue *value);
/* Gives every tracked result of the instruction an Unknown that nothing else has. */
void write_fresh_values(Step *step, DefinitionKind kind);
/* A parameter of the kernel, or a part of one. */
Datum read_parameter(Step *step, uint32_t id, uint64_t offset, Type type);
const Argument *find_argument(const Launch *launch, uint32_t parameter, uint64_t offset, bool is_box);

/* compute.c */
void run_computation(Step *step);

/* combine.c: the result of an atomic or a reduction. */
Scalar combine_scalars(const Operation *operation, Scalar old, Scalar operand, Scalar replacement);

/* taints.c */
void start_taints(Machine *machine);
uint32_t add_taint(Step *step, unsigned lane, Taint taint);
/* The same taint, for a value that may not have it. */
uint32_t weaken_taint(Machine *machine, uint32_t taint);
typedef enum {
    USE_IN_BRANCH,
    USE_IN_SYNC, /* or as a shared address */
    USE_AS_ADDRESS,
    USE_AS_OUTPUT,
    USE_AS_COPY, /* an output that nothing has computed with */
} TaintUse;
void use_tainted(Step *step, const WarpValue *value, LaneMask lanes, TaintUse use);

/* collectives.c */
StepResult run_collective(Step *step);
/* Finds the other paths of the warp that must run the instruction with this one. Returns how many steps there
   are, this one included, or 0 if some of the wanted lanes have yet to come. */
uint32_t gather_steps(Step *step, LaneMask wanted, Step steps[WARP_SIZE]);
/* For an .aligned instruction. False if the step has been suspended, to run again once all the lanes are
   there. */
bool gather_whole_warp(Step *step);
/* Called at a store, since lanes that go on to it have not just exited. */
void note_bypassing_lanes(const Step *step);
/* Lets the other gathered paths go on. */
void resume_steps(Step steps[], uint32_t count);

/* ordering.c: what each thread knows to have happened. */
/* Adds all that the lanes have done, and all that they know, to a clock that is not a thread's. */
void publish(Machine *machine, RunningWarp *warp, LaneMask lanes, Clock **clock);
void acquire(Machine *machine, RunningWarp *warp, LaneMask lanes, const Clock *clock);
/* Like acquire(), for a clock that already holds all that the lanes know. */
void adopt_clock(Machine *machine, RunningWarp *warp, LaneMask lanes, Clock *clock);
void synchronise_lanes(Machine *machine, RunningWarp *warp, LaneMask lanes);
/* The latest time of an agent that happens before a lane's next instruction. */
uint32_t known_time(const RunningWarp *warp, unsigned lane, Agent agent);
/* The first of `count` new agents. The machine stops if there are too many. */
Agent add_agents(Step *step, uint32_t count);
void run_fence(Step *step);
/* Applies the release and the acquire of a strong access by one lane. */
void order_by_access(Step *step, unsigned lane, const Location *location, bool is_result_tested);
/* True if one of the lanes had by that time taken a lock, or waited for a flag, in global memory. */
bool has_waited(const Machine *machine, const RunningWarp *warp, LaneMask lanes, uint32_t time);
/* The agent whose time says how much of a thread's work has passed a proxy fence. */
static inline Agent fenced_agent(const Machine *machine, Agent thread)
{
    return machine->thread_count + thread;
}

/* barriers.c */
StepResult run_barrier(Step *step);
/* Called as a path starts a block, while its warp has others. */
void check_skipped_barrier(Step *step);
/* Lets all the warps that wait at a barrier go on. False if there are none. Warps that skip iterations, or
   whose branches are guessed, may miss each other there. */
bool open_barriers(Machine *machine);
/* Called when lanes have exited, since that may complete a barrier. */
void retire_lanes(Machine *machine, RunningWarp *warp, LaneMask lanes);
