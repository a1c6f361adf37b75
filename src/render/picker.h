/* Chooses the one function, or module, that an output shows. It keeps only one module at a time. */
#pragma once

#include "render/explain/explain.h"

enum {
    MOST_LISTED_MATCHES = 20,
    RANK_LOOSE = 2,
    RANK_EXACT = 4, /* 1 is added to either for a function that has the preferred code */
};

typedef enum {
    PICK_FUNCTION, /* a function that has PTX or, if none that matches has, machine code */
    PICK_MACHINE_CODE,
    /* Any function. It prefers a kernel to device functions, and among the builds of one name it prefers the
       one with the most to show, and then the newest target. */
    PICK_BUILD,
    PICK_MODULE,      /* a module in which a function with PTX matches the pattern */
    PICK_PREDECESSOR, /* the function that is most like `successor`, among those with its kind of code */
} PickGoal;

typedef struct {
    ModuleResult *module;           /* the holder frees it */
    const FunctionResult *function; /* with some goals, the result of its machine code */
} PickedFunction;

typedef struct {
    PickGoal goal;
    const char *pattern; /* of --kernel, or NULL */
    unsigned position;   /* of --pick, or 0 */
    Arena *arena;        /* holds the list of matches */
    PickedFunction successor;
    /* The rest describes the matches of the highest rank so far. An exact name outranks a loose match. */
    unsigned rank;
    unsigned count, without_code;
    const char *absence; /* why one of those without code has none, or NULL */
    bool kernels_differ, names_differ;
    Builds matches; /* all of them for PICK_BUILD, and otherwise the first few */
    PickedFunction picked;
} Picker;

/* A ModuleSink. It ends the run once the choice is certain to be ambiguous, and there is enough to list. */
bool picker_take(ModuleResult *module, void *context);

bool picker_is_ambiguous(const Picker *picker);
bool picker_has_stopped(const Picker *picker);

/* The functions of the picked module that match, by index. Those that call come first, and kernels come
   before device functions. */
IdSpan picker_matches_in_module(const Picker *picker);

/* Prints a table of the first matches. */
void picker_list_matches(const Picker *picker, const Terminal *terminal);

/* True if the two functions have the same name, apart from what depends on the build. */
bool have_same_stable_name(const FunctionResult *a, const FunctionResult *b);
