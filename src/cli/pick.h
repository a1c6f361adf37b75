/* Finds the one function that a command is to show. */
#pragma once

#include "cli/command.h"
#include "render/explain/explain.h"

typedef struct {
    ModuleResult *module;           /* the caller's to free */
    const FunctionResult *function; /* NULL if there is none to show; why has been printed */
} PickedFunction;

/* Reads the inputs for the only function with PTX that the options select or, if `position` is not 0, for the
   one at that place among them. Several are an error that lists them. One module is kept at a time. */
Status pick_function(Invocation *invocation, unsigned position, PickedFunction *picked);

/* The same, but functions with only machine code count too, and two cases are no error: one kernel among
   device functions, and several builds of one name. Of those it takes the newest with the most to show, and
   lists them all in `builds`, in the invocation's arena. */
Status pick_build(Invocation *invocation, unsigned position, PickedFunction *picked, Builds *builds);
