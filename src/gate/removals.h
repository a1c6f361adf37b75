/* What the functions that are gone mean for the verdict. */
#pragma once

#include "gate/comparison.h"

/* Lists the targets that are lost whole. A function that is new may be one of those removed, under a name
   that no rule could pair, so it gets the worst of them, of its kind and target, to be judged against. */
void weigh_removals(Comparison *comparison);
