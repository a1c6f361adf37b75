/* Pairs namesakes: by file, then by code, and finally the worst with the worst. */
#include "gate/pairing/rounds.h"

enum {
    MOST_COPIES = 256 /* for one record in one file, so that an edited baseline cannot exhaust memory */
};

/* The longest end of the copy's path that is the name of an old file. */
static const char *find_old_file(GHashTable *old_files, const Copy *copy)
{
    const char *at = copy->path ? copy->path : copy->file;
    while (at && !g_hash_table_contains(old_files, at))
        at = path_tail(at);
    return at ? at : g_hash_table_lookup(old_files, OTHER_FILES);
}

static void add_candidates(Arena *arena, Candidates *side, Candidate candidate, uint32_t count)
{
    for (uint32_t at = 0; at < CLAMP(count, 1, MOST_COPIES); at++)
        VECTOR_PUSH(arena, *side, candidate);
}

/* Listing the old side fills `old_files`. */
static Candidates list_copies(Arena *arena, Records group, uint32_t first, GHashTable *old_files, bool is_old)
{
    Candidates side = {0};
    for (uint32_t at = 0; at < group.count; at++) {
        Candidate candidate = {group.items[at], first + at, .partner = NONE};
        if (!candidate.record->copies.count)
            add_candidates(arena, &side, candidate, 1);
        VECTOR_EACH (copy, candidate.record->copies) {
            if (is_old && copy->file)
                g_hash_table_add(old_files, (char *)copy->file);
            candidate.file = is_old ? copy->file : find_old_file(old_files, copy);
            add_candidates(arena, &side, candidate, copy->count);
        }
    }
    return side;
}

/* The file name up to its first dot, so that libk.so.2 and libk.a have the same stem. */
static char *stem_of(const Copy *copy)
{
    const char *name = copy->path ? copy->path : copy->file ? copy->file : "";
    while (path_tail(name))
        name = path_tail(name);
    return g_strndup(name, strcspn(name, "."));
}

static bool has_stem_among(const Record *record, GHashTable *stems)
{
    VECTOR_EACH (copy, record->copies) {
        g_autofree char *stem = stem_of(copy);
        if (g_hash_table_contains(stems, stem))
            return true;
    }
    return false;
}

/* A leftover namesake from a file with another stem is a new function. One with the same stem may be the true
   successor, with a stale copy beside it in a cache or a build folder, so it is compared with the worst old
   record. */
static void pair_further_copies(Records group, uint32_t first, const Candidate *worst, Pairing *pairing)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t *partners = pairing->partners + first;
    for (uint32_t at = 0; at < group.count; at++)
        if (partners[at] != NONE)
            VECTOR_EACH (copy, group.items[at]->copies)
                g_hash_table_add(stems, stem_of(copy));
    for (uint32_t at = 0; at < group.count; at++) {
        const Record *record = group.items[at];
        bool was_unread = worst->record->is_format_1 && record->is_outside_usual_section;
        if (partners[at] == NONE && record->linkage == worst->record->linkage && !was_unread &&
            has_stem_among(record, stems))
            partners[at] = worst->index;
    }
}

/* If the copies of a record found different partners, the record is compared with the cheapest, which sorts
   last. */
static void keep_partners(const Candidates sides[2], Pairing *pairing)
{
    VECTOR_EACH (candidate, sides[NEW]) {
        if (candidate->partner == NONE)
            continue;
        uint32_t old = sides[OLD].items[candidate->partner].index;
        uint32_t *partner = &pairing->partners[candidate->index];
        *partner = *partner == NONE ? old : MAX(*partner, old);
        bitset_add(pairing->survivors, old);
    }
}

void pair_copies(Records old, Records new, const Candidate *old_first, const Candidate *new_first,
                 Pairing *pairing)
{
    static const Round rounds[] = {
        KEY_FILE | KEY_CODE, KEY_FILE | KEY_BODY, KEY_FILE,
        /* A function whose PTX was skipped has unchanged machine code, whatever file it is in. */
        KEY_CODE | IF_SKIMMED_OR_OLD, KEY_SOURCE_FILE | KEY_BODY, KEY_SOURCE_FILE, KEY_CODE, KEY_BODY,
        KEY_LINKAGE, 0, /* the rest pair from the worst down */
    };
    Records old_group = namesakes_at(old, old_first->index);
    Records new_group = namesakes_at(new, new_first->index);
    if (old_group.count == 1 && new_group.count == 1) {
        pairing->partners[new_first->index] = old_first->index;
        bitset_add(pairing->survivors, old_first->index);
        return;
    }
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) old_files = g_hash_table_new(g_str_hash, g_str_equal);
    Candidates sides[2] = {list_copies(&arena, old_group, old_first->index, old_files, true)};
    sides[NEW] = list_copies(&arena, new_group, new_first->index, old_files, false);
    /* A baseline of format 1 may have been made without reading the binary's other sections. */
    if (old_first->record->is_format_1)
        pair_round(&arena, sides, IF_IN_USUAL_SECTION | PAIR_IN_ORDER | IGNORE_TARGET_SUFFIX);
    for (size_t at = 0; at < G_N_ELEMENTS(rounds); at++)
        pair_round(&arena, sides, rounds[at] | PAIR_IN_ORDER | IGNORE_TARGET_SUFFIX);
    keep_partners(sides, pairing);
    pair_further_copies(new_group, new_first->index, old_first, pairing);
}
