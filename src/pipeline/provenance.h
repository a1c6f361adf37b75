/* Whether counts that only lie beside some PTX, in a cubin or a log, were measured from that PTX. */
#pragma once

#include "input/cubin/cubin.h"
#include "pipeline/function.h"

typedef struct {
    const char *refutation; /* why they were not, as a clause; or NULL */
    const char *suspicion;  /* why they may not have been; or NULL */
    bool rests_on_times;    /* of the files, and on nothing in them */
    bool is_proven;
} Provenance;

/* `modules` are those of the unit's PTX, and `cubin` is what its cubin holds. */
Provenance provenance_of_cubin(InputUnit *unit, const Cubin *cubin, Modules modules, Parser *parser,
                               Arena *arena);

/* For a module with no cubin, which was made from this PTX. */
Provenance provenance_of_log(const PtxasLog *log, const ModuleResult *module, const ModuleSyntax *syntax,
                             Parser *parser, Arena *arena);

/* The first kernel whose measured counts are far too small for its PTX, which takes the estimate; or NULL. */
const FunctionResult *provenance_find_implausible(const ModuleResult *module);
