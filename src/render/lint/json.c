/* Findings as JSON, with each on a line. */
#include "render/lint/lint.h"

static void begin(LintWriter *writer)
{
    json_begin_output(&writer->json);
    json_begin_array(&writer->json, "findings");
}

void add_json_finding(JsonWriter *json, const LintItem *item)
{
    const Finding *finding = item->finding;
    JSON_ADD(json, json_text("rule", finding->rule), json_text("severity", severity_name(finding->severity)),
             json_text("source", item->module->source), json_text("target", item->module->target),
             json_text("function", item->function->name), json_text("demangled", item->function->demangled),
             json_nonzero("line", finding->line), json_nonzero("column", finding->column),
             json_text("message", finding->message), json_number("loop_depth", finding->loop_depth),
             json_number("copies", finding->copies), json_location("location", finding->source),
             json_number("address", finding->is_in_machine_code ? finding->address : UNKNOWN));
}

static void add(LintWriter *writer, const LintItem *item)
{
    json_new_line(&writer->json, 0);
    json_begin_object(&writer->json, NULL);
    add_json_finding(&writer->json, item);
    json_end(&writer->json);
}

static void add_gap(LintWriter *writer, UncheckedCause cause)
{
    JsonWriter *json = &writer->json;
    json_begin_object(json, NULL);
    JSON_ADD(json, json_text("cause", unchecked_table[cause].name));
    JSON_ARRAY (json, "rules")
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            if (writer->gaps[cause].rules & rule_bit(rule))
                JSON_ADD(json, json_text(NULL, rule_table[rule].name));
    JSON_ADD(json, json_number("functions", (double)writer->gaps[cause].functions),
             json_text("message", lint_describe_gap(&writer->arena, writer, cause)));
    json_end(json);
}

static void end(LintWriter *writer)
{
    json_new_line(&writer->json, 0);
    json_end(&writer->json);
    if (lint_has_gap(writer))
        json_begin_array(&writer->json, "unchecked");
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++)
        if (writer->gaps[cause].functions)
            add_gap(writer, cause);
    json_finish(&writer->json);
}

static void end_on_new_line(JsonWriter *json)
{
    json_new_line(json, json->depth - 1);
    json_end(json);
}

static void list_rules(const Terminal *terminal)
{
    JsonWriter json = {terminal->stream, .line_depth = DEEPEST_JSON};
    json_begin_output(&json);
    json_begin_array(&json, "rules");
    for (const RuleInfo *rule = rule_table; rule < rule_table + RULE_COUNT; rule++) {
        json_begin_object(&json, NULL);
        JSON_ADD(&json, json_text("rule", rule->name), json_text("severity", severity_name(rule->severity)),
                 json_text("summary", rule->summary), json_text("advice", rule->advice));
        end_on_new_line(&json);
    }
    end_on_new_line(&json);
    end_on_new_line(&json);
    json_finish(&json);
}

const LintFormat lint_json = {begin, add, end, list_rules};
