#include "gate/verdict/verdict.h"

#include "gate/verdict/verdict.h"

enum {
    MOST_EXAMPLES = 64
};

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

const Verdict *find_callee(const Comparison *comparison, const Record *caller, const char *name)
{
    Record **callee = find_called(comparison->new, caller, name);
    return callee ? &comparison->verdicts.items[callee - comparison->new->records.items] : NULL;
}

/* With no hash of one kind on both sides, the counts are all that there is to know a function by. */
static bool has_same_body(const Record *old, const Record *new)
{
    if (has_ptx(old) && has_ptx(new))
        return has_profile(old) && old->body.profile.hash == new->body.profile.hash;
    static const Metric sizes[] = {METRIC_CODE_BYTES, METRIC_REGISTERS, METRIC_FRAME_BYTES};
    for (size_t at = 0; at < G_N_ELEMENTS(sizes); at++)
        if (!is_same_figure(old->metrics[sizes[at]], new->metrics[sizes[at]]))
            return false;
    return !(old->code && new->code) &&
           (has_ptx(old) == has_ptx(new) || is_known(old->metrics[METRIC_CODE_BYTES]));
}

void find_same_code(Comparison *comparison)
{
    g_auto(Arena) scratch = {0};
    Verdicts *callers = ARENA_ZEROED(&scratch, Verdicts, comparison->verdicts.count);
    Verdicts changed = {0};
    VECTOR_EACH (verdict, comparison->verdicts) {
        bool may_be_same = verdict->old && !shapes_differ(verdict->old->block, verdict->new->block);
        bool is_proven = may_be_same && has_same_machine_code(verdict->old, verdict->new);
        verdict->has_same_code = is_proven || (may_be_same && has_same_body(verdict->old, verdict->new));
        if (!verdict->has_same_code)
            VECTOR_PUSH(&scratch, changed, verdict);
        for (uint32_t at = 0; !is_proven && at < verdict->new->body.callees.count; at++) {
            const Verdict *callee =
                find_callee(comparison, verdict->new, verdict->new->body.callees.items[at].name);
            if (callee)
                VECTOR_PUSH(&scratch, callers[callee - comparison->verdicts.items], verdict);
        }
    }
    while (changed.count) {
        Verdicts own = callers[VECTOR_POP(changed) - comparison->verdicts.items];
        VECTOR_EACH (caller, own) {
            if ((*caller)->has_same_code)
                VECTOR_PUSH(&scratch, changed, *caller);
            (*caller)->has_same_code = false;
        }
    }
}

typedef struct {
    Record **slot; /* in its snapshot */
    double weight; /* how often it is taken to run for each run of the first */
} Reached;

typedef VECTOR(Reached) ReachedList;

/* All that the function reaches, after an item for itself. `positions` gets each record's, plus one. A weight
   is passed on before the callers further down have added to it. */
static ReachedList list_reached(Arena *arena, const Snapshot *snapshot, const Record *function,
                                GHashTable *positions)
{
    ReachedList list = {0};
    VECTOR_PUSH(arena, list, (Reached){NULL, 1});
    g_hash_table_insert(positions, (Record *)function, GUINT_TO_POINTER(1));
    for (uint32_t done = 0; done < list.count; done++) {
        const Record *caller = done ? *list.items[done].slot : function;
        VECTOR_EACH (call, caller->body.callees) {
            Record **callee = find_called(snapshot, caller, call->name);
            if (callee && !g_hash_table_contains(positions, *callee)) {
                VECTOR_PUSH(arena, list, (Reached){callee, 0});
                g_hash_table_insert(positions, *callee, GUINT_TO_POINTER(list.count));
            }
            uint32_t position = callee ? GPOINTER_TO_UINT(g_hash_table_lookup(positions, *callee)) - 1 : 0;
            if (position > done)
                list.items[position].weight += fmin(list.items[done].weight * call->count, MOST_WEIGHT);
        }
    }
    return list;
}

static void add_memory(Record *sum, const Record *callee, double weight)
{
    for (Memory memory = 0; has_ptx(callee) && memory < MEMORY_COUNT; memory++) {
        const MemoryInfo *info = &memory_table[memory];
        sum->metrics[info->waste] += weight * callee->metrics[info->waste];
        sum->metrics[info->requests] += weight * callee->metrics[info->requests];
        for (PatternFigure figure = 0; figure < PATTERN_COUNT; figure++) {
            double *own = &sum->body.profile.patterns[memory][figure];
            double more = callee->body.profile.patterns[memory][figure];
            *own = figure == PATTERN_WORST ? fmax(*own, more) : *own + weight * more;
        }
    }
}

static void add_other_costs(Record *sum, const Record *callee)
{
    if (!is_known(sum->metrics[METRIC_REGISTERS]))
        sum->metrics[METRIC_LIVE_PEAK] =
            fmax(sum->metrics[METRIC_LIVE_PEAK], callee->metrics[METRIC_LIVE_PEAK]);
    for (FoundFigure figure = 0; figure < FOUND_COUNT; figure++)
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            sum->found[figure][rule] =
                MIN((uint64_t)sum->found[figure][rule] + callee->found[figure][rule], UINT32_MAX);
    sum->over_budget |= callee->over_budget;
}

static void add_examples(Arena *arena, Record *sum, const Record *callee)
{
    for (uint32_t at = 0; at < callee->examples.count && sum->examples.count < MOST_EXAMPLES; at++)
        VECTOR_PUSH(arena, sum->examples, callee->examples.items[at]);
}

/* Its list of examples is still the function's own, and so must move before it grows. */
static Record *start_sum(Arena *arena, const Record *function)
{
    Record *sum = arena_copy(arena, function, sizeof *function);
    sum->examples.capacity = sum->examples.count;
    return sum;
}

const Record *with_callees(Arena *arena, const Snapshot *snapshot, const Record *function)
{
    if (!function->is_entry || !function->body.callees.count)
        return function;
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    ReachedList reached = list_reached(&scratch, snapshot, function, positions);
    Record *sum = start_sum(arena, function);
    for (uint32_t at = 1; at < reached.count; at++) {
        add_memory(sum, *reached.items[at].slot, reached.items[at].weight);
        add_other_costs(sum, *reached.items[at].slot);
        add_examples(arena, sum, *reached.items[at].slot);
    }
    return sum;
}

/* A callee that both sides reach counts with its old memory costs in both, since its own change is judged
   apart. */
static void count_in(Comparison *comparison, Verdict *verdict)
{
    Arena *arena = &comparison->arena;
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) only_old = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_new = g_hash_table_new(NULL, NULL);
    ReachedList old = list_reached(&scratch, comparison->old, verdict->old, only_old);
    ReachedList new = list_reached(&scratch, comparison->new, verdict->new, in_new);
    Record *before = start_sum(arena, verdict->old);
    Record *after = start_sum(arena, verdict->new);
    for (uint32_t at = 1; at < new.count; at++) {
        const Verdict *callee =
            &comparison->verdicts.items[new.items[at].slot - comparison->new->records.items];
        bool is_in_both = g_hash_table_remove(only_old, callee->old);
        add_memory(after, is_in_both ? callee->old : callee->new, new.items[at].weight);
        add_examples(arena, after, callee->new);
        if (!is_in_both)
            add_other_costs(after, callee->new);
    }
    for (uint32_t at = 1; at < old.count; at++) {
        add_memory(before, *old.items[at].slot, old.items[at].weight);
        if (g_hash_table_contains(only_old, *old.items[at].slot))
            add_other_costs(before, *old.items[at].slot);
    }
    verdict->before = before;
    verdict->after = after;
}

static bool calls_the_same(NamedCounts old, NamedCounts new)
{
    for (uint32_t at = 0; old.count == new.count &&at < old.count; at++)
        if (strcmp(old.items[at].name, new.items[at].name) != 0 || old.items[at].count != new.items[at].count)
            return false;
    return old.count == new.count;
}

void count_in_callees(Comparison *comparison)
{
    VECTOR_EACH (verdict, comparison->verdicts)
        if (verdict->old && !verdict->has_same_code && has_ptx(verdict->old) && has_ptx(verdict->new) &&
            !calls_the_same(verdict->old->body.callees, verdict->new->body.callees))
            count_in(comparison, verdict);
}
