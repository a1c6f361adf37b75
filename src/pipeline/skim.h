/* Passes over the PTX of functions whose measured counts are all that the caller needs. */
#pragma once

#include "base/interner.h"
#include "input/cubin/cubin.h"
#include "input/input.h"

typedef struct Skim Skim;

/* Both are called on any thread. */
struct Skim {
    /* The function has its name, and its cubin's counts, bounds and code hash, and no more. */
    bool (*is_settled)(const Skim *skim, const char *target, const FunctionResult *function);
    /* False if PTX for this target need not be searched for functions that its cubin lacks. */
    bool (*expects_unmeasured)(const Skim *skim, const char *target);
};

/* Marks the cubin's settled functions, and adds their names to `settled`. Returns true if the unit's PTX need
   not be parsed at all; it is still unpacked, so that damage to it shows. */
bool skim_unit(const Skim *skim, InputUnit *unit, Cubin *cubin, Interner *settled, Arena *arena);
