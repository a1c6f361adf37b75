/* What a module declares. It never changes once built, so the threads that work on its functions share it. */
#pragma once

#include "base/diagnostic.h"
#include "base/interner.h"
#include "base/launch.h"
#include "ir/operation.h"

typedef struct {
    Text name;
    uint32_t offset; /* of its declaration in the input */
    Space space;
    Type type;         /* TYPE_NONE for a .struct */
    uint32_t vector;   /* 1 for a scalar */
    uint32_t align;    /* 0 if not given */
    uint32_t range;    /* the N of name<N>, else NONE */
    uint64_t elements; /* the product of its dimensions: 1 if it has none, 0 if one is left out */
    bool is_array;
    bool is_extern;
    bool is_pointer; /* a parameter marked .ptr */
    Space pointee;
} Variable;

/* In bytes; saturates, and is 0 for an unsized array or a type that is not known. */
uint64_t variable_size(const Variable *variable);
uint32_t variable_alignment(const Variable *variable);

/* A source file that locations name by its index. */
typedef struct {
    uint32_t index;
    Text path;            /* without escapes */
    uint64_t time, bytes; /* of the file when it was compiled; 0 if not recorded */
} FileEntry;

/* The strings that name inlined functions. */
typedef struct {
    VECTOR(char) bytes;
    Interner labels;
    IdVector label_offsets;
} DebugStrings;

/* A stretch of the input text. */
typedef struct {
    uint32_t begin, end;
    uint32_t line; /* of `begin` */
} Extent;

typedef struct {
    Text name;
    Place place; /* of .entry or .func */
    bool is_entry;
    bool is_external; /* .visible, .weak or .extern: other modules may call it */
    bool is_defined;  /* it has a body, or is damaged and may have had one */
    bool damaged;     /* outside its body; the body has diagnostics of its own */
    Extent body;      /* braces included; empty if there is none */
    uint32_t first_variable, result_count, parameter_count; /* among the module's: results, then parameters */
    LaunchBounds bounds;
} FunctionHeader;

typedef struct {
    uint32_t variable; /* among the module's variables, or NONE */
    uint32_t range;    /* likewise, for a declaration of the form name<N> */
    uint32_t function; /* among its functions, or NONE; the definition if there is one */
} Symbol;

typedef struct {
    Text text;          /* the whole input, in which offsets count */
    const char *target; /* that it is analysed for, which need not be the one that it names; or NULL */
    uint32_t pointer_bits;
    bool is_debug;       /* ptxas does not optimise it */
    bool is_relocatable; /* it is known to have been assembled for a later link */
    SPAN(const Variable) variables;
    SPAN(const FunctionHeader) functions; /* prototypes too */
    Interner names;
    VECTOR(Symbol) symbols; /* by name */
    Interner file_indices;  /* the bytes of each file's index */
    VECTOR(const FileEntry *) files;
    const DebugStrings *debug_strings;
} Module;

/* All NONE if the module does not declare the name. */
Symbol module_find(const Module *module, Text name);

/* NULL if no .file has this index. */
const FileEntry *module_file(const Module *module, uint32_t index);

/* The debug string that starts so far past a label; NULL data if there is none. */
Text module_debug_string(const Module *module, Text label, uint32_t offset);

static inline Parameter parameter_of(const Variable *variable)
{
    bool is_integer = type_table[variable->type].class == CLASS_SIGNED ||
                      type_table[variable->type].class == CLASS_UNSIGNED;
    return (Parameter){variable_size(variable), is_integer && !variable->is_array};
}
