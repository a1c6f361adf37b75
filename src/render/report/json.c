/* The report as JSON, with each module and each function starting a line. */
#include "render/report/formats.h"

static JsonItem json_metric(Metric metric, double value)
{
    const MetricInfo *info = &metric_table[metric];
    if (info->type == METRIC_TYPE_CHOICE)
        return json_text(info->name, metric_choice_name(metric, value));
    return info->type == METRIC_TYPE_FLAG ? json_flag(info->name, value) : json_number(info->name, value);
}

static void add_arguments(JsonWriter *json, const Launch *launch)
{
    g_auto(Arena) arena = {0};
    json_begin_object(json, "arguments");
    for (uint32_t i = 0; i < launch->argument_count; i++)
        JSON_ADD(json, json_text(argument_key(&arena, &launch->arguments[i]),
                                 argument_value_text(&arena, &launch->arguments[i])));
    json_end(json);
}

static void add_launch(JsonWriter *json, const Launch *launch)
{
    json_begin_object(json, "launch");
    json_add_shape(json, "block", launch->block);
    json_add_shape(json, "grid", launch->grid);
    json_add_shape(json, "cluster", launch->cluster);
    JSON_ADD(json, json_text("block_source", launch_source_name(launch->block_source)),
             json_text("grid_source", launch_source_name(launch->grid_source)),
             json_text("cluster_source", launch_source_name(launch->cluster_source)),
             json_text("dynamic_shared_source", launch_source_name(launch->dynamic_shared_source)));
    add_arguments(json, launch);
    json_end(json);
}

static void add_bounds(JsonWriter *json, const LaunchBounds *bounds)
{
    json_begin_object(json, "launch_bounds");
    json_add_shape(json, "reqntid", bounds->required);
    json_add_shape(json, "maxntid", bounds->maximum);
    JSON_ADD(json, json_nonzero("minnctapersm", bounds->min_blocks),
             json_nonzero("maxnreg", bounds->max_registers));
    json_end(json);
}

static void add_peak(JsonWriter *json, const FunctionResult *function)
{
    const LiveCounts *live = &function->peak_live;
    JSON_ADD(json, json_location("live_peak_location", function->peak_source));
    if (is_known(function->metrics[METRIC_LIVE_PEAK]))
        JSON_ADD_OBJECT(json, "live_peak_widths", json_number("b16", live->narrow),
                        json_number("b32", live->words), json_number("b64", live->pairs),
                        json_number("b128", live->quads), json_number("pred", live->predicates));
    else
        JSON_ADD(json, json_unknown("live_peak_widths"));
}

static void add_multiplies(JsonWriter *json, const char *key, const FunctionResult *function)
{
    JSON_EACH (json, key, use, function->tensor) {
        if (function->is_machine_code)
            JSON_ADD(json, json_text("opcode", use->opcode));
        JSON_ADD(json, json_text("family", use->family), json_text("shape", use->shape),
                 json_text("a", use->a), json_text("b", use->b), json_text("accumulator", use->accumulator),
                 json_flag("sparse", use->sparse), json_number("count", use->count),
                 json_number("flops", use->flops), json_number("loop_depth", use->loop_depth));
    }
}

static void add_traffic(JsonWriter *json, const char *key, const FunctionResult *function)
{
    JSON_EACH (json, key, traffic, function->traffic)
        JSON_ADD(json, json_text("space", space_name(traffic->space)),
                 json_text("kind", access_kind_name(traffic->kind)), json_nonzero("bytes", traffic->bytes),
                 json_nonzero("vector", traffic->vector), json_number("count", traffic->count));
}

static void add_opcodes(JsonWriter *json, const FunctionResult *machine_code)
{
    g_auto(Arena) scratch = {0};
    MnemonicCounts opcodes = count_opcodes(&scratch, machine_code);
    json_begin_object(json, "sass_opcodes");
    VECTOR_EACH (opcode, opcodes)
        JSON_ADD(json, json_number(opcode->mnemonic, opcode->count));
    json_end(json);
}

static void add_machine_code(JsonWriter *json, const FunctionResult *machine_code, bool detail)
{
    if (machine_code) {
        add_multiplies(json, "sass_tensor", machine_code);
        add_traffic(json, "sass_traffic", machine_code);
    } else {
        JSON_ADD(json, json_unknown("sass_tensor"), json_unknown("sass_traffic"));
    }
    if (detail && machine_code)
        add_opcodes(json, machine_code);
    else if (detail)
        JSON_ADD(json, json_unknown("sass_opcodes"));
}

static void add_lists(JsonWriter *json, const FunctionResult *function)
{
    add_multiplies(json, "tensor", function);
    add_traffic(json, "traffic", function);
    JSON_EACH (json, "call_sites", call, function->calls)
        JSON_ADD(json, json_text("callee", call->callee), json_number("line", call->line),
                 json_number("count", call->count), json_flag("defined", call->is_defined),
                 json_flag("recursive", call->is_recursive));
    JSON_EACH (json, "ptxas_notes", note, function->ptxas_notes)
        JSON_ADD(json, json_text("code", note->code), json_text("message", note->message),
                 json_nonzero("line", note->line));
}

static void add_reason(JsonWriter *json, const DivergenceReason *reason)
{
    if (!reason) {
        JSON_ADD(json, json_unknown("reason"));
        return;
    }
    json_begin_object(json, "reason");
    JSON_ADD(json, json_number("line", reason->line),
             json_text("cause", divergence_cause_name(reason->cause)), json_text("name", reason->name),
             json_location("location", reason->source), json_number("steps", reason->steps));
    json_begin_array(json, "through");
    for (uint32_t at = reason->listed; at-- > 0;)
        JSON_ADD(json, json_number(NULL, reason->through[at]));
    json_end(json);
    json_end(json);
}

static void add_details(JsonWriter *json, const FunctionResult *function)
{
    if (function->is_entry && is_known(function->metrics[METRIC_TOTALS_ARE_PARTIAL]))
        json_add_texts(json, "callees", function->callees.items, function->callees.count);
    else
        JSON_ADD(json, json_unknown("callees"));
    JSON_EACH (json, "branch_sites", site, function->branches) {
        JSON_ADD(json, json_number("line", site->line), json_flag("divergent", site->divergent));
        add_reason(json, site->reason);
        JSON_ADD(json, json_location("location", site->source));
    }
    JSON_EACH (json, "access_sites", site, function->accesses)
        JSON_ADD(json, json_number("line", site->line), json_text("kind", access_kind_name(site->kind)),
                 json_text("space", space_name(site->space)),
                 json_text("resolved_space", space_name(site->resolved_space)),
                 json_nonzero("bytes", site->bytes), json_nonzero("vector", site->vector),
                 json_nonzero("sectors", site->sectors), json_nonzero("conflict_ways", site->conflict_ways),
                 json_nonzero("needed_sectors", site->needed_sectors),
                 json_nonzero("pitched_rows", site->pitched_rows),
                 json_flag("uncoalesced", site->is_uncoalesced),
                 json_flag("conflicting", site->is_conflicting), json_number("loop_depth", site->loop_depth),
                 json_location("location", site->source));
    JSON_EACH (json, "spill_sites", site, function->spills)
        JSON_ADD(json, json_location("location", site->source), json_number("count", site->count));
}

void write_json_function(JsonWriter *json, const ModuleResult *module, const FunctionResult *function,
                         bool detail)
{
    json_begin_object(json, NULL);
    JSON_ADD(json, json_text("name", function->name), json_text("demangled", function->demangled),
             json_text("kind", function_kind_name(function)), json_nonzero("line", function->line),
             json_flag("damaged", function->damaged), json_flag("linked", function_linked(function)),
             json_text("variant", module->variant));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        JSON_ADD(json, json_metric(metric, function->metrics[metric]));
    add_bounds(json, &function->bounds);
    add_peak(json, function);
    add_lists(json, function);
    add_machine_code(json, function->machine_code, detail);
    if (detail) {
        add_launch(json, &function->launch);
        add_details(json, function);
    }
    json_end(json);
}

void write_json_module(JsonWriter *json, const ModuleResult *module, const ReportRow *rows, size_t count,
                       bool detail)
{
    double is_debug = module->functions.count ? is_debug_build(module, module->functions.items) : UNKNOWN;
    json_new_line(json, 1);
    json_begin_object(json, NULL);
    JSON_ADD(json, json_text("source", module->source), json_text("target", module->target),
             json_text("ptx_version", module->ptx_version), json_text("variant", module->variant),
             json_text("ptxas_version", module->toolchain.version),
             json_text("ptxas_options", module->toolchain.options), json_flag("debug_build", is_debug));
    json_begin_array(json, "functions");
    for (size_t at = 0; at < count; at++) {
        json_new_line(json, 2);
        write_json_function(json, module, rows[at].function, detail);
    }
    json_end(json);
    json_end(json);
}
