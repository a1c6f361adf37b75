/* The steps that lint and verify share. */
#pragma once

#include "cli/output.h"
#include "render/lint/lint.h"

#define LIST_RULES_OPTION                                                      \
    {                                                                          \
        "list-rules", NULL, option_flag, offsetof(Invocation, lists_rules),    \
            .is_in_invocation = true, .help = "List the rules, and do no more" \
    }

/* What tells the two commands apart. */
typedef struct {
    const LintFormat *text_format;
    RuleSet rules;
    /* Called when the inputs have been read, with the status so far. Prints why the run has not passed, where
       the findings do not say so, and returns the new status. */
    Status (*conclude)(const Invocation *invocation, LintWriter *writer, Status status);
} Checks;

/* Lists the rules, or writes the inputs' findings. `writer` needs only its levels and its switches. */
Status run_checks(Invocation *invocation, const Checks *checks, LintWriter *writer);
