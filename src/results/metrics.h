/* The one vocabulary of figures about a function. */
#pragma once

#include <math.h>

#include "base/space.h"
#include "base/text.h"

typedef enum {
#define METRIC(id, ...) METRIC_##id,
#include "results/metrics.def"
#undef METRIC
    METRIC_COUNT
} Metric;

typedef enum {
    METRIC_TYPE_COUNT,  /* a whole number */
    METRIC_TYPE_RATIO,  /* 0 to 1 */
    METRIC_TYPE_FLAG,   /* 1 or 0, which JSON shows as true or false */
    METRIC_TYPE_CHOICE, /* an index among the metric's choices, shown as that name */
} MetricType;

/* The values of the choices. */
typedef enum {
    BASIS_MEASURED,
    BASIS_ESTIMATED,
} OccupancyBasis;

typedef enum {
    LIMITER_WARPS,
    LIMITER_BLOCKS,
    LIMITER_BARRIERS,
    LIMITER_REGISTERS,
    LIMITER_SHARED,
    LIMITER_LAUNCH_BOUNDS, /* the block is larger than .maxntid allows */
    LIMITER_TENSOR_MEMORY,
} Limiter;

typedef enum {
    BLOCK_FROM_REQNTID,
    BLOCK_FROM_OPTION,
    BLOCK_FROM_MAXNTID,
    BLOCK_FROM_DEFAULT,
} BlockSource;

static inline bool is_assumed_block(BlockSource source)
{
    return source == BLOCK_FROM_MAXNTID || source == BLOCK_FROM_DEFAULT;
}

typedef enum {
    WORSE_IF_MORE,
    WORSE_IF_LESS,
    WORSE_IF_NEITHER,
} MetricDirection;

typedef struct {
    const char *name;
    MetricType type;
    MetricDirection worse;
    const char *help;
    const char *const *choices; /* of a METRIC_TYPE_CHOICE; NULL ends the list */
} MetricInfo;

extern const MetricInfo metric_table[METRIC_COUNT];

/* Values are doubles, which hold any count exactly. What is not known is NaN, and is shown as null. */
#define UNKNOWN ((double)NAN)

static inline bool is_known(double value)
{
    return !isnan(value);
}

static inline Metric metric_loads(Space space)
{
    return (Metric)(METRIC_GENERIC_LOADS + 2 * space);
}

static inline Metric metric_stores(Space space)
{
    return (Metric)(METRIC_GENERIC_STORES + 2 * space);
}

/* METRIC_COUNT if there is none of that name. */
Metric metric_find(Text name);

/* The name that a choice's value stands for; NULL if it is unknown, or if the metric is a number. */
static inline const char *metric_choice_name(Metric metric, double value)
{
    const char *const *choices = metric_table[metric].choices;
    return choices && is_known(value) ? choices[(size_t)value] : NULL;
}

/* The value of the choice with this name, or UNKNOWN. */
double metric_choice_value(Metric metric, const char *name);
