/* What the pipeline delivers: plain data that outlives the text and the IR that it came from. Strings hold
   the input's bytes as they are, so whatever shows them must escape them. */
#pragma once

#include "base/digest.h"
#include "base/launch.h"
#include "results/explanation.h"
#include "results/metrics.h"
#include "results/prediction.h"
#include "results/rules.h"
#include "results/summary.h"
#include "results/verification.h"

typedef struct HotWork HotWork;
typedef struct RegisterFeatures RegisterFeatures;
typedef struct Schedule Schedule;
typedef struct Workload Workload;

/* Whether the measured counts are final. */
typedef enum {
    LINKAGE_UNKNOWN, /* nothing was measured */
    LINKAGE_DONE,
    LINKAGE_PENDING, /* the linker has yet to add in callees, so the counts are lower bounds */
} Linkage;

/* The ptxas run behind the measured counts. Either is NULL if it was not recorded. */
typedef struct {
    const char *version; /* 13.0.88 */
    const char *options;
} Toolchain;

/* How often warps run each basic block of a kernel in its launch. */
typedef struct {
    const double *of; /* by the IR's block; NULL if the launch was not counted */
    bool are_exact;
} BlockVisits;

/* A statically sized .shared variable at module scope. */
typedef struct {
    const char *name;
    double bytes;
} ModuleVariable;

typedef struct FunctionResult {
    const char *name;
    const char *demangled; /* the name itself if it is not mangled */
    bool is_entry;
    bool damaged;        /* its text has an error, so the PTX metrics are unknown */
    bool is_ptx_skipped; /* see PtxSkipper in pipeline/pipeline.h */
    bool is_run_skipped; /* see RunFilter there */
    uint32_t line;       /* of .entry or .func; 0 if there is no PTX */
    uint32_t ptx_bytes;  /* of its body */
    uint64_t body_hash;  /* PART_BODY_HASH: of its PTX body and its machine code; 0 if it has neither */
    uint64_t code_hash;  /* PART_CODE_HASH: of its machine code alone; 0 if it has none */
    uint64_t run_hash;   /* PART_VERIFICATION: of all the PTX that a run of the kernel can reach; else 0 */
    int64_t id;          /* of its row in a database or a page; else 0 */
    LaunchBounds bounds;
    Launch launch;                    /* that the analyses and the occupancy rest on */
    SPAN(const Parameter) parameters; /* of a kernel with PTX, if its launch has arguments; else NULL */
    bool uses_dynamic_shared;
    bool is_free_of_dynamic_shared; /* it is known that neither it nor a callee uses any */
    bool uses_setmaxnreg;
    bool uses_alloca;
    bool is_address_taken; /* set only in a module that calls through a pointer */
    bool is_debug;         /* its PTX is of a -G build; see is_debug_build() */
    double metrics[METRIC_COUNT];
    const SourceLocation *source;      /* its first line of source, or NULL; the database does not keep it */
    const SourceLocation *peak_source; /* of live_peak_line */
    LiveCounts peak_live;              /* what is live at live_peak */
    RegisterFeatures *features;        /* what the estimate is made from; NULL if there is no PTX */
    VECTOR(TensorUse) tensor;
    VECTOR(Traffic) traffic;              /* PART_TRAFFIC */
    VECTOR(ModuleVariable) module_shared; /* those that its own body names */
    VECTOR(CallSite) calls;
    VECTOR(const char *) callees; /* PART_SITES: all with a body that a kernel reaches, nearest first */
    PtxasNotes ptxas_notes;
    Linkage linkage;
    SpillSites spills; /* in source order; empty without a line table */

    VECTOR(BranchSite) branches;    /* PART_SITES */
    VECTOR(AccessSite) accesses;    /* PART_ACCESSES */
    MnemonicCounts mnemonics;       /* PART_MNEMONICS */
    Findings findings;              /* PART_FINDINGS, then PART_VERIFICATION */
    RuleSet over_budget;            /* PART_FINDINGS: rules that ran out of steps; see results/unchecked.h */
    Listing *listing;               /* PART_BLOCKS */
    const Explanation *explanation; /* PART_EXPLANATION */
    const BodySummary *summary;     /* PART_SUMMARY */
    const Verification *verification; /* PART_VERIFICATION, of a kernel whose PTX could be read */
    Prediction *prediction;           /* PART_EXECUTED, of such a kernel if it has a grid or a GPU is named */
    const Workload *workload;         /* what that is made from */
    const Schedule *schedule;         /* likewise, in the machine code of such a kernel */
    BlockVisits visits;               /* PART_VISITS */
    const HotWork *hot_work;          /* PART_HOT_WORK; NULL if it has no hot loop */

    /* The analysis of its machine code, or NULL. That is a result of the same form, in which each `line` and
       `position` is an address, and the sass_ metrics have the names of their PTX namesakes. */
    struct FunctionResult *machine_code;
    const char *folded_into;      /* a kernel whose machine code holds a copy of it, or NULL */
    const char *machine_code_gap; /* a sentence on why the page lacks that code, or its registers; or NULL */
    bool has_damaged_code;        /* so it has no machine_code */
    bool is_machine_code; /* this is such a result, so nothing is known of its lanes or its divergence */
} FunctionResult;

/* A whole PTX text, of which a module may be a part. Its modules share it, and it counts their references. */
typedef struct {
    Digest digest; /* of the text */
    char *frame;   /* the text as one zstd frame */
    size_t frame_bytes;
} PackedPtx;

PackedPtx *packed_ptx_new(void);
/* These two accept NULL. */
PackedPtx *packed_ptx_share(PackedPtx *ptx);
void packed_ptx_release(PackedPtx *ptx);

typedef struct {
    Arena arena; /* holds all that the module points to */
    const char *source;
    const char *target;      /* sm_90a, or NULL */
    const char *ptx_version; /* 8.5, or NULL */
    size_t ptx_bytes;
    const char *variant; /* what tells Triton's kernels of one name apart, or NULL */
    const char *label;   /* that a database holds it under, or NULL */
    const Gpu *gpu;      /* that was named for its kernels' times, or NULL */
    int64_t indexed_at;  /* when a database read it, in microseconds since 1970; else 0 */
    Toolchain toolchain;
    PackedPtx *ptx;          /* PART_PACKED_PTX, or NULL. See ModuleFilter for when it is filled in */
    GBytes *ptx_text;        /* the whole text that it is a part of, under `keeps_ptx`; else NULL */
    uint64_t unit_number;    /* which of the run's analysed units it is from */
    uint64_t input_position; /* about how many bytes of the input files lie before it */
    bool is_module;          /* false if this only carries diagnostics about an input */
    /* The measured counts are from a log, or from a cubin that only lies beside the PTX, and nothing proves
       that they are of this PTX. */
    bool counts_are_unconfirmed;
    bool is_compiled;       /* from source in this run, so a line of its PTX is not a line of its file */
    bool is_ptx_from_cubin; /* so its source lines are those of the machine code */
    bool is_linked_copy;    /* relocatable code that its host binary holds linked too */
    bool is_outside_usual_section; /* of its host binary */
    VECTOR(FunctionResult) functions;
    Diagnostics diagnostics;
} ModuleResult;

ModuleResult *module_result_new(const char *source);
void module_result_free(ModuleResult *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModuleResult, module_result_free)

/* A function of which only the name is known. The names are not copied. */
FunctionResult function_result_of(const char *name, const char *demangled, bool is_entry);

/* Gives them to its listing too. */
void function_set_visits(FunctionResult *code, BlockVisits visits);

/* Its mnemonics summed by opcode, the most frequent first. */
static inline MnemonicCounts count_opcodes(Arena *arena, const FunctionResult *function)
{
    return sum_mnemonics(arena, function->mnemonics, ".");
}

/* False also for machine code from a database, which keeps only its figures. */
static inline bool has_machine_listing(const FunctionResult *function)
{
    return function->machine_code && function->machine_code->listing;
}

/* The code to show of a function: its PTX if it has that and `prefers_machine_code` is false. It may be NULL.
 */
static inline const FunctionResult *code_to_show(const FunctionResult *function, bool prefers_machine_code)
{
    if (function->line && !prefers_machine_code)
        return function;
    return has_machine_listing(function) ? function->machine_code : NULL;
}

/* A finding's source, or else the function's first line. One with a column is about the PTX's own text, so
   nothing stands in for its source. */
static inline const SourceLocation *finding_frames(const FunctionResult *function, const Finding *finding)
{
    return finding->source || finding->column ? finding->source : function->source;
}

/* The one line of those to show, which is the user's own. It may be NULL. */
static inline const SourceLocation *finding_source(const FunctionResult *function, const Finding *finding)
{
    const SourceLocation *source = location_own(finding_frames(function, finding));
    return source && source->file ? source : NULL;
}

/* True if the module's source names a text whose lines are those of the PTX. */
bool module_is_ptx_text(const ModuleResult *module);

/* False if either is not given. */
static inline bool shapes_differ(BlockShape a, BlockShape b)
{
    return a.x && b.x && memcmp(&a, &b, sizeof a) != 0;
}

static inline bool exceeds_bounds(BlockShape block, LaunchBounds bounds)
{
    return bounds.maximum.x && block_threads(block) > block_threads(bounds.maximum);
}

/* The measured registers if they are known, and else the estimated ones. */
static inline Metric best_registers_metric(const FunctionResult *function)
{
    return is_known(function->metrics[METRIC_REGISTERS]) ? METRIC_REGISTERS : METRIC_REGISTERS_ESTIMATED;
}

/* A clause that says why the function's cubin gives no machine code for it, or NULL if nothing is known. */
const char *why_no_machine_code(Arena *arena, const FunctionResult *function);

/* A kernel's verification. One that could not be run gets an incomplete one, which says why. */
Verification verification_of(const FunctionResult *kernel);

/* True if these options of ptxas, which may be NULL, leave the code to be linked. */
bool options_make_relocatable(const char *options);

/* True if it was compiled with -G or assembled with ptxas -g, and so is not optimised. */
bool is_debug_build(const ModuleResult *module, const FunctionResult *function);

/* True if the linker, or callees that are not in sight, may yet raise this figure. */
static inline bool is_lower_bound(const FunctionResult *function, Metric metric)
{
    bool may_rise =
        metric_in_group(metric, GROUP_TOTALS)
            ? function->metrics[METRIC_TOTALS_ARE_PARTIAL] == 1
            : function->linkage == LINKAGE_PENDING && metric_has_trait(metric, METRIC_RAISED_BY_LINKER);
    return may_rise && is_known(function->metrics[metric]);
}

/* True if no launch can have a higher occupancy, even with another block size where that was assumed. */
static inline bool occupancy_bounds_every_launch(const FunctionResult *function)
{
    const double *metrics = function->metrics;
    return metrics[METRIC_OCCUPANCY_IS_UPPER_BOUND] == 1 &&
           (!is_assumed_block((BlockSource)metrics[METRIC_BLOCK_THREADS_SOURCE]) ||
            metrics[METRIC_OCCUPANCY] == 1);
}

/* True if it may use dynamic shared memory, and nothing says how much. */
static inline bool lacks_dynamic_shared_size(const FunctionResult *function)
{
    return !function->is_free_of_dynamic_shared && !is_known(function->metrics[METRIC_DYNAMIC_SHARED_BYTES]);
}

/* True if spills are predicted, and there is no measured count to settle it. */
static inline bool warns_of_spills(const FunctionResult *function)
{
    return function->metrics[METRIC_SPILL_PREDICTED] == 1 && !is_known(function->metrics[METRIC_REGISTERS]);
}

/* False for machine code that nvdisasm has not read, whose listing has no live registers. */
static inline bool has_live_registers(const FunctionResult *code)
{
    return is_known(code->metrics[METRIC_LIVE_PEAK]);
}

/* 1 or 0, or UNKNOWN if nothing was measured. */
static inline double function_linked(const FunctionResult *function)
{
    return function->linkage == LINKAGE_UNKNOWN ? UNKNOWN : function->linkage == LINKAGE_DONE;
}

static inline const char *function_kind_name(const FunctionResult *function)
{
    return function->is_entry ? "entry" : "func";
}
