/* Takes a function's callees into account in its verdict. */
#include "gate/verdict/verdict.h"

enum {
    MOST_EXAMPLES = 64,
    /* Every changed caller walks all that it reaches, which is quadratic at worst. This bounds all the walks
       of one comparison together. */
    MOST_CALLS_FOLLOWED = 10000000,
};

/* Tells a group of namesakes and a module from all others. A baseline knows a module only by its file. */
static char *namesake_key(Records group, const Record *in_module)
{
    const char *module = in_module->source ? in_module->source : file_of(in_module);
    return g_strdup_printf("%p %s", (void *)group.items, module ? module : "");
}

void index_namesakes(Comparison *comparison, Records records)
{
    for (uint32_t at = 0; at < records.count;) {
        Records group = namesakes_at(records, at);
        at += group.count;
        for (uint32_t each = group.count; group.count > 1 && each-- > 0;)
            g_hash_table_insert(comparison->namesakes, namesake_key(group, group.items[each]),
                                &group.items[each]);
    }
}

/* Of several namesakes, this takes the one in the caller's own module, or else the worst. */
static Record **find_called(const Comparison *comparison, const Snapshot *snapshot, const Record *caller,
                            const char *name)
{
    Records group = snapshot_find(snapshot, name, caller->target, caller->variant);
    g_autofree char *key = group.count > 1 ? namesake_key(group, caller) : NULL;
    Record **own = key ? g_hash_table_lookup(comparison->namesakes, key) : NULL;
    return own ? own : group.items;
}

Verdict *find_callee(const Comparison *comparison, const Record *caller, const char *name)
{
    Record **callee = find_called(comparison, comparison->new, caller, name);
    return callee ? &comparison->verdicts.items[callee - comparison->new->records.items] : NULL;
}

/* If the two sides have no hash of the same kind, their measured counts decide. */
static bool has_same_body(const Record *old, const Record *new)
{
    if (has_ptx(old) && has_ptx(new))
        return has_summary(old) && old->summary.hash == new->summary.hash;
    static const Metric sizes[] = {METRIC_CODE_BYTES, METRIC_REGISTERS, METRIC_FRAME_BYTES};
    for (size_t at = 0; at < G_N_ELEMENTS(sizes); at++)
        if (!is_same_figure(old->metrics[sizes[at]], new->metrics[sizes[at]]))
            return false;
    return !(old->code && new->code) &&
           (has_ptx(old) == has_ptx(new) || is_known(old->metrics[METRIC_CODE_BYTES]));
}

/* A function whose machine code is not proven to be the same also changes when one of its callees does. */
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
        for (uint32_t at = 0; !is_proven && at < verdict->new->callees.count; at++) {
            const Verdict *callee =
                find_callee(comparison, verdict->new, verdict->new->callees.items[at].name);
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
    double weight; /* how often it is assumed to run for each run of the first function */
} Reached;

typedef VECTOR(Reached) ReachedList;

/* Lists the function itself and then all that it reaches, breadth first. `positions` maps each record to its
   position plus one. A function passes on the weight that it has when it is visited, without what later
   callers add. */
static ReachedList list_reached(Comparison *comparison, Arena *arena, const Snapshot *snapshot,
                                const Record *function, GHashTable *positions)
{
    ReachedList list = {0};
    VECTOR_PUSH(arena, list, (Reached){NULL, 1});
    g_hash_table_insert(positions, (Record *)function, GUINT_TO_POINTER(1));
    for (uint32_t done = 0; done < list.count; done++) {
        const Record *caller = done ? *list.items[done].slot : function;
        comparison->calls_followed += caller->callees.count;
        VECTOR_EACH (call, caller->callees) {
            Record **callee = find_called(comparison, snapshot, caller, call->name);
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
            double *own = &sum->summary.patterns[memory][figure];
            double more = callee->summary.patterns[memory][figure];
            *own = figure == PATTERN_WORST ? fmax(*own, more) : *own + weight * more;
        }
    }
}

static void add_other_costs(Record *sum, const Record *callee)
{
    if (!is_known(sum->metrics[METRIC_REGISTERS]))
        sum->metrics[METRIC_LIVE_PEAK] =
            fmax(sum->metrics[METRIC_LIVE_PEAK], callee->metrics[METRIC_LIVE_PEAK]);
    for (Severity severity = 0; severity < SEVERITY_COUNT; severity++)
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            sum->findings[severity][rule] =
                MIN((uint64_t)sum->findings[severity][rule] + callee->findings[severity][rule], UINT32_MAX);
    sum->over_budget |= callee->over_budget;
}

static void add_examples(Arena *arena, Record *sum, const Record *callee)
{
    /* The list may still be the function's own, so this makes the first addition copy it. */
    sum->examples.capacity = sum->examples.count;
    for (uint32_t at = 0; at < callee->examples.count && sum->examples.count < MOST_EXAMPLES; at++)
        VECTOR_PUSH(arena, sum->examples, callee->examples.items[at]);
}

/* Reports the error the first time that it returns false. */
static bool may_follow_calls(Comparison *comparison)
{
    if (comparison->calls_followed > MOST_CALLS_FOLLOWED && !comparison->has_too_many_calls) {
        comparison->has_too_many_calls = true;
        comparison_say(
            comparison, SEVERITY_ERROR,
            "the functions that changed reach more than %d calls in all, so some are judged without their "
            "callees; check fewer at a time with --kernel, or write the baseline afresh",
            MOST_CALLS_FOLLOWED);
    }
    return !comparison->has_too_many_calls;
}

const Record *with_callees(Comparison *comparison, const Snapshot *snapshot, const Record *function)
{
    if (!function->is_entry || !function->callees.count || !may_follow_calls(comparison))
        return function;
    Arena *arena = &comparison->arena;
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    ReachedList reached = list_reached(comparison, &scratch, snapshot, function, positions);
    Record *sum = arena_copy(arena, function, sizeof(Record));
    for (uint32_t at = 1; at < reached.count; at++) {
        add_memory(sum, *reached.items[at].slot, reached.items[at].weight);
        add_other_costs(sum, *reached.items[at].slot);
        add_examples(arena, sum, *reached.items[at].slot);
    }
    return sum;
}

/* A callee that both sides reach adds its old memory costs to both, since its own verdict covers its
   change. */
static void add_callees_to_both(Comparison *comparison, Verdict *verdict)
{
    Arena *arena = &comparison->arena;
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) only_old = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_new = g_hash_table_new(NULL, NULL);
    ReachedList old = list_reached(comparison, &scratch, comparison->old, verdict->old, only_old);
    ReachedList new = list_reached(comparison, &scratch, comparison->new, verdict->new, in_new);
    Record *before = arena_copy(arena, verdict->old, sizeof(Record));
    Record *after = arena_copy(arena, verdict->new, sizeof(Record));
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

static bool are_same_calls(NamedCounts old, NamedCounts new)
{
    for (uint32_t at = 0; at < old.count && old.count == new.count; at++)
        if (strcmp(old.items[at].name, new.items[at].name) != 0 || old.items[at].count != new.items[at].count)
            return false;
    return old.count == new.count;
}

void add_changed_callees(Comparison *comparison)
{
    VECTOR_EACH (verdict, comparison->verdicts)
        if (verdict->old && !verdict->has_same_code && has_ptx(verdict->old) && has_ptx(verdict->new) &&
            !are_same_calls(verdict->old->callees, verdict->new->callees) && may_follow_calls(comparison))
            add_callees_to_both(comparison, verdict);
}

/* The record of a function all of whose code runs in a loop. */
static const Record *as_run_in_loop(Arena *arena, const Record *function)
{
    Record *looped = arena_copy(arena, function, sizeof(Record));
    uint32_t(*widths)[WIDTH_COUNT] = looped->machine.widths;
    memcpy(widths[FLOWS_IN_LOOPS], widths[0], FLOWS_IN_LOOPS * sizeof *widths);
    looped->metrics[METRIC_SASS_F64_OPS_IN_LOOPS] = (double)widths[FLOW_ARITHMETIC][DOUBLE_WIDTH] +
                                                    widths[FLOW_CONVERSIONS][WORD_WIDTH] +
                                                    widths[FLOW_CONVERSIONS][DOUBLE_WIDTH];
    return looped;
}

/* Code that was skipped as unchanged has the calls that it had. */
static NamedCounts calls_of(const Verdict *verdict)
{
    return (verdict->old && verdict->new->is_ptx_skipped ? verdict->old : verdict->new)->callees;
}

static void queue_callees(const Comparison *comparison, const Verdict *caller, uint32_t least_weight,
                          GHashTable *queued, GPtrArray *queue)
{
    VECTOR_EACH (call, calls_of(caller)) {
        Verdict *callee =
            call->count >= least_weight ? find_callee(comparison, caller->new, call->name) : NULL;
        if (callee && g_hash_table_add(queued, callee))
            g_ptr_array_add(queue, callee);
    }
}

void add_calling_loops(Comparison *comparison)
{
    g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    VECTOR_EACH (verdict, comparison->verdicts)
        queue_callees(comparison, verdict, USUAL_TRIPS, queued, queue);
    for (unsigned at = 0; at < queue->len; at++) {
        Verdict *callee = queue->pdata[at];
        queue_callees(comparison, callee, 0, queued, queue);
        if (callee->old && !callee->has_same_code && has_machine_code(callee->old) &&
            has_machine_code(callee->new)) {
            callee->is_called_in_loop = true;
            callee->before = as_run_in_loop(&comparison->arena, callee->before);
            callee->after = as_run_in_loop(&comparison->arena, callee->after);
        }
    }
}
