/* Formats the PTX of units, whole or cut down to some kernels. Errors go to each unit's diagnostics. */
#pragma once

#include "input/input.h"
#include "ptx/parse.h"

typedef struct {
    const char *kernel, *target; /* the filters; either may be NULL */
    bool is_compact;
    GString *text; /* what has been formatted; the caller takes it out */
    Parser parser;
    bool has_exact;   /* some function has exactly the name that `kernel` gives */
    bool has_matched; /* some module passed the filters */
} Formatter;

/* Appends to the formatter's text. The first function with exactly the name of `kernel` clears that text,
   since the looser matches then no longer count. */
void format_text(Formatter *formatter, InputUnit *unit, Text text);

/* Formats a unit that is a whole file of PTX or, if it is only to be checked and not rewritten, a whole
   stream. Returns true if it has no errors and the formatted text differs from it. */
bool format_whole_file(Formatter *formatter, InputUnit *unit, bool only_checks);
