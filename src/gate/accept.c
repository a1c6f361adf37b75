#include "gate/accept.h"

#include "base/target.h"
#include "gate/copies.h"
#include "gate/memory.h"
#include "results/identity.h"
#include "results/names.h"

static bool has_name(const Snapshot *snapshot, const char *name)
{
    VECTOR_EACH (record, snapshot->records)
        if (strcmp((*record)->name, name) == 0)
            return true;
    return false;
}

static bool matches_kernel(const Record *record, const char *pattern, bool is_exact)
{
    g_auto(Arena) scratch = {0};
    return is_exact ? strcmp(record->name, pattern) == 0
                    : name_matches(pattern, record->name, name_demangle(&scratch, record->name));
}

static bool has_target(const Snapshot *snapshot, const char *target)
{
    VECTOR_EACH (record, snapshot->records)
        if (g_strcmp0((*record)->target, target) == 0)
            return true;
    return false;
}

/* A target that has since changed its suffix is found by its number. */
void baseline_select(Snapshot *baseline, const char *kernel, const char *target, Records *others)
{
    const char *pattern = kernel ? name_stable(&baseline->arena, kernel) : NULL;
    bool is_exact = pattern && has_name(baseline, pattern);
    uint64_t number = target && !has_target(baseline, target) ? target_number(target) : 0;
    uint32_t kept = 0;
    VECTOR_EACH (record, baseline->records) {
        if ((!target || g_strcmp0(target, (*record)->target) == 0 ||
             (number && number == target_number((*record)->target))) &&
            (!pattern || matches_kernel(*record, pattern, is_exact)))
            baseline->records.items[kept++] = *record;
        else
            VECTOR_PUSH(&baseline->arena, *others, *record);
    }
    baseline->records.count = kept;
}

static void add_copies(Snapshot *snapshot, Records records)
{
    VECTOR_EACH (record, records)
        *snapshot_add(snapshot, NULL) = **record;
}

static void copy_header(Snapshot *snapshot, const Snapshot *from)
{
    snapshot->analyser = from->analyser;
    snapshot->flags = from->flags;
    snapshot->rules = from->rules;
}

static uint32_t count_copies(const Record *record)
{
    uint32_t count = 0;
    VECTOR_EACH (copy, record->copies)
        count += copy->count;
    return MAX(count, 1);
}

static bool is_file_of(const Record *record, const char *file)
{
    VECTOR_EACH (copy, record->copies)
        if (file && g_str_has_suffix(copy->path, file))
            return true;
    return false;
}

/* The copies of the old record that --source left out, under the name "*" if the baseline has none. */
static Record *copies_left_out(Arena *arena, const Entry *entry)
{
    Record *rest = arena_copy(arena, entry->old, sizeof *rest);
    memset(&rest->copies, 0, sizeof rest->copies);
    VECTOR_EACH (copy, entry->old->copies)
        if (copy->file && !is_file_of(entry->new, copy->file))
            VECTOR_PUSH(arena, rest->copies, *copy);
    if (!rest->copies.count)
        VECTOR_PUSH(arena, rest->copies,
                    (Copy){.file = "*", .count = count_copies(entry->old) - count_copies(entry->new)});
    return rest;
}

void baseline_keep_left_out(const Comparison *comparison, Arena *arena, Records *kept)
{
    VECTOR_EACH (record, comparison->removed)
        VECTOR_PUSH(arena, *kept, *record);
    VECTOR_EACH (entry, comparison->entries)
        if (entry->old && count_copies(entry->new) < count_copies(entry->old))
            VECTOR_PUSH(arena, *kept, copies_left_out(arena, entry));
}

/* A filter that leaves only one function of a name hides that its file needs naming, as its namesake's is. */
static void name_file_like(Arena *arena, Record *record, const char *other)
{
    record->copies.items = arena_copy(arena, record->copies.items, record->copies.count * sizeof(Copy));
    VECTOR_EACH (copy, record->copies) {
        copy->file = last_path_part(copy->path, strchr(copy->path, '\0'));
        for (const char *at = other; (at = strpbrk(at, "/!")) && copy->file > copy->path; at++)
            copy->file = last_path_part(copy->path, copy->file - 1);
    }
}

/* Where some records are kept, the old header still describes the whole better. */
void baseline_update(const Snapshot *old, const Snapshot *new, Records kept, Snapshot *updated)
{
    copy_header(updated, kept.count ? old : new);
    add_copies(updated, new->records);
    VECTOR_EACH (record, kept) {
        Records namesakes = snapshot_find(new, (*record)->name, (*record)->target, (*record)->variant);
        const char *file = file_of(*record);
        if (namesakes.count == 1 && file)
            name_file_like(&updated->arena, updated->records.items[namesakes.items - new->records.items],
                           file);
        if (!namesakes.count || file)
            *snapshot_add(updated, NULL) = **record;
    }
    snapshot_sort(updated);
}

static void keep_better_memory(Record *record, const Entry *entry)
{
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++) {
        const MemoryInfo *info = &memory_table[memory];
        bool takes_new = compare_waste(entry->old, entry->new, memory) <= 0 &&
                         !has_narrowed(entry->old, entry->new, memory) && has_ptx(entry->new) &&
                         is_known(entry->old->metrics[info->waste]);
        const Record *source = takes_new ? entry->new : entry->old;
        record->metrics[info->waste] = source->metrics[info->waste];
        record->metrics[info->requests] = source->metrics[info->requests];
        memcpy(record->body.profile.patterns[memory], source->body.profile.patterns[memory],
               sizeof(double[PATTERN_COUNT]));
    }
}

/* The old record takes the new one's profile. Of each figure, it keeps the better, so that nothing creeps up
   within a tolerance, nor under a gate that is set later. It stands for the new code only if it gave way in
   nothing, since code that is known again is not judged again. */
static Record ratcheted(const Entry *entry)
{
    const Record *new = entry->new;
    Record record = *entry->old;
    if (has_ptx(new) || !has_ptx(entry->old)) {
        record.body = new->body;
        record.bounds = new->bounds;
        record.build = new->build;
    }
    record.code = entry->is_improvement && !record.is_format_1 ? new->code : 0;
    VECTOR_EACH (change, entry->changes) {
        if (change->metric != METRIC_COUNT && !is_worse(change))
            record.metrics[change->metric] = new->metrics[change->metric];
        else if (change->metric == METRIC_COUNT)
            for (FoundFigure figure = 0; figure < FOUND_COUNT; figure++)
                record.found[figure][rule_find(change->what)] = new->found[figure][rule_find(change->what)];
    }
    keep_better_memory(&record, entry);
    if (record.metrics[METRIC_OCCUPANCY] > entry->old->metrics[METRIC_OCCUPANCY])
        record.metrics[METRIC_OCCUPANCY_LIMITER] = new->metrics[METRIC_OCCUPANCY_LIMITER];
    return record;
}

static bool is_all_of_old(const Comparison *comparison, const Entry *entry)
{
    return entry->before == entry->old &&
           (!comparison->new->is_of_some_sources || count_copies(entry->new) >= count_copies(entry->old));
}

/* A gain that is shared among several successors or with callees, or is only some copies', is left to
 * --update. */
void baseline_ratchet(const Comparison *comparison, Records kept, Snapshot *updated)
{
    g_autoptr(GHashTable) gains = g_hash_table_new(NULL, NULL);
    copy_header(updated, comparison->old);
    VECTOR_EACH (entry, comparison->entries)
        if (entry->old)
            g_hash_table_insert(gains, (Record *)entry->old,
                                entry->has_gain && is_all_of_old(comparison, entry) &&
                                        !g_hash_table_contains(gains, entry->old)
                                    ? entry
                                    : NULL);
    VECTOR_EACH (record, comparison->old->records) {
        const Entry *gain = g_hash_table_lookup(gains, *record);
        *snapshot_add(updated, NULL) = gain ? ratcheted(gain) : **record;
    }
    add_copies(updated, kept);
    snapshot_sort(updated);
}
