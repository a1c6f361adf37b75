#include "gate/memory.h"

#include "gate/gated.h"

const MemoryInfo memory_table[MEMORY_COUNT] = {
    {"global", METRIC_WASTED_SECTORS, METRIC_GLOBAL_REQUESTS, RULE_UNCOALESCED_ACCESS, TALLY_SECTORS},
    {"shared", METRIC_WASTED_WAVEFRONTS, METRIC_SHARED_REQUESTS, RULE_BANK_CONFLICT, TALLY_WAVEFRONTS}};

Memory memory_of_metric(Metric metric)
{
    Memory memory = 0;
    while (memory < MEMORY_COUNT && metric != memory_table[memory].waste &&
           metric != memory_table[memory].requests)
        memory++;
    return memory;
}

Memory memory_of_rule(Rule rule)
{
    Memory memory = 0;
    while (memory < MEMORY_COUNT && rule != memory_table[memory].rule)
        memory++;
    return memory;
}

static int trend(const Record *old, const Record *new, Memory memory, PatternFigure figure)
{
    return COMPARE(new->body.profile.patterns[memory][figure], old->body.profile.patterns[memory][figure]);
}

/* Three measures vote, since each is misled alone: the total by unrolling, the sum over places by a loop that
   is no longer unrolled, and the worst access by ignoring all others. Without places, the total votes twice.
 */
int compare_waste(const Record *old, const Record *new, Memory memory)
{
    Metric waste = memory_table[memory].waste;
    if (!are_comparable(old, new, waste))
        return 0;
    int total = COMPARE(new->metrics[waste], old->metrics[waste]);
    if (!has_lines(old) || !has_lines(new))
        return total;
    int by_place = trend(old, new, memory, PATTERN_BY_PLACE);
    int worst = trend(old, new, memory, PATTERN_WORST);
    return total == by_place || total == worst ? total : by_place == worst ? worst : 0;
}

bool has_narrowed(const Record *old, const Record *new, Memory memory)
{
    return has_profile(old) && has_profile(new) && are_comparable(old, new, memory_table[memory].requests) &&
           trend(old, new, memory, PATTERN_VECTORS) < 0 && trend(old, new, memory, PATTERN_NARROW) > 0 &&
           compare_waste(old, new, memory) >= 0;
}

bool has_grown_opaque(const Record *old, const Record *new)
{
    for (Memory memory = 0; has_profile(old) && has_profile(new) && memory < MEMORY_COUNT; memory++) {
        Metric requests = memory_table[memory].requests;
        double before = old->body.profile.patterns[memory][PATTERN_UNKNOWN];
        double now = new->body.profile.patterns[memory][PATTERN_UNKNOWN];
        if (now > before &&
            now / fmax(new->metrics[requests], 1) > before / fmax(old->metrics[requests], 1) &&
            are_comparable(old, new, requests))
            return true;
    }
    return false;
}
