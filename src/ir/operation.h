/* What an instruction does, apart from its operands. The front end decodes each distinct one once. */
#pragma once

#include "base/space.h"
#include "ir/types.h"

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
    /* These order other operations, and move no data of their own. */
    EFFECT_WAIT,   /* for asynchronous operations, for an mbarrier's phase or for the warp's other lanes */
    EFFECT_COMMIT, /* closes a group of asynchronous operations, which can then be waited for */
    EFFECT_ARRIVE, /* counts towards an mbarrier's phase */
    EFFECT_FENCE,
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
    TRAIT_ROW_ADDRESSES = 1 << 6, /* each of the first lanes gives the address of one row of a matrix */
    TRAIT_SELECTS = 1 << 7,       /* some sources choose which of the others make the result */
    TRAIT_WGMMA = 1 << 8, /* it starts or orders a warpgroup's asynchronous multiplies, and nothing else */
    /* These describe ptxas. */
    TRAIT_KEEPS_ALIGNMENT = 1 << 9, /* it knows the result's low zeros from those of the sources */
    TRAIT_PINS_SHARED = 1 << 10,    /* it moves no shared access across this, whatever the effect */
    TRAIT_MAY_BE_CALL = 1 << 11,    /* it makes a call of the exact floating-point and the 64-bit forms */
    /* Which threads must run it together. */
    TRAIT_ALIGNED = 1 << 12,   /* the whole warp, as if it said .aligned */
    TRAIT_WARPGROUP = 1 << 13, /* all four warps of a warpgroup */
} Trait;

typedef enum {
#define OPCODE(id, name, writes, variance, effect, traits) OP_##id,
#include "ir/opcodes.def"
#undef OPCODE
    OPCODE_COUNT
} Opcode;

typedef enum {
#define MODIFIER(id, word) MOD_##id,
#include "ir/modifiers.def"
#undef MODIFIER
    MODIFIER_COUNT
} Modifier;

/* Arenas align to 8 bytes. */
typedef unsigned __int128 ModifierSet __attribute__((aligned(8)));

#define MODIFIER_BIT(modifier) ((ModifierSet)1 << (modifier))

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

typedef struct {
    Text mnemonic; /* as reports show it; ends in NUL */
    uint32_t id;   /* dense among those that one thread has decoded */
    Opcode opcode;
    Writes writes;
    Variance variance;
    Effect effect;
    unsigned traits;
    ModifierSet modifiers;
    Type types[MOST_TYPES]; /* in the order written; TYPE_NONE after the last */
    uint32_t type_count;
    Space space;        /* the first one named; ldmatrix and stmatrix always have SPACE_SHARED */
    Space second_space; /* the source of a copy */
    uint32_t vector;    /* 1 if there is no .vN */
    uint32_t repeat;    /* the N of .xN, else 1 */
    Shape shape;        /* of a multiply or a matrix; or the lanes and the bits that tcgen05 moves */
    MultiplyKind multiply_kind;
    uint32_t block_group; /* the N of .cta_group::N, or 0 */
} Operation;

/* Each opcode's row of opcodes.def, as an operation with no modifiers. */
extern const Operation opcode_table[OPCODE_COUNT];

static inline bool has_modifier(const Operation *operation, Modifier modifier)
{
    return operation->modifiers >> modifier & 1;
}

static inline bool tests_equality(const Operation *comparison)
{
    return has_modifier(comparison, MOD_EQ) || has_modifier(comparison, MOD_NE);
}

/* True for a load, a store, an atomic and an asynchronous copy. */
static inline bool names_access(const Operation *operation)
{
    return operation->effect >= EFFECT_LOAD && operation->effect <= EFFECT_COPY;
}

/* True for memory accesses, barriers, matrix multiplies, calls and jumps. */
static inline bool moves_data_or_control(const Operation *operation)
{
    return operation->effect >= EFFECT_LOAD;
}

static inline bool ends_block(const Operation *operation)
{
    return operation->effect >= EFFECT_JUMP;
}

enum {
    NO_SCOREBOARD = 7
};

/* How ptxas has scheduled a machine instruction. A result whose latency is not fixed sets a scoreboard, for
   which its readers wait. */
typedef struct {
    uint16_t stall : 4;      /* the cycles before its warp may issue the next instruction */
    uint16_t scoreboard : 3; /* that it sets */
    uint16_t awaited : 6;    /* a bit for each scoreboard */
    uint16_t pending : 3;    /* of a DEPBAR: the latest groups that it does not wait for, up to 7 */
} Control;

/* The special registers, such as %tid. */
typedef enum {
#define SPECIAL(id, name, type, vector, numbered, variance) SPECIAL_##id,
#include "ir/specials.def"
#undef SPECIAL
    SPECIAL_COUNT
} Special;

typedef struct {
    const char *name;
    Type type;
    uint32_t vector;
    uint32_t numbered;
    Variance variance;
} SpecialInfo;

extern const SpecialInfo special_table[SPECIAL_COUNT];

/* True for %tid, %laneid and the lane masks. */
static inline bool names_thread(Special special)
{
    return special <= SPECIAL_LANEMASK_GT;
}
