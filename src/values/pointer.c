/* Arithmetic is applied to every pair of its sources' kinds, so more kinds never give fewer. */
#include "values/pointer.h"

enum {
    NUMBERS = MAY_BE_NUMBER | MAY_BE_ZERO
};

static unsigned kind_of_sum(unsigned a, unsigned b)
{
    if (a & NUMBERS)
        return b == MAY_BE_ZERO ? a : b;
    if (b & NUMBERS)
        return a;
    /* Two pointers are never added, so whatever is added to one is an offset. */
    if ((a | b) & MAY_BE_POINTER)
        return a & MAY_BE_POINTER && b & MAY_BE_POINTER ? MAY_BE_ANYTHING : (a | b) & MAY_BE_POINTER;
    return a == b ? a : MAY_BE_ANYTHING;
}

static unsigned kind_of_difference(unsigned a, unsigned b)
{
    if (b & NUMBERS)
        return a == MAY_BE_ZERO ? b : a;
    if (b & MAY_BE_POINTER || a & NUMBERS)
        return MAY_BE_NUMBER;
    if (b == MAY_BE_ARGUMENT)
        return a == pointer_into(SPACE_GLOBAL) ? MAY_BE_ARGUMENT : a;
    return MAY_BE_ANYTHING;
}

static unsigned combine_kinds(unsigned left, unsigned right, unsigned (*combine)(unsigned, unsigned))
{
    unsigned kinds = 0;
    for (unsigned a = left; a; a &= a - 1)
        for (unsigned b = right; b; b &= b - 1)
            kinds |= combine(a & -a, b & -b);
    return kinds;
}

/* A pointer with the base of one of the two, and no offset. */
static Pointer based_on(Pointer a, Pointer b, unsigned kinds)
{
    Pointer stronger = b.base_kind > a.base_kind ? b : a;
    bool is_ambiguous = a.base_kind == b.base_kind && a.base != b.base;
    return (Pointer){is_ambiguous ? NULL : stronger.base, .kinds = kinds, .base_kind = stronger.base_kind};
}

bool pointer_join(Pointer *known, const Pointer *more)
{
    if (!more->kinds)
        return false;
    if (!known->kinds) {
        *known = *more;
        return true;
    }
    Pointer old = *known;
    *known = based_on(old, *more, old.kinds | more->kinds);
    if (old.base_kind == more->base_kind)
        known->base = old.base ? old.base : more->base;
    known->offset = old.offset;
    known->has_offset = old.has_offset && more->has_offset && old.offset == more->offset &&
                        old.base_kind == more->base_kind && old.base == more->base;
    return known->kinds != old.kinds || known->base != old.base || known->base_kind != old.base_kind ||
           known->has_offset != old.has_offset;
}

Pointer pointer_add(Pointer a, Pointer b)
{
    Pointer sum = based_on(a, b, combine_kinds(a.kinds, b.kinds, kind_of_sum));
    sum.has_offset = a.has_offset && b.has_offset && !(a.base_kind && b.base_kind);
    sum.offset = (int64_t)((uint64_t)a.offset + (uint64_t)b.offset);
    return sum;
}

static Pointer subtracted(Pointer a, Pointer b)
{
    unsigned kinds = combine_kinds(a.kinds, b.kinds, kind_of_difference);
    return a.base_kind > b.base_kind ? based_on(a, b, kinds) : (Pointer){.kinds = kinds};
}

/* A constant mask that keeps the high bits aligns a pointer, and one that clears them leaves a number. */
static Pointer masked(Pointer value, Pointer mask, unsigned bits)
{
    if (!mask.has_offset || mask.base_kind)
        return based_on(value, mask, (value.kinds | mask.kinds) & ~NUMBERS ? MAY_BE_ANYTHING : MAY_BE_NUMBER);
    bool aligns = bits && bits <= 64 && mask.offset >> (bits - 1) & 1;
    return aligns ? based_on(value, mask, value.kinds) : (Pointer){.kinds = MAY_BE_NUMBER};
}

/* The kinds and the base of the result. */
static Pointer apply_rule(const Operation *operation, const Pointer sources[])
{
    Pointer result = sources[0];
    switch (pointer_rule(operation->opcode)) {
    case POINTER_NEVER:
        return (Pointer){.kinds = MAY_BE_NUMBER};
    case POINTER_COPIED:
        return result;
    case POINTER_CONVERTED:
        result.kinds = has_modifier(operation, MOD_TO) && operation->space != SPACE_GLOBAL
                           ? MAY_BE_NUMBER
                           : pointer_into(operation->space);
        return result;
    case POINTER_CHOSEN:
        pointer_join(&result, &sources[1]);
        result.base = sources[0].base == sources[1].base ? result.base : NULL;
        return result;
    case POINTER_ADDED:
    case POINTER_BITS_ADDED:
        return pointer_add(sources[0], sources[1]);
    case POINTER_SUBTRACTED:
        return subtracted(sources[0], sources[1]);
    case POINTER_INDEXED:
        return pointer_add((Pointer){.kinds = MAY_BE_NUMBER}, sources[2]);
    case POINTER_MASKED:
        return masked(sources[0], sources[1], type_bits(operation->types[0]));
    default:
        return (Pointer){.kinds = MAY_BE_ANYTHING};
    }
}

/* Logic acts on the offset alone if it changes only bits that the base's alignment keeps clear. */
static bool spares_base(const Operation *operation, const Pointer sources[], Pointer result)
{
    PointerRule rule = pointer_rule(operation->opcode);
    if (!result.base_kind || (rule != POINTER_MASKED && rule != POINTER_BITS_ADDED))
        return true;
    uint64_t number = (uint64_t)sources[sources[0].base_kind != BASE_NONE].offset;
    return result.base && result.base_kind >= BASE_VARIABLE &&
           (rule == POINTER_MASKED ? ~number : number) < variable_alignment(result.base->declaration);
}

/* If the operation passes on the one base that it is given, the offset is its result on the offsets. */
Pointer compute_pointer(const Function *function, ValueId value, const Pointer sources[MOST_SOURCES])
{
    const Operation *operation = value_writer(function, value)->operation;
    Pointer result = apply_rule(operation, sources);
    PointerRule rule = pointer_rule(operation->opcode);
    if (result.base_kind && (rule == POINTER_COPIED || rule == POINTER_CONVERTED || rule == POINTER_CHOSEN))
        return result;
    Pointer inexact = {result.base, .kinds = result.kinds, .base_kind = result.base_kind};
    unsigned bases = 0;
    for (unsigned at = 0; at < MOST_SOURCES; at++) {
        if (!sources[at].has_offset)
            return inexact;
        bases += sources[at].base_kind != BASE_NONE;
    }
    Computation computation;
    if (bases != (result.base_kind != BASE_NONE) || !spares_base(operation, sources, result) ||
        !computation_of(function, value, &computation))
        return inexact;
    uint64_t offsets[MOST_SOURCES] = {0};
    uint64_t offset;
    for (unsigned at = 0; at < computation.source_count; at++)
        offsets[at] = (uint64_t)sources[at].offset & low_bits(source_bits(&computation, at));
    if (!compute_number(&computation, offsets, &offset))
        return inexact;
    result.offset = sign_extended(offset, computation.result_bits);
    result.has_offset = true;
    return result;
}

Space pointer_space(Pointer pointer)
{
    unsigned kinds = pointer.kinds & ~(MAY_BE_ZERO | MAY_BE_ARGUMENT);
    kinds |= pointer.kinds & MAY_BE_ARGUMENT ? pointer_into(SPACE_GLOBAL) : 0;
    bool is_one_space = kinds & MAY_BE_POINTER && !(kinds & (kinds - 1));
    return is_one_space ? (Space)__builtin_ctz(kinds) : SPACE_GENERIC;
}
