/* A kernel and the functions that it calls, prepared for running. It does not depend on the launch. */
#pragma once

#include "base/bitset.h"
#include "base/id_map.h"
#include "results/location.h"
#include "values/meaning.h"
#include "values/request.h"

/* An instruction, numbered through all of a program's routines. */
typedef uint32_t Site;

/* Where a warp keeps a value. Each value's own slot has its id. */
typedef uint32_t Slot;

/* What an instruction, a region or a routine does, as far as it decides how the executor may run it. */
typedef enum {
    BEHAVIOUR_ACCESSES = 1 << 0,     /* memory, in a way that is checked or counted */
    BEHAVIOUR_SHARES = 1 << 1,       /* it may touch shared memory */
    BEHAVIOUR_COLLECTIVE = 1 << 2,   /* the lanes of a warp run it together */
    BEHAVIOUR_SYNCS_WARP = 1 << 3,   /* it orders memory within a warp */
    BEHAVIOUR_SYNCS = 1 << 4,        /* it orders memory between warps, or waits for a copy */
    BEHAVIOUR_ASYNC_PROXY = 1 << 5,  /* it starts work that reaches memory through the asynchronous proxy */
    BEHAVIOUR_USES_CLUSTER = 1 << 6, /* it may reach another block of its cluster */
    BEHAVIOUR_POLLS = 1 << 7,        /* it reads memory that another thread may be about to change */
} Behaviour;

/* How much of a value is computed. Most of a kernel's arithmetic decides no address and no branch. */
typedef enum {
    TRACK_NOTHING,
    TRACK_INTEGERS,   /* it is stored and may come back as an index, but a float in it is not followed */
    TRACK_NAME,       /* enough to tell whether two values are the same */
    TRACK_DEFINITION, /* enough to find an example in which it has some value */
} Tracking;

typedef enum {
    SLICE_ADDRESSES, /* what decides the addresses and the synchronisation */
    SLICE_DATA,      /* and what is stored */
    SLICE_BRANCHES,  /* the addresses and every branch, for counting */
    SLICE_KIND_COUNT
} SliceKind;

/* The part of a routine that is run. */
typedef struct {
    uint8_t *tracking;    /* by value */
    IdLists instructions; /* by block, without the one that ends it */
    IdLists phis;         /* by block */
    Bitset branches;      /* the blocks whose branch matters; any other goes straight to its post-dominator */
    Bitset accumulator_readers; /* the instructions that read the result of a wgmma */
    bool has_accumulators;
    uint8_t followed_spaces; /* a bit for each in which what is stored may come to matter */
} Slice;

/* A use outside a loop reads a copy that was made on leaving the loop, since a thread that may have left also
   goes round again. */
typedef struct {
    ValueId value;
    Slot from, to;
} Escape;

typedef struct Formula Formula;

typedef struct {
    const Function *function;
    uint32_t index; /* among the program's routines */
    Site first_site;
    unsigned behaviour;  /* its callees' too */
    uint8_t *behaviours; /* by instruction; a call has its callee's */

    /* The path that is earliest in this order runs first, so the sides of a branch meet again, and a loop
       ends before anything after it starts. */
    BlockOrder order;
    unsigned *loop_behaviours;
    uint16_t *regions; /* by block: see region_behaviour() */
    uint8_t *sources;  /* by instruction: see stored_sources() */
    Bitset malformed;  /* the instructions that are too far from any valid one to be run */
    Bitset fatal;      /* the blocks that lead only to a trap or a failed assertion */

    Slot *slots;         /* by input */
    Slot *pending_slots; /* by value: where a loop's phi waits for the next iteration */
    Slot first_result_slot;
    uint32_t result_count; /* of its .reg results */
    uint32_t slot_count;
    VECTOR(Escape) escapes;
    IdLists loop_escapes;

    uint32_t *objects;        /* by variable */
    const Formula **formulas; /* by value, once it has been computed */
    Slice *slices[SLICE_KIND_COUNT];
} Routine;

/* A variable, or the buffer behind a pointer that the kernel is given. */
typedef struct {
    Space space;
    const Variable *variable; /* for a buffer, the parameter */
    uint64_t base, size;
    uint32_t parameter, field; /* of a kernel's parameter or a buffer; else NONE */
    bool is_dynamic;           /* the launch gives its size */
    bool is_buffer;
    bool is_argument; /* a .param variable that a caller declares */
    /* These are learnt by running, and hold for later runs. */
    bool is_written;
    bool is_realigned; /* the code looks at its address, so it may align it by hand */
} MemoryObject;

/* The object of a value that is not known to point into one. */
enum {
    NO_OBJECT = 0
};

/* How the executor gets at the functions of a module. */
typedef struct FunctionSource {
    /* The connected IR of a function, or NULL if it has no body that can be used. */
    const Function *(*load)(struct FunctionSource *source, uint32_t function);
    /* NULL if it is not known. */
    const SourceLocation *(*locate)(struct FunctionSource *source, const Function *function,
                                    InstructionId id);
    Merge (*merge)(struct FunctionSource *source, const Function *function, InstructionId id);
} FunctionSource;

typedef struct {
    Arena *arena;
    FunctionSource *source;
    const Module *module;
    VECTOR(Routine *) routines; /* the kernel is first */
    IdMap routine_ids;          /* by function */
    Site site_count;
    uint32_t sm_number;     /* 0 if it is not known */
    bool callees_cooperate; /* some function other than the kernel shares memory or synchronises */

    VECTOR(MemoryObject) objects;
    IdMap object_ids;        /* by declaration, and for buffers by field */
    IdVector shared_objects; /* in the order of their addresses */
    IdVector parameters;     /* the kernel's, as objects */
    IdVector regions;        /* the global objects, each of which has a region of addresses to itself */
    uint64_t dynamic_shared_base;
    unsigned region_bits;
} KernelCode;

enum {
    /* Shared addresses start above 0, as they do where the driver reserves some. */
    FIRST_SHARED_ADDRESS = 1024,
    /* The bits above these give a shared address's block in the cluster, and a local one's depth of
       recursion. */
    OFFSET_BITS = 24,
    MOST_SHARED_BYTES = 256 << 10, /* more than any GPU gives a block */
    MOST_VECTOR_ELEMENTS = 8,
    MOST_AXES = 5, /* of a tensor map */
    WARPGROUP_WARPS = 4,
};

/* program.c */
KernelCode *program_load(Arena *arena, FunctionSource *source, const Function *kernel);
/* NULL if the function has no body. */
Routine *routine_of_function(const KernelCode *program, uint32_t function);
Routine *routine_at(const KernelCode *program, Site site);
const Instruction *instruction_at(const KernelCode *program, Site site);
const SourceLocation *source_at(const KernelCode *program, Site site);
/* "gemm.cu:31" or, with no line information, "line 210". */
const char *name_site(Arena *arena, const KernelCode *program, Site site);
/* What may run between a block's branch and the point where its sides meet again. */
unsigned region_behaviour(Routine *routine, BlockId block);
bool is_failed_assertion(const Function *function, const Instruction *instruction);

/* routine.c: fills in the order of the blocks and the slots. */
void arrange_routine(Arena *arena, Routine *routine);

/* slice.c */
const Slice *slice_of(KernelCode *program, Routine *routine, SliceKind kind);

/* What goes into the value that a store writes. */
typedef enum {
    SOURCE_THREAD = 1 << 0, /* something that can differ between the threads of a block */
    SOURCE_LOOP = 1 << 1,
    SOURCE_LOCAL = 1 << 2,
    SOURCES_ARE_KNOWN = 1 << 3,
} StoredSource;

unsigned stored_sources(Routine *routine, InstructionId store);

static inline bool involves_floats(const Operation *operation)
{
    return type_is_float(operation->types[0]) || type_is_float(operation->types[1]);
}

/* False for the arithmetic at which TRACK_INTEGERS stops. */
bool passes_integers(const Operation *operation);

/* objects.c */
void lay_out_objects(KernelCode *program);
/* NO_OBJECT unless the kernel uses that field of a parameter as a pointer. */
uint32_t buffer_of_field(const KernelCode *program, uint32_t parameter, uint32_t offset);
/* Not during a run. */
void add_buffer(KernelCode *program, uint32_t parameter, uint32_t offset);
/* The generic address of a space's address 0. */
uint64_t window_of(const KernelCode *program, Space space);
Space space_of_generic(const KernelCode *program, uint64_t address);
/* The object whose region holds a global address, or NO_OBJECT. */
uint32_t global_object_at(const KernelCode *program, uint64_t address);

/* True for a barrier, a wait, a commit, an arrival and a fence. */
static inline bool orders_accesses(const Operation *operation)
{
    return (operation->effect >= EFFECT_WAIT && operation->effect <= EFFECT_FENCE) ||
           operation->effect == EFFECT_BARRIER;
}

static inline const Function *kernel_of(const KernelCode *program)
{
    return program->routines.items[0]->function;
}

static inline bool program_has(const KernelCode *program, unsigned behaviour)
{
    return program->routines.items[0]->behaviour & behaviour;
}
