/* Reads what ptxas allocated from a cubin: bytes in, plain data out. Safe on any bytes and on any thread. */
#pragma once

#include "results/results.h"

/* A kernel, or a device function with code of its own. Figures that the cubin lacks are UNKNOWN. */
typedef struct {
    const char *name;
    bool is_entry;
    bool is_free_of_dynamic_shared; /* false where the cubin does not tell */
    bool uses_tensor_memory;
    bool is_skimmed; /* the pipeline sets it */
    Linkage linkage;
    LaunchBounds bounds; /* max_registers is the cap in force, whatever set it; min_blocks is not recorded */
    uint64_t parameter_signature; /* the sum of parameter_signature() over a kernel's parameters */
    bool has_large_parameters;    /* whose records are of another form, and are not in that sum */
    double registers;
    double stack_bytes; /* a kernel's includes its callees' */
    double frame_bytes;
    bool has_alloca;            /* in its own code or a callee's */
    bool has_unbounded_stack;   /* so stack_bytes is UNKNOWN */
    double total_frame_bytes;   /* of such a kernel and its callees, each once */
    double static_shared_bytes; /* without the kilobyte that sm_90 and later reserve */
    double constant_bytes;
    double barriers_used;
    double code_bytes;
    uint64_t code_hash; /* with PART_BODY_HASH or PART_CODE_HASH, else 0 */
    double spill_instructions;
    SpillSites spills;
} CubinFunction;

/* A copy of a device function inside the code of a kernel that calls it. */
typedef struct {
    const char *name;
    double frame_bytes;
    bool is_uncounted; /* the kernel's stack has no bound, so only this tells of the frame */
} FoldedCallee;

typedef struct {
    const char *target;
    Toolchain toolchain;
    bool relocatable;
    VECTOR(CubinFunction) functions;
    VECTOR(FoldedCallee) folded;
} Cubin;

static inline uint64_t parameter_signature(uint32_t ordinal, uint64_t size)
{
    return (size + 1) * (ordinal + size + 1) * (ordinal + 1);
}

/* By the first 20 bytes. */
bool is_cubin(Text bytes);

/* Everything that `cubin` points to is in the arena. Returns false if nothing could be read; whatever was
   wrong joins the diagnostics either way. */
bool cubin_read(Text bytes, ResultParts parts, Arena *arena, Cubin *cubin, Diagnostics *diagnostics);

/* Only the target; NULL if the cubin is corrupt. */
const char *cubin_target(Text bytes, Arena *arena);

/* The PTX that -lineinfo or -G left in the cubin, with its .loc and .file directives rebuilt from the line
   tables; NULL if there is none. A linked cubin's has a header for each file that went into it. */
GBytes *cubin_embedded_ptx(Text bytes);
