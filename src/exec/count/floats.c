/* Spares the count a definition for each lane of each floating-point result. A branch on such data is guessed
   in any case, and the guess asks only whether the lanes' tests differ. */
#include "exec/count/counter.h"
#include "exec/formula.h"

bool is_followed_coarsely(const Evaluation *evaluation)
{
    const Counter *counter = evaluation->step->machine->plan.counter;
    const Formula *formula = evaluation->formula;
    if (!counter->has_read_data || evaluation->tracking != TRACK_DEFINITION || !formula->is_floating ||
        formula->kind < FORMULA_EXACT)
        return false;
    return formula->type == TYPE_PRED ? formula->only_steers
                                      : type_is_float(evaluation->step->operation->types[0]);
}

void merge_lanes_of_test(const Evaluation *evaluation)
{
    Step *step = evaluation->step;
    WarpValue *test = evaluation->result;
    Unknown names[2] = {0};
    EACH_LANE_OF (lane, step->lanes) {
        Unknown own = scalar_in(test, lane).unknown;
        if (!own)
            continue;
        Unknown *name = &names[names[0] && own != names[0]];
        if (!*name)
            define_root(&step->machine->unknowns, *name = own, DEFINED_AS_DATA, TYPE_PRED, step->site);
        if (test->unknowns_vary)
            test->unknowns[lane] = *name;
    }
}
