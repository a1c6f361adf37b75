#include "gate/baseline/baseline.h"

#include "base/bitset.h"
#include "base/target.h"
#include "gate/snapshot.h"
#include "gate/verdict/verdict.h"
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

/* Adds all that the chosen records reach. */
static void choose_callees(const Snapshot *snapshot, IdVector chosen, Bitset is_chosen, Arena *arena)
{
    for (uint32_t done = 0; done < chosen.count; done++) {
        const Record *caller = snapshot->records.items[chosen.items[done]];
        VECTOR_EACH (call, caller->body.callees) {
            Records group = snapshot_find(snapshot, call->name, caller->target, caller->variant);
            VECTOR_EACH (callee, group) {
                uint32_t at = (uint32_t)(callee - snapshot->records.items);
                if (bitset_add(is_chosen, at)) {
                    (*callee)->is_only_called = true;
                    VECTOR_PUSH(arena, chosen, at);
                }
            }
        }
    }
}

/* A target that has since changed its suffix is found by its number. */
void baseline_select(Snapshot *baseline, const char *kernel, const char *target, Records *others)
{
    g_auto(Arena) scratch = {0};
    Records all = baseline->records;
    const char *pattern = kernel ? name_stable(&scratch, kernel) : NULL;
    bool is_exact = pattern && has_name(baseline, pattern);
    uint64_t number = target && !has_target(baseline, target) ? target_number(target) : 0;
    Bitset is_chosen = bitset_new(&scratch, all.count);
    IdVector chosen = {0};
    for (uint32_t at = 0; at < all.count; at++) {
        const Record *record = all.items[at];
        bool has_the_target = !target || g_strcmp0(target, record->target) == 0 ||
                              (number && number == target_number(record->target));
        if (has_the_target && (!pattern || matches_kernel(record, pattern, is_exact)) &&
            bitset_add(is_chosen, at))
            VECTOR_PUSH(&scratch, chosen, at);
    }
    if (pattern)
        choose_callees(baseline, chosen, is_chosen, &scratch);
    baseline->records.count = 0;
    for (uint32_t at = 0; at < all.count; at++) {
        if (bitset_has(is_chosen, at))
            all.items[baseline->records.count++] = all.items[at];
        else
            VECTOR_PUSH(&baseline->arena, *others, all.items[at]);
    }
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

/* The copies of the old record that --source left out, which a record of format 1 may always have. */
static Record *copies_left_out(Arena *arena, const Verdict *verdict)
{
    Record *rest = arena_copy(arena, verdict->old, sizeof *rest);
    memset(&rest->copies, 0, sizeof rest->copies);
    VECTOR_EACH (copy, verdict->old->copies)
        if (copy->file && !is_file_of(verdict->new, copy->file))
            VECTOR_PUSH(arena, rest->copies, *copy);
    if (!rest->copies.count)
        VECTOR_PUSH(arena, rest->copies,
                    (Copy){.file = OTHER_FILES,
                           .count = MAX(count_copies(verdict->old), count_copies(verdict->new) + 1) -
                                    count_copies(verdict->new)});
    return rest;
}

/* Under --source, a partner of another name or file may be a function that was only left out. */
static bool is_surely_successor(const Verdict *verdict)
{
    bool is_its_file = !file_of(verdict->old);
    VECTOR_EACH (copy, verdict->old->copies)
        is_its_file |= is_file_of(verdict->new, copy->file) || g_strcmp0(copy->file, OTHER_FILES) == 0;
    return is_its_file && compare_identities(verdict->old, verdict->new) == 0;
}

void baseline_keep_left_out(const Comparison *comparison, Arena *arena, Records *kept)
{
    bool is_of_some_sources = comparison->new->is_of_some_sources;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (record, comparison->removed)
        if (is_of_some_sources || (*record)->is_only_called)
            VECTOR_PUSH(arena, *kept, *record);
    VECTOR_EACH (verdict, comparison->verdicts) {
        if (!is_of_some_sources || !verdict->old || !g_hash_table_add(seen, (Record *)verdict->old))
            continue;
        if (!is_surely_successor(verdict))
            VECTOR_PUSH(arena, *kept, (Record *)verdict->old);
        else if (verdict->old->is_format_1 || count_copies(verdict->new) < count_copies(verdict->old))
            VECTOR_PUSH(arena, *kept, copies_left_out(arena, verdict));
    }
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

/* True if the new PTX is no worse in its memory or its warnings, gated or not. */
static bool may_stand_for(const Record *old, const Record *new)
{
    bool is_as_good = has_ptx(new) == has_ptx(old) && !old->is_format_1;
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++)
        is_as_good &= compare_waste(old, new, memory) <= 0 && !has_narrowed(old, new, memory) &&
                      !(new->metrics[memory_table[memory].waste] > old->metrics[memory_table[memory].waste]);
    for (FoundFigure figure = 0; figure < FOUND_COUNT; figure++)
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            is_as_good &=
                new->found[figure][rule] <= old->found[figure][rule] || memory_of_rule(rule) != MEMORY_COUNT;
    return is_as_good;
}

/* Of each figure, the record keeps the better, so that nothing creeps up within a tolerance, nor under a gate
   that is set later. What describes the PTX is judged as a whole, and code that is known again is not judged
   at all, so those parts are all taken or all left. */
static Record ratcheted(const Verdict *verdict)
{
    const Record *new = verdict->new;
    Record record = *verdict->old;
    bool takes_body = may_stand_for(verdict->old, new);
    if (takes_body) {
        record.body = new->body;
        record.bounds = new->bounds;
        record.block = new->block;
        record.build = new->build;
        memcpy(record.found, new->found, sizeof record.found);
    }
    record.code = takes_body && verdict->is_improvement ? new->code : 0;
    VECTOR_EACH (change, verdict->changes) {
        Metric metric = change->metric;
        bool describes_body = metric == METRIC_LOOPS || memory_of_metric(metric) != MEMORY_COUNT;
        if (metric != METRIC_COUNT && (describes_body ? takes_body : !is_worse(change)))
            record.metrics[metric] = new->metrics[metric];
    }
    if (record.metrics[METRIC_OCCUPANCY] > verdict->old->metrics[METRIC_OCCUPANCY])
        record.metrics[METRIC_OCCUPANCY_LIMITER] = new->metrics[METRIC_OCCUPANCY_LIMITER];
    return record;
}

static bool is_all_of_old(const Comparison *comparison, const Verdict *verdict)
{
    return verdict->before == verdict->old && (!comparison->new->is_of_some_sources ||
                                               (is_surely_successor(verdict) && !verdict->old->is_format_1 &&
                                                count_copies(verdict->new) >= count_copies(verdict->old)));
}

/* A gain that is shared among several successors or with callees, or is only some copies', is left to
   --update. */
void baseline_ratchet(const Comparison *comparison, Records kept, Snapshot *updated)
{
    g_autoptr(GHashTable) gains = g_hash_table_new(NULL, NULL);
    copy_header(updated, comparison->old);
    VECTOR_EACH (verdict, comparison->verdicts)
        if (verdict->old)
            g_hash_table_insert(gains, (Record *)verdict->old,
                                verdict->has_gain && is_all_of_old(comparison, verdict) &&
                                        !g_hash_table_contains(gains, verdict->old)
                                    ? verdict
                                    : NULL);
    VECTOR_EACH (record, comparison->old->records) {
        const Verdict *gain = g_hash_table_lookup(gains, *record);
        *snapshot_add(updated, NULL) = gain ? ratcheted(gain) : **record;
    }
    add_copies(updated, kept);
    snapshot_sort(updated);
}
