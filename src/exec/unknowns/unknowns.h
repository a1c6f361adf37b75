/* Numbers that the executor does not know, conditions on them, and examples that meet a condition.

   A thread's value is a known number plus an Unknown. An Unknown is a 64-bit name. The name of a sum or a
   product is the sum or the product of the names, so equal polynomials get equal names with no algebra. Any
   other result is named by a hash of its operation and its sources.

   Where a branch or a shared address depends on an Unknown, its definition is kept too. The definitions lead
   back to roots, such as arguments and loaded data. Each root has a witness, which is the number that it has
   in the current example. */
#pragma once

#include "base/id_map.h"
#include "values/meaning.h"

/* 0 stands for none. */
typedef uint64_t Unknown;

typedef struct {
    uint64_t number;
    Unknown unknown;
} Scalar;

/* A node of a reduced, ordered binary decision diagram over comparisons, so equal conditions have equal ids.
 */
typedef uint32_t Condition;

enum {
    NEVER = 0,
    ALWAYS = 1,
};

typedef enum {
    /* The roots. */
    DEFINED_AS_ARGUMENT,
    DEFINED_AS_DATA,
    DEFINED_AS_OPAQUE, /* the executor lost track of it, so it may not be free to take any value */
    DEFINED_AS_RESULT,
    DEFINED_AS_CHOICE, /* its first source if `condition` holds, else its second */
    /* The comparisons, of which conditions are made. */
    DEFINED_AS_LESS,
    DEFINED_AS_EQUAL,
} DefinitionKind;

/* Only a global address and a generic address in another space differ by so much. */
#define FAR_APART (UINT64_C(1) << 59)

typedef uint32_t DefinitionId;

/* The numbers from `start` to `start + span`, which may wrap around. */
typedef struct {
    uint64_t start, span;
} Range;

typedef struct {
    Unknown name;
    uint8_t kind; /* DefinitionKind */
    uint8_t bits;
    bool is_signed;
    bool is_opaque;     /* it rests on an opaque root */
    bool is_far;        /* it rests on a choice of two numbers that lie FAR_APART */
    uint8_t range_bits; /* 0 until `range` is set */
    uint16_t depth;
    Condition assumed;   /* of a comparison: NEVER or ALWAYS once it is assumed, else NONE */
    Condition condition; /* of a choice */
    Condition truth;     /* of a predicate, once that has been asked for; else NONE */
    uint32_t origin;     /* of a root: the site that made it */
    uint32_t evaluated;  /* the example for which `witness` holds */
    const Computation *computation;
    DefinitionId sources[MOST_SOURCES]; /* NONE where a source is known */
    uint64_t numbers[MOST_SOURCES];     /* the sources' known parts */
    uint64_t bias;                      /* the known part of the result, which is not part of the Unknown */
    uint64_t open;                      /* the bits that it can have */
    uint64_t roots;                     /* a Bloom filter */
    uint64_t witness;
    Range range; /* that the assumptions leave it */
} Definition;

typedef struct {
    DefinitionId comparison; /* a later one stands above an earlier one */
    Condition otherwise, then;
    uint16_t depth;
    bool is_opaque;
    uint64_t roots;
} ConditionNode;

typedef struct {
    Arena *arena;
    VECTOR(Definition) definitions;
    IdMap definition_ids; /* by name */
    VECTOR(ConditionNode) nodes;
    IdMap node_ids, selections;
    VECTOR(Condition) assumptions; /* all hold in the current example */
    uint32_t example;              /* changes whenever a witness does */
    uint64_t fresh_count;
    uint64_t random;
    uint64_t work; /* in steps of about one instruction's cost */
} Unknowns;

static inline Scalar known_scalar(uint64_t number)
{
    return (Scalar){number, 0};
}

static inline bool scalars_equal(Scalar a, Scalar b, unsigned bits)
{
    return a.unknown == b.unknown && !((a.number ^ b.number) & low_bits(bits));
}

/* `kind` is that of a comparison. */
static inline bool compare_numbers(DefinitionKind kind, uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    a = extended(a, bits, is_signed);
    b = extended(b, bits, is_signed);
    return kind == DEFINED_AS_EQUAL ? a == b : is_signed ? (int64_t)a < (int64_t)b : a < b;
}

/* An odd name is never 0, and keeps its strength when it is multiplied. */
static inline Unknown unknown_named(uint64_t a, uint64_t b)
{
    return mix(a, b) | 1;
}

/* definitions.c. A name keeps its first definition. */
void unknowns_start(Unknowns *unknowns, Arena *arena);
/* A name that nothing else has. It is opaque, as is every name with no definition. */
Unknown fresh_unknown(Unknowns *unknowns);
void define_root(Unknowns *unknowns, Unknown name, DefinitionKind kind, Type type, uint32_t origin);
/* Its origin is the parameter, and its first number the field's offset. */
void define_argument(Unknowns *unknowns, Unknown name, Type type, uint32_t parameter, uint32_t offset);
void define_result(Unknowns *unknowns, Scalar result, uint64_t open, const Computation *computation,
                   const Scalar sources[]);
DefinitionId define_comparison(Unknowns *unknowns, DefinitionKind kind, Scalar a, Scalar b, unsigned bits,
                               bool is_signed);
/* `a` if the condition holds, else `b`. */
Scalar choose_scalar(Unknowns *unknowns, Condition condition, Scalar a, Scalar b, unsigned bits);
/* NONE if the value is known. */
DefinitionId definition_of(Unknowns *unknowns, Scalar value);
/* Looks through the choices that `given` settles. A choice that was defined before `oldest` becomes opaque.
 */
Scalar settle_choices(Unknowns *unknowns, Scalar value, Condition given, DefinitionId oldest);
Scalar definition_source(const Unknowns *unknowns, const Definition *definition, unsigned index);

/* conditions.c */
Condition select_condition(Unknowns *unknowns, Condition test, Condition then, Condition otherwise);
Condition when_equal(Unknowns *unknowns, Scalar a, Scalar b, unsigned bits);
Condition when_less(Unknowns *unknowns, Scalar a, Scalar b, unsigned bits, bool is_signed);
Condition when_true(Unknowns *unknowns, Scalar predicate);
/* The comparison that a condition makes first. */
Condition first_test_of(Unknowns *unknowns, Condition condition);
Condition opaque_condition(Unknowns *unknowns);
/* The part of a condition that holds whatever its opaque comparisons give. */
Condition without_opaque(Unknowns *unknowns, Condition condition);

static inline Condition both(Unknowns *unknowns, Condition a, Condition b)
{
    return a == ALWAYS ? b : b == ALWAYS ? a : select_condition(unknowns, a, b, NEVER);
}

static inline Condition either(Unknowns *unknowns, Condition a, Condition b)
{
    return select_condition(unknowns, a, ALWAYS, b);
}

static inline Condition negation(Unknowns *unknowns, Condition condition)
{
    return select_condition(unknowns, condition, NEVER, ALWAYS);
}

static inline bool implies(Unknowns *unknowns, Condition a, Condition b)
{
    return select_condition(unknowns, a, b, ALWAYS) == ALWAYS;
}

/* assumptions.c */
/* The condition must hold in the current example. */
void assume(Unknowns *unknowns, Condition condition);
/* NEVER or ALWAYS if that can be proved from the assumptions, else the condition itself. */
Condition settle(Unknowns *unknowns, Condition condition);

/* witness.c */
uint64_t witness_of(Unknowns *unknowns, Scalar value);
bool holds_in_example(Unknowns *unknowns, Condition condition);
/* Changes the example so that the condition holds with the assumptions. It is a search, so it can fail even
   if there is such an example. The example is then as it was. */
bool find_example(Unknowns *unknowns, Condition condition);
/* Adds the roots on which the condition rests in the current example, up to `most` in all. */
void list_roots(Unknowns *unknowns, Condition condition, IdVector *roots, uint32_t most);
