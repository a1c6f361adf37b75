/* Compares the instruction mixes of machine code. */
#pragma once

#include "gate/comparison.h"

typedef struct {
    double count;
    bool is_upper_bound; /* a baseline left the opcode out, so this is the most that it can have been */
} OpcodeCount;

typedef struct {
    const char *opcode;
    OpcodeCount old, new;
} OpcodeChange;

/* The largest change comes first. */
typedef VECTOR(OpcodeChange) OpcodeChanges;

/* The opcodes of the two hot loops. */
OpcodeChanges compare_hot_loops(Arena *arena, const HotLoop *old, const HotLoop *new);

/* The opcodes of all the functions that have them on both sides, which those of a baseline do not. */
OpcodeChanges compare_opcodes(Arena *arena, const Comparison *comparison);

/* True if both hot loops are known, and they differ in size or in a count that both sides have. */
bool has_other_hot_loop(const Verdict *verdict);

/* "LDG 4 → 16, F2F at most 1 → 8", for the first `most` that changed. It may be empty. */
const char *describe_opcode_changes(Arena *arena, OpcodeChanges changes, unsigned most);
