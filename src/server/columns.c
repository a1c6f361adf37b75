#include "server/columns.h"

static json_t *json_of_metric_table(void)
{
    static const char *const types[] = {[METRIC_TYPE_COUNT] = "count",
                                        [METRIC_TYPE_RATIO] = "ratio",
                                        [METRIC_TYPE_FLAG] = "flag",
                                        [METRIC_TYPE_CHOICE] = "choice"};
    static const char *const directions[] = {
        [WORSE_IF_MORE] = "more", [WORSE_IF_LESS] = "less", [WORSE_IF_NEITHER] = "neither"};
    json_t *list = json_array();
    for (const MetricInfo *info = metric_table; info < metric_table + METRIC_COUNT; info++)
        json_array_append_new(list, json_pack("{ss ss ss ss}", "name", info->name, "type", types[info->type],
                                              "worse", directions[info->worse], "help", info->help));
    return list;
}

json_t *json_of_info(const char *title, json_t *errors, json_int_t error_count)
{
    return json_pack("{ss so so so sI}", "version", PTXSTAT_VERSION, "title", json_of_string(title),
                     "metrics", json_of_metric_table(), "errors", errors, "error_count", error_count);
}

json_t *json_of_row(uint32_t id, const ModuleResult *module, const FunctionResult *function)
{
    json_t *row = json_pack("[I o o s o o o]", (json_int_t)id, json_of_string(function->name),
                            json_of_string(function->demangled), function_kind_name(function),
                            json_of_string(module->source), json_of_string(module->target),
                            json_of_string(module->label));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *choice = metric_choice_name(metric, function->metrics[metric]);
        json_array_append_new(row, choice ? json_string(choice) : json_of_number(function->metrics[metric]));
    }
    return row;
}
