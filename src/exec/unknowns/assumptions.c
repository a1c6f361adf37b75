/* What follows from the sides that the executor has chosen. A comparison of one Unknown with a number
   confines the Unknown to a range, and that is all the arithmetic that a proof uses. */
#include "exec/unknowns/unknowns.h"

enum {
    MOST_PROOF_STEPS = 64
};

/* A comparison of an Unknown with a number: it holds exactly within the range. */
typedef struct {
    Definition *subject; /* NULL if the comparison is of another form */
    Range range;
    bool is_never; /* no Range is empty */
} Confinement;

static Confinement confinement_of(Unknowns *unknowns, const Definition *test)
{
    bool is_left = test->sources[0] != NONE;
    if (is_left == (test->sources[1] != NONE))
        return (Confinement){0};
    Definition *subject = &unknowns->definitions.items[test->sources[!is_left]];
    uint64_t all = low_bits(test->bits), least = test->is_signed ? all / 2 + 1 : 0;
    if (!subject->range_bits) {
        bool is_narrow = subject->open <= low_bits(subject->bits) >> (subject->bits >= 32);
        subject->range_bits = test->bits;
        subject->range = (Range){0, is_narrow ? MIN(subject->open, all) : all};
    }
    if (subject->range_bits != test->bits)
        return (Confinement){0};
    uint64_t bound = test->numbers[is_left], added = test->numbers[!is_left];
    if (test->kind == DEFINED_AS_EQUAL)
        return (Confinement){subject, {(bound - added) & all, 0}, false};
    uint64_t start = is_left ? least : bound + 1, count = ((is_left ? bound : least) - start) & all;
    return (Confinement){subject, {(start - added) & all, (count - 1) & all}, !count};
}

/* False if they have nothing in common. If that is in two pieces, the smaller range stands for it. */
static bool intersect(Range *range, Range other, uint64_t all)
{
    uint64_t ahead = (other.start - range->start) & all, behind = (range->start - other.start) & all;
    bool starts_within = ahead <= range->span, holds_start = behind <= other.span;
    if (starts_within && holds_start)
        *range = other.span < range->span ? other : *range;
    else if (starts_within)
        *range = (Range){other.start, MIN(other.span, range->span - ahead)};
    else if (holds_start)
        range->span = MIN(range->span, other.span - behind);
    return starts_within || holds_start;
}

/* Narrows the subject's range to where the comparison has that result. False if that leaves nothing. */
static bool confine(Confinement confinement, bool holds)
{
    if (!confinement.subject)
        return true;
    if (confinement.is_never)
        return !holds;
    uint64_t all = low_bits(confinement.subject->range_bits);
    Range range = confinement.range;
    if (!holds)
        range = (Range){(range.start + range.span + 1) & all, all - range.span - 1};
    return intersect(&confinement.subject->range, range, all);
}

/* False if every way through the diagram to `result` contradicts itself or the assumptions. */
static bool may_give(Unknowns *unknowns, Condition condition, Condition result, uint32_t *steps)
{
    if (condition <= ALWAYS || ++*steps > MOST_PROOF_STEPS)
        return condition > ALWAYS || condition == result;
    ConditionNode node = unknowns->nodes.items[condition];
    const Definition *test = &unknowns->definitions.items[node.comparison];
    if (test->assumed != NONE)
        return may_give(unknowns, test->assumed ? node.then : node.otherwise, result, steps);
    Confinement confinement = confinement_of(unknowns, test);
    Range before = confinement.subject ? confinement.subject->range : (Range){0};
    bool is_possible = false;
    for (unsigned side = 0; side < 2 && !is_possible; side++) {
        is_possible = confine(confinement, side) &&
                      may_give(unknowns, side ? node.then : node.otherwise, result, steps);
        if (confinement.subject)
            confinement.subject->range = before;
    }
    return is_possible;
}

Condition settle(Unknowns *unknowns, Condition condition)
{
    if (condition <= ALWAYS)
        return condition;
    uint32_t steps[2] = {0};
    Condition result = !may_give(unknowns, condition, ALWAYS, &steps[0])  ? NEVER
                       : !may_give(unknowns, condition, NEVER, &steps[1]) ? ALWAYS
                                                                          : condition;
    unknowns->work += (steps[0] + steps[1]) / 4;
    return result;
}

void assume(Unknowns *unknowns, Condition condition)
{
    if (condition > ALWAYS)
        VECTOR_PUSH(unknowns->arena, unknowns->assumptions, condition);
    while (condition > ALWAYS) {
        ConditionNode node = unknowns->nodes.items[condition];
        Definition *test = &unknowns->definitions.items[node.comparison];
        if (test->assumed == NONE && node.otherwise != NEVER && node.then != NEVER)
            return;
        if (test->assumed == NONE) {
            test->assumed = node.then != NEVER;
            confine(confinement_of(unknowns, test), test->assumed);
        }
        condition = test->assumed ? node.then : node.otherwise;
    }
}
