/* The report as JSON, a function to a line. jansson writes all that may hold the user's text. Metrics and
   sites come by the million and hold none, so they are printed directly, which is several times as fast. */
#include "render/json.h"

#include "render/report/formats.h"
#include "results/figures.h"

static void write_key(FILE *stream, const char *key)
{
    fputs_unlocked(", \"", stream);
    fputs_unlocked(key, stream);
    fputs_unlocked("\": ", stream);
}

static void write_member(FILE *stream, const char *key, json_t *value)
{
    write_key(stream, key);
    json_write(stream, value);
}

static void write_number(FILE *stream, const char *key, double value)
{
    write_key(stream, key);
    write_figure(stream, value, "null");
}

static void write_nonzero(FILE *stream, const char *key, uint32_t value)
{
    write_number(stream, key, value ? value : UNKNOWN);
}

/* For our own words, which need no escaping. */
static void write_word(FILE *stream, const char *key, const char *word)
{
    write_key(stream, key);
    putc_unlocked('"', stream);
    fputs_unlocked(word, stream);
    putc_unlocked('"', stream);
}

static void write_boolean(FILE *stream, const char *key, bool value)
{
    write_key(stream, key);
    fputs_unlocked(value ? "true" : "false", stream);
}

static void write_metric(FILE *stream, Metric metric, double value)
{
    const MetricInfo *info = &metric_table[metric];
    if (info->type == METRIC_TYPE_CHOICE && is_known(value))
        write_word(stream, info->name, metric_choice_name(metric, value));
    else if (info->type == METRIC_TYPE_FLAG && is_known(value))
        write_boolean(stream, info->name, value != 0);
    else
        write_number(stream, info->name, value);
}

static void write_location(FILE *stream, const char *key, const SourceLocation *location)
{
    if (location)
        write_member(stream, key, json_of_location(location));
    else
        write_number(stream, key, UNKNOWN);
}

static json_t *json_of_shape(BlockShape shape)
{
    if (!block_threads(shape))
        return json_null();
    return json_pack("[III]", (json_int_t)shape.x, (json_int_t)shape.y, (json_int_t)shape.z);
}

static json_t *json_of_bounds(const LaunchBounds *bounds)
{
    return json_pack("{so so so so}", "reqntid", json_of_shape(bounds->required), "maxntid",
                     json_of_shape(bounds->maximum), "minnctapersm", json_of_nonzero(bounds->min_blocks),
                     "maxnreg", json_of_nonzero(bounds->max_registers));
}

static json_t *json_of_live(const LiveCounts *live)
{
    return json_pack("{sI sI sI sI sI}", "b16", (json_int_t)live->narrow, "b32", (json_int_t)live->words,
                     "b64", (json_int_t)live->pairs, "b128", (json_int_t)live->quads, "pred",
                     (json_int_t)live->predicates);
}

static json_t *json_of_tensor(const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (use, function->tensor)
        json_array_append_new(
            list, json_pack("{so so so so so sb sI so sI}", "family", json_of_string(use->family), "shape",
                            json_of_string(use->shape), "a", json_of_string(use->a), "b",
                            json_of_string(use->b), "accumulator", json_of_string(use->accumulator), "sparse",
                            use->sparse, "count", (json_int_t)use->count, "flops", json_of_number(use->flops),
                            "loop_depth", (json_int_t)use->loop_depth));
    return list;
}

static json_t *json_of_traffic(const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (traffic, function->traffic)
        json_array_append_new(
            list, json_pack("{ss ss so so sI}", "space", space_name(traffic->space), "kind",
                            access_kind_name(traffic->kind), "bytes", json_of_nonzero(traffic->bytes),
                            "vector", json_of_nonzero(traffic->vector), "count", (json_int_t)traffic->count));
    return list;
}

static json_t *json_of_calls(const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (call, function->calls)
        json_array_append_new(list,
                              json_pack("{so sI sI sb sb}", "callee", json_of_string(call->callee), "line",
                                        (json_int_t)call->line, "count", (json_int_t)call->count, "defined",
                                        call->is_defined, "recursive", call->is_recursive));
    return list;
}

static json_t *json_of_callees(const FunctionResult *function)
{
    if (!function->is_entry || !is_known(function->metrics[METRIC_TOTALS_ARE_PARTIAL]))
        return json_null();
    json_t *list = json_array();
    VECTOR_EACH (name, function->callees)
        json_array_append_new(list, json_of_string(*name));
    return list;
}

static json_t *json_of_notes(const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (note, function->ptxas_notes)
        json_array_append_new(list,
                              json_pack("{so so so}", "code", json_of_string(note->code), "message",
                                        json_of_string(note->message), "line", json_of_nonzero(note->line)));
    return list;
}

static json_t *json_of_spills(const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (site, function->spills)
        json_array_append_new(list, json_pack("{so sI}", "location", json_of_location(site->source), "count",
                                              (json_int_t)site->count));
    return list;
}

static void write_linked(FILE *stream, const FunctionResult *function)
{
    if (function->linkage == LINKAGE_UNKNOWN)
        write_number(stream, "linked", UNKNOWN);
    else
        write_boolean(stream, "linked", function->linkage == LINKAGE_DONE);
}

static void start_site(FILE *stream, uint32_t line, bool is_first)
{
    fputs_unlocked(is_first ? "{\"line\": " : ", {\"line\": ", stream);
    write_figure(stream, line, "null");
}

static void write_reason(FILE *stream, const DivergenceReason *reason)
{
    if (!reason) {
        write_number(stream, "reason", UNKNOWN);
        return;
    }
    write_key(stream, "reason");
    start_site(stream, reason->line, true);
    write_word(stream, "cause", divergence_cause_name(reason->cause));
    if (reason->name)
        write_word(stream, "name", reason->name);
    else
        write_number(stream, "name", UNKNOWN);
    write_location(stream, "location", reason->source);
    write_number(stream, "steps", reason->steps);
    fputs_unlocked(", \"through\": [", stream);
    for (uint32_t at = reason->listed; at-- > 0;)
        fprintf(stream, "%u%s", reason->through[at], at ? ", " : "");
    fputs_unlocked("]}", stream);
}

static void write_branch_sites(FILE *stream, const FunctionResult *function)
{
    fputs(", \"branch_sites\": [", stream);
    VECTOR_EACH (site, function->branches) {
        start_site(stream, site->line, site == function->branches.items);
        write_boolean(stream, "divergent", site->divergent);
        write_reason(stream, site->reason);
        write_location(stream, "location", site->source);
        putc_unlocked('}', stream);
    }
    fputc(']', stream);
}

static void write_access_sites(FILE *stream, const FunctionResult *function)
{
    fputs(", \"access_sites\": [", stream);
    VECTOR_EACH (site, function->accesses) {
        start_site(stream, site->line, site == function->accesses.items);
        write_word(stream, "kind", access_kind_name(site->kind));
        write_word(stream, "space", space_name(site->space));
        write_word(stream, "resolved_space", space_name(site->resolved_space));
        write_nonzero(stream, "bytes", site->bytes);
        write_nonzero(stream, "vector", site->vector);
        write_nonzero(stream, "sectors", site->sectors);
        write_nonzero(stream, "conflict_ways", site->conflict_ways);
        write_nonzero(stream, "needed_sectors", site->needed_sectors);
        write_nonzero(stream, "pitched_rows", site->pitched_rows);
        write_boolean(stream, "uncoalesced", site->is_uncoalesced);
        write_boolean(stream, "conflicting", site->is_conflicting);
        write_number(stream, "loop_depth", site->loop_depth);
        write_location(stream, "location", site->source);
        putc_unlocked('}', stream);
    }
    fputc(']', stream);
}

void write_json_function(FILE *stream, const Row *row, bool detail)
{
    const FunctionResult *function = row->function;
    fputs("  {\"name\": ", stream);
    json_write(stream, json_of_string(function->name));
    write_member(stream, "demangled", json_of_string(function->demangled));
    write_word(stream, "kind", function_kind_name(function));
    write_nonzero(stream, "line", function->line);
    write_boolean(stream, "damaged", function->damaged);
    write_linked(stream, function);
    write_member(stream, "variant", json_of_string(row->module->variant));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        write_metric(stream, metric, function->metrics[metric]);
    write_member(stream, "launch_bounds", json_of_bounds(&function->bounds));
    write_location(stream, "live_peak_location", function->peak_source);
    bool has_peak = is_known(function->metrics[METRIC_LIVE_PEAK]);
    write_member(stream, "live_peak_widths", has_peak ? json_of_live(&function->peak_live) : json_null());
    write_member(stream, "tensor", json_of_tensor(function));
    write_member(stream, "traffic", json_of_traffic(function));
    write_member(stream, "call_sites", json_of_calls(function));
    write_member(stream, "ptxas_notes", json_of_notes(function));
    if (detail) {
        write_member(stream, "callees", json_of_callees(function));
        write_branch_sites(stream, function);
        write_access_sites(stream, function);
        write_member(stream, "spill_sites", json_of_spills(function));
    }
    fputc('}', stream);
}

void write_json_start(FILE *stream)
{
    fprintf(stream, "{\"format_version\": %d, \"modules\": [", JSON_FORMAT_VERSION);
}

void write_json_module(FILE *stream, const ModuleResult *module, Rows rows, bool detail, bool is_first)
{
    fprintf(stream, "%s\n {\"source\": ", is_first ? "" : ",");
    json_write(stream, json_of_string(module->source));
    write_member(stream, "target", json_of_string(module->target));
    write_member(stream, "ptx_version", json_of_string(module->ptx_version));
    write_member(stream, "variant", json_of_string(module->variant));
    write_member(stream, "ptxas_version", json_of_string(module->toolchain.version));
    write_member(stream, "ptxas_options", json_of_string(module->toolchain.options));
    write_member(stream, "debug_build",
                 module->functions.count ? json_boolean(is_debug_build(module, module->functions.items))
                                         : json_null());
    fputs(", \"functions\": [", stream);
    VECTOR_EACH (row, rows) {
        fputs(row == rows.items ? "\n" : ",\n", stream);
        write_json_function(stream, row, detail);
    }
    fputs("]}", stream);
}

void write_json_end(FILE *stream)
{
    fputs("]}\n", stream);
}
