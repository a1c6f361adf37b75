/* The types that instructions and declarations name. */
#pragma once

#include "base/text.h"

typedef enum {
    TYPE_NONE,
#define TYPE(id, name, bits, class) TYPE_##id,
#include "ir/types.def"
#undef TYPE
    TYPE_COUNT
} Type;

typedef enum {
    CLASS_NONE,
    CLASS_PREDICATE,
    CLASS_BITS,
    CLASS_UNSIGNED,
    CLASS_SIGNED,
    CLASS_FLOAT,
    CLASS_PACKED, /* several integers in one value */
    CLASS_OPAQUE,
} TypeClass;

typedef struct {
    const char *name; /* with no dot */
    uint32_t bits;
    TypeClass class;
} TypeInfo;

extern const TypeInfo type_table[TYPE_COUNT];

static inline uint32_t type_bits(Type type)
{
    return type_table[type].bits;
}

static inline bool type_is_signed(Type type)
{
    return type_table[type].class == CLASS_SIGNED;
}

static inline bool type_is_float(Type type)
{
    return type_table[type].class == CLASS_FLOAT;
}

static inline bool type_is_integer(Type type)
{
    TypeClass class = type_table[type].class;
    return class == CLASS_BITS || class == CLASS_UNSIGNED || class == CLASS_SIGNED;
}
