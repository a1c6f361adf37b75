#include "pipeline/skim.h"

#include "pipeline/measured.h"

/* ptxas has accepted the PTX that a compiler packed beside its cubin, or into it. Plain text, which anything
   may have edited or cut short since, is always read. */
static bool may_skim(const InputUnit *unit)
{
    return unit->target && !unit->triton.variant &&
           (!input_unit_has_ptx(unit) || unit->ptx.packing != PACKING_NONE);
}

bool skim_unit(const Skim *skim, InputUnit *unit, Cubin *cubin, Interner *settled, Arena *arena)
{
    if (!may_skim(unit))
        return false;
    bool are_all_settled = true;
    VECTOR_EACH (measured, cubin->functions) {
        FunctionResult function = function_result_of(measured->name, measured->name, measured->is_entry);
        function.bounds = measured->bounds;
        measured_copy_counts(&function, measured);
        measured->is_skimmed = skim->is_settled(skim, unit->target, &function);
        are_all_settled &= measured->is_skimmed;
    }
    if (are_all_settled && !skim->expects_unmeasured(skim, unit->target)) {
        if (input_unit_has_ptx(unit))
            input_unit_load_ptx(unit);
        return true;
    }
    /* Device functions count towards their callers' totals. */
    VECTOR_EACH (measured, cubin->functions) {
        measured->is_skimmed &= measured->is_entry;
        if (measured->is_skimmed)
            interner_add(settled, arena, text_of(measured->name));
    }
    return false;
}
