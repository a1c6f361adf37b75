/* Two builds, for the Compare view: Comparison in web/src/compare/data.ts. The gate has judged and worded all
   of it, so the page decides nothing. */
#include "render/comparison/comparison.h"

#include "gate/labels.h"
#include "gate/mix.h"
#include "render/page/comparison.h"
#include "results/names.h"

enum {
    LONGEST_LIST = 2000
};

static const char *tone_of(bool is_bad, bool is_good)
{
    return is_bad ? "worse" : is_good ? "better" : "changed";
}

static void add_reason(JsonWriter *json, const Reason *reason)
{
    const LineCosts *costs = reason->line;
    FindingPlace at = reason->at ? *reason->at : (FindingPlace){0};
    if (costs && costs->line)
        at = (FindingPlace){.path = costs->path ? costs->path : costs->name, costs->line};
    JSON_ADD_OBJECT(json, NULL, json_text("place", reason->place), json_text("text", reason->text),
                    json_text("side", reason->is_of_old_line ? "old" : "new"), json_text("path", at.path),
                    json_nonzero("line", at.line), json_nonzero("ptx_line", at.ptx_line));
}

/* Where a database's PTX has not been analysed again, it is not known whether it changed. The page shows the
   two texts, so it need not say so. */
void add_reasons(JsonWriter *json, const Verdict *verdict)
{
    bool has_texts = verdict->old && verdict->new &&has_ptx(verdict->old) && has_ptx(verdict->new);
    JSON_ARRAY (json, "reasons")
        VECTOR_EACH (reason, verdict->reasons)
            if (!has_texts || !g_str_equal(reason->kind, "ptx_unknown"))
                add_reason(json, reason);
}

static bool is_superseded(const Verdict *verdict, const Change *change)
{
    return !change->breach && is_superseded_estimate(verdict, change->metric);
}

static bool has_shown_change(const Verdict *verdict)
{
    VECTOR_EACH (change, verdict->changes)
        if (!is_superseded(verdict, change))
            return true;
    return false;
}

static void add_changes(JsonWriter *json, Arena *arena, const Verdict *verdict)
{
    JSON_ARRAY (json, "changes") {
        VECTOR_EACH (change, verdict->changes)
            if (!is_superseded(verdict, change))
                JSON_ADD_OBJECT(
                    json, NULL, json_text("metric", change_name(change)),
                    json_text("text", describe_change(arena, change)),
                    json_text("tone", tone_of(is_worse(change), is_better(change))),
                    json_flag("decides", change->breach || (verdict->is_improvement && change->is_gated)));
        if (!has_shown_change(verdict) && verdict->old && verdict->new &&has_other_hot_loop(verdict))
            JSON_ADD_OBJECT(json, NULL, json_unknown("metric"), json_text("text", "its hot loop changed"),
                            json_text("tone", "changed"), json_flag("decides", false));
    }
}

/* One of the verdict's records may be NULL. */
static void add_function(JsonWriter *json, const Verdict *verdict)
{
    g_auto(Arena) scratch = {0};
    const Record *old = verdict->old, *new = verdict->new, *record = new ? new : old;
    JSON_ADD(json, json_text("name", record->symbol),
             json_text("demangled", name_demangle(&scratch, record->symbol)),
             json_text("target", record->target), json_text("variant", record->variant),
             json_text("file", file_of(record)),
             json_number("old", old && old->id ? (double)old->id : UNKNOWN),
             json_number("new", new ? (double)new->id : UNKNOWN));
    add_changes(json, &scratch, verdict);
    add_reasons(json, verdict);
}

static Verdicts shortened(Verdicts verdicts)
{
    verdicts.count = MIN(verdicts.count, LONGEST_LIST);
    return verdicts;
}

static void add_list(JsonWriter *json, const char *key, Verdicts verdicts)
{
    Verdicts listed = shortened(verdicts);
    json_begin_object(json, key);
    JSON_ADD(json, json_number("count", verdicts.count));
    JSON_EACH (json, "functions", verdict, listed)
        add_function(json, *verdict);
    json_end(json);
}

static Verdicts otherwise_changed(Arena *arena, const Comparison *comparison)
{
    Verdicts changed = {0};
    VECTOR_EACH (verdict, comparison->verdicts)
        if (verdict->old && (has_shown_change(verdict) || has_other_hot_loop(verdict)) &&
            !verdict->is_regression && !verdict->is_improvement)
            VECTOR_PUSH(arena, changed, verdict);
    return changed;
}

Verdicts listed_changes(Arena *arena, const Comparison *comparison)
{
    Verdicts lists[] = {comparison->regressions, comparison->improvements,
                        otherwise_changed(arena, comparison)};
    Verdicts all = {0};
    for (size_t at = 0; at < G_N_ELEMENTS(lists); at++) {
        Verdicts listed = shortened(lists[at]);
        VECTOR_EACH (verdict, listed)
            if ((*verdict)->old)
                VECTOR_PUSH(arena, all, *verdict);
    }
    return all;
}

static void add_lists(JsonWriter *json, Arena *arena, const Comparison *comparison)
{
    Verdicts removed = {0};
    VECTOR_EACH (record, comparison->removed) {
        Verdict *verdict = arena_copy(arena, &(Verdict){.old = *record}, sizeof(Verdict));
        VECTOR_PUSH(arena, removed, verdict);
    }
    add_list(json, "worse", comparison->regressions);
    add_list(json, "better", comparison->improvements);
    add_list(json, "changed", otherwise_changed(arena, comparison));
    add_list(json, "added", comparison->added);
    add_list(json, "removed", removed);
}

static void add_total(JsonWriter *json, Metric metric, const MetricTotal *total)
{
    double worse =
        metric_table[metric].worse == WORSE_IF_NEITHER ? 0 : worsening(metric, total->old, total->new);
    JSON_ADD_OBJECT(json, NULL, json_text("metric", metric_table[metric].name),
                    json_number("old", total->old), json_number("new", total->new),
                    json_flag("estimated", total->has_estimates),
                    json_text("tone", tone_of(worse > 0, worse < 0)), json_number("helped", total->helped),
                    json_number("hurt", total->hurt));
}

void write_compare_view(JsonWriter *json, const char *old_name, const char *new_name,
                        const Comparison *comparison)
{
    g_auto(Arena) arena = {0};
    const MetricTotal *totals = comparison_totals(&arena, comparison);
    json_begin_object(json, NULL);
    JSON_ADD(json, json_text("old", old_name), json_text("new", new_name),
             json_number("compared", comparison->paired));
    JSON_ARRAY (json, "totals")
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            if (total_says_something(totals, metric))
                add_total(json, metric, &totals[metric]);
    json_add_texts(json, "errors", comparison->errors.items, comparison->errors.count);
    json_add_texts(json, "notes", comparison->notes.items, comparison->notes.count);
    add_lists(json, &arena, comparison);
    json_end(json);
}
