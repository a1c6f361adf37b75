/* The files of one module that lie side by side under one stem: its PTX, its cubin, and Triton's JSON and IR.
 */
#pragma once

#include "input/triton.h"
#include "input/walk.h"

char *with_extension(const char *path, const char *extension);

/* Moves the cubin into the PTX's unit, if each is alone and they are for one SM number. */
bool siblings_join(InputUnit *ptx, InputUnit *cubin);

typedef struct Stem Stem;

typedef struct {
    InputUnit *unit;
    const Stem *stem; /* NULL unless it is a member by itself */
} WaitingUnit;

/* An archive is read once, so a member waits here for its siblings, and all that follows waits behind it. */
typedef struct {
    Walk *walk;
    InputVisitor *visit; /* these two are the walk's own */
    void *context;
    Arena arena;
    const char *folder;
    GHashTable *stems;
    VECTOR(WaitingUnit) units;
    size_t weight;
} Siblings;

/* Between these, it stands in for the walk's visitor. */
void siblings_begin(Siblings *siblings, Walk *walk);
void siblings_end(Siblings *siblings);

/* Takes over the unit of a member that is PTX or a cubin. */
void siblings_add_unit(Siblings *siblings, InputUnit *unit);
void siblings_add_triton_file(Siblings *siblings, const char *source, Text content);
