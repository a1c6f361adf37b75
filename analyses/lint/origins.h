/* The .local or .param variable that each address points into. */
#pragma once

#include "analyses/lint/pass.h"

typedef struct Origin {
    const FunctionVariable *variable; /* NULL if it is not known to point into one */
    bool is_dynamic;                  /* where within it is decided at run time */
} Origin;

Origin access_origin(Lint *lint, const Instruction *access);
