/* Judges one function. */
#pragma once

#include "gate/gated.h"

/* Fills in the entry's changes, and what follows from them. */
void judge(Comparison *comparison, Entry *entry, const Terms *terms);

/* True if a function whose machine code is still that of `old` passes, whatever its PTX holds. */
bool passes_on_code_alone(const Terms *terms, const Record *old);
