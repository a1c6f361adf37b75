/* Conditions as binary decision diagrams, after Bryant (1986). Both sides of a branch then join to exactly
   the condition before it, however the code between is arranged. */
#include "exec/unknowns/unknowns.h"

enum {
    /* A condition that is deeper, or that takes more steps to build, becomes opaque. */
    MOST_DEPTH = 180,
    MOST_STEPS = 2000,
    /* A comparison is split over this many levels of choices. */
    MOST_SPLITS = 2,
};

static Condition make_node(Unknowns *unknowns, DefinitionId comparison, Condition otherwise, Condition then)
{
    if (otherwise == then)
        return then;
    uint32_t *id =
        id_map_at(&unknowns->node_ids, unknowns->arena, mix(comparison, (uint64_t)otherwise << 32 | then));
    if (*id == NONE) {
        const Definition *test = &unknowns->definitions.items[comparison];
        ConditionNode a = unknowns->nodes.items[otherwise], b = unknowns->nodes.items[then];
        *id = unknowns->nodes.count;
        VECTOR_PUSH(unknowns->arena, unknowns->nodes,
                    (ConditionNode){comparison, otherwise, then, MAX(test->depth, MAX(a.depth, b.depth)) + 1,
                                    test->is_opaque || a.is_opaque || b.is_opaque,
                                    test->roots | a.roots | b.roots});
    }
    return *id;
}

Condition first_test_of(Unknowns *unknowns, Condition condition)
{
    return make_node(unknowns, unknowns->nodes.items[condition].comparison, NEVER, ALWAYS);
}

Condition opaque_condition(Unknowns *unknowns)
{
    return when_equal(unknowns, (Scalar){0, fresh_unknown(unknowns)}, known_scalar(0), 1);
}

/* The constants' comparison is NONE, and so is below all others. */
static uint32_t level_of(const Unknowns *unknowns, Condition condition)
{
    return unknowns->nodes.items[condition].comparison + 1;
}

static Condition cofactor(const Unknowns *unknowns, Condition condition, uint32_t level, bool holds)
{
    const ConditionNode *node = &unknowns->nodes.items[condition];
    return level_of(unknowns, condition) != level ? condition : holds ? node->then : node->otherwise;
}

/* NONE once the steps have run out. */
static Condition select_within(Unknowns *unknowns, Condition test, Condition then, Condition otherwise,
                               uint32_t *steps)
{
    then = then == test ? ALWAYS : then;
    otherwise = otherwise == test ? NEVER : otherwise;
    if (test <= ALWAYS || then == otherwise)
        return test ? then : otherwise;
    if (then == ALWAYS && otherwise == NEVER)
        return test;
    uint64_t key = mix(test, (uint64_t)then << 32 | otherwise);
    Condition result = id_map_find(&unknowns->selections, key);
    if (result != NONE || ++*steps > MOST_STEPS)
        return result;
    uint32_t level =
        MAX(level_of(unknowns, test), MAX(level_of(unknowns, then), level_of(unknowns, otherwise)));
    Condition sides[2];
    for (unsigned side = 0; side < 2; side++) {
        sides[side] = select_within(unknowns, cofactor(unknowns, test, level, side),
                                    cofactor(unknowns, then, level, side),
                                    cofactor(unknowns, otherwise, level, side), steps);
        if (sides[side] == NONE)
            return NONE;
    }
    result = make_node(unknowns, level - 1, sides[0], sides[1]);
    return *id_map_at(&unknowns->selections, unknowns->arena, key) = result;
}

Condition select_condition(Unknowns *unknowns, Condition test, Condition then, Condition otherwise)
{
    uint32_t steps = 0;
    Condition result = select_within(unknowns, test, then, otherwise, &steps);
    unknowns->work += steps;
    if (result != NONE && (!steps || unknowns->nodes.items[result].depth <= 2 * MOST_DEPTH))
        return result;
    result = opaque_condition(unknowns);
    return *id_map_at(&unknowns->selections, unknowns->arena, mix(test, (uint64_t)then << 32 | otherwise)) =
               result;
}

static Condition quantify(Unknowns *unknowns, Condition condition, uint32_t *steps)
{
    ConditionNode node = unknowns->nodes.items[condition];
    if (!node.is_opaque || ++*steps > MOST_STEPS)
        return node.is_opaque ? NEVER : condition;
    Condition otherwise = quantify(unknowns, node.otherwise, steps);
    Condition then = quantify(unknowns, node.then, steps);
    if (unknowns->definitions.items[node.comparison].is_opaque)
        return both(unknowns, otherwise, then);
    return select_condition(unknowns, make_node(unknowns, node.comparison, NEVER, ALWAYS), then, otherwise);
}

Condition without_opaque(Unknowns *unknowns, Condition condition)
{
    uint32_t steps = 0;
    Condition result = quantify(unknowns, condition, &steps);
    unknowns->work += steps;
    return unknowns->nodes.items[result].is_opaque ? NEVER : result;
}

typedef struct {
    DefinitionKind kind;
    unsigned bits;
    bool is_signed;
} Test;

/* Compilers pass a predicate through a register as a choice of 1 or 0, so a choice is compared side by side.
 */
static Condition compare(Unknowns *unknowns, Test test, Scalar a, Scalar b, unsigned splits)
{
    if (a.unknown == b.unknown && (!a.unknown || test.kind == DEFINED_AS_EQUAL || a.number == b.number))
        return compare_numbers(test.kind, a.number, b.number, test.bits, test.is_signed);
    DefinitionId id = a.unknown && b.unknown ? NONE : definition_of(unknowns, a.unknown ? a : b);
    if (splits && id != NONE && unknowns->definitions.items[id].kind == DEFINED_AS_CHOICE &&
        unknowns->definitions.items[id].bits == test.bits) {
        Condition sides[2];
        for (unsigned at = 0; at < 2; at++) {
            Scalar side = definition_source(unknowns, &unknowns->definitions.items[id], at);
            side.number += a.unknown ? a.number : b.number;
            sides[at] = compare(unknowns, test, a.unknown ? side : a, a.unknown ? b : side, splits - 1);
        }
        return select_condition(unknowns, unknowns->definitions.items[id].condition, sides[0], sides[1]);
    }
    /* An equality has one spelling, with all that is known on its right. */
    if (test.kind == DEFINED_AS_EQUAL) {
        Scalar left = a.unknown > b.unknown ? a : b, right = a.unknown > b.unknown ? b : a;
        a = (Scalar){0, left.unknown};
        b = (Scalar){right.number - left.number, right.unknown};
    }
    return make_node(unknowns, define_comparison(unknowns, test.kind, a, b, test.bits, test.is_signed), NEVER,
                     ALWAYS);
}

Condition when_equal(Unknowns *unknowns, Scalar a, Scalar b, unsigned bits)
{
    return compare(unknowns, (Test){DEFINED_AS_EQUAL, bits, false}, a, b, MOST_SPLITS);
}

Condition when_less(Unknowns *unknowns, Scalar a, Scalar b, unsigned bits, bool is_signed)
{
    return compare(unknowns, (Test){DEFINED_AS_LESS, bits, is_signed}, a, b, MOST_SPLITS);
}

/* `table` is a truth table of two arguments, as for lop3. */
static Condition look_up(Unknowns *unknowns, unsigned table, Condition a, Condition b)
{
    Condition rows[2];
    for (unsigned row = 0; row < 2; row++)
        rows[row] = select_condition(unknowns, b, look_up_bits(table, row, 1, 0) & 1,
                                     look_up_bits(table, row, 0, 0) & 1);
    return select_condition(unknowns, a, rows[1], rows[0]);
}

static Condition truth_of_comparison(Unknowns *unknowns, const Computation *computation,
                                     const Scalar sources[])
{
    const Operation *operation = computation->operation;
    Comparison test = comparison_of(computation);
    Scalar a = sources[test.swaps], b = sources[!test.swaps];
    unsigned bits = type_bits(operation->types[0]);
    Condition holds = tests_equality(operation)
                          ? when_equal(unknowns, a, b, bits)
                          : when_less(unknowns, a, b, bits, type_is_signed(operation->types[0]));
    holds = test.inverts ? negation(unknowns, holds) : holds;
    return computation->source_count < 3
               ? holds
               : look_up(unknowns, test.table, holds, when_true(unknowns, sources[2]));
}

/* The condition under which the predicate's Unknown is 1. */
static Condition truth_of(Unknowns *unknowns, DefinitionId id)
{
    Definition definition = unknowns->definitions.items[id];
    Scalar sources[MOST_SOURCES];
    for (unsigned at = 0; at < MOST_SOURCES; at++)
        sources[at] = definition_source(unknowns, &definition, at);
    if (definition.kind == DEFINED_AS_CHOICE)
        return select_condition(unknowns, definition.condition, when_true(unknowns, sources[0]),
                                when_true(unknowns, sources[1]));
    const Operation *operation =
        definition.kind == DEFINED_AS_RESULT ? definition.computation->operation : NULL;
    Opcode opcode = operation && has_meaning(operation) && !definition.bias ? operation->opcode : OP_UNKNOWN;
    if (opcode == OP_SETP)
        return truth_of_comparison(unknowns, definition.computation, sources);
    if (opcode == OP_AND || opcode == OP_OR || opcode == OP_XOR)
        return look_up(unknowns,
                       opcode == OP_AND  ? TABLE_AND
                       : opcode == OP_OR ? TABLE_OR
                                         : TABLE_XOR,
                       when_true(unknowns, sources[0]), when_true(unknowns, sources[1]));
    return when_equal(unknowns, (Scalar){0, definition.name}, known_scalar(1), 1);
}

Condition when_true(Unknowns *unknowns, Scalar predicate)
{
    if (!predicate.unknown)
        return predicate.number & 1;
    DefinitionId id = definition_of(unknowns, predicate);
    if (unknowns->definitions.items[id].truth == NONE) {
        Condition truth = truth_of(unknowns, id);
        unknowns->definitions.items[id].truth = truth;
    }
    Condition truth = unknowns->definitions.items[id].truth;
    return predicate.number & 1 ? negation(unknowns, truth) : truth;
}
