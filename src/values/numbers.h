/* What the exact results of meanings.def work on. Private to this folder. */
#pragma once

#include "values/meaning.h"

typedef enum {
    VARIANT_NONE,
#define VARIANT(name, opcode, condition, letters, exact) VARIANT_##name,
#include "values/meanings.def"
    VARIANT_COUNT
} Variant;

/* One thread's sources, with their upper bits clear. */
typedef struct {
    const Computation *computation;
    const Operation *operation;
    Type type; /* of the first source, or of its parts */
    unsigned bits;
    uint64_t sign; /* the sign bit of a signed integer, and else 0 */
    Comparison test;
    uint64_t a, b, c, d;
    bool is_undefined;
} Numbers;

/* The type of a packed type's parts. Any other type is its own. */
static inline Type part_type(Type type)
{
    static const Type parts[TYPE_COUNT] = {[TYPE_U16X2] = TYPE_U16,
                                           [TYPE_S16X2] = TYPE_S16,
                                           [TYPE_U8X4] = TYPE_U8,
                                           [TYPE_S8X4] = TYPE_S8,
                                           [TYPE_F32X2] = TYPE_F32};
    return parts[type] ? parts[type] : type;
}

static inline unsigned product_bits(const Operation *operation)
{
    return MIN(type_bits(operation->types[0]) << has_modifier(operation, MOD_WIDE), 64);
}

static inline bool has_either(const Operation *operation, Modifier one, Modifier other)
{
    return operation->modifiers & (MODIFIER_BIT(one) | MODIFIER_BIT(other));
}

static inline bool names_rounding(const Operation *operation)
{
    return has_either(operation, MOD_RN, MOD_RZ) || has_either(operation, MOD_RM, MOD_RP);
}

static inline bool rounds_to_whole(const Operation *operation)
{
    return has_either(operation, MOD_RNI, MOD_RZI) || has_either(operation, MOD_RMI, MOD_RPI);
}

static inline uint64_t undefined(Numbers *in)
{
    in->is_undefined = true;
    return 0;
}

/* The outcome of a test, after the operation's .and, .or or .xor with a predicate. */
static inline uint64_t combined(const Numbers *in, uint64_t holds, uint64_t predicate)
{
    return (uint64_t)in->test.table >> (4 * holds + 2 * (predicate & 1)) & 1;
}

/* The low bits of a number, as the integer that they are in the sources' type. */
static inline __int128 widened(const Numbers *in, uint64_t number)
{
    return (__int128)((number & low_bits(in->bits)) ^ in->sign) - in->sign;
}

/* The nearest number that the integer type holds, extended to 64 bits. */
static inline uint64_t saturated(Type type, __int128 number)
{
    __int128 most = low_bits(type_bits(type) - type_is_signed(type));
    __int128 least = type_is_signed(type) ? ~most : 0;
    return (uint64_t)CLAMP(number, least, most);
}
