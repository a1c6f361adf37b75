/* Judges how a function's accesses to global and shared memory changed. */
#include "gate/verdict/verdict.h"

const MemoryInfo memory_table[MEMORY_COUNT] = {
    {"global", METRIC_WASTED_SECTORS, METRIC_GLOBAL_REQUESTS, RULE_UNCOALESCED_ACCESS, TALLY_SECTORS},
    {"shared", METRIC_WASTED_WAVEFRONTS, METRIC_SHARED_REQUESTS, RULE_BANK_CONFLICT, TALLY_WAVEFRONTS}};

Memory memory_of_metric(Metric metric)
{
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++)
        if (metric == memory_table[memory].waste || metric == memory_table[memory].requests)
            return memory;
    return MEMORY_COUNT;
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
    return COMPARE(new->summary.patterns[memory][figure], old->summary.patterns[memory][figure]);
}

bool has_other_loops(const Record *old, const Record *new)
{
    uint32_t before = old->summary.loop_body;
    uint32_t now = new->summary.loop_body;
    return 2 * MAX(before, now) >= 3 * MIN(before, now) + 1 ||
           old->metrics[METRIC_LOOPS] != new->metrics[METRIC_LOOPS];
}

/* If the number of requests is unchanged, the total waste decides. Otherwise unrolling may have changed the
   total, so four measures vote, since each can mislead alone. The total counts copies of an access, the
   pattern and the worst access ignore copies, and the mean falls with accesses that waste nothing. */
int compare_waste(const Record *old, const Record *new, Memory memory)
{
    const MemoryInfo *info = &memory_table[memory];
    if (!are_comparable(old, new, info->waste))
        return 0;
    double before = old->metrics[info->waste];
    double now = new->metrics[info->waste];
    int total = COMPARE(now, before);
    if (old->metrics[info->requests] == new->metrics[info->requests] || !has_summary(old) ||
        !has_summary(new))
        return total;
    bool has_places = has_lines(old) && has_lines(new);
    int pattern = compare_pattern(old, new, memory, has_places ? PATTERN_BY_PLACE : PATTERN_BY_KIND);
    int worst = compare_pattern(old, new, memory, PATTERN_WORST);
    int mean = COMPARE(now * old->metrics[info->requests], before * new->metrics[info->requests]);
    /* Without source lines, only a change in the loops tells an unrolled copy of an access from a new
       access. */
    if (!pattern && !worst)
        return has_places || has_other_loops(old, new) ? 0 : total;
    int votes = total + pattern + worst + mean;
    int trend = votes ? COMPARE(votes, 0) : total;
    if (trend != total && trend != worst)
        return 0;
    return trend < 0 && pattern > 0 && !worst ? 0 : trend;
}

/* Padding that removes a bank conflict often breaks up a vector too. */
static bool is_narrowing_worthwhile(const Record *old, const Record *new, Memory memory)
{
    const MemoryInfo *info = &memory_table[memory];
    return compare_waste(old, new, memory) < 0 &&
           old->metrics[info->waste] - new->metrics[info->waste] >=
               new->metrics[info->requests] - old->metrics[info->requests];
}

bool has_narrowed(const Record *old, const Record *new, Memory memory)
{
    return has_summary(old) && has_summary(new) && are_comparable(old, new, memory_table[memory].requests) &&
           compare_pattern(old, new, memory, PATTERN_VECTORS) < 0 &&
           compare_pattern(old, new, memory, PATTERN_NARROW) > 0 &&
           !is_narrowing_worthwhile(old, new, memory);
}

bool has_more_unknown_accesses(const Record *old, const Record *new)
{
    for (Memory memory = 0; has_summary(old) && has_summary(new) && memory < MEMORY_COUNT; memory++) {
        Metric requests = memory_table[memory].requests;
        double before = old->summary.patterns[memory][PATTERN_UNKNOWN];
        double now = new->summary.patterns[memory][PATTERN_UNKNOWN];
        if (now > before &&
            now / fmax(new->metrics[requests], 1) > before / fmax(old->metrics[requests], 1) &&
            are_comparable(old, new, requests))
            return true;
    }
    return false;
}
