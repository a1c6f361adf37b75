/* What an atomic or a reduction makes of two values. */
#include "exec/machine.h"

static uint64_t combine_numbers(const Operation *operation, uint64_t old, uint64_t operand,
                                uint64_t replacement)
{
    bool is_signed = type_is_signed(operation->types[0]);
    unsigned bits = type_bits(operation->types[0]);
    bool is_less = is_signed ? sign_extended(old, bits) < sign_extended(operand, bits) : old < operand;
    if (has_modifier(operation, MOD_MIN) || has_modifier(operation, MOD_MAX))
        return is_less == has_modifier(operation, MOD_MIN) ? old : operand;
    if (has_modifier(operation, MOD_INC))
        return is_less ? old + 1 : 0;
    if (has_modifier(operation, MOD_DEC))
        return !old || old > operand ? operand : old - 1;
    if (has_modifier(operation, MOD_CAS))
        return old == operand ? replacement : old;
    return has_modifier(operation, MOD_AND)  ? old & operand
           : has_modifier(operation, MOD_OR) ? old | operand
                                             : old ^ operand;
}

Scalar combine_scalars(const Operation *operation, Scalar old, Scalar operand, Scalar replacement)
{
    unsigned bits = MIN(type_bits(operation->types[0]), 64);
    bool is_integer = type_is_integer(operation->types[0]) && bits;
    old.number &= low_bits(bits);
    operand.number &= low_bits(bits);
    if (has_modifier(operation, MOD_EXCH))
        return operand;
    if (is_integer && has_modifier(operation, MOD_ADD))
        return (Scalar){old.number + operand.number, old.unknown + operand.unknown};
    if (is_integer && !old.unknown && !operand.unknown && !replacement.unknown)
        return known_scalar(combine_numbers(operation, old.number, operand.number, replacement.number));
    uint64_t sources =
        mix(mix(old.unknown, old.number), mix(operand.unknown + replacement.unknown, operand.number));
    return (Scalar){0,
                    unknown_named(sources, (uint64_t)(operation->modifiers >> MOD_AND) + replacement.number)};
}
