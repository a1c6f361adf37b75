/* What is known of a value as a pointer: the state spaces that it may point into, its base and its offset. A
   number is a pointer with no base, so its offset is the number itself. */
#pragma once

#include "values/meaning.h"

/* A set of these. A generic pointer into a space is 1 << its Space. */
enum {
    MAY_BE_ANYTHING = 1 << SPACE_GENERIC,
    MAY_BE_POINTER = (1 << MEMORY_SPACE_COUNT) - 1 - MAY_BE_ANYTHING,
    MAY_BE_ARGUMENT = 1 << MEMORY_SPACE_COUNT, /* of a kernel: a global pointer, or else a number */
    MAY_BE_NUMBER = MAY_BE_ARGUMENT << 1,      /* or an address within a space other than global */
    MAY_BE_ZERO = MAY_BE_ARGUMENT << 2,        /* as a pointer, this is never followed */
};

/* Where two meet, the later in this list is taken for the base, and the other for an offset. */
typedef enum {
    BASE_NONE,
    BASE_ARGUMENT, /* the pointer that a kernel's parameter holds */
    BASE_VARIABLE, /* the address of a variable that threads share */
    BASE_PRIVATE,  /* the address of a local variable or of a parameter */
} BaseKind;

/* A zeroed one stands for no value at all, as in a register that nothing has written. */
typedef struct Pointer {
    /* NULL if an operation had two to choose from. Other paths may bring another base, or none. */
    const FunctionVariable *base;
    int64_t offset; /* only if `has_offset` */
    uint16_t kinds;
    uint8_t base_kind; /* BaseKind */
    bool has_offset;   /* the offset is the same constant on every path */
} Pointer;

/* The bit of a generic pointer into the space. */
static inline unsigned pointer_into(Space space)
{
    return space <= SPACE_PARAM ? 1U << space : MAY_BE_ANYTHING;
}

/* Widens what is known so that it also covers `more`. True if that changes it. */
bool pointer_join(Pointer *known, const Pointer *more);
Pointer pointer_add(Pointer a, Pointer b);

/* A value that an instruction writes, given its source operands. Those that it lacks must be the number 0. */
Pointer compute_pointer(const Function *function, ValueId value, const Pointer sources[MOST_SOURCES]);

/* The space that a generic pointer must point into; SPACE_GENERIC if that is not known. */
Space pointer_space(Pointer pointer);
