/* The meaning of each operation that has an exact result. Its row of meanings.def gives that result and,
   where useful, the result on lane values, a linear form and a rule for pointers. */
#pragma once

#include "ir/function.h"
#include "values/lanes.h"

enum {
    MOST_SOURCES = 4
};

/* One result of an instruction, and the operands that it is computed from. */
typedef struct {
    const Operation *operation;
    const Operand *sources[MOST_SOURCES]; /* a mov that packs has its parts, and the carry flag is NULL */
    unsigned source_count;
    unsigned result, result_count; /* a setp may have two, and a mov that unpacks has one for each part */
    unsigned result_bits;          /* of its register, which may be wider than the operation's type */
    /* Only exact_computation_of() sets these. */
    uint8_t variant;   /* its row of meanings.def, or 0 for the opcode's own */
    uint8_t table;     /* of a lop3 that gives a predicate, which has no room for it among the sources */
    bool is_packed;    /* each part of the sources gives that part of the result */
    bool may_be_fused; /* a product that ptxas may pass to a sum without rounding it */
} Computation;

/* The width of a value's register; 0 if it is too wide to follow. */
static inline unsigned value_bits(const Function *function, ValueId value)
{
    const Register *reg = value_register(function, value);
    unsigned bits = reg->declaration ? type_bits(reg->type) : 1;
    return bits <= 64 ? bits : 0;
}

/* True for the integer and predicate operations that the static analyses follow. */
bool has_meaning(const Operation *operation);

/* False if the value cannot be computed, as a carry and the predicate of a shuffle cannot. */
bool computation_of(const Function *function, ValueId value, Computation *computation);

/* Like computation_of(), for every integer and predicate result, carries among them, and for what IEEE 754
   defines of f32 and f64. A guard is ignored. Unless has_meaning() holds, the computation is only for
   source_type(), source_bits(), compute_number() and compute_numbers(). */
bool exact_computation_of(const Function *function, ValueId value, Computation *computation);

/* The bits of a literal, as an operand of that type. */
uint64_t literal_bits(const Operand *literal, Type type);

/* The type that a literal has as that source. */
Type source_type(const Computation *computation, unsigned index);

/* The width at which a source is read. The functions below take each source at that width. */
unsigned source_bits(const Computation *computation, unsigned index);

/* The result in one thread. False if it needs other lanes or is not defined: after a division by zero, for a
   NaN, whose bits the ISA leaves open, and for a product that is inexact and may be fused. Sources past the
   last must be 0. */
bool compute_number(const Computation *computation, const uint64_t sources[MOST_SOURCES], uint64_t *result);

typedef struct {
    uint64_t numbers[WARP_SIZE];
    LaneMask known;
} LaneNumbers;

/* Computes the lanes that `result->known` names, and takes out those that are undefined or lack a source.
   The other lanes of the sources may hold any number, and those of the result may be overwritten. */
void compute_numbers(const Computation *computation, const LaneNumbers *sources,
                     LaneNumbers *restrict result);

/* The lane that a shuffle reads, or NONE if that is out of range and the lane keeps its own value. */
uint32_t shuffled_lane(const Operation *operation, unsigned lane, uint64_t index, uint64_t control);

/* Every comparison is == or <, perhaps with its sources swapped and its result inverted. */
typedef struct {
    bool swaps, inverts;
    unsigned table; /* which combines it with the third source */
} Comparison;

Comparison comparison_of(const Computation *computation);

/* What a model takes for granted, and a proof may not. */
typedef enum {
    ASSUME_NO_OVERFLOW = 1 << 0, /* the unknown part of an index does not overflow it or make it negative */
    ASSUME_ALL_ACTIVE = 1 << 1,  /* the lane that a shuffle reads is active */
    ASSUME_ALIGNED_WINDOWS = 1 << 2, /* a cvta changes only the high bits, and none of a global address */
} Assumption;

/* The result on lane values, none of which may be pending. `assumptions` is a set of the above. */
LaneValue compute_lanes(Arena *arena, const Computation *computation, const LaneValue sources[],
                        unsigned assumptions);

/* True for what may be a remainder of rows, on which compute_lanes() would wrongly cancel their pitch. */
bool may_be_remainder(const Function *function, const Computation *computation, const LaneValue sources[]);

/* What the idioms of index arithmetic suggest where compute_lanes() gives up. It proves nothing. */
LaneValue guess_lanes(Arena *arena, const Function *function, const Computation *computation,
                      const LaneValue sources[]);

/* True for an integer operation whose result's low bits depend on none of its sources' higher bits. */
bool carries_upwards(const Operation *operation);

/* The result of an instruction as  added + scaled * multiplier,  modulo 2^bits. */
typedef struct {
    const Operand *scaled;
    const Operand *multiplier, *added; /* either may be NULL */
    unsigned bits;                     /* of the narrowest of its types */
    bool is_shift;                     /* the multiplier is an exponent of 2 */
    bool is_negated;                   /* the product is subtracted */
    bool converts;                     /* it also changes the width or the state space */
} LinearForm;

/* False if the instruction has a guard, or has no such form. */
bool linear_form(const Instruction *instruction, LinearForm *form);

/* What `scaled` is multiplied by, given the number that the multiplier holds if there is one. */
uint64_t linear_factor(const LinearForm *form, uint64_t multiplier);

/* How a result that may be a pointer follows from its sources; see pointer.h. */
typedef enum {
    POINTER_UNKNOWN,
    POINTER_NEVER,      /* it is a number */
    POINTER_COPIED,     /* from the first source */
    POINTER_CONVERTED,  /* to or from a generic address */
    POINTER_CHOSEN,     /* from the first two sources */
    POINTER_ADDED,      /* either source may be the pointer */
    POINTER_BITS_ADDED, /* likewise, by an or or an xor */
    POINTER_SUBTRACTED,
    POINTER_INDEXED, /* a product is added to the third source */
    POINTER_MASKED,
} PointerRule;

PointerRule pointer_rule(Opcode opcode);
