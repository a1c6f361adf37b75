/* What each name means at the current point of a body. A declaration costs the same whatever its range,
   because registers are numbered as they are first used. Private to this folder. */
#pragma once

#include "base/id_map.h"
#include "ir/function.h"

/* What a name refers to: an OperandKind with its id; for a register, that of its first element. */
typedef struct {
    OperandKind kind;
    uint32_t id;
} Referent;

/* One declaration of a name, or of a range such as %r<100>. Indices of bindings start at 1, and 0 is none. */
typedef struct {
    uint32_t name;
    uint32_t shadowed; /* the binding of the same name and sort that this one hides */
    Referent referent; /* a register's id is NONE until it is first used */
    Register reg;      /* what its registers have in common; for other variables, only the declaration */

    /* Of a range. */
    uint32_t size;       /* NONE if this is no range */
    RegisterId *members; /* by number, NONE until first used; NULL if the range is too large for an array */
    uint32_t wider;      /* the nearest range that it hides and that holds more names */
    uint32_t leap, rank; /* further along that chain, as in Myers's skew-binary lists; the chain's length */
} Binding;

typedef struct {
    uint32_t binding;       /* the innermost that declares this name */
    uint32_t range;         /* the innermost that declares this name with a range */
    Referent outside;       /* in the module; of kind OPERAND_INTEGER until it is looked up */
    bool has_single_member; /* it is the stem of a name such as %r1 that was declared on its own */
    uint32_t last_early;    /* among the uses that wait for a label, from 1; 0 if there is none */
    uint32_t last_resolved; /* the offset of the last use that was resolved */
} NameState;

/* A family is a range of scalar registers whose stem is % and one or two small letters. */
enum {
    FAMILY_COUNT = 32 * 32
};

/* `second` is 0 if the stem has one letter. */
static inline uint32_t family_index(char first, char second)
{
    return (first & 31) * 32 + (second & 31);
}

typedef struct {
    Arena *arena;
    Function *function;
    Interner *names;
    VECTOR(NameState) states; /* by name */
    VECTOR(Binding) bindings;
    IdVector active; /* the bindings in force, with NONE where each scope starts */
    /* The binding in force for each family, or 0 if its names have to be looked up one by one. */
    uint32_t families[FAMILY_COUNT];
    bool has_bare_ranges;      /* whose stem does not start with % */
    uint32_t array_room;       /* for the members of ranges; it keeps memory in proportion to the text */
    IdMap large_range_members; /* by range and number */
} Scopes;

/* Starts with one scope open, for the parameters. */
void scopes_start(Scopes *scopes, Arena *arena, Function *function, Interner *names);
NameState *scopes_state(Scopes *scopes, uint32_t name);
void scopes_open(Scopes *scopes);
void scopes_close(Scopes *scopes);

/* Returns the variable's name. */
uint32_t scopes_declare_variable(Scopes *scopes, const Variable *variable, DeclaredWhere where);
void scopes_declare(Scopes *scopes, uint32_t name, Referent referent);

/* Of kind OPERAND_NAME if nothing declares it. */
Referent scopes_resolve(Scopes *scopes, uint32_t name);

/* Adds one of the binding's registers, or one element of it. */
static inline RegisterId scopes_add_scalar(Scopes *scopes, const Binding *binding, Text name)
{
    Function *function = scopes->function;
    VECTOR_PUSH(scopes->arena, function->registers, binding->reg);
    VECTOR_LAST(function->registers).name = name;
    return function->registers.count - 1;
}
