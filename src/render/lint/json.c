/* Findings as JSON, one to a line. */
#include "render/lint/lint.h"

static void begin(const LintWriter *writer)
{
    fprintf(writer->terminal->stream, "{\"format_version\": %d, \"findings\": [", JSON_FORMAT_VERSION);
}

json_t *json_of_finding(const LintItem *item)
{
    const Finding *finding = item->finding;
    json_t *object = json_object();
    json_object_set_new(object, "rule", json_string(finding->rule));
    json_object_set_new(object, "severity", json_string(severity_name(finding->severity)));
    json_object_set_new(object, "source", json_of_string(item->module->source));
    json_object_set_new(object, "target", json_of_string(item->module->target));
    json_object_set_new(object, "function", json_of_string(item->function->name));
    json_object_set_new(object, "demangled", json_of_string(item->function->demangled));
    json_object_set_new(object, "line", json_of_nonzero(finding->line));
    json_object_set_new(object, "column", json_of_nonzero(finding->column));
    json_object_set_new(object, "message", json_of_string(finding->message));
    json_object_set_new(object, "loop_depth", json_integer(finding->loop_depth));
    json_object_set_new(object, "copies", json_integer(finding->copies));
    json_object_set_new(object, "location", json_of_location(finding->source));
    return object;
}

static void add(const LintWriter *writer, const LintItem *item)
{
    fputs(lint_count(writer) ? ",\n" : "\n", writer->terminal->stream);
    json_write(writer->terminal->stream, json_of_finding(item));
}

static json_t *json_of_gap(const LintWriter *writer, UncheckedCause cause)
{
    g_auto(Arena) arena = {0};
    json_t *rules = json_array();
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (writer->gaps[cause].rules & rule_bit(rule))
            json_array_append_new(rules, json_string(rule_table[rule].name));
    return json_pack("{ss so sI so}", "cause", unchecked_table[cause].name, "rules", rules, "functions",
                     (json_int_t)writer->gaps[cause].functions, "message",
                     json_of_string(lint_describe_gap(&arena, writer, cause)));
}

static void end(const LintWriter *writer)
{
    FILE *stream = writer->terminal->stream;
    g_autoptr(json_t) gaps = json_array();
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++)
        if (writer->gaps[cause].functions)
            json_array_append_new(gaps, json_of_gap(writer, cause));
    fputs("\n]", stream);
    if (json_array_size(gaps)) {
        fputs(", \"unchecked\": ", stream);
        json_write(stream, json_incref(gaps));
    }
    fputs("}\n", stream);
}

static void list_rules(const Terminal *terminal)
{
    json_t *rules = json_array();
    for (const RuleInfo *rule = rule_table; rule < rule_table + RULE_COUNT; rule++)
        json_array_append_new(rules, json_pack("{ss ss ss ss}", "rule", rule->name, "severity",
                                               severity_name(rule->severity), "summary", rule->summary,
                                               "advice", rule->advice));
    json_write_document(terminal->stream,
                        json_pack("{si so}", "format_version", JSON_FORMAT_VERSION, "rules", rules));
}

const LintFormat lint_json = {begin, add, end, list_rules};
