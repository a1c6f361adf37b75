#include "base/launch.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/formula.h"

enum {
    MOST_BLOCK_DEPTH = 64,
    MOST_CLUSTER_BLOCKS = 16,
    MOST_GRID_ROWS = 65535,
    MOST_PARAMETER_BYTES = 32764,
    MOST_BOX_BYTES = 1 << 20, /* what an mbarrier can count */
};

static const char *const source_names[] = {
    [LAUNCH_FROM_TRITON] = "triton",         [LAUNCH_FROM_TRACE] = "launches",
    [LAUNCH_FROM_CONFIG_ALL] = "config_all", [LAUNCH_FROM_CONFIG] = "config",
    [LAUNCH_FROM_OPTION] = "option",         [LAUNCH_FROM_CODE] = "code",
};

const char *launch_source_name(LaunchSource source)
{
    return source_names[source];
}

Launch launch_of_bounds(LaunchBounds bounds)
{
    Launch launch = launch_of_block(bounds.required, LAUNCH_FROM_CODE);
    launch.cluster = bounds.cluster;
    launch.cluster_source = bounds.cluster.x ? LAUNCH_FROM_CODE : LAUNCH_NOT_GIVEN;
    return launch;
}

/* PTX declares an int as unsigned, so either range will do. */
bool argument_suits(const Argument *argument, Parameter parameter)
{
    if (!parameter.is_integer || argument->kind != ARGUMENT_INTEGER)
        return !parameter.is_integer || argument->kind == ARGUMENT_BOX;
    int64_t limit = parameter.bytes < 8 ? INT64_C(1) << 8 * parameter.bytes : 0;
    return !limit || (argument->integer < limit && argument->integer >= -limit / 2);
}

const Argument *launch_find_argument(const Launch *launch, const Argument *like)
{
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const Argument *argument = &launch->arguments[i];
        if (argument->parameter == like->parameter && argument->offset == like->offset &&
            (argument->kind == ARGUMENT_BOX) == (like->kind == ARGUMENT_BOX) &&
            (like->parameter != UNBOUND_PARAMETER || g_str_equal(argument->name, like->name)))
            return argument;
    }
    return NULL;
}

/* Launches share their lists, so this makes a new one. */
static void override_arguments(Launch *launch, Arena *arena, const Launch *later)
{
    Argument *list = ARENA_ARRAY(arena, Argument, launch->argument_count + later->argument_count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < launch->argument_count; i++)
        if (!launch_find_argument(later, &launch->arguments[i]))
            list[kept++] = launch->arguments[i];
    memcpy(list + kept, later->arguments, later->argument_count * sizeof *list);
    launch->arguments = list;
    launch->argument_count = kept + later->argument_count;
}

void launch_override(Launch *launch, Arena *arena, const Launch *later)
{
    if (later->block_source) {
        launch->block = later->block;
        launch->block_source = later->block_source;
    }
    if (later->grid_source) {
        launch->grid = later->grid;
        launch->grid_formula = later->grid_formula;
        launch->grid_source = later->grid_source;
    }
    if (later->cluster_source) {
        launch->cluster = later->cluster;
        launch->cluster_source = later->cluster_source;
    }
    if (later->dynamic_shared_source) {
        launch->dynamic_shared_bytes = later->dynamic_shared_bytes;
        launch->total_shared_bytes = later->total_shared_bytes;
        launch->dynamic_shared_source = later->dynamic_shared_source;
    }
    if (later->argument_count)
        override_arguments(launch, arena, later);
}

bool launch_is_given(const Launch *launch)
{
    return launch->block_source || launch->grid_source || launch->cluster_source ||
           launch->dynamic_shared_source || launch->argument_count;
}

static bool is_within(BlockShape shape, uint64_t most)
{
    return shape.x <= most && shape.y <= most && shape.z <= most && block_threads(shape) <= most;
}

bool launch_is_possible(const Launch *launch)
{
    return launch->block.x && is_within(launch->block, MOST_THREADS_PER_BLOCK) &&
           launch->block.z <= MOST_BLOCK_DEPTH && launch->grid.x &&
           MAX(launch->grid.y, launch->grid.z) <= MOST_GRID_ROWS &&
           is_within(launch->cluster, MOST_CLUSTER_BLOCKS) && launch->dynamic_shared_bytes <= UINT32_MAX;
}

static bool parse_shape(const char *text, uint32_t most, BlockShape *shape)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    guint64 sizes[3] = {1, 1, 1};
    bool valid = parts[0] != NULL;
    for (size_t i = 0; valid && parts[i]; i++)
        valid = g_ascii_string_to_unsigned(parts[i], 10, 1, most, &sizes[i], NULL);
    *shape = (BlockShape){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
    return valid;
}

bool block_shape_parse(const char *text, BlockShape *shape)
{
    return parse_shape(text, MOST_THREADS_PER_BLOCK, shape) &&
           block_threads(*shape) <= MOST_THREADS_PER_BLOCK;
}

bool grid_of_sizes(const int64_t *sizes, uint32_t count, BlockShape *grid)
{
    for (uint32_t i = 0; i < count; i++)
        if (sizes[i] < 1 || sizes[i] > (i ? MOST_GRID_ROWS : INT32_MAX))
            return false;
    *grid = (BlockShape){(uint32_t)sizes[0], count > 1 ? (uint32_t)sizes[1] : 1,
                         count > 2 ? (uint32_t)sizes[2] : 1};
    return true;
}

/* A text with names has to wait for a kernel. */
static const char *set_grid(Launch *launch, Arena *arena, const char *text)
{
    Formulas sizes = formulas_evaluate(text, NULL);
    if (sizes.expected)
        return arena_format(arena, "X[,Y[,Z]] with %s at column %u", sizes.expected, sizes.column);
    if (sizes.fault)
        return arena_format(arena, "X[,Y[,Z]] that can be worked out (at column %u, %s)", sizes.column,
                            sizes.fault);
    launch->grid = (BlockShape){0};
    launch->grid_formula = sizes.has_names ? arena_string(arena, text) : NULL;
    return sizes.has_names || grid_of_sizes(sizes.values, sizes.count, &launch->grid) ? NULL : GRID_FORM;
}

bool cluster_shape_parse(const char *text, BlockShape *shape)
{
    return parse_shape(text, MOST_CLUSTER_BLOCKS, shape) && block_threads(*shape) <= MOST_CLUSTER_BLOCKS;
}

static bool shared_size_parse(const char *text, uint64_t *bytes)
{
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    bool is_kilo = g_ascii_strcasecmp(unit, "K") == 0;
    double size = g_ascii_strtod(text, NULL) * (is_kilo ? 1024 : 1);
    bool valid = digits && (is_kilo || !*unit) && size <= UINT32_MAX;
    *bytes = valid ? (uint64_t)size : 0;
    return valid;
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

static bool argument_place_parse(const char *text, Arena *arena, Argument *argument)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", 2);
    guint64 parameter = UNBOUND_PARAMETER;
    guint64 offset = 0;
    if (parts[0] && *parts[0] && !parts[0][identifier_length(parts[0])])
        argument->name = arena_string(arena, parts[0]);
    bool valid = parts[0] &&
                 (argument->name ||
                  g_ascii_string_to_unsigned(parts[0], 10, 0, MOST_PARAMETER_BYTES, &parameter, NULL)) &&
                 (!parts[1] || parse_unsigned(parts[1], MOST_PARAMETER_BYTES, &offset));
    argument->parameter = (uint32_t)parameter;
    argument->offset = (uint32_t)offset;
    return valid;
}

/* Both `integer` and `real` are set, so that a float parameter can be given as 2. */
static bool argument_value_parse(const char *text, Argument *argument)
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

static bool box_size_parse(const char *text, Argument *argument)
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

static bool is_argument_key(const char *key)
{
    return g_str_has_prefix(key, "arg.") || g_str_has_prefix(key, "box.");
}

bool is_launch_key(const char *key)
{
    return is_argument_key(key) ||
           g_strv_contains((const char *const[]){"block", "grid", "cluster", "dynamic_shared", NULL}, key);
}

static const char *set_argument(Launch *launch, Arena *arena, const char *key, const char *value,
                                LaunchSource source)
{
    Argument argument = {.source = source};
    bool is_box = g_str_has_prefix(key, "box.");
    if (!argument_place_parse(strchr(key, '.') + 1, arena, &argument))
        return "given for a parameter N, by its number or its name, or for its field at byte N+OFFSET";
    if (is_box && !box_size_parse(value, &argument))
        return "1 byte to 1 MiB, such as 16384 or 64x128x2";
    if (!is_box && !argument_value_parse(value, &argument))
        return "a number such as 1024, -1, 0x7f00 or 0.5";
    override_arguments(launch, arena, &(Launch){.arguments = &argument, .argument_count = 1});
    return NULL;
}

const char *launch_set(Launch *launch, Arena *arena, const char *key, const char *value, LaunchSource source)
{
    if (is_argument_key(key))
        return set_argument(launch, arena, key, value, source);
    if (g_str_equal(key, "block")) {
        launch->block_source = source;
        return block_shape_parse(value, &launch->block) ? NULL : "X[,Y[,Z]] with 1 to 1024 threads in all";
    }
    if (g_str_equal(key, "grid")) {
        launch->grid_source = source;
        return set_grid(launch, arena, value);
    }
    if (g_str_equal(key, "cluster")) {
        launch->cluster_source = source;
        return cluster_shape_parse(value, &launch->cluster) ? NULL : "X[,Y[,Z]] with 1 to 16 blocks in all";
    }
    launch->dynamic_shared_source = source;
    return shared_size_parse(value, &launch->dynamic_shared_bytes)
               ? NULL
               : "a number of bytes, such as 49152 or 48K";
}

const char *argument_key(Arena *arena, const Argument *argument)
{
    const char *kind = argument->kind == ARGUMENT_BOX ? "box" : "arg";
    const char *key = argument->parameter == UNBOUND_PARAMETER
                          ? arena_format(arena, "%s.%s", kind, argument->name)
                          : arena_format(arena, "%s.%u", kind, argument->parameter);
    return argument->offset ? arena_format(arena, "%s+%u", key, argument->offset) : key;
}

const char *argument_value_text(Arena *arena, const Argument *argument)
{
    if (argument->kind != ARGUMENT_REAL)
        return argument->real < 0 ? arena_format(arena, "%" PRId64, argument->integer)
                                  : arena_format(arena, "%" PRIu64, (uint64_t)argument->integer);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", argument->real);
    if (g_ascii_strtod(text, NULL) != argument->real)
        g_ascii_dtostr(text, sizeof text, argument->real);
    return arena_format(arena, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

/* What the code requires is left out, since the code's bounds are kept anyway. */
static void append_shape(GString *text, const char *key, BlockShape shape, LaunchSource source)
{
    if (source && source != LAUNCH_FROM_CODE)
        g_string_append_printf(text, " %s=%u,%u,%u@%s", key, shape.x, shape.y, shape.z, source_names[source]);
}

const char *launch_to_text(Arena *arena, const Launch *launch)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_shape(text, "block", launch->block, launch->block_source);
    if (launch->grid_formula)
        g_string_append_printf(text, " formula=%s@%s", launch->grid_formula,
                               source_names[launch->grid_source]);
    else
        append_shape(text, "grid", launch->grid, launch->grid_source);
    append_shape(text, "cluster", launch->cluster, launch->cluster_source);
    if (launch->dynamic_shared_source)
        g_string_append_printf(text, " dynamic_shared=%" PRIu64 "@%s", launch->dynamic_shared_bytes,
                               source_names[launch->dynamic_shared_source]);
    for (uint32_t i = 0; i < launch->argument_count; i++)
        g_string_append_printf(text, " %s=%s", argument_key(arena, &launch->arguments[i]),
                               argument_value_text(arena, &launch->arguments[i]));
    if (launch->names.parameters)
        g_string_append_printf(text, " parameters=%s", launch->names.parameters);
    if (launch->names.tile)
        g_string_append_printf(text, " tile=%s", launch->names.tile);
    return text->len ? arena_string(arena, text->str + 1) : NULL;
}

static LaunchSource source_named(const char *name)
{
    for (LaunchSource source = LAUNCH_NOT_GIVEN + 1; source < LAUNCH_FROM_CODE; source++)
        if (g_strcmp0(name, source_names[source]) == 0)
            return source;
    return LAUNCH_FROM_OPTION;
}

/* Words that are not parts of a launch are passed over, and so are arguments that fitted no parameter's name.
 */
Launch launch_from_text(Arena *arena, const char *text)
{
    Launch launch = {0};
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 0);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) fields = g_strsplit_set(*word, "=@", 3);
        Launch part = {0};
        if (!fields[0] || !fields[1])
            continue;
        if (g_str_equal(fields[0], "parameters"))
            launch.names.parameters = arena_string(arena, fields[1]);
        else if (g_str_equal(fields[0], "tile"))
            launch.names.tile = arena_string(arena, fields[1]);
        else if (is_launch_key(fields[0]) &&
                 !launch_set(&part, arena, fields[0], fields[1], source_named(fields[2])) &&
                 !(part.argument_count && part.arguments->name))
            launch_override(&launch, arena, &part);
    }
    return launch;
}
