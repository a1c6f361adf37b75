/* What one operand of a form may be, once the instruction's modifiers are known. */
#pragma once

#include "ptx/forms/notation.h"
#include "ptx/words.h"

typedef enum {
    PATTERN_VALUE,    /* a register or a literal of `type`, or a vector of `length` of them */
    PATTERN_CONSTANT, /* an integer literal */
    PATTERN_POINTER,  /* a value of 32 or 64 bits */
    PATTERN_ADDRESS,  /* in `space` */
    PATTERN_BRACKETS, /* an address in no state space: tensor memory, a texture */
    PATTERN_TENSOR,   /* a tensor map and `length` coordinates */
    PATTERN_IMAGE,    /* a texture or surface, and coordinates */
    PATTERN_LABEL,
    PATTERN_SINK,
    PATTERN_ANY,
    PATTERN_REST, /* this operand and those after it are not checked */
} PatternKind;

/* In the order of their marks in the table: = ~ _ % & - . */
typedef enum {
    PATTERN_WRITTEN = 1 << 0,
    ALLOWS_WIDER = 1 << 1,
    ALLOWS_SINK = 1 << 2,
    ALLOWS_SPECIAL = 1 << 3,
    ALLOWS_SYMBOL = 1 << 4,
    ALLOWS_MINUS = 1 << 5,
    ALLOWS_SELECTOR = 1 << 6,
    ALLOWS_PAIR = 1 << 7,
    ALLOWS_BRACES = 1 << 8, /* around a scalar */
} PatternFlag;

enum {
    MOST_RANGES = 5
};

typedef struct Pattern Pattern;

struct Pattern {
    PatternKind kind;
    unsigned flags;
    Type type;
    Space space;
    uint32_t length; /* 0 for a scalar */
    bool optional;
    uint32_t range_count; /* if not 0, an integer literal must lie in one of the ranges */
    Range ranges[MOST_RANGES];
    const Pattern *alternative;
};

typedef VECTOR(Pattern) Patterns;

/* Reads a form's operands, for a mnemonic that fits the form. */
Patterns patterns_read(Arena *arena, Text text, const Operation *operation);
