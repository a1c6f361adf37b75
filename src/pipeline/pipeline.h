/* Runs inputs through the analyses in parallel, and delivers the results in input order. */
#pragma once

#include "input/input.h"
#include "input/ptxas/log.h"
#include "input/ptxas/ptxas.h"
#include "input/trace/trace.h"
#include "results/results.h"

/* Gives single kernels a launch of their own. `find` is called on any thread. */
typedef struct {
    Launch (*find)(const void *context, Arena *arena, const char *name, const char *target);
    const void *context;
    Digest digest; /* of all that it may give */
} KernelLaunches;

typedef enum {
    FILTER_ANALYSE,
    FILTER_SKIP,
    FILTER_ASK_AGAIN, /* once the oldest unit in progress has been delivered */
    FILTER_STOP,
} FilterVerdict;

/* Lets a caller that remembers earlier runs choose which units are analysed. Both functions are called on the
   caller's thread, in input order. The analysed units are numbered from 0. */
typedef struct ModuleFilter {
    FilterVerdict (*decide)(struct ModuleFilter *filter, const InputUnit *unit, uint64_t unit_number);
    /* The sink has received all the modules of that unit, which may be none. Only now is their `ptx`
       filled in, since it is compressed while the sink works. */
    void (*delivered)(struct ModuleFilter *filter, uint64_t unit_number);
    bool has_skipped; /* it has skipped some code, so finding no module is not an error */
} ModuleFilter;

/* Lets a caller skip the PTX and the machine code of functions whose measured counts are all that it needs.
   Both functions are called on any thread. */
typedef struct PtxSkipper {
    /* The function has only its name, and its launch, and its cubin's counts, bounds and code hash. */
    bool (*can_skip)(const struct PtxSkipper *skipper, const char *target, const FunctionResult *function);
    /* True if PTX for this target must be searched for functions that its cubin lacks. */
    bool (*expects_unmeasured)(const struct PtxSkipper *skipper, const char *target);
} PtxSkipper;

/* Lets a caller choose which kernels are verified. It is called on any thread. */
typedef struct RunFilter {
    /* False if no run_hash could make it need a run or stand for one. It is then not even hashed, which takes
       as long as reading all that it calls. */
    bool (*needs_hash)(const struct RunFilter *filter, const char *target, const FunctionResult *kernel);
    /* The kernel has its name, its launch and its run_hash. One that is left out gets no verification. */
    bool (*needs_run)(const struct RunFilter *filter, const char *target, const FunctionResult *kernel);
} RunFilter;

typedef struct {
    InputOptions input;
    unsigned jobs;             /* threads, the caller's included */
    ResultParts parts;         /* what the caller shows */
    ResultParts machine_parts; /* what it shows of each function's machine_code, beyond the sass_ metrics */
    ResultParts parts_without_ptx; /* and what else it shows of that, if the function has no PTX */
    bool shows_findings;           /* so a warning that a finding repeats is left out */

    unsigned million_steps; /* for running one kernel; 0 for the usual budget */
    unsigned single_steps;  /* are added to those, so that a test can give less than a million */

    /* For PART_EXECUTED */
    const Gpu *gpu; /* NULL for the usual one of each module's target */
    Trips trips;
    bool runs_every_block;
    bool skips_counts; /* they are then unknown, whatever the launch */

    /* What to keep. NULL keeps everything. */
    const char *kernel; /* a pattern for name_matches() */
    bool keeps_callees; /* of the functions that match */
    bool measured_only; /* analyses no PTX, and so keeps only the modules with measured counts */
    const char *target;
    const char *source; /* a glob */
    ModuleFilter *filter;
    const PtxSkipper *ptx_skipper;
    const RunFilter *run_filter;

    /* The sources of a launch, each of which overrides those before it. */
    const Trace *trace; /* or NULL */
    KernelLaunches launches;
    Launch launch;        /* from the command line */
    bool is_launch_aimed; /* that is for chosen kernels, so its block holds even beyond their bounds */
    /* Every PTX makes one module for each of these targets. NULL ends the list, or keeps the PTX's own. */
    const char **arches;

    /* Further sources of measured counts. Each may be NULL. */
    const Tool *ptxas;            /* assembles each module */
    const char *recorded_options; /* the ptxas options of PTX that comes from a database */
    const PtxasLog *log;
    const char *log_source; /* what to call the log in messages, and its modules if there is no other input */

    const Tool *nvdisasm; /* gives the machine code its registers; or NULL */
    bool keeps_cubins;    /* in the listings of machine code, for examine_machine_code() */
    bool keeps_ptx;       /* as each module's ptx_text, for verify_function() */
} PipelineOptions;

/* The parts that the options need of a function's machine code; 0 if they need none. */
ResultParts machine_parts_of(const PipelineOptions *options, bool has_ptx);

/* Takes over the module, on the thread that called pipeline_run(). Returns false to end the run. */
typedef bool ModuleSink(ModuleResult *module, void *context);

/* False if the sink or the filter ended the run. */
bool pipeline_run(const PipelineOptions *options, ModuleSink *sink, void *context);

typedef VECTOR(FunctionResult *) ChosenFunctions;

/* Analyses again the machine code of one or more functions of a module, with what would cost too much for all
   that a pattern matches: the options' parts, its lines of PTX and, unless `nvdisasm` is NULL, its registers.
   Each function must be one that can_examine(). Returns NULL, or why nvdisasm was of no use. */
const char *examine_machine_code(const PipelineOptions *options, const Tool *nvdisasm, ModuleResult *module,
                                 ChosenFunctions functions);

static inline bool can_examine(const FunctionResult *function)
{
    return has_machine_listing(function) && function->machine_code->listing->cubin.length;
}

/* Verifies one kernel of a module that kept its PTX, where it would cost too much to verify all that a
   pattern matches. */
void verify_function(const PipelineOptions *options, ModuleResult *module, FunctionResult *kernel);

/* Analyses the PTX of a module from a database again, for the parts that a database does not keep. Each
   function keeps its measured counts and its launch, which the options may override. `block` is the --block
   of the first analysis, for the functions that have no stored launch. */
void reanalyse_stored(const PipelineOptions *options, BlockShape block, ModuleResult *stored);

/* Runs on a stored module's PTX as if that were a file, and uses none of its figures. False if the sink ended
   the run. */
bool pipeline_run_on_stored_ptx(const PipelineOptions *options, const ModuleResult *stored, ModuleSink *sink,
                                void *context);
