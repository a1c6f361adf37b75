/* Follows rows of lanes through the idioms of index arithmetic, where the meaning of the instructions gives
   up. The guesses suit the way in which kernels are written, and prove nothing. */
#include <math.h>

#include "values/meaning.h"

enum {
    FEWEST_INDEX_BITS = 16 /* a result with fewer may hold all its rows close together */
};

/* A remainder is written as x - x / d * d, in which the pitch between the rows cancels. */
bool may_be_remainder(const Function *function, const Computation *computation, const LaneValue sources[])
{
    if (computation->operation->opcode != OP_SUB || !sources[0].rows || !sources[1].rows)
        return false;
    const Instruction *writer = sole_writer(function, computation->sources[1]);
    Opcode opcode = writer ? writer->operation->opcode : OP_UNKNOWN;
    return opcode == OP_AND || opcode == OP_SHL ||
           (opcode == OP_MUL && !has_modifier(writer->operation, MOD_HI));
}

/* What the operation multiplies its first source by, given the constant in its second; 0 if it is none of the
   forms that compilers give a division. */
static double scale_of(const Operation *operation, const LaneValue sources[])
{
    uint64_t number = sources[1].base;
    int bits = (int)type_bits(operation->types[0]);
    bool is_signed = type_is_signed(operation->types[0]);
    double factor = is_signed ? (double)sign_extended(number, bits) : (double)number;
    switch (operation->opcode) {
    case OP_SHR:
        return ldexp(1, -(int)MIN(number, 64));
    case OP_BFE:
        return lanes_are_constant(sources[2]) && sources[2].base >= FEWEST_INDEX_BITS
                   ? ldexp(1, -(int)MIN(number, 64))
                   : 0;
    case OP_DIV:
        return number ? 1 / factor : 0;
    case OP_MUL:
    case OP_MAD:
        return has_modifier(operation, MOD_HI) ? ldexp(factor, -bits) : 0;
    default:
        return operation->opcode == OP_AND && __builtin_popcountll(number) >= FEWEST_INDEX_BITS;
    }
}

/* Rows that are a run-time pitch apart still are after a division that leaves room for many of them. */
static LaneValue divide_rows(Arena *arena, const Operation *operation, const LaneValue sources[])
{
    Opcode opcode = operation->opcode;
    unsigned bits = type_bits(operation->types[0]);
    LaneValue value = sources[0];
    LaneValue by = sources[1];
    if (!lanes_are_known(value) || !value.rows || !lanes_are_uniform(by) || bits < 32)
        return lanes_unknown();
    if (by.open)
        return (opcode == OP_DIV || opcode == OP_SHR) && !value.offsets ? lanes_scale_rows(arena, value, 1)
                                                                        : lanes_unknown();
    /* Signed division starts or ends with the sign, and an index is taken not to be negative. */
    if (opcode == OP_SHR && by.base == bits - 1)
        return lanes_constant(0, bits);
    double scale = scale_of(operation, sources);
    if (fabs(scale) < ldexp(1, FEWEST_INDEX_BITS - (int)bits))
        return lanes_unknown();
    LaneValue quotient = lanes_scale_rows(arena, value, scale);
    return opcode == OP_MAD ? lanes_add(arena, quotient, sources[2]) : quotient;
}

/* True for `index < bound ? index : other`, and its kin. */
static bool is_selected_by_own_test(const Function *function, const Computation *select, unsigned side)
{
    const Instruction *test = sole_writer(function, select->sources[2]);
    ValueId index = operand_value(function, select->sources[side]);
    return test && test->operation->opcode == OP_SETP && !tests_equality(test->operation) &&
           (operand_value(function, operands_at(test->operands, 1)) == index ||
            operand_value(function, operands_at(test->operands, 2)) == index);
}

/* True if the operation leaves one source as it is until that passes a limit, which may be far off. */
static bool only_limits(const Function *function, const Computation *computation, unsigned side,
                        LaneValue limit)
{
    switch (lanes_are_uniform(limit) ? computation->operation->opcode : OP_UNKNOWN) {
    case OP_MIN:
        return limit.open;
    case OP_MAX:
        return true;
    case OP_AND:
        return !limit.open && !(~limit.base & low_bits(FEWEST_INDEX_BITS));
    case OP_SELP:
        return is_selected_by_own_test(function, computation, side);
    default:
        return false;
    }
}

LaneValue guess_lanes(Arena *arena, const Function *function, const Computation *computation,
                      const LaneValue sources[])
{
    if (computation->source_count < 2)
        return lanes_unknown();
    LaneValue quotient = divide_rows(arena, computation->operation, sources);
    for (unsigned side = 0; side < 2 && !lanes_are_known(quotient); side++)
        if (only_limits(function, computation, side, sources[!side]))
            return lanes_clamp(arena, sources[side]);
    return quotient;
}
