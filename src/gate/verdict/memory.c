#include "gate/verdict/verdict.h"

#include "gate/verdict/verdict.h"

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

static int compare_pattern(const Record *old, const Record *new, Memory memory, PatternFigure figure)
{
    return COMPARE(new->body.profile.patterns[memory][figure], old->body.profile.patterns[memory][figure]);
}

bool has_other_loops(const Record *old, const Record *new)
{
    uint32_t before = old->body.profile.loop_body;
    uint32_t now = new->body.profile.loop_body;
    return 2 * MAX(before, now) >= 3 * MIN(before, now) + 1 ||
           old->metrics[METRIC_LOOPS] != new->metrics[METRIC_LOOPS];
}

/* Where the requests are as many as before, the total decides. Otherwise unrolling may have moved it, and
   four measures vote. Each is misled alone: the total by copies, the pattern and the worst access by ignoring
   copies, and the mean by accesses that waste nothing. */
int compare_waste(const Record *old, const Record *new, Memory memory)
{
    const MemoryInfo *info = &memory_table[memory];
    if (!are_comparable(old, new, info->waste))
        return 0;
    double before = old->metrics[info->waste];
    double now = new->metrics[info->waste];
    int total = COMPARE(now, before);
    if (old->metrics[info->requests] == new->metrics[info->requests] || !has_profile(old) ||
        !has_profile(new))
        return total;
    bool has_places = has_lines(old) && has_lines(new);
    int pattern = compare_pattern(old, new, memory, has_places ? PATTERN_BY_PLACE : PATTERN_BY_KIND);
    int worst = compare_pattern(old, new, memory, PATTERN_WORST);
    int mean = COMPARE(now * old->metrics[info->requests], before * new->metrics[info->requests]);
    /* Without places, only the loops tell a copy of an access from another one like it. */
    if (!pattern && !worst)
        return has_places || has_other_loops(old, new) ? 0 : total;
    int votes = total + pattern + worst + mean;
    int trend = votes ? COMPARE(votes, 0) : total;
    if (trend != total && trend != worst)
        return 0;
    return trend < 0 && pattern > 0 && !worst ? 0 : trend;
}

/* Padding that ends a conflict may well end a vector too. */
static bool is_paid_for(const Record *old, const Record *new, Memory memory)
{
    const MemoryInfo *info = &memory_table[memory];
    return compare_waste(old, new, memory) < 0 &&
           old->metrics[info->waste] - new->metrics[info->waste] >=
               new->metrics[info->requests] - old->metrics[info->requests];
}

bool has_narrowed(const Record *old, const Record *new, Memory memory)
{
    return has_profile(old) && has_profile(new) && are_comparable(old, new, memory_table[memory].requests) &&
           compare_pattern(old, new, memory, PATTERN_VECTORS) < 0 &&
           compare_pattern(old, new, memory, PATTERN_NARROW) > 0 && !is_paid_for(old, new, memory);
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
