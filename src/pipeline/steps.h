/* The pipeline's three steps, and the data that passes between them.

   1. Read (read.c) parses all of a unit but its function bodies, and makes a plan for each module. Every
   choice that the options imply is made here.
   2. Analyse (analyse.c) runs batches of bodies, ptxas, and each cubin's machine code as parallel tasks.
   3. Join (join.c) puts each module's functions together, and applies the measured counts to them. */
#pragma once

#include "analyses/analysis.h"
#include "base/pool.h"
#include "input/cubin/cubin.h"
#include "pipeline/pipeline.h"
#include "ptx/lower.h"
#include "results/names.h"
#include "sass/decode.h"

/* What one thread reuses from function to function. A zeroed one is ready. */
typedef struct {
    Parser parser;
    Arena scratch, machine_room;
    Demangler demangler;
    SassDecoder decoder;
} Workspace;

/* What all the jobs of a run share. */
typedef struct {
    const PipelineOptions *options;
    Pool *pool;
    Workspace *workspaces; /* by worker */
    atomic_bool abandoned; /* the sink wants no more, so tasks end at once */
} Workers;

typedef struct Job Job;
typedef struct ModulePlan ModulePlan;
typedef struct PtxPart PtxPart;

/* A place where a body names a device function. */
typedef struct {
    uint32_t function;
    bool is_direct_call; /* any other use may lead to calls whose arguments are not seen */
    bool takes_address;  /* in a mov or an initialiser */
    bool is_apart;       /* other threads of the warp may be elsewhere in the caller meanwhile */
    ParameterSet uniform_arguments;
} Reference;

/* All that the other functions of a module need to know of a body. */
typedef struct {
    bool is_made;
    bool reads_tid, reads_tid_y_z;
    uint8_t sync_needs; /* of its own instructions */
    VECTOR(Reference) references;
} CallSummary;

/* Some of a part's functions, which one task analyses, and the memory and diagnostics that this leaves. */
typedef struct {
    PtxPart *part;
    IdSpan functions;
    Arena arena;
    Diagnostics diagnostics;
} Batch;

/* One module of PTX, read for one target. Its arrays are indexed like the module's function headers. */
struct PtxPart {
    ModulePlan *plan;
    LoweredModule module;
    IdVector definitions;       /* the functions to analyse, if --kernel keeps them */
    FunctionResult *results;    /* the name is NULL where there is no result */
    CallSummary *summaries;     /* NULL if the module declares no device function */
    CallSummary module_summary; /* of what stands outside the bodies */
    CallFacts *call_facts;      /* NULL until all the bodies have been analysed once */
    VECTOR(Batch) batches;
    BlockShape common_block; /* of all its kernels, unless the next is set; zeros if it has none */
    bool has_several_blocks;
};

/* What ptxas measured. A binary gives a cubin, a build gives a log, and our own run of ptxas gives both. */
typedef struct {
    Cubin *cubin;
    const PtxasLog *log;
    const char *unconfirmed_file; /* that holds the counts, if nothing proves that they are of this PTX */
    Diagnostics diagnostics;      /* from obtaining them */
    Arena arena;                  /* for the one task that works on them; the module's result takes it over */
} MeasuredCounts;

struct ModulePlan {
    Job *job;
    ModuleResult *result;
    ResultParts parts;         /* with their prerequisites */
    ResultParts machine_parts; /* likewise, of the machine code; none if it is not read */
    Launch launch;             /* Triton's, or a database's --block; every other source overrides it */
    VECTOR(PtxPart *) ptx;     /* a cubin that was linked from several files has a part for each */
    MeasuredCounts shipped, assembled, logged;
    PtxasLog assembled_log;
    GHashTable *stored_launches; /* by name, for a module from a database; else NULL */
    GHashTable *already_counted; /* the names of its kernels whose stored counts still hold; or NULL */
};

/* One unit on its way through the steps. */
struct Job {
    Workers *workers;
    const PipelineOptions *options;
    InputUnit *unit; /* NULL for stored PTX and for a log alone; freed when the job is closed */
    Arena arena;
    Text text;                    /* the PTX, while the unit lasts */
    const char *recorded_options; /* that ptxas was given for it in the build; or NULL */
    const Tool *ptxas;            /* that assembles it: that of --ptxas, or else of its compiler; or NULL */
    VECTOR(ModulePlan *) plans;
    PackedPtx *packed; /* NULL unless a module wants it */
    GBytes *kept_text; /* likewise; the modules hold the references */

    atomic_uint unfinished_tasks;
    Task *next_step; /* the last task to end runs it */
    Task *after_analysis;
    atomic_bool done;   /* its modules can be delivered */
    atomic_bool closed; /* its last task has ended */
    size_t weight;
};

/* pipeline.c */
Workers workers_start(const PipelineOptions *options);
void workers_stop(Workers *workers);
void workspace_clear(Workspace *workspace);

/* read.c */
void read_unit(Job *job, Workspace *workspace);
/* With no input but a log, its functions make a module for each target. */
void read_log_alone(Job *job, Workspace *workspace);
/* Adds a plan for the result, which has no PTX and no counts so far. */
ModulePlan *plan_module(Job *job, ModuleResult *result);
/* Leaves out the functions in `skipped`. */
void plan_ptx(ModulePlan *plan, const ModuleSyntax *syntax, const char *target, const Interner *skipped);
/* What cubin_read() must be asked for. */
ResultParts cubin_parts_of(const PipelineOptions *options);

/* launch.c: these need only a function's name, kind and bounds. Its arguments are put in the arena. */
Launch launch_over(const Launch *base, const PipelineOptions *options, const char *target,
                   const FunctionResult *function, Arena *arena);
Launch launch_of(const ModulePlan *plan, const FunctionResult *function, Arena *arena);
/* It must come before the next, once the module has its target. */
void find_common_block(PtxPart *part);
void set_launch_of_body(const PtxPart *part, const FunctionHeader *header, FunctionResult *function,
                        Arena *arena);
/* These take the static shared memory out of a trace's total: first as far as it is known before the body is
   analysed, and then with the callees' and the measured counts. */
void split_shared_for_analysis(const ModulePlan *plan, Analysis *analysis);
void split_shared_finally(const ModulePlan *plan, FunctionResult *function);

static inline size_t module_bytes(const ModuleSyntax *syntax)
{
    return syntax->extent.end - syntax->extent.begin;
}

static inline Text body_text(Text text, const FunctionHeader *function)
{
    return text_slice(text, function->body.begin, function->body.end);
}

static inline bool is_kept(const PipelineOptions *options, const FunctionResult *function)
{
    return !options->kernel || name_matches(options->kernel, function->name, function->demangled);
}

/* staleness.c: whether counts that only lie beside some PTX were measured from that PTX. */
typedef struct {
    const char *refutation; /* why they were not, as a clause; or NULL */
    const char *suspicion;  /* why they may not have been; or NULL */
    bool rests_on_times;    /* of the files, and on nothing in them */
    bool is_proven_current;
} Staleness;

/* `modules` are those of the unit's PTX, and `cubin` is what its cubin holds. */
Staleness staleness_of_cubin(InputUnit *unit, const Cubin *cubin, Modules modules, Parser *parser,
                             Arena *arena);
Staleness staleness_of_log(const PtxasLog *log, const ModuleResult *module, const LoweredModule *ptx,
                           Parser *parser, Arena *arena);
/* Suspects counts that are far too small for their kernel's estimate. */
Staleness staleness_by_estimate(ModuleResult *module);
void diagnose_staleness(Diagnostics *diagnostics, Arena *arena, Staleness staleness, const char *file);
/* True if it declares a function that neither it nor the driver defines. */
bool needs_other_files(const LoweredModule *module);

/* analyse.c. The job's own task counts as unfinished until it has called analyse_unit(). */
/* Starts the tasks. The last of them to end runs the job's `after_analysis`. */
void analyse_unit(Job *job, unsigned worker);
/* A task that is started for a job must end with end_task(). */
void start_task(Job *job, Task *task, void *argument);
void end_task(Job *job, unsigned worker);
/* Returns false if the body cannot be analysed. Its diagnostics then say why. */
bool connect_body(LoweredBody *body, Arena *scratch);
/* Analyses a function that --kernel leaves out, for the sake of its callers' totals. */
FunctionResult analyse_callee(PtxPart *part, uint32_t function, Workspace *workspace);
/* Lowers a body only to summarise it, with the call facts as they now stand. */
CallSummary summarise_alone(PtxPart *part, uint32_t function, Workspace *workspace);

/* execute.c: builds the parts that need a kernel to be run. */
void execute_kernel(PtxPart *part, Analysis *analysis, Workspace *workspace);
/* True if a kernel with that launch gets a prediction, even if only one that says what it lacks. */
bool is_counted(const ModulePlan *plan, const Launch *launch);
/* Gives a result those parts from another of the same kernel. The list of findings grows in the arena. */
void take_execution(FunctionResult *kernel, const FunctionResult *from, Arena *arena);

/* assemble.c: runs ptxas for a plan with one part, and fills in its `assembled`. */
void assemble_module(ModulePlan *plan, Workspace *workspace);

/* machine_code.c: gives the cubin's functions their `machine_code`. The cubin's bytes must still be loaded.
 */
void analyse_machine_code(const ModulePlan *plan, MeasuredCounts *counts, Workspace *workspace);

/* call_facts.c. `analysis` is NULL if the body has an error. */
CallSummary summarise_calls(const PtxPart *part, uint32_t function, const LoweredBody *body,
                            Analysis *analysis, Workspace *workspace, Arena *arena);
/* Sets the part's `call_facts`, and returns the analysed functions whose results they change. */
IdVector find_call_facts(PtxPart *part, Workspace *workspace);

/* cubin_counts.c */
void copy_cubin_counts(FunctionResult *function, const CubinFunction *measured);
void take_machine_code(FunctionResult *function, FunctionResult *machine_code);
/* Gives each function its counts by name, and adds the cubin's other functions. */
void apply_cubin(ModulePlan *plan, const Cubin *cubin, Demangler *demangler);
/* Adds a function that has no PTX. Returns NULL if --kernel leaves it out. The name must last. */
FunctionResult *add_without_ptx(ModulePlan *plan, const char *name, bool is_entry, LaunchBounds bounds,
                                Demangler *demangler);

/* log_counts.c. A function that has counts from a cubin gains only its spill bytes and notes. */
void apply_log(ModulePlan *plan, const PtxasLog *log);

/* timing.c. `named` is NULL for the usual GPU of the module's target. */
void time_kernel(ModuleResult *module, FunctionResult *kernel, const Gpu *named);

/* join.c */
void join_unit(Job *job, Workspace *workspace);
/* The join's first stage: collects the analysed functions, and gives them their totals with callees. */
void join_ptx(ModulePlan *plan, Workspace *workspace);
/* Lets the views show a function's machine code by itself. */
void copy_to_machine_code(const FunctionResult *function);
/* The join's last stage: works out what follows from all the other figures. `unconfirmed_file` is as in
   MeasuredCounts. */
void finish_module(ModulePlan *plan, const char *unconfirmed_file);

/* With no PTX, calls are known only once the code is decoded, so every device function is kept. */
static inline bool may_be_kept_callee(const ModulePlan *plan, bool is_entry)
{
    return plan->job->options->keeps_callees && !plan->ptx.count && !is_entry;
}
