/* Finds `y[index[i]] += x`, which loses updates if two indices are equal. Any other pair of global accesses
   at unrelated addresses is left alone, since a kernel that only scatters is usually given a permutation. */
#include "exec/checks/checks.h"

enum {
    MOST_ROOTS = 8
};

static bool rests_on_data_alone(Unknowns *unknowns, Condition condition)
{
    IdVector roots = {0};
    list_roots(unknowns, condition, &roots, MOST_ROOTS);
    VECTOR_EACH (root, roots)
        if (unknowns->definitions.items[*root].kind != DEFINED_AS_DATA)
            return false;
    return roots.count > 1;
}

static const RecordedAccess *find_own_read(const Step *step, unsigned lane, const Location *location)
{
    Machine *machine = step->machine;
    const Line *line = line_at(&machine->memory, location, false);
    const RecordedAccess *read =
        line && line->reads ? &machine->plan.checks->watch.accesses.items[line->reads] : NULL;
    return read && read->agent == step->warp->first_thread && has_lane(read->lanes, lane) ? read : NULL;
}

void check_scattered_update(const Toucher *toucher, const Addresses *addresses)
{
    Step *step = toucher->step;
    Unknowns *unknowns = &step->machine->unknowns;
    LaneMask others = step->lanes & (step->lanes - 1);
    if (!others || toucher->kind & TOUCH_ATOMIC || !addresses->value->unknowns_vary)
        return;
    LanePair pair = {first_lane(others), first_lane(step->lanes)};
    Location own = locate(step, addresses, pair.lane), other = locate(step, addresses, pair.earlier_lane);
    const RecordedAccess *read =
        other.space == SPACE_GLOBAL ? find_own_read(step, pair.earlier_lane, &other) : NULL;
    if (!read || own.address.unknown == other.address.unknown ||
        is_settled(step->machine, FAULT_RACE, step->site, read->site))
        return;
    Condition is_same = when_equal(unknowns, own.address, other.address, 64);
    if (!rests_on_data_alone(unknowns, is_same))
        return;
    Fault fault = fault_of_conflict(toucher, read, pair, own);
    fault.condition = both(unknowns, fault.condition, is_same);
    fault.has_one_condition = false;
    fault.remedy = "update it with an atomic, unless the indices are sure to differ";
    report_fault(step->machine, fault);
}
