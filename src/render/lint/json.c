/* Findings as JSON, with each on a line. */
#include "render/lint/lint.h"

static void begin(LintWriter *writer)
{
    json_begin_output(&writer->json);
    json_begin_array(&writer->json, "findings");
}

static void add_actor(JsonWriter *json, const Actor *actor)
{
    json_begin_object(json, NULL);
    JSON_ADD(json, json_nonzero("line", actor->line), json_location("location", actor->source),
             json_text("instruction", actor->mnemonic), json_text("action", actor->action));
    if (actor->has_thread) {
        json_add_indices(json, "thread", actor->thread, 3);
        json_add_indices(json, "block", actor->block, 3);
    } else {
        JSON_ADD(json, json_unknown("thread"), json_unknown("block"));
    }
    json_add_indices(json, "iterations", actor->iterations.items, actor->iterations.count);
    json_end(json);
}

static void add_story(JsonWriter *json, const Story *story)
{
    JSON_ADD(json, json_text("variable", story->variable), json_text("element", story->element),
             json_number("offset", story->offset), json_text("remedy", story->remedy),
             json_text("guess", story->guess));
    JSON_ARRAY (json, "threads")
        for (uint32_t at = 0; at < story->actor_count; at++)
            add_actor(json, &story->actors[at]);
}

void add_json_verification(JsonWriter *json, const Verification *verification)
{
    BlockShape block = verification->block;
    JSON_ADD(json, json_text("verdict", verdict_name(verification->verdict)),
             json_text("reason", verification->reason),
             json_nonzero("reason_line", verification->reason_line));
    json_add_shape(json, "block", block);
    JSON_ADD(json, json_flag("block_is_guessed", block.x ? verification->is_block_guessed : UNKNOWN),
             json_number("blocks_run", verification->blocks), json_number("runs", verification->runs),
             json_number("steps", (double)verification->steps));
    json_add_texts(json, "assumptions", verification->assumptions.items, verification->assumptions.count);
}

static void add_kernels(LintWriter *writer)
{
    JsonWriter *json = &writer->json;
    json_begin_array(json, "kernels");
    VECTOR_EACH (kernel, writer->verdicts) {
        json_new_line(json, 0);
        json_begin_object(json, NULL);
        JSON_ADD(json, json_text("name", kernel->name), json_text("demangled", kernel->demangled),
                 json_text("target", kernel->target), json_text("source", kernel->source));
        add_json_verification(json, &kernel->verification);
        json_end(json);
    }
    json_new_line(json, 0);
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
             json_number("address", finding->is_in_machine_code ? finding->address : UNKNOWN),
             json_number("executions", finding->is_counted ? round(finding->executions) : UNKNOWN),
             json_flag("accepted", finding->is_accepted));
    if (finding->certainty)
        JSON_ADD(json, json_text("certainty", certainty_name(finding->certainty)),
                 json_nonzero("other_line", finding->other_line));
    if (finding->story)
        add_story(json, finding->story);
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
    if (writer->verifies)
        add_kernels(writer);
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

static void list_rules(const Terminal *terminal, RuleSet rules)
{
    JsonWriter json = {terminal->stream, .line_depth = DEEPEST_JSON};
    json_begin_output(&json);
    json_begin_array(&json, "rules");
    RULE_EACH (rule, rules) {
        json_begin_object(&json, NULL);
        JSON_ADD(&json, json_text("rule", rule->name), json_text("severity", severity_name(rule->severity)),
                 json_text("summary", rule->summary), json_text("advice", rule->advice));
        end_on_new_line(&json);
    }
    end_on_new_line(&json);
    end_on_new_line(&json);
    json_finish(&json);
}

const LintFormat lint_json = {begin, add, end, .list_rules = list_rules};
