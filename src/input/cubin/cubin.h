/* Reads from a cubin what ptxas allocated. These functions are safe on any bytes and on any thread. */
#pragma once

#include "base/machine_code.h"
#include "results/results.h"

/* A kernel, or a device function with code of its own. Figures that the cubin lacks are UNKNOWN. */
typedef struct {
    const char *name;
    bool is_entry;
    bool is_free_of_dynamic_shared; /* false where the cubin does not tell */
    bool uses_tensor_memory;
    bool is_ptx_skipped;   /* the pipeline sets it */
    bool has_damaged_code; /* the pipeline may set it too */
    Linkage linkage;
    LaunchBounds bounds; /* max_registers is the cap in force, whatever set it; min_blocks is not recorded */
    uint64_t parameter_signature; /* the sum of parameter_signature() over a kernel's parameters */
    bool has_large_parameters;    /* their records have another form, and are not in that sum */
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
    uint32_t section, symbol;
    MachineCode code;             /* its bytes last only as long as the cubin's */
    FunctionResult *machine_code; /* the pipeline sets it */
} CubinFunction;

/* A folded callee is a copy of a device function that ptxas put inside the code of a kernel that calls it. */
typedef struct {
    const char *name;
    const char *kernel;
    double frame_bytes;
    bool is_uncounted; /* the kernel's stack has no bound, so this frame is in no other figure */
} FoldedCallee;

typedef struct {
    uint32_t section, offset;
    uint32_t order;
    const SourceLocation *location; /* NULL where a run of code ends */
} LineRow;

/* It is sorted by section and offset. */
typedef VECTOR(LineRow) LineTable;

typedef struct {
    Text bytes; /* those that it was read from, which it does not own */
    const char *target;
    Toolchain toolchain;
    bool relocatable;
    VECTOR(CubinFunction) functions;
    VECTOR(FoldedCallee) folded;
    LineTable lines; /* read only if there are spills, or with PART_LINE_TABLE */
} Cubin;

static inline uint64_t parameter_signature(uint32_t ordinal, uint64_t size)
{
    return (size + 1) * (ordinal + size + 1) * (ordinal + 1);
}

/* It needs only the first 20 bytes. */
bool is_cubin(Text bytes);

/* Everything that `cubin` points to is put in the arena. Returns false if nothing could be read. Whatever was
   wrong is added to the diagnostics in either case. */
bool cubin_read(Text bytes, ResultParts parts, Arena *arena, Cubin *cubin, Diagnostics *diagnostics);

/* Where the instruction at that address comes from; NULL if the line table does not say. */
const SourceLocation *cubin_source_at(const Cubin *cubin, const CubinFunction *function, uint32_t address);

/* Reads only the target. NULL if the cubin is corrupt. */
const char *cubin_target(Text bytes, Arena *arena);

/* The PTX that -lineinfo or -G left in the cubin, with its .loc and .file directives rebuilt from the line
   tables, or NULL if there is none. In a linked cubin, it has a module header for each file that was
   linked. */
GBytes *cubin_embedded_ptx(Text bytes);

/* Sets the PTX line of each instruction in the listing of a function's machine code, if the cubin holds its
   PTX. If `entry_line` is not 0, lines are numbered so that the kernel's .entry has that number. */
void cubin_find_ptx_lines(const Cubin *cubin, const CubinFunction *function, uint32_t entry_line,
                          Listing *listing, Arena *arena);

/* True for the functions that the driver supplies, which stay undefined even in linked code. */
bool is_system_call(const char *name);
