#include "gate/callees.h"

#include "gate/gated.h"

/* Of several of that name, the one in the caller's own module, or else the worst. */
static Record **find_called(const Snapshot *snapshot, const Record *caller, const char *name)
{
    Records group = snapshot_find(snapshot, name, caller->target, caller->variant);
    VECTOR_EACH (record, group)
        if (caller->source ? g_strcmp0((*record)->source, caller->source) == 0
                           : g_strcmp0(file_of(*record), file_of(caller)) == 0)
            return record;
    return group.items;
}

const Entry *find_callee(const Comparison *comparison, const Record *caller, const char *name)
{
    Record **callee = find_called(comparison->new, caller, name);
    return callee ? &comparison->entries.items[callee - comparison->new->records.items] : NULL;
}

/* With no hash on either side, the counts are all that there is to know a function by. */
static bool has_same_body(const Record *old, const Record *new)
{
    if (has_profile(old) || has_profile(new) || (old->code && new->code))
        return has_profile(old) && old->body.profile.hash == new->body.profile.hash;
    static const Metric sizes[] = {METRIC_CODE_BYTES, METRIC_REGISTERS, METRIC_FRAME_BYTES};
    for (size_t at = 0; at < G_N_ELEMENTS(sizes); at++)
        if (!is_same_figure(old->metrics[sizes[at]], new->metrics[sizes[at]]))
            return false;
    return !has_ptx(old) && !has_ptx(new);
}

void find_same_code(Comparison *comparison)
{
    g_auto(Arena) scratch = {0};
    Entries *callers = ARENA_ZEROED(&scratch, Entries, comparison->entries.count);
    Entries changed = {0};
    VECTOR_EACH (entry, comparison->entries) {
        bool is_proven = entry->old && has_same_machine_code(entry->old, entry->new);
        entry->has_same_code = is_proven || (entry->old && has_same_body(entry->old, entry->new));
        if (!entry->has_same_code)
            VECTOR_PUSH(&scratch, changed, entry);
        for (uint32_t at = 0; !is_proven && at < entry->new->body.callees.count; at++) {
            const Entry *callee =
                find_callee(comparison, entry->new, entry->new->body.callees.items[at].name);
            if (callee)
                VECTOR_PUSH(&scratch, callers[callee - comparison->entries.items], entry);
        }
    }
    while (changed.count) {
        Entries own = callers[VECTOR_POP(changed) - comparison->entries.items];
        VECTOR_EACH (caller, own) {
            if ((*caller)->has_same_code)
                VECTOR_PUSH(&scratch, changed, *caller);
            (*caller)->has_same_code = false;
        }
    }
}

typedef VECTOR(Record **) Slots;

/* The places in the snapshot of all that the function reaches. They join `reached` too, as records. */
static Slots list_reached(Arena *arena, const Snapshot *snapshot, const Record *function, GHashTable *reached)
{
    Slots slots = {0};
    g_hash_table_add(reached, (Record *)function);
    for (uint32_t done = 0; done <= slots.count; done++) {
        const Record *caller = done ? *slots.items[done - 1] : function;
        VECTOR_EACH (call, caller->body.callees) {
            Record **callee = find_called(snapshot, caller, call->name);
            if (callee && g_hash_table_add(reached, *callee))
                VECTOR_PUSH(arena, slots, callee);
        }
    }
    return slots;
}

static void add_patterns(Profile *sum, const Profile *callee)
{
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++) {
        for (PatternFigure figure = 0; figure < PATTERN_COUNT; figure++) {
            double *own = &sum->patterns[memory][figure];
            double more = callee->patterns[memory][figure];
            *own = figure == PATTERN_WORST ? fmax(*own, more) : *own + more;
        }
    }
}

static void add_callee(Arena *arena, Record *sum, const Record *callee)
{
    static const Metric added[] = {METRIC_WASTED_SECTORS, METRIC_WASTED_WAVEFRONTS, METRIC_GLOBAL_REQUESTS,
                                   METRIC_SHARED_REQUESTS};
    if (!has_ptx(callee))
        return;
    for (size_t at = 0; at < G_N_ELEMENTS(added); at++)
        sum->metrics[added[at]] += callee->metrics[added[at]];
    if (!is_known(sum->metrics[METRIC_REGISTERS]))
        sum->metrics[METRIC_LIVE_PEAK] =
            fmax(sum->metrics[METRIC_LIVE_PEAK], callee->metrics[METRIC_LIVE_PEAK]);
    add_patterns(&sum->body.profile, &callee->body.profile);
    for (FoundFigure figure = 0; figure < FOUND_COUNT; figure++)
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            sum->found[figure][rule] =
                MIN((uint64_t)sum->found[figure][rule] + callee->found[figure][rule], UINT32_MAX);
    sum->over_budget |= callee->over_budget;
    /* The list is still the function's own, and so must move before it grows. */
    sum->examples.capacity = sum->examples.count;
    VECTOR_EACH (example, callee->examples)
        VECTOR_PUSH(arena, sum->examples, *example);
}

static void count_in(Comparison *comparison, Entry *entry)
{
    Arena *arena = &comparison->arena;
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) only_old = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_new = g_hash_table_new(NULL, NULL);
    Slots old = list_reached(&scratch, comparison->old, entry->old, only_old);
    Slots new = list_reached(&scratch, comparison->new, entry->new, in_new);
    Record *before = arena_copy(arena, entry->old, sizeof(Record));
    Record *after = arena_copy(arena, entry->new, sizeof(Record));
    VECTOR_EACH (slot, new)
        if (!g_hash_table_remove(only_old,
                                 comparison->entries.items[*slot - comparison->new->records.items].old))
            add_callee(arena, after, **slot);
    VECTOR_EACH (slot, old)
        if (g_hash_table_contains(only_old, **slot))
            add_callee(arena, before, **slot);
    entry->before = before;
    entry->after = after;
}

static bool calls_the_same(CountedList old, CountedList new)
{
    for (uint32_t at = 0; old.count == new.count &&at < old.count; at++)
        if (strcmp(old.items[at].name, new.items[at].name) != 0)
            return false;
    return old.count == new.count;
}

void count_in_callees(Comparison *comparison)
{
    VECTOR_EACH (entry, comparison->entries)
        if (entry->old && !entry->has_same_code && has_ptx(entry->old) && has_ptx(entry->new) &&
            !calls_the_same(entry->old->body.callees, entry->new->body.callees))
            count_in(comparison, entry);
}
