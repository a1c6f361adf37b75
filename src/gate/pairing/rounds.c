#include "gate/pairing/rounds.h"

#include "base/interner.h"
#include "base/target.h"
#include "results/identity.h"
#include "results/names.h"

const char *variant_without(Arena *arena, const char *variant, const char *word)
{
    const char *start = variant ? strstr(variant, word) : NULL;
    const char *end = start ? start + 1 + strcspn(start + 1, " ") : NULL;
    return start ? arena_format(arena, "%.*s%s", (int)(start - variant), variant, end) : variant;
}

static const char *variant_word(Arena *arena, const char *variant, const char *word)
{
    const char *start = variant ? strstr(variant, word) : NULL;
    return start ? arena_text(arena, (Text){start, 1 + strcspn(start + 1, " ")}) : "";
}

const char *demangled_name(Arena *arena, Candidate *candidate)
{
    if (!candidate->demangled)
        candidate->demangled = name_demangle(arena, candidate->record->name);
    return candidate->demangled;
}

/* NULL if the candidate lacks this part, or fails this condition. */
static const char *key_part(Arena *arena, Candidate *candidate, Round part)
{
    const Record *record = candidate->record;
    switch (part) {
    case KEY_NAME:
        return record->name;
    case KEY_INSTANCE:
        return name_without_signature(arena, demangled_name(arena, candidate));
    case KEY_TEMPLATE:
        return name_without_arguments(arena, demangled_name(arena, candidate));
    case KEY_LAMBDA_FAMILY:
        return candidate->family;
    case KEY_ANCHOR:
        return arena_format(arena, "%u", candidate->anchor);
    case KEY_VARIANT:
        return record->variant ? record->variant : "";
    case KEY_CONFIGURATION:
        return variant_without(arena, variant_without(arena, record->variant, " shared="), " tiles=");
    case KEY_SHARED_SIZE:
        return variant_word(arena, record->variant, " shared=");
    case KEY_TILES:
        return variant_word(arena, record->variant, " tiles=");
    case KEY_BODY:
        return has_summary(record)
                   ? arena_format(arena, "%x", record->summary.hash)
                   : arena_format(arena, "%g %g %g", record->metrics[METRIC_CODE_BYTES],
                                  record->metrics[METRIC_REGISTERS], record->metrics[METRIC_INSTRUCTIONS]);
    case KEY_CODE:
        return record->code ? arena_format(arena, "%" G_GINT64_MODIFIER "x", record->code) : NULL;
    case KEY_FILE:
        return candidate->file;
    case KEY_SOURCE_FILE:
        return record->summary.lines.count ? record->summary.lines.items->name : NULL;
    case KEY_LINKAGE:
        return arena_format(arena, "%d", record->linkage);
    case IF_TILED:
        return *variant_word(arena, record->variant, " tiles=") ? "" : NULL;
    case IF_SUMMARISED:
        return has_summary(record) ? "" : NULL;
    case IF_SKIMMED_OR_OLD:
        return record->is_ptx_skipped || !record->source ? "" : NULL;
    case IF_IN_USUAL_SECTION:
        return record->is_outside_usual_section ? NULL : "";
    default:
        return "";
    }
}

/* Returns false if the round skips the candidate. The conditions are tested first, since they are cheap. */
static bool make_key(Arena *arena, Candidate *candidate, Round round, GString *key)
{
    const Record *record = candidate->record;
    if (candidate->partner != NONE)
        return false;
    g_string_truncate(key, 0);
    for (Round part = IF_IN_USUAL_SECTION; part; part >>= 1) {
        const char *text = round & part ? key_part(arena, candidate, part) : "";
        if (!text)
            return false;
        g_string_append_c(g_string_append(key, text), '\n');
    }
    if (round & IGNORE_TARGET_SUFFIX && target_number(record->target))
        g_string_append_printf(key, "%d %" G_GUINT64_FORMAT, record->is_entry, target_number(record->target));
    else
        g_string_append_printf(key, "%d%s", record->is_entry, record->target ? record->target : "");
    return true;
}

Buckets fill_buckets(Arena *arena, const Candidates sides[2], Round round)
{
    g_autoptr(GString) key = g_string_new(NULL);
    Interner keys = {0};
    Buckets buckets = {0};
    VECTOR_RESERVE(arena, buckets, 1);
    for (unsigned side = OLD; side <= NEW && (side == OLD || buckets.count); side++) {
        for (uint32_t at = sides[side].count; at-- > 0;) {
            if (!make_key(arena, &sides[side].items[at], round, key))
                continue;
            uint32_t id = interner_add_copy(&keys, arena, (Text){key->str, key->len});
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
        if (!(round & PAIR_IN_ORDER) && (bucket->count[OLD] != 1 || bucket->count[NEW] != 1))
            continue;
        for (uint32_t a = bucket->first[OLD], b = bucket->first[NEW]; a != NONE && b != NONE;
             a = sides[OLD].items[a].next, b = sides[NEW].items[b].next)
            pair_candidates(sides, a, b);
    }
}
