/* Finds numbers for the roots under which a condition holds. It is a local search in the manner of Niemetz,
   Preiner and Biere (2016): a comparison that has the wrong result pushes the value that it wants down
   through the definitions to one root. */
#include "exec/unknowns/unknowns.h"

enum {
    MOST_MOVES = 40,
    EVALUATIONS_PER_STEP = 4,
};

typedef struct {
    DefinitionId root;
    uint64_t witness;
} Change;

typedef struct {
    Unknowns *unknowns;
    uint32_t move_count;
    Change changes[MOST_MOVES];
    uint32_t change_count;
    uint64_t changed_roots;
} ExampleSearch;

static uint64_t evaluate(Unknowns *unknowns, DefinitionId id);

static uint64_t source_witness(Unknowns *unknowns, const Definition *definition, unsigned index)
{
    DefinitionId source = definition->sources[index];
    return definition->numbers[index] + (source == NONE ? 0 : evaluate(unknowns, source));
}

/* A word keeps its sign when it is widened, as the executor takes it to. */
static uint64_t widened(const Definition *definition, uint64_t number)
{
    return extended(number, definition->bits, definition->is_signed || definition->bits >= 32);
}

static uint64_t apply(const Computation *computation, const uint64_t sources[MOST_SOURCES])
{
    uint64_t masked[MOST_SOURCES] = {0}, result;
    for (unsigned at = 0; at < computation->source_count; at++)
        masked[at] = sources[at] & low_bits(source_bits(computation, at));
    return compute_number(computation, masked, &result) ? result : 0;
}

static uint64_t compute_witness(Unknowns *unknowns, const Definition *definition)
{
    if (definition->kind == DEFINED_AS_CHOICE)
        return widened(definition, source_witness(unknowns, definition,
                                                  !holds_in_example(unknowns, definition->condition)));
    uint64_t sources[MOST_SOURCES];
    for (unsigned at = 0; at < MOST_SOURCES; at++)
        sources[at] = source_witness(unknowns, definition, at);
    if (definition->kind == DEFINED_AS_RESULT)
        return widened(definition, apply(definition->computation, sources) - definition->bias);
    return compare_numbers(definition->kind, sources[0], sources[1], definition->bits, definition->is_signed);
}

static uint64_t evaluate(Unknowns *unknowns, DefinitionId id)
{
    Definition *definition = &unknowns->definitions.items[id];
    if (definition->kind > DEFINED_AS_OPAQUE && definition->evaluated != unknowns->example) {
        definition->witness = compute_witness(unknowns, definition);
        definition->evaluated = unknowns->example;
        unknowns->work += id % EVALUATIONS_PER_STEP == 0;
    }
    return definition->witness;
}

uint64_t witness_of(Unknowns *unknowns, Scalar value)
{
    return value.number + (value.unknown ? evaluate(unknowns, definition_of(unknowns, value)) : 0);
}

bool holds_in_example(Unknowns *unknowns, Condition condition)
{
    while (condition > ALWAYS) {
        const ConditionNode *node = &unknowns->nodes.items[condition];
        condition = evaluate(unknowns, node->comparison) ? node->then : node->otherwise;
    }
    return condition;
}

static uint32_t roll(const ExampleSearch *search, uint32_t sides)
{
    return (uint32_t)(mix(++search->unknowns->random, sides) % sides);
}

/* One of the sources that are not known. The first move takes the last, which is usually the bound. */
static unsigned pick_source(const ExampleSearch *search, const Definition *definition)
{
    unsigned unknown[MOST_SOURCES] = {0}, count = 0;
    for (unsigned at = 0; at < MOST_SOURCES; at++)
        if (definition->sources[at] != NONE)
            unknown[count++] = at;
    return count ? unknown[search->move_count ? roll(search, count) : count - 1] : 0;
}

static uint64_t distance(uint64_t a, uint64_t b, unsigned bits)
{
    uint64_t difference = extended(a - b, bits, true);
    return MIN(difference, -difference);
}

/* The inverses of the usual operations are all tried, so that this needs no table of its own. */
static uint64_t invert(const Computation *computation, uint64_t sources[MOST_SOURCES], unsigned index,
                       uint64_t wanted)
{
    uint64_t now = sources[index], other = sources[!index], rest = wanted - sources[2];
    uint64_t divisor = extended(other, 32, true), shift = other & 63;
    uint64_t quotient = divisor + 1 > 1 ? (uint64_t)((int64_t)rest / (int64_t)divisor) : rest;
    const uint64_t candidates[] = {wanted,
                                   wanted - other,
                                   wanted + other,
                                   other - wanted,
                                   -wanted,
                                   ~wanted,
                                   wanted * other,
                                   quotient,
                                   quotient + 1,
                                   wanted << shift,
                                   (uint64_t)((int64_t)wanted >> shift),
                                   (uint64_t)((int64_t)wanted >> shift) + 1,
                                   (now & ~other) | wanted,
                                   wanted ^ other,
                                   other ? now - now % other + wanted : now,
                                   other ? (uint64_t)(((unsigned __int128)wanted << 32) / other) + 1 : now,
                                   now + wanted - apply(computation, sources)};
    uint64_t best = now, best_miss = UINT64_MAX;
    for (const uint64_t *candidate = candidates; candidate < candidates + G_N_ELEMENTS(candidates);
         candidate++) {
        sources[index] = *candidate;
        uint64_t miss = distance(apply(computation, sources), wanted, computation->result_bits);
        bool is_nearer = distance(*candidate, now, 64) < distance(best, now, 64);
        if (*candidate != now && (miss < best_miss || (miss == best_miss && is_nearer))) {
            best = *candidate;
            best_miss = miss;
        }
    }
    return best;
}

static void steer(ExampleSearch *search, DefinitionId id, uint64_t wanted);

static void steer_source(ExampleSearch *search, const Definition *definition, unsigned index, uint64_t wanted)
{
    if (definition->sources[index] != NONE)
        steer(search, definition->sources[index], wanted - definition->numbers[index]);
}

/* The first moves go only just past the boundary, so that examples are tight. Later ones go further. */
static void steer_comparison(ExampleSearch *search, const Definition *test, bool holds)
{
    unsigned index = pick_source(search, test);
    uint64_t other = extended(source_witness(search->unknowns, test, !index), test->bits, test->bits > 1);
    uint64_t slack = search->move_count < 2 || roll(search, 2) ? 0 : UINT64_C(1) << roll(search, 9);
    if (test->kind == DEFINED_AS_EQUAL) {
        steer_source(search, test, index, holds ? other : other + 1 + slack);
        return;
    }
    bool rises = holds == (index == 1);
    steer_source(search, test, index, rises ? other + holds + slack : other - holds - slack);
}

/* Turns one of the comparisons on the way to the wrong result. */
static void steer_condition(ExampleSearch *search, Condition condition, Condition result)
{
    Unknowns *unknowns = search->unknowns;
    DefinitionId chosen = NONE;
    for (uint32_t count = 0; condition > ALWAYS;) {
        const ConditionNode *node = &unknowns->nodes.items[condition];
        bool holds = evaluate(unknowns, node->comparison);
        Condition other = holds ? node->otherwise : node->then;
        bool is_free = unknowns->definitions.items[node->comparison].assumed == NONE;
        if (is_free && other != !result && !roll(search, ++count))
            chosen = node->comparison;
        condition = holds ? node->then : node->otherwise;
    }
    if (chosen != NONE)
        steer_comparison(search, &unknowns->definitions.items[chosen], !evaluate(unknowns, chosen));
}

static void steer_choice(ExampleSearch *search, const Definition *choice, uint64_t wanted)
{
    bool is_first = holds_in_example(search->unknowns, choice->condition);
    if (choice->sources[!is_first] == NONE || !roll(search, 4))
        steer_condition(search, choice->condition, !is_first);
    else
        steer_source(search, choice, !is_first, wanted);
}

static void steer_result(ExampleSearch *search, const Definition *result, uint64_t wanted)
{
    uint64_t sources[MOST_SOURCES];
    for (unsigned at = 0; at < MOST_SOURCES; at++)
        sources[at] = source_witness(search->unknowns, result, at);
    unsigned index = pick_source(search, result);
    search->unknowns->work += 4;
    steer_source(search, result, index, invert(result->computation, sources, index, wanted + result->bias));
}

static void steer(ExampleSearch *search, DefinitionId id, uint64_t wanted)
{
    Definition *definition = &search->unknowns->definitions.items[id];
    if (definition->kind == DEFINED_AS_CHOICE) {
        steer_choice(search, definition, wanted);
    } else if (definition->kind == DEFINED_AS_RESULT) {
        steer_result(search, definition, wanted);
    } else {
        search->changes[search->change_count++] = (Change){id, definition->witness};
        search->changed_roots |= definition->roots;
        definition->witness = widened(definition, wanted);
        search->unknowns->example++;
    }
}

/* ALWAYS if there is none. The latest assumptions are the tightest, so they are tried first. */
static Condition find_broken(const ExampleSearch *search, Condition wanted)
{
    Unknowns *unknowns = search->unknowns;
    if (!holds_in_example(unknowns, wanted))
        return wanted;
    unknowns->work += search->changed_roots ? unknowns->assumptions.count / 16 : 0;
    for (uint32_t at = search->changed_roots ? unknowns->assumptions.count : 0; at-- > 0;) {
        Condition assumption = unknowns->assumptions.items[at];
        if (unknowns->nodes.items[assumption].roots & search->changed_roots &&
            !holds_in_example(unknowns, assumption))
            return assumption;
    }
    return ALWAYS;
}

bool find_example(Unknowns *unknowns, Condition condition)
{
    ExampleSearch search = {.unknowns = unknowns};
    for (; condition != NEVER && search.move_count < MOST_MOVES; search.move_count++) {
        Condition broken = find_broken(&search, condition);
        if (broken == ALWAYS)
            return true;
        steer_condition(&search, broken, ALWAYS);
    }
    while (search.change_count--)
        unknowns->definitions.items[search.changes[search.change_count].root].witness =
            search.changes[search.change_count].witness;
    unknowns->example++;
    return false;
}

typedef struct {
    Unknowns *unknowns;
    IdVector *roots;
    uint32_t most;
    IdMap seen;
} RootList;

static void add_roots_of_condition(RootList *list, Condition condition);

static void add_roots(RootList *list, DefinitionId id)
{
    Unknowns *unknowns = list->unknowns;
    uint32_t *seen = id == NONE ? NULL : id_map_at(&list->seen, unknowns->arena, id);
    if (!seen || *seen != NONE || list->roots->count >= list->most)
        return;
    *seen = id;
    const Definition *definition = &unknowns->definitions.items[id];
    if (definition->kind <= DEFINED_AS_OPAQUE)
        VECTOR_PUSH(unknowns->arena, *list->roots, id);
    if (definition->kind == DEFINED_AS_CHOICE)
        add_roots_of_condition(list, definition->condition);
    for (unsigned at = 0; at < MOST_SOURCES; at++)
        add_roots(list, definition->sources[at]);
}

static void add_roots_of_condition(RootList *list, Condition condition)
{
    while (condition > ALWAYS) {
        ConditionNode node = list->unknowns->nodes.items[condition];
        add_roots(list, node.comparison);
        condition = evaluate(list->unknowns, node.comparison) ? node.then : node.otherwise;
    }
}

void list_roots(Unknowns *unknowns, Condition condition, IdVector *roots, uint32_t most)
{
    RootList list = {unknowns, roots, most, {0}};
    VECTOR_EACH (root, *roots)
        *id_map_at(&list.seen, unknowns->arena, *root) = *root;
    add_roots_of_condition(&list, condition);
}
