/* A module's names. Once built they never change, so the threads that work on its functions share them. */
#pragma once

#include "ptx/syntax.h"

typedef struct {
    uint32_t variable; /* among the module tree's variables, or NONE */
    uint32_t range;    /* likewise, for a declaration of the form name<N> */
    uint32_t function; /* among its functions, or NONE; the definition if there is one */
} Symbol;

/* A bit for each of a function's first parameters. */
typedef uint64_t ParameterSet;

/* What holds of a function because of the others that it calls, or that call it. */
typedef struct {
    uint8_t needs;      /* of its own instructions and its callees'; see analyses/lint/needs.h */
    bool reads_tid_y_z; /* it does, or so does some other part of a kernel that runs it */
} CallTraits;

typedef struct {
    const ModuleSyntax *syntax;
    const char *target; /* that it is analysed for, which need not be its .target; or NULL */
    Interner names;
    VECTOR(Symbol) symbols; /* by name */
    Interner file_indices;  /* the bytes of each .file's index */
    VECTOR(const FileEntry *) files;
    bool requires_shapes;          /* some kernel has .reqntid */
    bool is_relocatable;           /* it is known to have been assembled for a later link */
    const CallTraits *call_traits; /* by the tree's functions; NULL if no device function has any */
    /* By the tree's functions: the parameters that every call makes uniform. NULL if none is known to be. */
    const ParameterSet *uniform_parameters;
} Module;

Module module_build(Arena *arena, const ModuleSyntax *syntax);

/* All NONE if the module does not declare the name. */
Symbol module_find(const Module *module, Text name);

static inline CallTraits module_call_traits(const Module *module, uint32_t function)
{
    return module->call_traits && function != NONE ? module->call_traits[function] : (CallTraits){0};
}

/* NULL if no .file has this index. */
const FileEntry *module_file(const Module *module, uint32_t index);

/* The name of the inlined function that a .loc stands in; empty if it is not given. */
Text module_inlined_name(const Module *module, const Loc *loc);
