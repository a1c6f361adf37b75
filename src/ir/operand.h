/* An instruction's operands lie in one array, each followed by those that it holds. */
#pragma once

#include "base/text.h"

typedef enum {
    OPERAND_INTEGER,
    OPERAND_FLOAT,
    OPERAND_SINK, /* _ */
    OPERAND_NAME, /* one that nothing declares */
    /* These have an `id`. */
    OPERAND_REGISTER, /* its first input or, with OPERAND_WRITTEN, its first value */
    OPERAND_SPECIAL,  /* a Special */
    OPERAND_VARIABLE, /* among the function's variables */
    OPERAND_LABEL,    /* among the function's labels */
    OPERAND_FUNCTION, /* among the module's functions; NONE if only the calling body declares it */
    /* These hold the operands that follow them. */
    OPERAND_VECTOR,  /* {a, b} */
    OPERAND_ADDRESS, /* [a+4], [texture, {x, y}] */
    OPERAND_ELEMENT, /* array[index] */
    OPERAND_PAIR,    /* a|b */
    OPERAND_LIST,    /* (a, b) */
} OperandKind;

typedef enum {
    OPERAND_NEGATED = 1 << 0,   /* !p, or -a in a video instruction */
    OPERAND_UNSIGNED = 1 << 1,  /* an integer of type .u64 and not .s64 */
    OPERAND_SINGLE = 1 << 2,    /* a float written as 0f and eight digits */
    OPERAND_WRITTEN = 1 << 3,   /* a register that the instruction writes and does not read */
    OPERAND_DISPLACED = 1 << 4, /* a name with a constant added */
} OperandFlag;

/* 1 to 4 stand for .x to .w and .r to .a. */
enum {
    SELECTOR_NONE = 0,
    SELECTOR_X = 1,
    SELECTOR_Y = 2,
    SELECTOR_Z = 3,
    SELECTOR_W = 4,
    SELECTOR_OTHER = 5, /* .b0, .h1 and the like */
};

typedef struct {
    uint8_t kind; /* OperandKind */
    uint8_t flags;
    uint8_t selector;
    uint8_t registers; /* how many an OPERAND_REGISTER stands for: more than 1 if it is a whole vector */
    uint32_t offset;   /* of its place in the input */
    uint32_t nested;   /* how many of the operands after this one are inside it, at any depth */
    uint32_t id;
    union {
        uint32_t reg;  /* of a register: its first, among the function's registers */
        uint32_t name; /* of any other symbol: among the function's names */
    };
    union {
        int64_t value; /* of an integer, or the constant added to a name */
        double real;
    };
} Operand;

typedef struct {
    Operand *begin, *end;
} Operands;

static inline Operands operand_children(const Operand *operand)
{
    Operand *first = (Operand *)operand + 1;
    return (Operands){first, first + operand->nested};
}

/* Visits the outermost operands of a range. */
#define OPERAND_EACH(operand, range) \
    for (Operand *operand = (range).begin; operand < (range).end; operand += 1 + operand->nested)

/* The outermost operand at `index`, or NULL. */
static inline const Operand *operands_at(Operands operands, uint32_t index)
{
    OPERAND_EACH (operand, operands)
        if (index-- == 0)
            return operand;
    return NULL;
}

static inline uint32_t operands_count(Operands operands)
{
    uint32_t count = 0;
    OPERAND_EACH (operand, operands)
        count++;
    return count;
}
