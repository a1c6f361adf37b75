#include "cli/option.h"

#include "base/launch.h"
#include "base/suggest.h"
#include "cli/messages.h"
#include "results/metrics.h"

bool option_refuse(const OptionValue *value, const char *expected)
{
    print_error("--%s takes %s, not '%s'", value->option->name, expected, value->text);
    return false;
}

bool option_flag(G_GNUC_UNUSED const OptionValue *value, void *field)
{
    *(bool *)field = true;
    return true;
}

bool option_string(const OptionValue *value, void *field)
{
    *(const char **)field = value->text;
    return *value->text || option_refuse(value, value->option->placeholder);
}

bool option_append(const OptionValue *value, void *field)
{
    const char ***list = field;
    size_t count = *list ? g_strv_length((char **)*list) : 0;
    const char **longer = ARENA_ZEROED(value->arena, const char *, count + 2);
    if (count)
        memcpy(longer, *list, count * sizeof *longer);
    longer[count] = value->text;
    *list = longer;
    return true;
}

bool parse_number(const char *text, unsigned least, unsigned most, unsigned *result)
{
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL);
    *result = (unsigned)number;
    return valid;
}

bool option_positive(const OptionValue *value, void *field)
{
    return parse_number(value->text, 1, UINT_MAX, field) || option_refuse(value, "a whole number from 1");
}

bool option_dynamic_shared(const OptionValue *value, void *field)
{
    Launch *launch = field;
    double bytes;
    if (!shared_size_parse(value->text, &bytes))
        return option_refuse(value, SHARED_SIZE_FORM);
    launch->dynamic_shared_bytes = (uint64_t)bytes;
    launch->dynamic_shared_source = LAUNCH_FROM_OPTION;
    return true;
}

bool option_seconds(const OptionValue *value, void *field)
{
    char *end;
    double seconds = g_ascii_strtod(value->text, &end);
    *(double *)field = seconds;
    return (!*end && seconds > 0 && isfinite(seconds)) || option_refuse(value, "a number of seconds above 0");
}

bool option_choice(const OptionValue *value, void *field)
{
    const char *const *choices = value->option->choices;
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(choices[i], value->text) == 0) {
            *(unsigned *)field = i;
            return true;
        }
    }
    g_autofree char *list = g_strjoinv("|", (char **)choices);
    print_mistyped(suggest(text_of(value->text), choices), "--%s takes %s, not '%s'", value->option->name,
                   list, value->text);
    return false;
}

bool option_metric(const OptionValue *value, void *field)
{
    Metric metric = metric_find(text_of(value->text));
    if (metric == METRIC_COUNT) {
        print_unknown_metric(text_of(value->text));
        return false;
    }
    *(const MetricInfo **)field = &metric_table[metric];
    return true;
}

bool option_target(const OptionValue *value, void *field)
{
    *(const char **)field = value->text;
    return g_regex_match_simple("^sm_[0-9]+[a-z]?$", value->text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) ||
           option_refuse(value, "a target such as sm_80 or sm_90a");
}

bool option_targets(const OptionValue *value, void *field)
{
    const char *const *const *list = field;
    g_auto(GStrv) names = g_strsplit(value->text, ",", 0);
    for (char **name = names; *name; name++) {
        OptionValue one = {value->option, arena_string(value->arena, *name), value->arena};
        if (!option_target(&one, &one.text))
            return false;
        if (!*list || !g_strv_contains(*list, one.text))
            option_append(&one, field);
    }
    return *names || option_refuse(value, "a target such as sm_80 or sm_90a");
}

bool option_block(const OptionValue *value, void *field)
{
    Launch *launch = field;
    launch->block_source = LAUNCH_FROM_OPTION;
    return block_shape_parse(value->text, &launch->block) || option_refuse(value, BLOCK_SHAPE_FORM);
}

bool option_grid(const OptionValue *value, void *field)
{
    Launch *launch = field;
    launch->grid_source = LAUNCH_FROM_OPTION;
    return grid_shape_parse(value->text, &launch->grid) || option_refuse(value, GRID_SHAPE_FORM);
}

bool option_cluster(const OptionValue *value, void *field)
{
    Launch *launch = field;
    launch->cluster_source = LAUNCH_FROM_OPTION;
    return cluster_shape_parse(value->text, &launch->cluster) || option_refuse(value, CLUSTER_SHAPE_FORM);
}

static bool add_argument(const OptionValue *value, bool (*parse)(const char *, Argument *), Launch *launch)
{
    g_auto(GStrv) sides = g_strsplit(value->text, "=", 2);
    Argument argument = {0};
    if (!sides[0] || !sides[1] || !argument_place_parse(sides[0], &argument) || !parse(sides[1], &argument))
        return false;
    launch_set_argument(launch, value->arena, argument);
    return true;
}

bool option_argument(const OptionValue *value, void *field)
{
    return add_argument(value, argument_value_parse, field) ||
           option_refuse(value, "N=VALUE or N+OFFSET=VALUE, with " ARGUMENT_VALUE_FORM);
}

bool option_box(const OptionValue *value, void *field)
{
    return add_argument(value, box_size_parse, field) ||
           option_refuse(value, "N=BYTES or N+OFFSET=BYTES, with " BOX_SIZE_FORM);
}

bool option_optional_choice(const OptionValue *value, void *field)
{
    return option_choice(value, field) && ++*(unsigned *)field;
}

bool option_folders(const OptionValue *value, void *field)
{
    return g_file_test(value->text, G_FILE_TEST_IS_DIR) ? option_append(value, field)
                                                        : option_refuse(value, "a directory");
}
