/* A set of a thread's general registers in machine code. A zeroed one is empty. */
#pragma once

#include "base/bitset.h"

enum {
    MACHINE_REGISTERS = 256,
    STACK_POINTER_REGISTER = 1,
};

typedef struct {
    uint64_t words[MACHINE_REGISTERS / 64];
} RegisterSet;

/* Both of these take any number, and one that is no real register's is in no set. */
static inline bool register_set_has(const RegisterSet *set, uint32_t reg)
{
    return reg < MACHINE_REGISTERS && bitset_has((Bitset){(uint64_t *)set->words}, reg);
}

static inline void register_set_add(RegisterSet *set, uint32_t reg)
{
    if (reg < MACHINE_REGISTERS)
        bitset_add((Bitset){set->words}, reg);
}

/* The least member that is not below `from`, or MACHINE_REGISTERS. */
static inline uint32_t register_set_next(const RegisterSet *set, uint32_t from)
{
    return bitset_next((Bitset){(uint64_t *)set->words}, from, MACHINE_REGISTERS);
}

#define REGISTER_EACH(reg, set)                                             \
    for (uint32_t reg = register_set_next(set, 0); reg < MACHINE_REGISTERS; \
         reg = register_set_next(set, reg + 1))

static inline uint32_t register_set_count(const RegisterSet *set)
{
    uint32_t count = 0;
    for (size_t at = 0; at < G_N_ELEMENTS(set->words); at++)
        count += (uint32_t)__builtin_popcountll(set->words[at]);
    return count;
}

static inline RegisterSet register_set_union(RegisterSet a, RegisterSet b)
{
    for (size_t at = 0; at < G_N_ELEMENTS(a.words); at++)
        a.words[at] |= b.words[at];
    return a;
}

static inline RegisterSet register_set_intersection(RegisterSet a, RegisterSet b)
{
    for (size_t at = 0; at < G_N_ELEMENTS(a.words); at++)
        a.words[at] &= b.words[at];
    return a;
}
