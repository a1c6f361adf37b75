/* The rules that could not be checked in a function, so that having no finding is no pass. */
#pragma once

#include "results/results.h"

typedef enum {
    UNCHECKED_NO_PTX,
    UNCHECKED_DAMAGED,
    UNCHECKED_NO_COUNTS,
    UNCHECKED_NO_TARGET,
    UNCHECKED_DEBUG_BUILD,
    UNCHECKED_OVER_BUDGET,
    UNCHECKED_CAUSE_COUNT
} UncheckedCause;

typedef struct {
    const char *name;
    const char *reason; /* to follow "because" */
    const char *remedy;
} UncheckedInfo;

extern const UncheckedInfo unchecked_table[UNCHECKED_CAUSE_COUNT];

/* The rules that machine code settles. */
extern const RuleSet rules_of_machine_code;

/* Of a function that was analysed with PART_FINDINGS. */
RuleSet rules_unchecked_by(UncheckedCause cause, const ModuleResult *module, const FunctionResult *function);

/* "bank-conflict, param-copy and slow-division" or, for most of them, "every rule but unlaunchable". */
const char *rule_set_names(Arena *arena, RuleSet rules);
