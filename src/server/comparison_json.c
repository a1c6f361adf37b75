#include "server/comparison_json.h"

#include "render/comparison/formats.h"
#include "results/names.h"

enum {
    MOST_OF_A_KIND = 2000
};

/* `entry` is NULL for a function that is on one side only. */
static json_t *json_of_function(const Record *record, const Verdict *entry)
{
    g_auto(Arena) scratch = {0};
    json_t *changes = json_array(), *reasons = json_array();
    const Verdict *shown = entry ? entry : &(Verdict){0};
    VECTOR_EACH (change, shown->changes)
        if (change->metric != METRIC_COUNT)
            json_array_append_new(changes,
                                  json_pack("{ss so so sb sb}", "metric", metric_table[change->metric].name,
                                            "old", json_of_number(change->old), "new",
                                            json_of_number(change->new), "estimated", change->is_estimate,
                                            "breach", change->breach != BREACH_NONE));
    VECTOR_EACH (reason, shown->reasons)
        json_array_append_new(reasons,
                              json_pack("[oo]", json_of_string(reason->place), json_of_string(reason->text)));
    return json_pack("{so so so so so so}", "name", json_of_string(record->symbol), "demangled",
                     json_of_string(name_demangle(&scratch, record->symbol)), "target",
                     json_of_string(record->target), "source", json_of_string(record->source), "changes",
                     changes, "reasons", reasons);
}

static json_t *json_of_entries(Verdicts entries, bool are_paired)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < MIN(entries.count, MOST_OF_A_KIND); i++)
        json_array_append_new(list,
                              json_of_function(entries.items[i]->new, are_paired ? entries.items[i] : NULL));
    return json_pack("{sI so}", "count", (json_int_t)entries.count, "functions", list);
}

static json_t *json_of_removed(Comparison *comparison)
{
    Verdicts entries = {0};
    VECTOR_EACH (record, comparison->removed)
        VECTOR_PUSH(&comparison->arena, entries,
                    arena_copy(&comparison->arena, &(Verdict){.new = *record}, sizeof(Verdict)));
    return json_of_entries(entries, false);
}

static json_t *json_of_other_changes(Comparison *comparison)
{
    Verdicts entries = {0};
    VECTOR_EACH (entry, comparison->verdicts)
        if (entry->old && entry->changes.count && !entry->is_regression && !entry->is_improvement)
            VECTOR_PUSH(&comparison->arena, entries, entry);
    return json_of_entries(entries, true);
}

static json_t *json_of_totals(Comparison *comparison)
{
    const Total *total = totals_of(&comparison->arena, comparison);
    json_t *list = json_array();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++, total++)
        if (total->helped || total->hurt)
            json_array_append_new(list,
                                  json_pack("{ss so so sb sI sI}", "metric", metric_table[metric].name, "old",
                                            json_of_number(total->old), "new", json_of_number(total->new),
                                            "estimated", total->has_estimates, "helped",
                                            (json_int_t)total->helped, "hurt", (json_int_t)total->hurt));
    return list;
}

json_t *json_of_comparison(const char *old_name, const Snapshot *old, const char *new_name,
                           const Snapshot *new)
{
    g_auto(Comparison) comparison = comparison_of_diff(old, new);
    comparison_explain(&comparison, NULL);
    json_t *notes = json_array();
    VECTOR_EACH (note, comparison.notes)
        json_array_append_new(notes, json_of_string(*note));
    return json_pack(
        "{so so sI so so so so so so so}", "old", json_of_string(old_name), "new", json_of_string(new_name),
        "compared", (json_int_t)comparison.paired, "totals", json_of_totals(&comparison), "notes", notes,
        "worse", json_of_entries(comparison.regressions, true), "better",
        json_of_entries(comparison.improvements, true), "changed", json_of_other_changes(&comparison),
        "added", json_of_entries(comparison.added, false), "removed", json_of_removed(&comparison));
}
