#include "gate/mix.h"

#include "base/interner.h"

typedef struct {
    Arena *arena;
    Interner opcodes;
    OpcodeChanges changes;
    OpcodeCount absent_old, absent_new; /* the count of an opcode that a side does not list */
} MixComparer;

static void add_counts(MixComparer *comparer, MnemonicCounts counts, bool is_new)
{
    VECTOR_EACH (each, counts) {
        uint32_t at = interner_add(&comparer->opcodes, comparer->arena, text_of(each->mnemonic));
        if (at == comparer->changes.count)
            VECTOR_PUSH(comparer->arena, comparer->changes,
                        (OpcodeChange){each->mnemonic, comparer->absent_old, comparer->absent_new});
        OpcodeCount *sum = is_new ? &comparer->changes.items[at].new : &comparer->changes.items[at].old;
        *sum = (OpcodeCount){.count = (sum->is_upper_bound ? 0 : sum->count) + each->count};
    }
}

/* The least by which it can have changed. */
static double size_of(const OpcodeChange *change)
{
    double growth = change->new.count - change->old.count;
    return fmax(0, fmax(change->new.is_upper_bound ? 0 : growth, change->old.is_upper_bound ? 0 : -growth));
}

static int compare_largest_first(const void *left, const void *right)
{
    const OpcodeChange *a = left;
    const OpcodeChange *b = right;
    int order = COMPARE(size_of(b), size_of(a));
    if (!order)
        order = COMPARE(b->new.count, a->new.count);
    return order ? order : strcmp(a->opcode, b->opcode);
}

static OpcodeCount count_of_absent(const HotLoop *loop)
{
    uint64_t listed = 0;
    VECTOR_EACH (each, loop->mix)
        listed += each->count;
    if (listed >= loop->instructions)
        return (OpcodeCount){0};
    uint64_t rarest = loop->mix.count ? VECTOR_LAST(loop->mix).count : loop->instructions;
    return (OpcodeCount){(double)MIN(rarest, loop->instructions - listed), true};
}

OpcodeChanges compare_hot_loops(Arena *arena, const HotLoop *old, const HotLoop *new)
{
    MixComparer comparer = {arena, .absent_old = count_of_absent(old), .absent_new = count_of_absent(new)};
    add_counts(&comparer, old->mix, false);
    add_counts(&comparer, new->mix, true);
    VECTOR_SORT(comparer.changes, compare_largest_first);
    return comparer.changes;
}

OpcodeChanges compare_opcodes(Arena *arena, const Comparison *comparison)
{
    MixComparer comparer = {.arena = arena};
    VECTOR_EACH (verdict, comparison->verdicts) {
        if (!verdict->old || !verdict->old->machine.opcodes.count || !verdict->new->machine.opcodes.count)
            continue;
        add_counts(&comparer, verdict->old->machine.opcodes, false);
        add_counts(&comparer, verdict->new->machine.opcodes, true);
    }
    VECTOR_SORT(comparer.changes, compare_largest_first);
    return comparer.changes;
}

bool has_other_hot_loop(const Verdict *verdict)
{
    if (!verdict->old || !verdict->old->machine.has_hot_loop || !verdict->new->machine.has_hot_loop)
        return false;
    const HotLoop *old = &verdict->old->machine.hot_loop;
    const HotLoop *new = &verdict->new->machine.hot_loop;
    if (old->instructions != new->instructions || !new->instructions)
        return old->instructions != new->instructions;
    g_auto(Arena) scratch = {0};
    OpcodeChanges changes = compare_hot_loops(&scratch, old, new);
    return changes.count && size_of(changes.items) > 0;
}

const char *describe_opcode_changes(Arena *arena, OpcodeChanges changes, unsigned most)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t at = 0; at < MIN(changes.count, most) && size_of(&changes.items[at]) > 0; at++) {
        const OpcodeChange *change = &changes.items[at];
        g_string_append_printf(text, "%s%s %s%.0f → %s%.0f", at ? ", " : "", change->opcode,
                               change->old.is_upper_bound ? "at most " : "", change->old.count,
                               change->new.is_upper_bound ? "at most " : "", change->new.count);
    }
    return arena_string(arena, text->str);
}
