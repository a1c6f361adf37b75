/* What is known of how a kernel is launched. Zero stands for not given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum {
    WARP_SIZE = 32,
    MOST_THREAD_REGISTERS = 255,
};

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

/* Where a part of a launch came from. A later source overrides an earlier one. */
typedef enum {
    LAUNCH_NOT_GIVEN,
    LAUNCH_FROM_OPTION, /* --block or --dynamic-shared, which stand for every kernel */
    LAUNCH_FROM_TRITON, /* the JSON beside the kernel */
    LAUNCH_FROM_CONFIG, /* a section of the gate's config */
    LAUNCH_FROM_CODE,   /* .reqntid or .reqnctapercluster */
} LaunchSource;

typedef enum {
    ARGUMENT_INTEGER,
    ARGUMENT_REAL,
    ARGUMENT_BOX, /* a tensor map, or a pointer to one; `integer` is the bytes that one copy moves */
} ArgumentKind;

/* The value of a kernel's parameter, or of one field of it. The load that reads it decides its width. */
typedef struct {
    uint32_t parameter; /* from 0 */
    uint32_t offset;    /* of the field, in bytes */
    ArgumentKind kind;
    int64_t integer;
    double real;
} Argument;

/* A zeroed launch gives nothing. */
typedef struct {
    BlockShape block;
    LaunchSource block_source;
    uint64_t dynamic_shared_bytes;
    LaunchSource dynamic_shared_source;
    BlockShape grid;           /* in blocks */
    BlockShape cluster;        /* in blocks */
    const Argument *arguments; /* no two of one place and both boxes or both numbers */
    uint32_t argument_count;
    LaunchSource grid_source, cluster_source;
} Launch;

/* Takes each part from the launch that has the later source for it. */
Launch launch_merge(Launch a, Launch b);

/* A launch that gives only this shape, or nothing if the shape is zeros. */
static inline Launch launch_of_block(BlockShape block, LaunchSource source)
{
    return (Launch){block, .block_source = block.x ? source : LAUNCH_NOT_GIVEN};
}

static inline uint64_t block_threads(BlockShape shape)
{
    return (uint64_t)shape.x * shape.y * shape.z;
}

/* What a kernel's own directives require. */
Launch launch_of_bounds(LaunchBounds bounds);

/* Adds the argument, or replaces the one of its place. The launch's old list is not changed. */
void launch_set_argument(Launch *launch, Arena *arena, Argument argument);

#define BLOCK_SHAPE_FORM "X[,Y[,Z]] with 1 to 1024 threads in all"
#define GRID_SHAPE_FORM "X[,Y[,Z]] in blocks, each from 1, with X below 2^31 and Y and Z up to 65535"
#define CLUSTER_SHAPE_FORM "X[,Y[,Z]] with 1 to 16 blocks in all"
#define SHARED_SIZE_FORM "a number of bytes, such as 49152 or 48K"
#define ARGUMENT_VALUE_FORM "a number such as 1024, -1, 0x7f00 or 0.5"
#define BOX_SIZE_FORM "1 byte to 1 MiB, such as 16384 or 64x128x2"

/* Each is false unless the text is of its form. */
bool block_shape_parse(const char *text, BlockShape *shape);
bool grid_shape_parse(const char *text, BlockShape *shape);
bool cluster_shape_parse(const char *text, BlockShape *shape);
bool shared_size_parse(const char *text, double *bytes);
bool argument_place_parse(const char *text, Argument *argument); /* N or N+OFFSET */
bool argument_value_parse(const char *text, Argument *argument);
bool box_size_parse(const char *text, Argument *argument);
