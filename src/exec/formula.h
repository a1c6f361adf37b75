/* How the executor computes one result of an instruction. It is worked out once, when it is first needed. */
#pragma once

#include "exec/machine.h"

typedef enum {
    FORMULA_COPY,
    FORMULA_LINEAR, /* added + scaled * multiplier, at 32 or 64 bits */
    FORMULA_RESIZE, /* an integer conversion among 32 and 64 bits */
    FORMULA_SELECT,
    FORMULA_ADDRESS, /* cvta, mapa and the like, which depend on the layout of memory */
    FORMULA_EXACT,   /* anything else that has a meaning */
    FORMULA_OPAQUE,
} FormulaKind;

struct Formula {
    FormulaKind kind;
    Computation computation;
    uint8_t widths[MOST_SOURCES];
    unsigned bits; /* of the result's register */
    uint64_t key;  /* equal for instructions that compute the same function */
    Type type, source_types[MOST_SOURCES];
    bool commutes, is_floating;
    bool only_steers; /* it is a predicate that reaches nothing but branches */
    LinearForm linear;
    uint8_t scaled, multiplier, added; /* their places among the sources, or MOST_SOURCES */
};

/* One result, on its way to being computed in the step's lanes. */
typedef struct {
    Step *step;
    const Formula *formula;
    Tracking tracking;
    const WarpValue *sources[MOST_SOURCES + 1]; /* the last is zero */
    WarpValue *result;
} Evaluation;

/* formula.c */
const Formula *formula_of(KernelCode *program, Routine *routine, ValueId value);

/* count/floats.c: for a run that is counted. */
bool is_followed_coarsely(const Evaluation *evaluation);
/* Leaves a predicate that is so followed with two Unknowns at most, and defines them. */
void merge_lanes_of_test(const Evaluation *evaluation);

/* linear.c */
void compute_linear(Evaluation *evaluation);
void compute_resized(Evaluation *evaluation);

/* partial.c: one lane's result where some source is not known. It sets the bits that its Unknown can have. */
Scalar compute_partly(const Formula *formula, const Scalar sources[], const uint64_t opens[], uint64_t *open);
Unknown name_result(const Formula *formula, const Scalar sources[], unsigned count);
