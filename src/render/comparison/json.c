/* A comparison as JSON, streamed with one item of each list on a line. */
#include "render/json.h"

#include "gate/labels.h"
#include "render/comparison/formats.h"
#include "results/names.h"

typedef struct {
    FILE *stream;
    bool has_items;
} List;

static List open_list(FILE *stream, const char *key)
{
    fprintf(stream, ",\n \"%s\": [", key);
    return (List){stream, false};
}

static void add_item(List *list, json_t *item)
{
    fputs(list->has_items ? ",\n  " : "\n  ", list->stream);
    list->has_items = true;
    json_write(list->stream, item);
}

static json_t *json_of_function(const Record *record)
{
    g_auto(Arena) scratch = {0};
    return json_pack("{so so so so ss so}", "name", json_of_string(record->symbol), "demangled",
                     json_of_string(name_demangle(&scratch, record->symbol)), "target",
                     json_of_string(record->target), "variant", json_of_string(record->variant), "kind",
                     record->is_entry ? "entry" : "func", "source", json_of_string(record->source));
}

static json_t *json_of_change(json_t *function, const Change *change, bool is_diff)
{
    static const char *const keys[] = {
        [BREACH_TOLERANCE] = "tolerance", [BREACH_LIMIT] = "limit",        [BREACH_TENSOR] = "required",
        [BREACH_PATTERN] = "tolerance",   [BREACH_NARROWER] = "tolerance", [BREACH_FINDINGS] = "rule",
        [BREACH_WARNINGS] = "rule"};
    json_t *item = json_copy(function);
    json_object_update_new(item,
                           json_pack("{ss so so sb sb}", "metric", change_name(change), "old",
                                     json_of_number(change->old), "new", json_of_number(change->new),
                                     "regression", is_diff ? is_worse(change) : change->breach != BREACH_NONE,
                                     "worse", is_worse(change)));
    if (change->is_estimate)
        json_object_set_new(item, "estimated", json_true());
    if (change->breach == BREACH_NARROWER || change->breach == BREACH_PATTERN)
        json_object_set_new(item, change->breach == BREACH_NARROWER ? "narrower" : "costlier_pattern",
                            json_true());
    if ((change->breach || change->what) && !is_diff)
        json_object_set_new(item, change->breach ? keys[change->breach] : "rule",
                            change->what ? json_of_string(change->what) : json_of_number(change->allowed));
    return item;
}

static void write_changes(const Comparison *comparison, bool is_diff, FILE *stream)
{
    List list = open_list(stream, "changes");
    VECTOR_EACH (entry, comparison->verdicts) {
        g_autoptr(json_t) function = entry->changes.count ? json_of_function(entry->new) : NULL;
        VECTOR_EACH (change, entry->changes)
            add_item(&list, json_of_change(function, change, is_diff));
    }
    fputs("]", stream);
}

static json_t *json_of_reason(const Reason *reason)
{
    json_t *item = json_pack("{ss so}", "kind", reason->kind, "text", json_of_string(reason->text));
    const ProfileLine *line = reason->line;
    if (line)
        json_object_update_new(item, json_pack("{so so so so so}", "place", json_of_string(reason->place),
                                               "file", json_of_string(line->line ? line->name : NULL), "line",
                                               json_of_nonzero(line->line), "function",
                                               json_of_string(line->line ? NULL : line->name), "excerpt",
                                               json_of_string(reason->excerpt)));
    return item;
}

static json_t *json_of_regression(const Verdict *entry)
{
    json_t *item = json_of_function(entry->new);
    json_t *reasons = json_array();
    VECTOR_EACH (reason, entry->reasons)
        json_array_append_new(reasons, json_of_reason(reason));
    json_object_set_new(item, "reasons", reasons);
    return item;
}

static json_t *json_of_renaming(const Verdict *entry)
{
    json_t *item = json_of_function(entry->new);
    json_object_set_new(item, "old_name", json_of_string(entry->old->symbol));
    json_object_set_new(item, "old_variant", json_of_string(entry->old->variant));
    json_object_set_new(item, "old_target", json_of_string(entry->old->target));
    return item;
}

static void write_functions(const Comparison *comparison, FILE *stream)
{
    List list = open_list(stream, "added");
    VECTOR_EACH (entry, comparison->added)
        add_item(&list, json_of_function((*entry)->new));
    fputs("]", stream);
    list = open_list(stream, "removed");
    VECTOR_EACH (record, comparison->removed)
        add_item(&list, json_of_function(*record));
    fputs("]", stream);
    list = open_list(stream, "renamed");
    VECTOR_EACH (entry, comparison->verdicts)
        if (entry->old && compare_identities(entry->old, entry->new) != 0)
            add_item(&list, json_of_renaming(entry));
    fputs("]", stream);
    list = open_list(stream, "regressions");
    VECTOR_EACH (entry, comparison->regressions)
        add_item(&list, json_of_regression(*entry));
    fputs("]", stream);
}

static void write_lost_targets(const Comparison *comparison, FILE *stream)
{
    List list = open_list(stream, "lost_targets");
    VECTOR_EACH (lost, comparison->lost_targets)
        add_item(&list, json_pack("{so sI}", "target", json_of_string(lost->name), "functions",
                                  (json_int_t)lost->count));
    fputs("]", stream);
}

static json_t *json_of_total(Metric metric, const Total *total)
{
    return json_pack("{ss sI so so so so sI sI}", "metric", metric_table[metric].name, "functions",
                     (json_int_t)total->functions, "old", json_of_number(total->old), "new",
                     json_of_number(total->new), "affected_old", json_of_number(total->affected_old),
                     "affected_new", json_of_number(total->affected_new), "helped", (json_int_t)total->helped,
                     "hurt", (json_int_t)total->hurt);
}

static void write_totals(const Comparison *comparison, FILE *stream)
{
    g_auto(Arena) arena = {0};
    const Total *totals = totals_of(&arena, comparison);
    List list = open_list(stream, "totals");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (totals[metric].functions)
            add_item(&list, json_of_total(metric, &totals[metric]));
    fputs("]", stream);
}

static void write_sentences(FILE *stream, const char *key, Sentences sentences)
{
    List list = open_list(stream, key);
    VECTOR_EACH (sentence, sentences)
        add_item(&list, json_of_string(*sentence));
    fputs("]", stream);
}

void write_gate_json(const Comparison *comparison, bool is_diff, FILE *stream)
{
    fprintf(stream, "{\"format_version\": %d,\n \"compared\": %u", JSON_FORMAT_VERSION, comparison->paired);
    write_changes(comparison, is_diff, stream);
    write_functions(comparison, stream);
    if (is_diff)
        write_totals(comparison, stream);
    else
        write_lost_targets(comparison, stream);
    write_sentences(stream, "errors", comparison->errors);
    write_sentences(stream, "notes", comparison->notes);
    fputs("}\n", stream);
}
