/* Findings as SARIF 2.1.0, within what GitHub's code scanning asks for. A result stands at the user's own
   source line where that file is at hand, since it is what such a service can show. Otherwise it stands in
   the file that holds the module. */
#include <inttypes.h>

#include "render/json.h"
#include "render/lint/lint.h"
#include "results/identity.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

enum {
    MOST_RESULTS_IN_A_RUN = 25000, /* GitHub refuses a file that has more */
    LONGEST_NAME = 120,
};

static json_t *rule_descriptor(const RuleInfo *rule)
{
    return json_pack("{ss s{ss} s{ss} s{ss} s{ss}}", "id", rule->name, "shortDescription", "text",
                     rule->summary, "fullDescription", "text", rule->summary, "help", "text", rule->advice,
                     "defaultConfiguration", "level", severity_name(rule->severity));
}

static void begin_run(FILE *stream)
{
    json_t *rules = json_array();
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        json_array_append_new(rules, rule_descriptor(&rule_table[rule]));
    fputs("\n\"tool\": ", stream);
    json_write(stream, json_pack("{s{ss ss so}}", "driver", "name", "ptxstat", "version", PTXSTAT_VERSION,
                                 "rules", rules));
    fputs(",\n\"results\": [", stream);
}

static void begin(const LintWriter *writer)
{
    fputs("{\"$schema\": \"" SCHEMA "\", \"version\": \"2.1.0\", \"runs\": [{", writer->terminal->stream);
    begin_run(writer->terminal->stream);
}

/* Each further run needs a category of its own, or it would replace the first. */
static void make_room(const LintWriter *writer)
{
    FILE *stream = writer->terminal->stream;
    size_t count = lint_count(writer);
    if (count && count % MOST_RESULTS_IN_A_RUN == 0) {
        fprintf(stream, "\n]}, {\"automationDetails\": {\"id\": \"ptxstat-part-%zu/\"},",
                count / MOST_RESULTS_IN_A_RUN + 1);
        begin_run(stream);
    }
    fputs(count % MOST_RESULTS_IN_A_RUN ? ",\n" : "\n", stream);
}

/* In SARIF, braces mark a placeholder and [text](target) a link. */
static json_t *message_of(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    bool has_link = strstr(text, "](");
    for (const char *at = text; *at; at++) {
        if (*at == '{' || *at == '}')
            g_string_append_c(escaped, *at);
        else if (has_link && strchr("[]\\", *at))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *at);
    }
    return json_pack("{so}", "text", json_of_string(escaped->str));
}

static json_t *location_at(const char *path, uint32_t line, uint32_t column)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat(g_path_is_absolute(path) ? "file://" : "", escaped, NULL);
    json_int_t first = MAX(line, 1);
    return json_pack("{s{s{ss} s{sI sI sI}}}", "physicalLocation", "artifactLocation", "uri", uri, "region",
                     "startLine", first, "startColumn", (json_int_t)MAX(column, 1), "endLine", first);
}

/* NULL if the file is not there, or has no such line. */
static const char *path_of_source(const LintWriter *writer, const SourceLocation *location)
{
    if (!location->file)
        return NULL;
    const SourceFile *file = source_finder_find(&writer->files.sources, location);
    if (file->status == SOURCE_FOUND)
        return location->line <= file->lines.count ? file->path : NULL;
    return file->status != SOURCE_MISSING && g_path_is_absolute(location->file) ? location->file : NULL;
}

/* Of the inlined frames, the outermost under the working directory, or else the outermost at hand. */
static json_t *source_location(const LintWriter *writer, const SourceLocation *frame)
{
    const SourceLocation *best = NULL;
    const char *best_path = NULL;
    for (; frame; frame = frame->inlined_at) {
        const char *path = path_of_source(writer, frame);
        if (path && (!best || g_path_is_absolute(best_path) || !g_path_is_absolute(path))) {
            best = frame;
            best_path = path;
        }
    }
    return best ? location_at(best_path, best->line, best->column) : NULL;
}

/* The message gives what the location cannot. */
static const char *describe(Arena *arena, const LintWriter *writer, const LintItem *item, bool is_at_source)
{
    const Finding *finding = item->finding;
    const char *name = elide(arena, printable(arena, item->function->demangled), LONGEST_NAME, ELIDE_MIDDLE);
    const char *target = item->module->target;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "In %s %s%s%s: %s.", item->function->is_entry ? "kernel" : "function", name,
                    target ? " for " : "", target ? target : "", finding->message);
    if (!writer->files.holder_is_ptx) {
        g_string_append_printf(text, " It is in %s", item->module->source);
        g_string_append(text, finding->line ? arena_format(arena, ", at PTX line %u.", finding->line) : ".");
    }
    const SourceLocation *source = location_outermost(finding->source);
    if (!is_at_source && source && source->file)
        g_string_append_printf(text, " It was compiled from %s:%u.", source->file, source->line);
    return arena_string(arena, text->str);
}

/* It holds no line, so an alert outlives an edit above it, and the results at line 1 of a binary stay apart.
 */
static json_t *fingerprints(Arena *arena, const LintWriter *writer, const LintItem *item)
{
    Digest digest = {0};
    digest_add_string(&digest, item->finding->rule);
    digest_add_string(&digest, name_stable(arena, item->function->name));
    digest_add_string(&digest, item->module->target);
    digest_add_string(&digest, item->module->variant);
    return json_pack("{ss}", "primaryLocationLineHash",
                     arena_format(arena, "%016" PRIx64 ":%u", digest_number(digest),
                                  writer->by_rule[rule_find(item->finding->rule)]));
}

static json_t *function_location(const FunctionResult *function)
{
    return json_pack("[{so so ss}]", "fullyQualifiedName", json_of_string(function->demangled),
                     "decoratedName", json_of_string(function->name), "kind", "function");
}

static void add(const LintWriter *writer, const LintItem *item)
{
    g_auto(Arena) arena = {0};
    const Finding *finding = item->finding;
    bool has_lines = writer->files.holder_is_ptx;
    json_t *place =
        location_at(writer->files.holder, has_lines ? finding->line : 1, has_lines ? finding->column : 1);
    json_t *source = source_location(writer, finding->source);
    json_t *result = json_pack("{ss si ss so so s{so}}", "ruleId", finding->rule, "ruleIndex",
                               (int)rule_find(finding->rule), "level", severity_name(finding->severity),
                               "message", message_of(describe(&arena, writer, item, source)),
                               "partialFingerprints", fingerprints(&arena, writer, item), "properties",
                               "target", json_of_string(item->module->target));
    if (source && has_lines) {
        json_object_set_new(place, "message", message_of("The PTX instruction"));
        json_object_set_new(result, "relatedLocations", json_pack("[O]", place));
    }
    if (source) {
        json_decref(place);
        place = source;
    }
    json_object_set_new(place, "logicalLocations", function_location(item->function));
    json_object_set_new(result, "locations", json_pack("[o]", place));
    make_room(writer);
    json_write(writer->terminal->stream, result);
}

static void end(const LintWriter *writer)
{
    g_auto(Arena) arena = {0};
    json_t *notifications = json_array();
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++)
        if (writer->gaps[cause].functions)
            json_array_append_new(notifications,
                                  json_pack("{ss so}", "level",
                                            lint_gap_is_denied(writer, cause) ? "error" : "warning",
                                            "message", message_of(lint_describe_gap(&arena, writer, cause))));
    fputs("\n],\n\"invocations\": ", writer->terminal->stream);
    json_write(writer->terminal->stream, json_pack("[{sb so}]", "executionSuccessful", !writer->incomplete,
                                                   "toolExecutionNotifications", notifications));
    fputs("}]}\n", writer->terminal->stream);
}

/* Every run lists them, so this is a run with no results. */
static void list_rules(const Terminal *terminal)
{
    LintWriter writer = lint_begin(&lint_sarif, terminal);
    lint_end(&writer);
}

const LintFormat lint_sarif = {begin, add, end, list_rules};
