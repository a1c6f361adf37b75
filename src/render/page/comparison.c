/* Two builds, for the Compare view. */
#include "render/comparison/comparison.h"

#include "render/page/data.h"
#include "results/names.h"

enum {
    LONGEST_LIST = 2000
};

static void add_function(JsonWriter *json, const Verdict *verdict)
{
    g_auto(Arena) scratch = {0};
    const Record *record = verdict->new;
    JSON_ADD(json, json_text("name", record->symbol),
             json_text("demangled", name_demangle(&scratch, record->symbol)),
             json_text("target", record->target), json_text("source", record->source));
    JSON_ARRAY (json, "changes")
        VECTOR_EACH (change, verdict->changes)
            if (change->metric != METRIC_COUNT)
                JSON_ADD_OBJECT(json, NULL, json_text("metric", metric_table[change->metric].name),
                                json_number("old", change->old), json_number("new", change->new),
                                json_flag("estimated", change->is_estimate),
                                json_flag("breach", change->breach != BREACH_NONE));
    JSON_ARRAY (json, "reasons")
        VECTOR_EACH (reason, verdict->reasons)
            JSON_ADD_ARRAY(json, NULL, json_text(NULL, reason->place), json_text(NULL, reason->text));
}

static void add_list(JsonWriter *json, const char *key, Verdicts verdicts)
{
    json_begin_object(json, key);
    JSON_ADD(json, json_number("count", verdicts.count));
    verdicts.count = MIN(verdicts.count, LONGEST_LIST);
    JSON_EACH (json, "functions", verdict, verdicts)
        add_function(json, *verdict);
    json_end(json);
}

/* A function that is on one side only is listed with no changes. */
static Verdict *bare_verdict(Arena *arena, const Record *record)
{
    return arena_copy(arena, &(Verdict){.new = record}, sizeof(Verdict));
}

static void add_lists(JsonWriter *json, Comparison *comparison)
{
    Arena *arena = &comparison->arena;
    Verdicts changed = {0}, added = {0}, removed = {0};
    VECTOR_EACH (verdict, comparison->verdicts)
        if (verdict->old && verdict->changes.count && !verdict->is_regression && !verdict->is_improvement)
            VECTOR_PUSH(arena, changed, verdict);
    VECTOR_EACH (verdict, comparison->added)
        VECTOR_PUSH(arena, added, bare_verdict(arena, (*verdict)->new));
    VECTOR_EACH (record, comparison->removed)
        VECTOR_PUSH(arena, removed, bare_verdict(arena, *record));
    add_list(json, "worse", comparison->regressions);
    add_list(json, "better", comparison->improvements);
    add_list(json, "changed", changed);
    add_list(json, "added", added);
    add_list(json, "removed", removed);
}

void write_compare_view(JsonWriter *json, const char *old_name, const Snapshot *old, const char *new_name,
                        const Snapshot *new)
{
    g_auto(Comparison) comparison = comparison_of_diff(old, new);
    comparison_explain(&comparison, NULL);
    const MetricTotal *total = comparison_totals(&comparison.arena, &comparison);
    json_begin_object(json, NULL);
    JSON_ADD(json, json_text("old", old_name), json_text("new", new_name),
             json_number("compared", comparison.paired));
    JSON_ARRAY (json, "totals")
        for (Metric metric = 0; metric < METRIC_COUNT; metric++, total++)
            if (total->helped || total->hurt)
                JSON_ADD_OBJECT(json, NULL, json_text("metric", metric_table[metric].name),
                                json_number("old", total->old), json_number("new", total->new),
                                json_flag("estimated", total->has_estimates),
                                json_number("helped", total->helped), json_number("hurt", total->hurt));
    json_add_texts(json, "notes", comparison.notes.items, comparison.notes.count);
    add_lists(json, &comparison);
    json_end(json);
}
