/* The counts with which the gate tells other accesses in machine code from other unrolling. */
#pragma once

#include <stdint.h>

/* The kinds of machine instruction that are counted by width. Generic accesses and copies count as global. */
typedef enum {
    FLOW_GLOBAL_LOADS,
    FLOW_GLOBAL_STORES,
    FLOW_SHARED_LOADS,
    FLOW_SHARED_STORES,
    ACCESS_FLOW_COUNT,
    /* These two leave out slow paths. */
    FLOW_ARITHMETIC =
        ACCESS_FLOW_COUNT, /* on floats or doubles; a multiply of matrices counts as on floats */
    FLOW_CONVERSIONS,      /* between a float and a double, by their result */
    FLOWS_IN_LOOPS,        /* added to a flow, it gives the part of that which loops run */
    FLOW_COUNT = 2 * FLOWS_IN_LOOPS
} Flow;

/* A width is the logarithm of the bytes for each thread. */
enum {
    WORD_WIDTH = 2,
    DOUBLE_WIDTH = 3,
    VECTOR_WIDTH = 4, /* which no scalar has */
    WIDTH_COUNT = 6,
};

typedef struct Widths {
    uint32_t counts[FLOW_COUNT][WIDTH_COUNT];
} Widths;
