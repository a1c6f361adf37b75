#include "gate/verdict/verdict.h"

#include "base/target.h"
#include "gate/snapshot.h"
#include "gate/verdict/verdict.h"

/* A run that reads no PTX does not miss what had no cubin. */
static bool is_missed(const Comparison *comparison, const Record *removed)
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
            is_missed(comparison, *record))
            VECTOR_PUSH(&comparison->arena, comparison->lost_targets, (NamedCount){(*record)->target, 1});
    named_counts_tidy(&comparison->lost_targets);
}

static void *class_of(const Record *record)
{
    return GSIZE_TO_POINTER(target_number(record->target) << 1 | record->is_entry);
}

/* It has the name of the one that costs most. */
static void add_to_worst(Arena *arena, GHashTable *worst_by_class, const Record *removed)
{
    Record *worst = g_hash_table_lookup(worst_by_class, class_of(removed));
    Record other = *removed;
    if (!worst) {
        worst = arena_copy(arena, removed, sizeof *removed);
        g_hash_table_insert(worst_by_class, class_of(removed), worst);
    } else if (compare_worst_first(removed, worst) < 0) {
        other = *worst;
        *worst = *removed;
    }
    merge_worst(worst, &other);
    /* These say something only beside the other figures of the same function. */
    worst->code = 0;
    worst->metrics[METRIC_REGISTER_CAP] = UNKNOWN;
}

/* Equal for a function that was only renamed; NULL if it has no hash. */
static char *body_key(Arena *arena, const Record *record)
{
    uint64_t hash = has_profile(record) ? record->body.profile.hash : record->code;
    return hash ? arena_format(arena, "%p %" G_GUINT64_FORMAT " %g %g", class_of(record), hash,
                               record->metrics[METRIC_REGISTERS], record->metrics[METRIC_FRAME_BYTES])
                : NULL;
}

void weigh_removals(Comparison *comparison)
{
    /* A baseline does not say where its functions came from, so those left out look removed. */
    if (comparison->new->is_of_some_sources)
        return;
    g_autoptr(GHashTable) worst_by_class = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_body = g_hash_table_new(g_str_hash, g_str_equal);
    find_lost_targets(comparison);
    VECTOR_EACH (record, comparison->removed) {
        char *key = body_key(&comparison->arena, *record);
        if (key)
            g_hash_table_insert(by_body, key, *record);
        if (is_missed(comparison, *record) && comparison->added.count)
            add_to_worst(&comparison->arena, worst_by_class,
                         with_callees(&comparison->arena, comparison->old, *record));
    }
    VECTOR_EACH (verdict, comparison->added) {
        const char *key = body_key(&comparison->arena, (*verdict)->new);
        if (!key || !g_hash_table_contains(by_body, key))
            (*verdict)->before = g_hash_table_lookup(worst_by_class, class_of((*verdict)->new));
        if ((*verdict)->before)
            (*verdict)->after = with_callees(&comparison->arena, comparison->new, (*verdict)->new);
    }
}
