/* Works out what --annotate puts beside each line of the source, of the PTX or of the machine code. */
#pragma once

#include "render/explain/explain.h"

/* X(id, letter, JSON name, legend) */
#define MARKS(X)                                       \
    X(PEAK, '^', "peak", "the peak")                   \
    X(SPILL, 'S', "spill", "spills")                   \
    X(DIVERGENT, 'D', "divergent", "divergent branch") \
    X(UNCOALESCED, 'U', "uncoalesced", "uncoalesced")  \
    X(CONFLICT, 'B', "bank_conflict", "bank conflict") \
    X(LOCAL, 'L', "local", "local memory")             \
    X(TENSOR, 'T', "tensor", "tensor cores")           \
    X(BUDGET, 'R', "setmaxnreg", "setmaxnreg")         \
    X(FINDING, '!', "finding", "finding")

typedef enum {
#define X(id, ...) MARK_##id,
    MARKS(X)
#undef X
    MARK_COUNT
} Mark;

typedef struct {
    char letter;
    const char *name, *legend;
} MarkInfo;

extern const MarkInfo mark_table[MARK_COUNT];

/* A source line's figures include those of the code that is inlined at it. */
typedef struct {
    uint32_t line; /* in machine code, an address */
    Text text;
    uint32_t instructions;
    uint32_t live; /* the most registers that are live before any of them */
    uint32_t held; /* registers that it made and that are live at the peak */
    uint32_t spills;
    uint32_t loop_depth;
    unsigned marks; /* a bit for each Mark */
    VECTOR(const Finding *) findings;
    /* These are for a line of code, and not of source. */
    const char *label; /* of the block that it starts, or NULL */
    const SourceLocation *source;
    const ListedInstruction *instruction;
} AnnotatedLine;

/* Holds all of the code, or those lines of one source file that have code and a few around them. */
typedef struct {
    const char *path;
    const SourceFile *file; /* NULL for the code */
    bool is_stale;          /* the PTX names lines past the file's end */
    VECTOR(AnnotatedLine) lines;
} AnnotatedFile;

typedef struct {
    VECTOR(AnnotatedFile) files;        /* the kernel's own file first */
    VECTOR(const SourceFile *) missing; /* the user's files that cannot be quoted */
} Annotation;

/* `code` is the function or its machine code, whichever is to give the registers. It must have a listing. */
Annotation annotate(Arena *arena, const ExplainRequest *request, const FunctionResult *code);
