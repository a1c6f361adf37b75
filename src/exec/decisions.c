/* Picks one outcome where the machine cannot follow both, and keeps a record so that another run can differ.
 */
#include "exec/machine.h"

enum {
    /* A search that keeps failing at one site is tried ever more rarely. */
    FREE_FAILURES = 6
};

static bool is_worth_searching(Machine *machine, Site site)
{
    uint32_t *failures = id_map_at(&machine->failed_searches, &machine->arena, site);
    uint32_t count = *failures + 1;
    if (count < FREE_FAILURES || !(count & (count - 1)))
        return true;
    ++*failures;
    return false;
}

static bool decide(Step *step, Condition condition, bool preferred, unsigned lane, bool splits_warp)
{
    Machine *machine = step->machine;
    Unknowns *unknowns = &machine->unknowns;
    bool is_scripted = machine->decisions.count < machine->plan.script.count;
    bool wanted = is_scripted ? machine->plan.script.items[machine->decisions.count].outcome : preferred;
    Condition sides[2] = {negation(unknowns, condition), condition};
    bool is_found = holds_in_example(unknowns, sides[wanted]);
    bool is_last_of_script = machine->decisions.count + 1 == machine->plan.script.count;
    bool was_forced =
        is_scripted && !is_last_of_script && machine->plan.script.items[machine->decisions.count].is_forced;
    if (!is_found && (is_scripted || is_worth_searching(machine, step->site))) {
        is_found = find_example(unknowns, sides[wanted]);
        *id_map_at(&machine->failed_searches, &machine->arena, step->site) += !is_found;
    }
    bool outcome = is_found ? wanted : !wanted;
    assume(unknowns, sides[outcome]);

    VECTOR_PUSH(&machine->arena, machine->decisions,
                (Decision){step->site, condition, outcome, splits_warp, !is_found || was_forced, lane});
    machine->has_left_script |= is_scripted && !is_found;
    return outcome;
}

/* Once one lane has been decided, the others go the same way if they can. */
LaneMask decide_lanes(Step *step, LaneMask lanes, const Condition conditions[WARP_SIZE], bool preferred)
{
    LaneMask holding = 0;
    Condition last = NEVER;
    bool outcome = false, has_decided = false;
    EACH_LANE_OF (lane, lanes) {
        if (conditions[lane] != last) {
            last = conditions[lane];
            Condition condition = settle(&step->machine->unknowns, last);
            outcome = condition;
            if (condition > ALWAYS) {
                preferred = outcome = decide(step, condition, preferred, lane, has_decided);
                has_decided = true;
            }
        }
        holding |= outcome ? lane_bit(lane) : 0;
    }
    return holding;
}

uint64_t decide_number(Step *step, const WarpValue *value, unsigned lane, unsigned bits)
{
    Unknowns *unknowns = &step->machine->unknowns;
    Scalar scalar = scalar_in(value, lane);
    if (value->tainted & lane_bit(lane))
        use_tainted(step, value, lane_bit(lane), USE_IN_SYNC);
    while (scalar.unknown) {
        uint64_t number = witness_of(unknowns, scalar) & low_bits(bits);
        Condition condition = settle(unknowns, when_equal(unknowns, scalar, known_scalar(number), bits));
        if (condition <= ALWAYS || decide(step, condition, true, lane, false))
            return number;
    }
    return scalar.number & low_bits(bits);
}
