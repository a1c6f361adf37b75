/* Takes the removed functions into account. */
#include "base/target.h"
#include "gate/verdict/verdict.h"

/* Under --measured-only, a function that never had a cubin is merely out of sight. */
static bool is_truly_removed(const Comparison *comparison, const Record *removed)
{
    return !comparison->new->is_measured_only || removed->linkage != LINKAGE_UNKNOWN;
}

static void find_lost_targets(Comparison *comparison)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);

    VECTOR_EACH (verdict, comparison->verdicts) {
        if (verdict->new->target)
            g_hash_table_add(kept, (char *)verdict->new->target);
        if (verdict->old && verdict->old->target)
            g_hash_table_add(kept, (char *)verdict->old->target);
    }
    VECTOR_EACH (record, comparison->removed)
        if ((*record)->target && !g_hash_table_contains(kept, (*record)->target) &&
            is_truly_removed(comparison, *record))
            VECTOR_PUSH(&comparison->arena, comparison->lost_targets, (NamedCount){(*record)->target, 1});
    named_counts_tidy(&comparison->lost_targets);
}

/* A new function is compared with the removed ones of its kind and target. */
static void *class_of(const Record *record)
{
    return GSIZE_TO_POINTER(target_number(record->target) << 1 | record->is_entry);
}

/* The widths of different functions cannot be merged, but a conversion that any of them had is not new. */
static void merge_widths(MachineSummary *worst, const MachineSummary *a, const MachineSummary *b)
{
    for (Flow flow = 0; flow < FLOW_COUNT; flow++)
        for (unsigned width = 0; width < WIDTH_COUNT; width++)
            worst->widths[flow][width] = flow % FLOWS_IN_LOOPS == FLOW_CONVERSIONS
                                             ? MAX(a->widths[flow][width], b->widths[flow][width])
                                             : 0;
}

/* The merged record has the name of the function that costs most. */
static void add_to_worst(Arena *arena, GHashTable *worst_by_class, const Record *removed)
{
    Record *worst = g_hash_table_lookup(worst_by_class, class_of(removed));
    bool is_alone = !worst;
    if (is_alone) {
        worst = arena_copy(arena, removed, sizeof *removed);
        g_hash_table_insert(worst_by_class, class_of(removed), worst);
    }
    MachineSummary earlier = worst->machine;
    record_merge_worst(worst, removed, compare_worst_first);
    if (!is_alone)
        merge_widths(&worst->machine, &earlier, &removed->machine);
    /* These two have a meaning only beside the other figures of the same function. */
    worst->code = 0;
    worst->metrics[METRIC_REGISTER_CAP] = UNKNOWN;
}

/* A function that was only renamed keeps this key. NULL if the function has no hash. */
static char *body_key(Arena *arena, const Record *record)
{
    uint64_t hash = has_summary(record) ? record->summary.hash : record->code;
    return hash ? arena_format(arena, "%p %" G_GUINT64_FORMAT " %g %g", class_of(record), hash,
                               record->metrics[METRIC_REGISTERS], record->metrics[METRIC_FRAME_BYTES])
                : NULL;
}

void account_for_removals(Comparison *comparison)
{
    /* A baseline does not record where its functions came from, so those that --source left out look
       removed. */
    if (comparison->new->is_of_some_sources)
        return;
    g_autoptr(GHashTable) worst_by_class = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_body = g_hash_table_new(g_str_hash, g_str_equal);
    find_lost_targets(comparison);
    VECTOR_EACH (record, comparison->removed) {
        char *key = body_key(&comparison->arena, *record);
        if (key)
            g_hash_table_insert(by_body, key, *record);
        if (is_truly_removed(comparison, *record) && comparison->added.count)
            add_to_worst(&comparison->arena, worst_by_class,
                         with_callees(comparison, comparison->old, *record));
    }
    VECTOR_EACH (verdict, comparison->added) {
        const char *key = body_key(&comparison->arena, (*verdict)->new);
        if (!key || !g_hash_table_contains(by_body, key))
            (*verdict)->before = g_hash_table_lookup(worst_by_class, class_of((*verdict)->new));
        if ((*verdict)->before)
            (*verdict)->after = with_callees(comparison, comparison->new, (*verdict)->new);
    }
}
