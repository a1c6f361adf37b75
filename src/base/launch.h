/* What is known of how a kernel is launched. Zero stands for not given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum {
    WARP_SIZE = 32,
    MOST_THREADS_PER_BLOCK = 1024,
    MOST_THREAD_REGISTERS = 255,
    REGISTER_UNIT = 8,            /* a thread's registers come in these */
    RESERVED_SHARED_BYTES = 1024, /* for each block, from sm_80 on */
    TENSOR_MEMORY_COLUMNS = 512,
};

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

typedef struct {
    uint32_t x, y, z;
} BlockShape;

typedef struct {
    BlockShape required;    /* .reqntid */
    BlockShape maximum;     /* .maxntid, which bounds only the product */
    uint32_t min_blocks;    /* .minnctapersm */
    uint32_t max_registers; /* .maxnreg */
    BlockShape cluster;     /* .reqnctapercluster */
} LaunchBounds;

/* Where a part of a launch came from, in the order in which they override each other. */
typedef enum {
    LAUNCH_NOT_GIVEN,
    LAUNCH_FROM_TRITON,     /* the JSON beside the kernel */
    LAUNCH_FROM_TRACE,      /* --launches */
    LAUNCH_FROM_CONFIG_ALL, /* the config's [all] */
    LAUNCH_FROM_CONFIG,     /* a section of it for this kernel */
    LAUNCH_FROM_OPTION,     /* --block and its kin, which stand for every kernel */
    LAUNCH_FROM_CODE,       /* .reqntid or .reqnctapercluster */
} LaunchSource;

/* "triton", "launches", "config" and so on; NULL if it is not given. */
const char *launch_source_name(LaunchSource source);

typedef enum {
    ARGUMENT_INTEGER,
    ARGUMENT_REAL,
    ARGUMENT_BOX, /* a tensor map, or a pointer to one; `integer` is the bytes that one copy moves */
} ArgumentKind;

/* Stands for the parameter of an argument whose name has not been found among a kernel's. */
#define UNBOUND_PARAMETER UINT32_MAX

/* The value of a kernel's parameter, or of one field of it. The load that reads it decides its width. */
typedef struct {
    uint32_t parameter; /* from 0 */
    uint32_t offset;    /* of the field, in bytes */
    ArgumentKind kind;
    LaunchSource source;
    int64_t integer;
    double real;
    const char *name; /* that it was given by, or NULL */
} Argument;

/* What a kernel declares, as far as it tells whether an argument fits. */
typedef struct {
    uint64_t bytes;  /* 0 if it is not known */
    bool is_integer; /* else it is a float, a structure, or bits that may be either */
} Parameter;

/* False for a real number, or too large a one, where the parameter is an integer. */
bool argument_suits(const Argument *argument, Parameter parameter);

/* What Triton's IR says of a kernel. Each is a list with commas, or NULL. */
typedef struct {
    const char *parameters; /* by position, and empty for one with no name: "a,,M" */
    const char *tile;       /* the sizes of its first tile: "TILE_M:128,TILE_N:64,TILE_K:32" */
} KernelNames;

/* A zeroed launch gives nothing. */
typedef struct {
    BlockShape block;
    LaunchSource block_source;
    uint64_t dynamic_shared_bytes;
    BlockShape grid;           /* in blocks */
    BlockShape cluster;        /* in blocks */
    const Argument *arguments; /* no two of one place and both boxes or both numbers */
    uint32_t argument_count;
    LaunchSource grid_source, cluster_source, dynamic_shared_source;
    /* Static and dynamic together, where a trace gave only that. The pipeline works the dynamic part out. */
    uint64_t total_shared_bytes;
    const char *grid_formula; /* in place of `grid`, until launch_settle_grid() */
    KernelNames names;

    /* What became of the sources, for the notes after a run. */
    const char *grid_fault;          /* why the formula gave this kernel no grid, or NULL */
    uint32_t traced_kernel;          /* its number in the trace, from 1 */
    bool is_trace_unfit;             /* its launch bounds rule out all that the trace has under its name */
    LaunchSource unfit_block_source; /* of a block for every kernel, which exceeds this one's bounds */
} Launch;

/* Takes each part that `later` gives, and each of its arguments. */
void launch_override(Launch *launch, Arena *arena, const Launch *later);

/* True if it gives any part. */
bool launch_is_given(const Launch *launch);

/* True if it has a block and a grid, and some GPU allows all its shapes. */
bool launch_is_possible(const Launch *launch);

/* A launch that gives only this shape, or nothing if the shape is zeros. */
static inline Launch launch_of_block(BlockShape block, LaunchSource source)
{
    return (Launch){block, .block_source = block.x ? source : LAUNCH_NOT_GIVEN};
}

static inline uint64_t block_threads(BlockShape shape)
{
    return (uint64_t)shape.x * shape.y * shape.z;
}

/* One block, unless the launch gives more. */
static inline BlockShape launch_cluster(const Launch *launch)
{
    return launch->cluster.x ? launch->cluster : (BlockShape){1, 1, 1};
}

/* What a kernel's own directives require. */
Launch launch_of_bounds(LaunchBounds bounds);

/* The launch's argument for the same place as `like`, or NULL. A box and a number do not share a place. */
const Argument *launch_find_argument(const Launch *launch, const Argument *like);

/* "arg.2", "arg.0+16" or "box.1"; "arg.M" only while it is unbound. */
const char *argument_key(Arena *arena, const Argument *argument);
/* A text that reads back as the same value. */
const char *argument_value_text(Arena *arena, const Argument *argument);

/* True for "block", "grid", "cluster" and "dynamic_shared", and for all that starts with "arg." or "box.". */
bool is_launch_key(const char *key);

/* Sets the part with that key. Returns NULL, or a description of what the value must be. */
const char *launch_set(Launch *launch, Arena *arena, const char *key, const char *value, LaunchSource source);

/* All that it gives, with the sources, in a form that launch_from_text() reads. NULL if it gives nothing. */
const char *launch_to_text(Arena *arena, const Launch *launch);
Launch launch_from_text(Arena *arena, const char *text);

/* Each is false unless the text is X[,Y[,Z]], within the limits of such a shape. */
bool block_shape_parse(const char *text, BlockShape *shape);
bool cluster_shape_parse(const char *text, BlockShape *shape);

#define GRID_FORM "X[,Y[,Z]] in blocks, each from 1, with X below 2^31 and Y and Z up to 65535"
/* Sets the grid, unless the sizes are not of that form. */
bool grid_of_sizes(const int64_t *sizes, uint32_t count, BlockShape *grid);
