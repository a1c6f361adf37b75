#include "base/launch.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    MOST_BLOCK_THREADS = 1024,
    MOST_CLUSTER_BLOCKS = 16,
    MOST_GRID_ROWS = 65535,
    MOST_PARAMETER_BYTES = 32764,
    MOST_BOX_BYTES = 1 << 20, /* what an mbarrier can count */
};

Launch launch_merge(Launch a, Launch b)
{
    const Launch *block = b.block_source > a.block_source ? &b : &a;
    const Launch *grid = b.grid_source > a.grid_source ? &b : &a;
    const Launch *cluster = b.cluster_source > a.cluster_source ? &b : &a;
    const Launch *shared = b.dynamic_shared_source > a.dynamic_shared_source ? &b : &a;
    const Launch *arguments = b.argument_count ? &b : &a;
    return (Launch){.block = block->block,
                    .block_source = block->block_source,
                    .grid = grid->grid,
                    .grid_source = grid->grid_source,
                    .cluster = cluster->cluster,
                    .cluster_source = cluster->cluster_source,
                    .dynamic_shared_bytes = shared->dynamic_shared_bytes,
                    .dynamic_shared_source = shared->dynamic_shared_source,
                    .arguments = arguments->arguments,
                    .argument_count = arguments->argument_count};
}

Launch launch_of_bounds(LaunchBounds bounds)
{
    Launch launch = launch_of_block(bounds.required, LAUNCH_FROM_CODE);
    launch.cluster = bounds.cluster;
    launch.cluster_source = bounds.cluster.x ? LAUNCH_FROM_CODE : LAUNCH_NOT_GIVEN;
    return launch;
}

static bool replaces(const Argument *a, const Argument *b)
{
    return a->parameter == b->parameter && a->offset == b->offset &&
           (a->kind == ARGUMENT_BOX) == (b->kind == ARGUMENT_BOX);
}

void launch_set_argument(Launch *launch, Arena *arena, Argument argument)
{
    Argument *list = ARENA_ARRAY(arena, Argument, launch->argument_count + 1);
    uint32_t count = 0;
    for (uint32_t i = 0; i < launch->argument_count; i++)
        if (!replaces(&argument, &launch->arguments[i]))
            list[count++] = launch->arguments[i];
    list[count++] = argument;
    launch->arguments = list;
    launch->argument_count = count;
}

static bool parse_shape(const char *text, uint32_t most_x, uint32_t most_others, BlockShape *shape)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    guint64 sizes[3] = {1, 1, 1};
    bool valid = parts[0] != NULL;
    for (size_t i = 0; valid && parts[i]; i++)
        valid = g_ascii_string_to_unsigned(parts[i], 10, 1, i ? most_others : most_x, &sizes[i], NULL);
    *shape = (BlockShape){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
    return valid;
}

bool block_shape_parse(const char *text, BlockShape *shape)
{
    return parse_shape(text, MOST_BLOCK_THREADS, MOST_BLOCK_THREADS, shape) &&
           block_threads(*shape) <= MOST_BLOCK_THREADS;
}

bool grid_shape_parse(const char *text, BlockShape *shape)
{
    return parse_shape(text, INT32_MAX, MOST_GRID_ROWS, shape);
}

bool cluster_shape_parse(const char *text, BlockShape *shape)
{
    return parse_shape(text, MOST_CLUSTER_BLOCKS, MOST_CLUSTER_BLOCKS, shape) &&
           block_threads(*shape) <= MOST_CLUSTER_BLOCKS;
}

bool shared_size_parse(const char *text, double *bytes)
{
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    bool is_kilo = g_ascii_strcasecmp(unit, "K") == 0;
    *bytes = g_ascii_strtod(text, NULL) * (is_kilo ? 1024 : 1);
    return digits && (is_kilo || !*unit) && *bytes <= UINT32_MAX;
}

static bool is_hex(const char *text)
{
    return g_ascii_strncasecmp(text, "0x", 2) == 0;
}

static bool parse_unsigned(const char *text, uint64_t most, guint64 *number)
{
    return g_ascii_string_to_unsigned(is_hex(text) ? text + 2 : text, is_hex(text) ? 16 : 10, 0, most, number,
                                      NULL);
}

bool argument_place_parse(const char *text, Argument *argument)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", 2);
    guint64 parameter = 0;
    guint64 offset = 0;
    bool valid = parts[0] &&
                 g_ascii_string_to_unsigned(parts[0], 10, 0, MOST_PARAMETER_BYTES, &parameter, NULL) &&
                 (!parts[1] || parse_unsigned(parts[1], MOST_PARAMETER_BYTES, &offset));
    argument->parameter = (uint32_t)parameter;
    argument->offset = (uint32_t)offset;
    return valid;
}

/* Both `integer` and `real` are set, so that a float parameter can be given as 2. */
bool argument_value_parse(const char *text, Argument *argument)
{
    bool is_negative = *text == '-';
    const char *digits = text + is_negative;
    guint64 size = 0;
    if (parse_unsigned(digits, is_negative ? (uint64_t)INT64_MAX + 1 : UINT64_MAX, &size)) {
        argument->kind = ARGUMENT_INTEGER;
        argument->integer = (int64_t)(is_negative ? -size : size);
        argument->real = is_negative ? -(double)size : (double)size;
        return true;
    }
    char *end;
    argument->kind = ARGUMENT_REAL;
    argument->real = g_ascii_strtod(text, &end);
    argument->integer = fabs(argument->real) < 0x1p63 ? (int64_t)argument->real : 0;
    if (g_str_equal(digits, "inf") || g_str_equal(digits, "nan"))
        return true;
    /* Digits alone that come this far are an integer of more than 64 bits. */
    bool is_real = !is_hex(digits) && strpbrk(digits, ".eE") && (g_ascii_isdigit(*digits) || *digits == '.');
    return is_real && !*end && isfinite(argument->real);
}

bool box_size_parse(const char *text, Argument *argument)
{
    g_auto(GStrv) factors = g_strsplit(text, "x", 0);
    guint64 bytes = 1;
    bool valid = factors[0] != NULL;
    for (char **factor = factors; valid && *factor; factor++) {
        guint64 size = 0;
        valid = g_ascii_string_to_unsigned(*factor, 10, 1, MOST_BOX_BYTES / bytes, &size, NULL);
        bytes *= size;
    }
    argument->kind = ARGUMENT_BOX;
    argument->integer = (int64_t)bytes;
    return valid;
}
