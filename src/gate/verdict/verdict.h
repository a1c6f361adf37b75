/* Which figures of two functions can be compared, and which of those the gate holds. */
#pragma once

#include "gate/comparison.h"

/* True if the measured counts of its kernels stand for a device function's own, on both sides. */
static inline bool are_folded(const Record *old, const Record *new)
{
    return old->is_folded && new->is_folded;
}

/* A cubin that only lies beside its PTX proves nothing of that PTX. */
static inline bool has_same_machine_code(const Record *old, const Record *new)
{
    return old->code && old->code == new->code && !new->counts_are_unconfirmed;
}

/* True if the PTX changed, and the counts that are not proven to be its own look like the old ones. */
bool may_be_stale(const Record *old, const Record *new);

static inline bool has_unbounded_stack(const Record *record)
{
    return record->metrics[METRIC_STACK_IS_UNBOUNDED] == 1;
}

/* True if the code, what ptxas made of it, and the launch are all as they were. */
bool is_built_the_same(const Verdict *verdict);

/* Whether a change for the worse is a regression, if it is large enough. */
bool is_gated(const Criteria *criteria, const Record *old, const Record *new, Metric metric);

/* True if the baseline has a figure that the criteria gate or limit, and it is now unknown or less
   certain. */
bool is_lost(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria, Metric metric);

/* A figure that stands in for another, where that is not known, is held as tightly. */
Bound tolerance_of(const Criteria *criteria, Metric metric);

/* True if a change in the figure would say nothing of the user's code. It comes from our own analyses, or is
   in PTX that made the same machine code. */
bool is_excused(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria,
                Metric metric);

bool counts_multiplies(Metric metric);

typedef struct {
    const char *name;
    Metric waste, requests;
    Rule rule; /* whose findings the waste weighs */
    TallyKind tally;
} MemoryInfo;

extern const MemoryInfo memory_table[MEMORY_COUNT];

/* The memory whose waste or requests this is, or whose rule; else MEMORY_COUNT. */
Memory memory_of_metric(Metric metric);
Memory memory_of_rule(Rule rule);

/* True if there are more or fewer loops, or the largest inner one changed by half, as by unrolling. */
bool has_other_loops(const Record *old, const Record *new);

/* Positive if the pattern is costlier, negative if it is cheaper, and 0 if it is neither or is not known. */
int compare_waste(const Record *old, const Record *new, Memory memory);

/* True if vector accesses gave way to narrower ones, and added more requests than they saved waste. */
bool has_narrowed(const Record *old, const Record *new, Memory memory);

/* True if more of its accesses, and a greater share of them, now have a waste that is not known. */
bool has_grown_opaque(const Record *old, const Record *new);

/* The rules of which a further warning, or a further finding, would fail this verdict. */
RuleSet gated_rules(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria);

void judge_findings(Comparison *comparison, Verdict *verdict, const Criteria *criteria);

/* The verdict of the function that `caller`, of the new side, calls by this name; NULL if it has no body. */
const Verdict *find_callee(const Comparison *comparison, const Record *caller, const char *name);

/* Sets each verdict's has_same_code. */
void find_same_code(Comparison *comparison);

/* A callee is judged against its own past, which says nothing of how often it is called, and a new one has
   none. So where a function's calls changed, each side takes on the costs of its callees. */
void count_in_callees(Comparison *comparison);

/* A kernel with the costs of all that it reaches. Any other function is returned as it is. */
const Record *with_callees(Arena *arena, const Snapshot *snapshot, const Record *function);

/* Lists the targets that are lost whole. A function that is new may be one of those removed, under a name
   that no rule could pair, so it gets the worst of them, of its kind and target, to be judged against. */
void weigh_removals(Comparison *comparison);

/* Fills in the verdict's changes, and what follows from them. */
void judge(Comparison *comparison, Verdict *verdict, const Criteria *criteria);

/* True if a function whose machine code is still that of `old` passes, whatever its PTX holds. */
bool passes_on_code_alone(const Criteria *criteria, const Record *old);

/* Some functions, and the first of them. */
typedef struct {
    uint32_t count;
    const Record *first;
} Sample;

/* One thing that the criteria ask for. */
typedef struct {
    uint32_t judged;
    Sample unjudged;
} Demand;

typedef struct {
    Sample lost[METRIC_COUNT];
    Demand tolerances[METRIC_COUNT], limits[METRIC_COUNT];
    Demand tensor, findings;
    Sample lost_ptx; /* for which a requirement or findings can no longer be checked */
    Sample unmeasured, folded, unlinked, newly_linked, ungated, estimated;
    Sample over_budget, opaque, changed_since_format_1, unknown_frames, without_ptx;
    RuleSet rules_over_budget;
    uint32_t paired_kernels, gated;
    bool *used_sections;
} Doubts;

void doubts_add(Doubts *doubts, const Comparison *comparison, const Verdict *verdict,
                const Criteria *criteria);

/* Adds the errors and notes. */
void doubts_report(const Doubts *doubts, const Policy *policy, Comparison *comparison);
