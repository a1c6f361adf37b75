/* The steps that judge the paired functions of a comparison. Only the gate includes this. */
#pragma once

#include "gate/comparison.h"

/* callees.c */

/* Prepares find_callee(), and the functions below it, for one side's records. */
void index_namesakes(Comparison *comparison, Records records);

/* The verdict on the function that `caller`, of the new side, calls by this name. NULL if that has no
   body. */
Verdict *find_callee(const Comparison *comparison, const Record *caller, const char *name);

/* Sets each verdict's has_same_code. */
void find_same_code(Comparison *comparison);

/* Where a function's calls changed, adds the costs of its callees to both sides. A callee's own verdict would
   miss that it is called more often, and a new callee has nothing to be compared with. */
void add_changed_callees(Comparison *comparison);

/* Under -rdc a callee has machine code of its own. If a loop reaches it, all of that counts as in a loop. */
void add_calling_loops(Comparison *comparison);

/* A kernel's record with the costs of all the functions that it reaches. Any other record is returned as it
   is. */
const Record *with_callees(Comparison *comparison, const Snapshot *snapshot, const Record *function);

/* removals.c */

/* Lists the targets that have no code left. A new function may be a removed one under a name that could not
   be paired, so this also sets its `before` to the worst removed function of its kind and target. */
void account_for_removals(Comparison *comparison);

/* metrics.c */

/* True if ptxas counts a device function only as a part of its kernels, on both sides. */
static inline bool are_folded(const Record *old, const Record *new)
{
    return old->is_folded && new->is_folded;
}

/* A cubin that merely lies beside a PTX file does not prove that the PTX is unchanged. */
static inline bool has_same_machine_code(const Record *old, const Record *new)
{
    return old->code && old->code == new->code && !new->counts_are_unconfirmed;
}

static inline bool has_unbounded_stack(const Record *record)
{
    return record->metrics[METRIC_STACK_IS_UNBOUNDED] == 1;
}

bool counts_multiplies(Metric metric);

/* True if the PTX changed, but its unconfirmed counts look like those of the old PTX. */
bool may_be_stale(const Record *old, const Record *new);

/* True if the code, its measured counts and the launch are all unchanged. */
bool is_built_the_same(const Verdict *verdict);

/* True if the metric fails the check when it gets worse by more than its tolerance. */
bool is_gated(const Criteria *criteria, const Record *old, const Record *new, Metric metric);

/* A metric with no tolerance of its own takes that of the metric for which it stands in. */
Bound tolerance_of(const Criteria *criteria, Metric metric);

/* True if a change in the metric says nothing about the user's code: it comes from a change in ptxstat, or
   from PTX that made the same machine code. */
bool is_excused(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria,
                Metric metric);

/* True if the baseline has a figure that is gated or limited, and it is now unknown or less certain. */
bool is_lost(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria, Metric metric);

/* memory.c */

typedef struct {
    const char *name;
    Metric waste, requests;
    Rule rule; /* the lint rule that reports the waste */
    TallyKind tally;
} MemoryInfo;

extern const MemoryInfo memory_table[MEMORY_COUNT];

/* The memory that the metric or the rule is about, or MEMORY_COUNT. */
Memory memory_of_metric(Metric metric);
Memory memory_of_rule(Rule rule);

/* True if the number of loops changed, or the largest inner loop changed by half, as it does in unrolling. */
bool has_other_loops(const Record *old, const Record *new);

/* Positive if the pattern of accesses is costlier, negative if it is cheaper, and otherwise 0. */
int compare_waste(const Record *old, const Record *new, Memory memory);

/* True if narrower accesses replaced vector accesses, and added more requests than they saved waste. */
bool has_narrowed(const Record *old, const Record *new, Memory memory);

/* True if both the number and the share of the accesses whose waste is unknown have grown. */
bool has_more_unknown_accesses(const Record *old, const Record *new);

/* widths.c */

typedef struct {
    const char *name;
    Metric metric; /* under which its narrowing is reported */
    Memory memory;
} FlowInfo;

extern const FlowInfo flow_table[ACCESS_FLOW_COUNT];

/* FLOW_COUNT if the metric is about none. */
Flow flow_of_metric(Metric metric);

/* True if narrower accesses took the place of wide ones in the machine code. */
bool has_flow_narrowed(const Record *old, const Record *new, Flow flow);
bool has_any_flow_narrowed(const Record *old, const Record *new);

/* How many copies of the old code the new code amounts to, going by a flow other than the one that is judged,
   and that has kept its widths. UNKNOWN if there is none. */
double unrolling_scale(const Record *old, const Record *new, Flow judged);

/* machine_code.c */

/* True if loops now convert floats to doubles, or doubles to floats, and did not. */
bool has_new_conversions_in_loops(const Record *from, const Record *to);

/* True if the machine code had tensor instructions, and has none, but they may lie out of sight. */
bool may_hide_multiplies(const Record *old, const Record *new);

/* True if this sass_ metric is gated for the two records, though no option names it. */
bool is_gated_in_machine_code(const Criteria *criteria, const Record *old, const Record *new, Metric metric);

/* True if the change is a breach for narrower accesses that PTX cannot judge. */
bool is_narrowing_gated(const Verdict *verdict, const Criteria *criteria, Metric metric);

/* Withdraws each breach in the machine code that repeats another, so that a regression is reported once. */
void drop_repeated_breaches(Verdict *verdict, const Criteria *criteria);

/* findings.c */

/* The rules for which a new warning, or a new finding, would fail this function. */
RuleSet gated_rules(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria);

void add_rule_change(Arena *arena, Verdict *verdict, Rule rule, double old, double new, Breach breach);

void judge_findings(Comparison *comparison, Verdict *verdict, const Criteria *criteria);

/* runs.c */

/* Why a new finding of verify might pass unseen in a kernel. */
typedef enum {
    RUN_GAP_NONE,
    RUN_GAP_NOT_RUN,          /* its code changed, and only the old side has a run */
    RUN_GAP_NO_OLD_RUN,       /* its code changed, and the old side has no run */
    RUN_GAP_OTHER_LAUNCH,     /* its code is the same, and has more findings now that other parts are given */
    RUN_GAP_SUSPECT_ADDED,    /* it is new, and has possible findings */
    RUN_GAP_NEWLY_INCOMPLETE, /* it was run to its end before */
    RUN_GAP_INCOMPLETE,
    RUN_GAP_COUNT
} RunGap;

RunGap find_run_gap(const Comparison *comparison, const Verdict *verdict, const Criteria *criteria);
/* Adds a note or an error about the gap. `kernels` names those that have it. */
void note_run_gap(Comparison *comparison, RunGap gap, const char *kernels, const Record *first,
                  Severity severity);

void judge_run(Comparison *comparison, Verdict *verdict, const Criteria *criteria);

/* verdict.c */

/* How many multiplies of the required kind the function has. UNKNOWN if its code does not tell. */
double count_required(const Verdict *verdict, const char *required);

/* Fills in the function's changes, and whether they make it a regression or an improvement. */
void judge(Comparison *comparison, Verdict *verdict, const Criteria *criteria);

/* True if a function that still has the machine code of `old` passes, whatever its PTX holds. */
bool passes_on_code_alone(const Criteria *criteria, const Record *old);

/* coverage.c */

/* Counts what could not be judged, so that a check never passes by accident. It lives in the comparison's
   arena. */
typedef struct Coverage Coverage;

Coverage *coverage_new(Comparison *comparison);
void coverage_add(Coverage *coverage, const Verdict *verdict, const Criteria *criteria);
/* Adds the errors and notes to the comparison. `used` says which of the policy's sections matched a
   function. */
void coverage_report(const Coverage *coverage, const Policy *policy, const bool *used);
