/* What the rules share. A rule looks at one function and reports instructions; findings.c then folds the
   copies of each and puts them in order. docs/lint.md says what each rule is for. */
#pragma once

#include "analyses/analysis.h"
#include "results/rules.h"

typedef struct {
    Analysis *analysis;
    const Function *function;
    Arena *arena;
    Interner keys;
    VECTOR(struct Copies) groups; /* by key */
    const struct Origin *origins; /* by value; see origins.h */
    const bool *may_be_written;   /* by register: an unknown instruction names it */
    uint64_t steps[RULE_COUNT];   /* spent on walks that are quadratic in contrived graphs */
} Lint;

/* What a finding is about. Those with equal `evidence` would have the same message. */
typedef struct {
    Rule rule;
    const Instruction *instruction;
    uint64_t evidence;
    bool is_mild; /* a note, whatever the rule's usual severity */
} Subject;

/* The message gives the evidence and then, after a semicolon, the fix. */
void lint_report(Lint *lint, Subject subject, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* False, and the function's result then says so, once the rule has used up its budget. */
bool lint_spend(Lint *lint, Rule rule, uint64_t steps);

/* Adds what was reported to the function's result. */
void lint_finish(Lint *lint);

/* Errors first, and then those in deeper loops. */
void sort_findings(Findings *findings);

void lint_accesses(Lint *lint);
void lint_barriers(Lint *lint);
void lint_divisions(Lint *lint);
void lint_doubles(Lint *lint);
void lint_local_memory(Lint *lint);
void lint_uninitialized(Lint *lint);
void lint_wgmma(Lint *lint);

static inline double lint_metric(const Lint *lint, Metric metric)
{
    return lint->analysis->result->metrics[metric];
}

/* True for the PTX of a -G build, which gets no finding that an optimiser would have removed. */
static inline bool is_unoptimised(const Lint *lint)
{
    return lint->analysis->result->is_debug;
}

static inline const char *mnemonic_of(const Instruction *instruction)
{
    return instruction->operation->mnemonic.data;
}

/* The value that an outermost operand reads, or NONE. */
static inline ValueId source_value(const Function *function, const Instruction *instruction, uint32_t index)
{
    return operand_value(function, operands_at(instruction->operands, index));
}

/* True if the operand holds one number that is known before the kernel runs. */
bool is_compile_time(Lint *lint, const Operand *operand);
