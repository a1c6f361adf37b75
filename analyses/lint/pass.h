/* What the lint passes share. Each pass is a file in this folder that checks one function for one rule, or
   for a few related ones. */
#pragma once

#include "analyses/analysis.h"
#include "analyses/lint/lint.h"
#include "base/id_map.h"
#include "results/figures.h"

typedef struct {
    Analysis *analysis;
    const Function *function;
    Arena *arena;
    IdMap group_ids;
    VECTOR(struct FindingGroup) groups;
    uint64_t steps[RULE_COUNT]; /* spent so far; see lint_spend() */
} Lint;

/* One walk over the function serves all the passes. Each pass is run with the ids of the reachable
   instructions whose operations it selects, in the order of the text. There may be none. */
typedef struct {
    bool (*selects)(const Lint *lint, const Operation *operation);
    void (*run)(Lint *lint, IdSpan selected);
} LintPass;

extern const LintPass access_pass, barrier_pass, division_pass, double_pass, local_memory_pass,
    uninitialized_pass, wgmma_pass;
extern const LintPass machine_access_pass, machine_division_pass, machine_double_pass, machine_wgmma_pass;

/* In instructions, for divisors of 32 and of 64 bits. */
enum {
    DIVISION_COST = 25,
    WIDE_DIVISION_COST = 90,
};

/* The fix for local-dynamic-index. */
static inline const char *indexing_fix(bool is_trig_scratch)
{
    return is_trig_scratch
               ? "this looks like the rare slow path of sin, cos or tan, which sinpi and __sinf do without"
               : "unroll so that every index is constant, or use shared memory";
}

/* What a finding is about. Findings with equal `evidence` would have the same message. */
typedef struct {
    Rule rule;
    const Instruction *instruction;
    uint64_t evidence;
    bool is_mild;  /* it is a note, whatever the rule's usual severity */
    uint16_t cost; /* as in Finding */
} Subject;

/* Reports a finding, with a message in the manner of printf. The message gives the evidence and then, after a
   semicolon, the fix. Most findings repeat an earlier one and are only counted. For those, the message's
   arguments are not evaluated. */
#define LINT_REPORT(lint, subject, ...)                                   \
    do {                                                                  \
        Finding *finding_ = lint_add_finding(lint, subject);              \
        if (finding_)                                                     \
            finding_->message = arena_format((lint)->arena, __VA_ARGS__); \
    } while (0)

/* Returns the new finding, which lacks its message, or NULL if it is only counted. */
Finding *lint_add_finding(Lint *lint, Subject subject);

/* Names another instruction in a message. */
const char *lint_place(Lint *lint, const Instruction *instruction);

/* Adds what was reported to the function's result. */
void lint_keep_findings(Lint *lint);

/* Puts errors first, and then the findings in deeper loops. */
void sort_findings(Findings *findings);

/* Some walks would take quadratic time on contrived graphs, so each rule has a budget of steps. Once that is
   spent this returns false, and the function's result says that the rule gave up. */
bool lint_spend(Lint *lint, Rule rule, uint64_t steps);

/* True for the PTX of a -G build, which gets no finding that an optimiser would have removed. */
static inline bool is_unoptimised(const Lint *lint)
{
    return lint->function->module->is_debug;
}

static inline const Instruction *lint_instruction(const Lint *lint, InstructionId id)
{
    return &lint->function->instructions.items[id];
}

static inline const char *mnemonic_of(const Instruction *instruction)
{
    return instruction->operation->mnemonic.data;
}
