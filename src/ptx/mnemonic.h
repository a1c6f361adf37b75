/* What an instruction's name says. Each spelling is decoded once; analyses never look at its text. */
#pragma once

#include "base/interner.h"
#include "base/space.h"
#include "ptx/types.h"

/* Every operand that is not written is read, and so is every register inside an address. */
typedef enum {
    WRITES_NOTHING,
    WRITES_FIRST,
    WRITES_FIRST_TWO,
    WRITES_UPDATED, /* the first operand, which it also reads */
    WRITES_LEADING, /* all operands before the first address */
    WRITES_RESULTS, /* a call's first operand, if it is in parentheses */
} Writes;

/* What can make a result differ between the threads of a warp that execute the instruction together. */
typedef enum {
    VARIES_WITH_INPUTS, /* a pure function */
    VARIES_WITH_TIME,   /* its inputs, but the same inputs may give another result later */
    VARIES_WITH_MEMORY, /* as with time, and by lane where each thread has its own memory */
    VARIES_WITH_MASK,   /* only its last operand, the member mask */
    VARIES_AS_SHUFFLE,
    VARIES_AS_ELECTION,
    VARIES_BY_LANE,
    VARIES_NEVER,
} Variance;

typedef enum {
    EFFECT_NONE,
    EFFECT_LOAD,
    EFFECT_STORE,
    EFFECT_ATOMIC,
    EFFECT_COPY,
    EFFECT_BARRIER,
    EFFECT_MULTIPLY,
    EFFECT_CALL,
    /* These end a block. */
    EFFECT_JUMP,
    EFFECT_TABLE_JUMP,
    EFFECT_RETURN,
    EFFECT_EXIT,
} Effect;

typedef enum {
    TRAIT_READS_CARRY = 1 << 0,
    TRAIT_MOVES = 1 << 1, /* it passes values on without computing with them */
    TRAIT_SIZED = 1 << 2, /* an operand gives the bytes moved */
    TRAIT_BULK = 1 << 3,  /* the tensor memory accelerator does the work */
    TRAIT_MATRIX_LOAD = 1 << 4,
    TRAIT_MATRIX_STORE = 1 << 5,
} Trait;

typedef enum {
#define OPCODE(id, name, writes, variance, effect, traits) OP_##id,
#include "ptx/opcodes.def"
#undef OPCODE
    OPCODE_COUNT
} Opcode;

typedef struct {
    const char *name;
    Writes writes;
    Variance variance;
    Effect effect;
    unsigned traits;
} OpcodeInfo;

extern const OpcodeInfo opcode_table[OPCODE_COUNT];

typedef enum {
#define MODIFIER(id, word) MOD_##id,
#include "ptx/modifiers.def"
#undef MODIFIER
    MODIFIER_COUNT
} Modifier;

typedef struct {
    uint32_t m, n, k; /* 0 where not given */
} Shape;

/* What follows .kind:: in a matrix multiply. */
typedef enum {
    MULTIPLY_KIND_NONE,
    MULTIPLY_KIND_F16,
    MULTIPLY_KIND_TF32,
    MULTIPLY_KIND_F8F6F4,
    MULTIPLY_KIND_I8,
    MULTIPLY_KIND_MXF8F6F4,
    MULTIPLY_KIND_MXF4,
    MULTIPLY_KIND_MXF4NVF4,
    MULTIPLY_KIND_COUNT
} MultiplyKind;

enum {
    MOST_TYPES = 6
};

typedef struct FormMatch FormMatch;

typedef struct {
    Text text;   /* ends in NUL */
    uint32_t id; /* dense within its table */
    Opcode opcode;
    OpcodeInfo info;
    uint64_t modifiers;
    Type types[MOST_TYPES]; /* in the order written; TYPE_NONE after the last */
    uint32_t type_count;
    Space space;        /* the first one named; ldmatrix and stmatrix always have SPACE_SHARED */
    Space second_space; /* the source of a copy */
    uint32_t vector;    /* 1 if there is no .vN */
    uint32_t repeat;    /* the N of .xN, else 1 */
    Shape shape;
    MultiplyKind multiply_kind;
    Arena *arena;           /* its table's */
    const FormMatch *forms; /* NULL until mnemonic_forms() is asked */
} Mnemonic;

static inline bool mnemonic_has(const Mnemonic *mnemonic, Modifier modifier)
{
    return mnemonic->modifiers >> modifier & 1;
}

static inline bool mnemonic_ends_block(const Mnemonic *mnemonic)
{
    return mnemonic->info.effect >= EFFECT_JUMP;
}

/* The spellings seen so far, by one thread. A zeroed table is empty. */
typedef struct {
    Arena arena;
    Interner spellings;
    VECTOR(Mnemonic *) mnemonics;
    IdVector tally_places; /* by id: its place among the tallies of the last tree that had it */
} MnemonicTable;

/* The result lasts as long as the table's arena. */
const Mnemonic *mnemonic_decode(MnemonicTable *table, Text text);

/* Takes the next dot-separated word off the front of `rest`. False if there is none left. */
bool mnemonic_next_word(Text *rest, Text *word);

/* The space that a word with no dot names, such as shared::cta or const[2]; SPACE_GENERIC if none. */
Space space_find(Text word);
