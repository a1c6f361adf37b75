#include "gate/pairing/rounds.h"

#include "base/interner.h"
#include "base/target.h"
#include "results/names.h"

const char *with_body(Arena *arena, const Record *record, const char *key)
{
    if (has_summary(record))
        return arena_format(arena, "%s\n%x", key, record->summary.hash);
    return arena_format(arena, "%s\n%g %g %g", key, record->metrics[METRIC_CODE_BYTES],
                        record->metrics[METRIC_REGISTERS], record->metrics[METRIC_INSTRUCTIONS]);
}

const char *demangled_name(Arena *arena, Candidate *candidate)
{
    if (!candidate->demangled)
        candidate->demangled = name_demangle(arena, candidate->record->name);
    return candidate->demangled;
}

static const char *full_key(Arena *arena, Candidate *candidate, Round round)
{
    const Record *record = candidate->record;
    const char *key = candidate->partner == NONE ? round.key_of(arena, candidate) : NULL;
    if (!key)
        return NULL;
    if (round.ignores_suffix && target_number(record->target))
        return arena_format(arena, "%s\n%d %" G_GUINT64_FORMAT, key, record->is_entry,
                            target_number(record->target));
    return arena_format(arena, "%s\n%d%s", key, record->is_entry, record->target ? record->target : "");
}

Buckets fill_buckets(Arena *arena, const Candidates sides[2], Round round)
{
    Interner keys = {0};
    Buckets buckets = {0};
    VECTOR_RESERVE(arena, buckets, 1);
    for (unsigned side = OLD; side <= NEW && (side == OLD || buckets.count); side++) {
        for (uint32_t at = sides[side].count; at-- > 0;) {
            const char *key = full_key(arena, &sides[side].items[at], round);
            if (!key)
                continue;
            uint32_t id = interner_add(&keys, arena, text_of(key));
            if (id == buckets.count)
                VECTOR_PUSH(arena, buckets, (Bucket){{NONE, NONE}, {0, 0}});
            sides[side].items[at].next = buckets.items[id].first[side];
            buckets.items[id].first[side] = at;
            buckets.items[id].count[side]++;
        }
    }
    return buckets;
}

void pair_candidates(const Candidates sides[2], uint32_t old, uint32_t new)
{
    sides[OLD].items[old].partner = new;
    sides[NEW].items[new].partner = old;
}

void pair_round(Arena *arena, const Candidates sides[2], Round round)
{
    Buckets buckets = fill_buckets(arena, sides, round);
    VECTOR_EACH (bucket, buckets) {
        if (!round.pairs_in_order && (bucket->count[OLD] != 1 || bucket->count[NEW] != 1))
            continue;
        for (uint32_t old = bucket->first[OLD], new = bucket->first[NEW]; old != NONE &&new != NONE;
             old = sides[OLD].items[old].next, new = sides[NEW].items[new].next)
            pair_candidates(sides, old, new);
    }
}
