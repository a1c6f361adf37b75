/* The forms that a mnemonic's modifiers fit. This is worked out once for each spelling, and holds in every
   module, so that an instruction costs only a look at its operands. */
#pragma once

#include "ptx/forms/pattern.h"
#include "ptx/forms/requirement.h"

typedef struct {
    const char *subject; /* what has the requirement, quoted */
    const Requirement *requirement;
} Prerequisite;

typedef struct {
    VECTOR(Prerequisite) prerequisites;
    Patterns operands;
    uint32_t least_operands, most_operands;
    const char *remark; /* on a modifier that ptxas ignores, or NULL */
} Candidate;

typedef struct FormMatch {
    VECTOR(Candidate) candidates;
    const char *problem;  /* why there is none, or NULL */
    bool limits_integers; /* some candidate takes only certain numbers */
    bool is_novel;        /* its opcode is unknown, and no slip for one that its modifiers fit */
} FormMatch;

/* Only for an operation from mnemonic_decode(), on the thread that decoded it. */
const FormMatch *operation_forms(const Operation *operation);
